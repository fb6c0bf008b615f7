//! The folder of shrunk cases: accepted ones at its top, new ones under `pending/`.

mod case_file;
mod header;
mod in_flight;
mod runs;

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use case_file::{CASE_FILE, Stored, folder_of, read_header};
pub use header::{Header, Origin, Status};
pub(crate) use in_flight::{InFlight, is_fatal};

use crate::Error;
use crate::search::CaseKind;

/// A corpus on disk. Several runs may share one; it is made when the first case is kept.
#[derive(Clone, Debug)]
pub struct Corpus {
    root: PathBuf,
}

impl Corpus {
    /// The corpus in this folder.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Corpus { root: root.into() }
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of the cases that wait for triage.
    pub(crate) fn pending_folder(&self) -> PathBuf {
        self.root.join("pending")
    }

    /// The folders of its accepted cases, by name.
    pub fn accepted(&self) -> Result<Vec<PathBuf>, Error> {
        cases_in(&self.root)
    }

    /// The folders of its pending cases, by name, with those that aborted runs left behind.
    pub fn pending(&self) -> Result<Vec<PathBuf>, Error> {
        self.recover_aborted()?;
        cases_in(&self.pending_folder())
    }

    /// Keeps a failing case under `pending/NAME`, unless one as small is there. Returns the folder.
    pub fn keep<C: CaseKind>(&self, name: &str, stored: &Stored<C>) -> Result<PathBuf, Error> {
        let folder = self.pending_folder().join(name);
        let _lock = self.lock()?;
        let is_as_good = |old: Stored<C>| {
            old.case.size() <= stored.case.size()
                && old.header.subject == stored.header.subject
                && old.header.faults == stored.header.faults
        };
        if !Stored::read(&folder).is_ok_and(is_as_good) {
            stored.replace(&folder)?;
        }
        Ok(folder)
    }

    /// Removes a pending case, if it is there.
    pub fn discard(&self, name: &str) -> Result<(), Error> {
        let folder = self.pending_folder().join(name);
        if !folder.exists() {
            return Ok(());
        }
        let _lock = self.lock()?;
        remove(&folder)
    }

    /// Moves a pending case into the corpus proper, or changes an accepted one in its place.
    /// Returns its folder.
    pub fn accept<C: CaseKind>(&self, folder: &Path, stored: &Stored<C>) -> Result<PathBuf, Error> {
        let _lock = self.lock()?;
        if folder.parent() != Some(&self.pending_folder()) {
            return stored.replace(folder).map(|()| folder.to_owned());
        }
        // A signature does not prove one bug, so an earlier case with this name stays.
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let mut accepted = self.root.join(&*name);
        for number in 2.. {
            if !accepted.exists() {
                break;
            }
            accepted = self.root.join(format!("{name}-{number}"));
        }
        stored.replace(&accepted)?;
        remove(folder).map(|()| accepted)
    }

    /// Holds off other runs until it is dropped. The system drops it when a process is killed.
    fn lock(&self) -> Result<File, Error> {
        let pending = self.pending_folder();
        fs::create_dir_all(&pending).map_err(|error| Error::file(&pending, error))?;
        let path = pending.join(".lock");
        let file = File::create(&path).map_err(|error| Error::file(&path, error))?;
        file.lock().map_err(|error| Error::file(&path, error))?;
        Ok(file)
    }
}

impl<C: CaseKind> Stored<C> {
    /// Puts it in a folder's place. A kill at any moment leaves the old case or the new one whole:
    /// the old one steps aside under another name, and goes last.
    fn replace(&self, folder: &Path) -> Result<(), Error> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let draft = folder.with_file_name(format!(".{name}.new"));
        let old = folder.with_file_name(format!("{name}.old"));
        remove(&draft)?;
        self.write(&draft)?;
        if folder.exists() {
            remove(&old)?;
            fs::rename(folder, &old).map_err(|error| Error::file(folder, error))?;
        }
        fs::rename(&draft, folder).map_err(|error| Error::file(folder, error))?;
        remove(&old)
    }
}

fn remove(folder: &Path) -> Result<(), Error> {
    // Without its case.json a half-removed folder is no case.
    let removed = fs::remove_file(folder.join(CASE_FILE)).or_else(ignore_missing);
    let removed = removed.and_then(|()| fs::remove_dir_all(folder).or_else(ignore_missing));
    removed.map_err(|error| Error::file(folder, error))
}

fn ignore_missing(error: std::io::Error) -> std::io::Result<()> {
    if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) }
}

fn cases_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut folders = entries(folder)?;
    folders.retain(|folder| folder.join(CASE_FILE).exists());
    Ok(folders)
}

/// What a folder holds, by name, without what is hidden.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(|error| Error::file(folder, error))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries.iter().map(fs::DirEntry::path).collect())
}
