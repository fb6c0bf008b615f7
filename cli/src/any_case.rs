//! A stored case of whatever kind.

use std::path::{Path, PathBuf};

use twinrun::projection::{JobTracking, ProjectionCase, SqlProjection};
use twinrun::{Error, Failure, builtin};
use twinrun_core::corpus::{CASE_FILE, Corpus, Header, Stored, folder_of, read_header};
use twinrun_core::runner::Found;
use twinrun_core::search::{CaseKind, Size};
use twinrun_core::system::SystemCase;
use twinrun_generators::Case;

use crate::settings_file::settings;
use crate::subject_options::{SubjectOptions, fault_flags};

/// The case of any event-sourced system, whatever the type of its commands.
pub type AnySystemCase = SystemCase<serde_json::Value>;

/// What `triage` and `report` need of a stored case.
pub trait AnyCase {
    fn header(&self) -> &Header;
    fn size(&self) -> Size;
    fn digest(&self) -> u128;
    /// The case in words, and last its log.
    fn describe(&self) -> Vec<(&'static str, Vec<String>)>;
    /// The case, if it has BPMN models.
    fn process_case(&self) -> Option<&Case>;
    /// The case as it fails in this way.
    fn found_with(&self, failure: &Failure, folder: &Path) -> Found;
    fn keep_in(&self, corpus: &Corpus, name: &str) -> Result<PathBuf, Error>;

    /// The failure that it records, if any.
    fn found(&self, folder: &Path) -> Option<Found> {
        Some(self.found_with(self.header().failure.as_ref()?, folder))
    }
}

pub fn read(folder: &Path) -> Result<Box<dyn AnyCase>, Error> {
    let (kind, _) = read_header(folder)?;
    match kind.as_str() {
        Case::KIND => Ok(Box::new(Stored::<Case>::read(folder)?)),
        ProjectionCase::KIND => Ok(Box::new(Stored::<ProjectionCase>::read(folder)?)),
        AnySystemCase::KIND => Ok(Box::new(Stored::<AnySystemCase>::read(folder)?)),
        _ => Err(Error::file(&folder.join(CASE_FILE), format!("no case is of the kind {kind:?}"))),
    }
}

/// The case at a path, or else the cases directly in it.
pub fn folders_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let folder = folder_of(path);
    if folder.is_file() {
        let cause = format!(
            "a case is a folder with a {CASE_FILE}; for a model alone, use `twinrun explore`"
        );
        return Err(Error::file(path, cause));
    }
    if folder.join(CASE_FILE).exists() || !folder.is_dir() {
        return Ok(vec![folder]);
    }
    let inner = Some(Corpus::new(&folder).accepted()?).filter(|cases| !cases.is_empty());
    let cause = format!("no case here: neither it nor a folder in it has a {CASE_FILE}");
    inner.ok_or_else(|| Error::file(path, cause))
}

impl<C: CaseKind + 'static> AnyCase for Stored<C> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn size(&self) -> Size {
        self.case.size()
    }

    fn digest(&self) -> u128 {
        Stored::digest(self)
    }

    fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
        [self.case.describe(), vec![("log", self.case.describe_log())]].concat()
    }

    fn process_case(&self) -> Option<&Case> {
        (&self.case as &dyn std::any::Any).downcast_ref()
    }

    fn found_with(&self, failure: &Failure, folder: &Path) -> Found {
        let found = Found::new(self, failure, Some(folder.to_owned()));
        Found { first_case: self.header.origin.map(|origin| origin.number), ..found }
    }

    fn keep_in(&self, corpus: &Corpus, name: &str) -> Result<PathBuf, Error> {
        corpus.keep(name, self)
    }
}

/// The flags that `repro` needs for the case in a folder, each after a space. A case names its
/// subject, but never the command that starts it.
pub fn repro_flags(folder: &Path) -> String {
    let (kind, header) = read_header(folder).unwrap_or_default();
    let has_default_engine = settings().engine.is_some();
    let subject = match header.subject.as_deref() {
        Some(builtin::NAME) if has_default_engine && header.faults.is_empty() => {
            " --engine builtin"
        }
        None | Some(builtin::NAME | JobTracking::NAME) => "",
        Some(name) if name.starts_with(SqlProjection::NAME_PREFIX) => " --projection FILE",
        Some(_) if has_default_engine => "",
        Some(_) if kind == AnySystemCase::KIND => {
            " --engine COMMAND    # for a system in Rust, run its `cargo test`"
        }
        Some(_) => " --engine COMMAND",
    };
    subject.to_owned() + &fault_flags(&header.faults)
}

pub fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a case is a read model's. One from a user's file is refused unless the flags name a file.
pub fn is_projection(case: &Path, subject: &SubjectOptions) -> Result<bool, Error> {
    let (kind, header) = read_header(&folder_of(case))?;
    let is_projection = kind == ProjectionCase::KIND;
    match header.subject.filter(|name| is_projection && name != JobTracking::NAME) {
        Some(name) if subject.projection.is_none() => Err(Error::file(
            case,
            format!("it is a case of {name}; name that with --projection FILE"),
        )),
        _ => Ok(is_projection),
    }
}

/// Whether a case is of a system with commands of its own. Such a system can run no other.
pub fn is_system(case: &Path, subject: &SubjectOptions) -> Result<bool, Error> {
    let is_system = read_header(&folder_of(case))?.0 == AnySystemCase::KIND;
    if !is_system && subject.is_system()? {
        let cause = r#"it is a BPMN case; if its steps are the system's own, add "kind": "system""#;
        return Err(Error::file(case, cause));
    }
    Ok(is_system)
}
