//! A stored case of whatever kind.

use std::path::{Path, PathBuf};

use twinrun::Error;
use twinrun::corpus::{CASE_FILE, Corpus, Header, Stored, read_header};
use twinrun::runner::Found;
use twinrun::search::CaseKind;

/// What triage needs of a stored case.
pub trait AnyCase {
    fn header(&mut self) -> &mut Header;
    /// The failure that it records, if any.
    fn found(&self, folder: &Path) -> Option<Found>;
    fn keep_in(&self, corpus: &Corpus, name: &str) -> Result<PathBuf, Error>;
    fn accept_in(&self, corpus: &Corpus, folder: &Path) -> Result<PathBuf, Error>;
}

pub fn read(folder: &Path) -> Result<Box<dyn AnyCase>, Error> {
    let (kind, _) = read_header(folder)?;
    match kind.as_str() {
        twinrun_generators::Case::KIND => {
            Ok(Box::new(Stored::<twinrun_generators::Case>::read(folder)?))
        }
        _ => Err(Error::file(&folder.join(CASE_FILE), format!("no case is of the kind {kind:?}"))),
    }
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

    fn accept_in(&self, corpus: &Corpus, folder: &Path) -> Result<PathBuf, Error> {
        corpus.accept(folder, self)
    }
}

/// The flags that `repro` needs for a stored case, each after a space. A case names its subject,
/// but never the command that starts it.
pub fn flags(header: &Header) -> String {
    let is_foreign = header.subject.as_ref().is_some_and(|name| name != twinrun::builtin::NAME);
    let faults = header.faults.iter().map(|id| format!(" --fault {}", crate::output::quote(id)));
    is_foreign.then(|| " --engine COMMAND".to_owned()).into_iter().chain(faults).collect()
}

pub fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
