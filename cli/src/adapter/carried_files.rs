//! The files that the binary carries, which `build.rs` lists.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use twinrun::Error;

/// Files by their paths under one folder.
pub type Files = &'static [(&'static str, &'static [u8])];

pub const TEMPLATES: Files = include!(concat!(env!("OUT_DIR"), "/templates.rs"));
pub const ADAPTERS: Files = include!(concat!(env!("OUT_DIR"), "/adapters.rs"));

/// Writes the files whose paths start with `prefix` into a folder, without that prefix.
pub fn unpack(files: Files, prefix: &str, folder: &Path) -> Result<(), Error> {
    for (name, bytes) in files {
        if let Some(name) = name.strip_prefix(prefix) {
            let path = folder.join(name);
            write(&path, bytes).map_err(|cause| Error::file(&path, cause))?;
        }
    }
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, bytes)?;
    if bytes.starts_with(b"#!") {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}
