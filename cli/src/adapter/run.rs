//! `twinrun adapter run`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use clap::builder::PossibleValuesParser;
use etcetera::BaseStrategy;
use twinrun::Error;
use xxhash_rust::xxh3::Xxh3;

use super::carried_files::{ADAPTERS, unpack};

/// Start an adapter that comes with twinrun. It fetches its engine on first use
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun run --engine 'twinrun adapter run spiff'
  twinrun run --engine 'twinrun adapter run zeebe --release 8.2.0'")]
pub struct Args {
    /// The adapter
    #[arg(value_parser = PossibleValuesParser::new(names()))]
    name: String,
    /// Its own flags
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<OsString>,
}

/// The folders of `adapters/` that have a script `run`.
fn names() -> impl Iterator<Item = &'static str> {
    let folders = ADAPTERS.iter().filter_map(|(path, _)| path.strip_suffix("/run"));
    folders.filter(|folder| !folder.contains('/'))
}

/// Becomes the adapter, so that it gets the protocol's input and every signal. Returns only if it cannot.
pub fn main(Args { name, flags }: &Args) -> Error {
    let script = match unpacked() {
        Ok(folder) => folder.join(name).join("run"),
        Err(error) => return error,
    };
    let cause = Command::new(&script).args(flags).exec();
    Error::file(&script, cause)
}

/// The adapters' folder in the user's cache. Each build of them has its own.
fn unpacked() -> Result<PathBuf, Error> {
    let folders = etcetera::choose_base_strategy()
        .map_err(|_| Error::Unusable("the adapters need a cache folder; set HOME".into()))?;
    let cache = folders.cache_dir().join("twinrun");
    let mut hash = Xxh3::new();
    for (path, bytes) in ADAPTERS {
        hash.update(path.as_bytes());
        hash.update(bytes);
    }
    let folder = cache.join(format!("adapters-{:016x}", hash.digest()));
    if !folder.exists() {
        let scratch = fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache));
        let scratch = scratch.map_err(|cause| Error::file(&cache, cause))?;
        unpack(ADAPTERS, "", scratch.path())?;
        // Several workers start at once, and the first to get here wins.
        if let Err(cause) = fs::rename(&scratch, &folder)
            && !folder.exists()
        {
            return Err(Error::file(&folder, cause));
        }
    }
    Ok(folder)
}
