//! Which files in a case's folder twinrun wrote. It replaces and deletes only those.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::case_file::{CASE_FILE, files_of_pending_case, is_plain_name};
use crate::Error;
use crate::input::read_bytes;

/// Lists the files that twinrun wrote into a folder, each with a digest of its content.
pub(super) const MANIFEST_FILE: &str = ".twinrun-files";

/// The name and the content of each file of a case.
pub(super) type Files = Vec<(String, Vec<u8>)>;

/// The files that twinrun wrote into one folder.
pub(super) struct OwnFiles {
    folder: PathBuf,
    names: Vec<String>,
    is_edited: bool,
}

impl OwnFiles {
    pub fn in_folder(folder: &Path) -> Self {
        let manifest = read_bytes(&folder.join(MANIFEST_FILE)).ok();
        let digests: Option<BTreeMap<String, String>> =
            manifest.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let Some(mut digests) = digests else {
            // Release 0.1.0 wrote no manifest, and CI systems often leave hidden files behind.
            // Nothing then shows that no person has edited the case.
            let names = files_of_pending_case(folder);
            return OwnFiles { folder: folder.to_owned(), is_edited: !names.is_empty(), names };
        };
        digests.retain(|name, _| is_plain_name(name));
        let is_edited = digests.iter().any(|(name, written)| {
            read_bytes(&folder.join(name)).is_ok_and(|bytes| digest(&bytes) != *written)
        });
        let names = digests.into_keys().chain([MANIFEST_FILE.to_owned()]).collect();
        OwnFiles { folder: folder.to_owned(), names, is_edited }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    /// Whether a person has changed one of them since.
    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// Deletes them, and the folder if nothing else is in it.
    pub fn remove(&self) -> io::Result<()> {
        // Without its case.json a half-removed folder is no case, so that file goes first.
        let mut names: Vec<_> = self.names.iter().collect();
        names.sort_by_key(|name| *name != CASE_FILE);
        names.into_iter().try_for_each(|name| remove_if_present(&self.folder.join(name)))?;
        // This fails, as it should, if the folder holds a user's files.
        let _ = fs::remove_dir(&self.folder);
        Ok(())
    }
}

/// The folder, and then `FOLDER-2`, `FOLDER-3` and so on, for when it is taken.
pub(super) fn numbered(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let others = (2_u64..).map(move |number| folder.with_file_name(format!("{name}-{number}")));
    std::iter::once(folder.to_owned()).chain(others)
}

/// Makes these files the case in a folder. Gives `false`, and changes nothing, if that would
/// replace a file that a person wrote or edited.
pub(super) fn put(files: &Files, folder: &Path) -> Result<bool, Error> {
    let is_written = |(name, bytes): &(String, Vec<u8>)| {
        read_bytes(&folder.join(name)).is_ok_and(|present| present == *bytes)
    };
    if files.iter().all(is_written) {
        return Ok(true);
    }
    let own = OwnFiles::in_folder(folder);
    let is_foreign = |name: &str| is_present(&folder.join(name)) && !own.contains(name);
    let is_no_folder = folder.symlink_metadata().is_ok_and(|entry| !entry.is_dir());
    if own.is_edited || is_no_folder || files.iter().any(|(name, _)| is_foreign(name)) {
        return Ok(false);
    }
    replace(files, own).map(|()| true).map_err(|error| Error::file(folder, error))
}

/// A kill at any moment leaves the old case or the new one whole: the new one is written under a
/// hidden name, and the old one steps aside under a fresh name until the new one is in place.
fn replace(files: &Files, old: OwnFiles) -> io::Result<()> {
    let folder = old.folder.clone();
    let parent = folder.parent().unwrap_or(&folder);
    fs::create_dir_all(parent)?;
    let draft = tempfile::Builder::new().prefix(".").tempdir_in(parent)?;
    let digests: BTreeMap<_, _> = files.iter().map(|(name, bytes)| (name, digest(bytes))).collect();
    fs::write(draft.path().join(MANIFEST_FILE), serde_json::to_vec(&digests)?)?;
    files.iter().try_for_each(|(name, bytes)| fs::write(draft.path().join(name), bytes))?;
    if !folder.exists() {
        return fs::rename(draft.path(), &folder);
    }

    let mut aside_name = folder.file_name().unwrap_or_default().to_owned();
    aside_name.push(draft.path().file_name().unwrap_or_default());
    let aside = OwnFiles { folder: parent.join(aside_name), ..old };
    fs::rename(&folder, &aside.folder)?;
    fs::rename(draft.path(), &folder)?;
    for entry in fs::read_dir(&aside.folder)? {
        let name = entry?.file_name();
        if !aside.contains(&name.to_string_lossy()) && name != MANIFEST_FILE {
            fs::rename(aside.folder.join(&name), folder.join(&name))?;
        }
    }
    aside.remove()
}

/// Whether the name is taken, if only by a symbolic link that leads nowhere.
pub(super) fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub(super) fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}
