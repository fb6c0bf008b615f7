//! Writes a file whole or not at all, so that a full disk or a kill never leaves half of one.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::Error;

/// Writes a file and the folders that lead to it. If that fails, an earlier file stays as it was.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || match fs::metadata(path) {
        _ if is_stream(path) => fs::File::options().append(true).open(path)?.write_all(bytes),
        Ok(earlier) => {
            // Renaming onto a symbolic link would replace the link, and not its file.
            let path = path.canonicalize()?;
            let draft = draft_beside(&path, bytes)?;
            draft.as_file().set_permissions(earlier.permissions())?;
            draft.persist(path).map(drop).map_err(io::Error::from)
        }
        Err(_) => draft_beside(path, bytes)?.persist(path).map(drop).map_err(io::Error::from),
    };
    write().map_err(|error| Error::file(path, error))
}

/// Whether a path leads to a pipe, a device or this process's own output, which cannot be replaced.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|entry| !entry.is_file())
}

/// Like [`write_whole`], but refuses to replace a file.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let draft = draft_beside(path, bytes).map_err(|error| Error::file(path, error))?;
    draft.persist_noclobber(path).map(drop).map_err(|refused| match refused.error.kind() {
        ErrorKind::AlreadyExists => Error::file(path, "it exists; keep it, and use a new name"),
        _ => Error::file(path, refused.error),
    })
}

/// A hidden file with these bytes in the folder of `path`. Dropping it removes it.
fn draft_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // Unlike an ordinary temporary file, this one gets the permissions of any new file.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_data()?;
    Ok(draft)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_never_replaces_one_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("made/file");
        write_new(&path, b"first").unwrap();
        assert!(write_new(&path, b"second").unwrap_err().to_string().contains("it exists"));
        assert_eq!(fs::read(&path).unwrap(), b"first");
        assert_eq!(fs::read_dir(folder.path().join("made")).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_replaced_file_keeps_its_link_and_its_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        write_whole(&file, b"first").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        write_whole(&link, b"second").unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"second");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }
}
