//! A stored case of whatever kind.

use std::path::{Path, PathBuf};

use twinrun::Error;
use twinrun::corpus::{CASE_FILE, Corpus, Header, Stored, folder_of, read_header};
use twinrun::projection::{JobTracking, ProjectionCase, SqlProjection};
use twinrun::runner::Found;
use twinrun::search::CaseKind;

use crate::subject_options::SubjectOptions;

/// What triage needs of a stored case.
pub trait AnyCase {
    fn header(&mut self) -> &mut Header;
    /// The failure that it records, if any.
    fn found(&self, folder: &Path) -> Option<Found>;
    fn keep_in(&self, corpus: &Corpus, name: &str) -> Result<PathBuf, Error>;
}

pub fn read(folder: &Path) -> Result<Box<dyn AnyCase>, Error> {
    let (kind, _) = read_header(folder)?;
    match kind.as_str() {
        twinrun_generators::Case::KIND => {
            Ok(Box::new(Stored::<twinrun_generators::Case>::read(folder)?))
        }
        ProjectionCase::KIND => Ok(Box::new(Stored::<ProjectionCase>::read(folder)?)),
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

impl<C: CaseKind> AnyCase for Stored<C> {
    fn header(&mut self) -> &mut Header {
        &mut self.header
    }

    fn found(&self, folder: &Path) -> Option<Found> {
        let found = Found::new(self, self.header.failure.as_ref()?, Some(folder.to_owned()));
        Some(Found { first_case: self.header.origin.map(|origin| origin.number), ..found })
    }

    fn keep_in(&self, corpus: &Corpus, name: &str) -> Result<PathBuf, Error> {
        corpus.keep(name, self)
    }
}

/// The flags that `repro` needs for a stored case, each after a space. A case names its subject,
/// but never the command that starts it.
pub fn flags(header: &Header) -> String {
    let subject = match header.subject.as_deref() {
        None | Some(twinrun::builtin::NAME) => "",
        Some(JobTracking::NAME) => " --store postgres://...",
        Some(name) if name.starts_with(SqlProjection::NAME_PREFIX) => {
            " --projection FILE --store postgres://..."
        }
        Some(_) => " --engine COMMAND",
    };
    let faults = header.faults.iter().map(|id| format!(" --fault {}", crate::output::quote(id)));
    std::iter::once(subject.to_owned()).chain(faults).collect()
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
        _ if is_projection && subject.store.is_none() => Err(Error::file(
            case,
            "a read model's case runs on a server; add --store postgres://...",
        )),
        _ => Ok(is_projection),
    }
}
