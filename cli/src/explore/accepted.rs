//! The checked-in file of findings that a team has decided to live with.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twinrun::Error;
use twinrun_bpmn::ElementId;
use twinrun_explore::Kind;

use super::results::{FileResult, ReportedFinding, Status};

pub const USUAL_FILE: &str = "twinrun-accepted.toml";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    #[serde(default, rename = "accept")]
    entries: Vec<AcceptedFinding>,
    /// What the entries' paths start from.
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedFinding {
    pub file: PathBuf,
    pub kind: Kind,
    pub element: ElementId,
    pub reason: String,
}

impl Accepted {
    /// Reads the named file, or else the usual one if it is there.
    pub fn read(named: Option<&Path>) -> Result<Self, Error> {
        let Some(path) = named.or(Some(Path::new(USUAL_FILE)).filter(|usual| usual.exists()))
        else {
            return Ok(Accepted::default());
        };
        let text = twinrun_core::input::read_text(path)?;
        let accepted: Accepted = toml::from_str(&text).map_err(|error| Error::file(path, error))?;
        if let Some(entry) = accepted.entries.iter().find(|entry| entry.reason.trim().is_empty()) {
            return Err(Error::file(
                path,
                format!("the entry for {} needs a reason", entry.element),
            ));
        }
        Ok(Accepted { folder: path.with_file_name(""), ..accepted })
    }

    /// Sets the accepted findings aside, and gives the stale entries. An entry is not stale if
    /// its file exists but was not explored.
    pub fn apply(self, models: &mut [FileResult]) -> Vec<AcceptedFinding> {
        let paths: Vec<_> = models.iter().map(|model| model.source.canonicalize().ok()).collect();
        let is_stale = |entry: &AcceptedFinding| {
            let Ok(path) = self.folder.join(&entry.file).canonicalize() else { return true };
            let explored =
                paths.iter().position(|it| it.as_ref() == Some(&path)).map(|at| &mut models[at]);
            let Some(model) = explored.filter(|model| model.status != Status::Refused) else {
                return false;
            };
            let count_before = model.accepted.len();
            for list in [&mut model.findings, &mut model.notes] {
                let accepted =
                    list.extract_if(.., |it| it.kind == entry.kind && it.element == entry.element);
                let reason = || Some(entry.reason.clone());
                model
                    .accepted
                    .extend(accepted.map(|it| ReportedFinding { reason: reason(), ..it }));
            }
            if model.findings.is_empty() {
                model.status = Status::Clean;
            }
            if !model.accepted.is_empty() {
                model.reason.get_or_insert("a finding is accepted".into());
            }
            model.accepted.len() == count_before
        };
        self.entries.into_iter().filter(is_stale).collect()
    }
}
