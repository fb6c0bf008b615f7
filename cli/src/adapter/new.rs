//! `twinrun adapter new`.

use std::fs;
use std::path::PathBuf;

use twinrun::Error;

use super::carried_files::{TEMPLATES, unpack};
use crate::{Outcome, output};

/// Write a working adapter with a log, around a toy engine that you then replace with yours
#[derive(clap::Args)]
#[command(after_help = "Example:\n  twinrun adapter new python my-adapter")]
pub struct Args {
    /// The adapter's language
    language: Language,
    /// The folder to make for it
    #[arg(value_name = "DIR", default_value = "adapter")]
    folder: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Language {
    Java,
    Javascript,
    Python,
}

pub fn main(Args { language, folder }: &Args, json: bool) -> Result<Outcome, Error> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::file(folder, "it is not empty; name a new folder for the adapter"));
    }
    unpack(TEMPLATES, &format!("{language}/"), folder)?;
    let engine = output::quote_path(&folder.join("run"));
    if json {
        output::print_json(&serde_json::json!({"folder": folder, "engine": engine}))?;
    } else {
        let (readme, engine) =
            (output::quote_path(&folder.join("README.md")), output::quote(&engine));
        output::print(&format!(
            "wrote an adapter around a toy engine; {readme} says what to replace\n\n\
             now try `twinrun adapter check --engine {engine}`\n"
        ))?;
    }
    Ok(Outcome::Clean)
}
