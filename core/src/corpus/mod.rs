//! The folder of shrunk cases: accepted ones at its top, new ones under `pending/`.

mod case_file;
mod encoded;
mod header;
mod in_flight;
mod own_files;
mod runs;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub(crate) use self::encoded::is_free_name;
pub use case_file::{CASE_FILE, Stored, folder_of, is_generated_case_file, read_header};
pub use header::{Header, Origin, Status};
pub(crate) use in_flight::{InFlight, is_fatal};
pub use runs::LatestRun;

use self::case_file::PLAYBACK_FILE;
use self::encoded::Encoded;
use self::own_files::{MANIFEST_FILE, OwnFiles, is_present, remove_if_present};
use crate::Error;
use crate::output::write_whole;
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
    fn pending_folder(&self) -> PathBuf {
        self.root.join("pending")
    }

    /// This name for a pending case, with a number after it if its folder is one of `taken`.
    pub(crate) fn pending_name_beside(&self, name: &str, taken: &[PathBuf]) -> String {
        let free = own_files::numbered(&self.pending_folder().join(name))
            .find(|folder| !taken.contains(folder))
            .expect("the numbers have no end");
        free.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The folders of its accepted cases, by name.
    pub fn accepted(&self) -> Result<Vec<PathBuf>, Error> {
        cases_in(&self.root)
    }

    /// The folders of the cases that are accepted as known bugs, by name.
    pub fn known(&self) -> Result<Vec<PathBuf>, Error> {
        let mut known = Vec::new();
        for folder in self.accepted()? {
            if read_header(&folder)?.1.status == Status::Known {
                known.push(folder);
            }
        }
        Ok(known)
    }

    /// Whether a case's folder lies where its accepted cases do.
    pub fn is_accepted(&self, folder: &Path) -> bool {
        folder.parent() == Some(&self.root)
    }

    /// The folders of its pending cases, by name, with those that aborted runs left behind.
    pub fn pending(&self) -> Result<Vec<PathBuf>, Error> {
        self.recover_aborted()?;
        cases_in(&self.pending_folder())
    }

    /// The folders of its pending cases, for a caller that must not change the corpus. Those that
    /// aborted runs left behind are written into `scratch`.
    pub fn pending_without_writing(&self, scratch: &Corpus) -> Result<Vec<PathBuf>, Error> {
        let aborted = self.copy_aborted_to(scratch)?;
        Ok([cases_in(&self.pending_folder())?, aborted].concat())
    }

    /// Keeps a failing case under `pending/NAME`, unless one as small is there. Returns the folder,
    /// which is `NAME-2` if a person has edited the case in `NAME`.
    pub fn keep<C: CaseKind>(&self, name: &str, stored: &Stored<C>) -> Result<PathBuf, Error> {
        let _lock = self.lock()?;
        let holds_as_good = |folder: &Path| {
            Stored::<C>::read(folder).is_ok_and(|old| {
                old.case.size() <= stored.case.size()
                    && old.header.subject == stored.header.subject
                    && old.header.faults == stored.header.faults
            })
        };
        let folder = self.pending_folder().join(name);
        if holds_as_good(&folder) {
            // Encoding a case lays out its diagrams, which is slow.
            return Ok(folder);
        }
        Encoded::new(stored.case.to_parts()).write(&stored.header, &folder, holds_as_good)
    }

    /// Removes a pending case that another has made needless, unless a person wrote or edited it.
    pub fn discard(&self, name: &str) -> Result<(), Error> {
        let folder = self.pending_folder().join(name);
        if !folder.exists() {
            return Ok(());
        }
        let _lock = self.lock()?;
        let own = OwnFiles::in_folder(&folder);
        if own.is_edited() {
            return Ok(());
        }
        own.remove().map_err(|error| Error::file(&folder, error))
    }

    /// Deletes a pending case at a person's request. Files that twinrun did not write stay.
    pub fn reject(&self, folder: &Path) -> Result<(), Error> {
        let _lock = self.lock()?;
        let own = OwnFiles::in_folder(folder);
        if !own.contains(CASE_FILE) {
            return Err(Error::file(folder, "twinrun did not write this case; delete it yourself"));
        }
        own.remove().map_err(|error| Error::file(folder, error))
    }

    /// Gives a case this status, and this note if there is one. A pending case moves to the top of
    /// the corpus with all that its folder holds. Returns its folder.
    pub fn accept(
        &self,
        folder: &Path,
        status: Status,
        note: Option<String>,
    ) -> Result<PathBuf, Error> {
        let _lock = self.lock()?;
        let is_pending = folder.parent() == Some(&self.pending_folder());
        let change_path = if is_pending { seen_from_top } else { str::to_owned };
        let text = case_file::with_status(folder, status, note, change_path)?;
        let has_recording = read_header(folder)?.1.failure.is_some();
        let mut accepted = folder.to_owned();
        if is_pending {
            // A signature does not prove one bug, so an earlier case with this name stays.
            let wanted = self.root.join(folder.file_name().unwrap_or_default());
            let free = own_files::numbered(&wanted).find(|name| !is_present(name));
            accepted = free.expect("some number is free");
            fs::rename(folder, &accepted).map_err(|error| Error::file(folder, error))?;
        }
        write_whole(&accepted.join(CASE_FILE), text.as_bytes()).inspect_err(|_| {
            let _ = fs::rename(&accepted, folder);
        })?;
        // From now on the case is the user's, so no manifest claims its files.
        let mut removed = remove_if_present(&accepted.join(MANIFEST_FILE));
        if status == Status::Fixed && has_recording {
            removed = removed.and(remove_if_present(&accepted.join(PLAYBACK_FILE)));
        }
        removed.map_err(|error| Error::file(&accepted, error))?;
        Ok(accepted)
    }

    /// Holds off other runs until it is dropped. The system drops it when a process is killed.
    fn lock(&self) -> Result<File, Error> {
        let pending = self.pending_folder();
        fs::create_dir_all(&pending).map_err(|error| Error::file(&pending, error))?;
        let path = pending.join(".lock");
        let file = File::create(&path).map_err(|error| Error::file(&path, error))?;
        file.lock().map_err(|error| Error::file(&path, error))?;
        let gitignore = pending.join(".gitignore");
        if !is_present(&gitignore) {
            write_whole(
                &gitignore,
                b"# `twinrun triage` moves the cases to commit out of here.\n*\n",
            )?;
        }
        Ok(file)
    }
}

/// The path that leads to a pending case's file once the case has moved up out of `pending/`.
fn seen_from_top(path: &str) -> String {
    let Some(from_pending) = path.trim_start_matches("./").strip_prefix("../") else {
        return path.to_owned();
    };
    match from_pending.starts_with("../") {
        true => from_pending.to_owned(),
        false => format!("../pending/{from_pending}"),
    }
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
