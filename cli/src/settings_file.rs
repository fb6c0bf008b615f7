//! `twinrun.toml` in the working folder, which gives defaults for flags and what a team says of its
//! processes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::builder::{ArgPredicate, OsStr, Resettable};
use clap::{Arg, Command};
use serde::{Deserialize, Deserializer};
use twinrun::Error;
use twinrun_bpmn::{ElementId, Text};
use twinrun_explore::{Declarations, Kind, Rule};

pub const FILE_NAME: &str = "twinrun.toml";
pub const DEFAULT_CORPUS: &str = "corpus";

/// The flags that choose another subject than an adapter, and so set the file's `engine` aside.
const OTHER_SUBJECT_FLAGS: [&str; 3] = ["faults", "store", "projection"];

static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// What the file holds. A key that is no table has the name of the flag that it is the default of.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(default, deserialize_with = "not_blank")]
    pub engine: Option<String>,
    #[serde(default, deserialize_with = "not_blank")]
    corpus: Option<String>,
    #[serde(default)]
    pub deny: Vec<Kind>,
    #[serde(default)]
    inputs: BTreeMap<ElementId, BTreeSet<Text>>,
    #[serde(default)]
    outputs: BTreeMap<Text, BTreeSet<Text>>,
    #[serde(default, rename = "rule")]
    rules: Vec<Rule>,
}

/// Reads the file, if there is one.
pub fn load() -> Result<(), Error> {
    let path = Path::new(FILE_NAME);
    // A link that leads nowhere must be an error, or a run would test another subject.
    if path.symlink_metadata().is_ok() {
        let text = twinrun_core::input::read_text(path)?;
        let settings = toml::from_str(&text).map_err(|error| Error::file(path, error))?;
        SETTINGS.get_or_init(|| settings);
    }
    Ok(())
}

/// What [`load`] has read.
pub fn settings() -> &'static Settings {
    SETTINGS.get_or_init(Settings::default)
}

impl Settings {
    /// The corpus of a command without `--corpus`.
    pub fn corpus(&self) -> PathBuf {
        self.corpus.as_deref().unwrap_or(DEFAULT_CORPUS).into()
    }

    pub fn declarations(&self) -> Declarations {
        Declarations {
            inputs: self.inputs.clone(),
            outputs: self.outputs.clone(),
            rules: self.rules.clone(),
        }
    }

    /// Makes its values the defaults of their flags, in a command and all its subcommands.
    pub fn apply_to(&'static self, command: Command) -> Command {
        let has_flag = |id: &&str| command.get_arguments().any(|flag| flag.get_id() == *id);
        let other_subjects: Vec<_> = OTHER_SUBJECT_FLAGS.into_iter().filter(has_flag).collect();
        let with_default = |flag: Arg| match (flag.get_id().as_str(), &self.engine, &self.corpus) {
            ("engine", Some(engine), _) => {
                let reset = |&id| (id, ArgPredicate::IsPresent, Resettable::<OsStr>::Reset);
                // The command may hold a password, so the help does not show it.
                let flag = flag.required(false).hide_default_value(true);
                flag.default_value(&**engine).default_value_ifs(other_subjects.iter().map(reset))
            }
            // `hunt` keeps cases only where it is told to.
            ("corpus", _, Some(corpus)) if !flag.get_default_values().is_empty() => {
                flag.default_value(&**corpus)
            }
            _ => flag,
        };
        command.mut_args(with_default).mut_subcommands(|inner| self.apply_to(inner))
    }
}

fn not_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(deserializer)?;
    match text.trim().is_empty() {
        true => Err(serde::de::Error::custom("it is empty; give a value or leave the key out")),
        false => Ok(Some(text)),
    }
}
