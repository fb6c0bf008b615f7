//! An empty folder to run the binary in, and small cases written by hand.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::server::{self, Ran};

/// The process `order`, whose one service task `charge_card` has the job type `charge`.
pub const MODEL: &str = include_str!("../../../engine/examples/order.bpmn");
pub const CREATE: &str = r#"{"do": "create", "instance": "a", "process": "order"}"#;
/// With `CREATE`, all that the fault R6 needs.
pub const ACTIVATE: &str =
    r#"{"do": "activate_jobs", "job_type": "charge", "max": 1, "timeout_ms": 300000}"#;

/// A choice that leads into a parallel join, where `explore` finds a stuck token.
pub fn stuck_model() -> String {
    super::users_models::choice("parallelGateway")
}

/// The command of an adapter that serves the built-in engine.
pub const SERVE: &str = concat!("'", env!("CARGO_BIN_EXE_twinrun"), "' adapter serve");

/// The top folder of twinrun's repository.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        Workspace(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, line: &str) -> Command {
        server::command(self.0.path(), line)
    }

    /// Runs the binary, which must exit with this status.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Ran {
        let ran = server::run(self.0.path(), line);
        assert_eq!(ran.status, status, "twinrun {line}\n{}", ran.text);
        ran
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a case of [`MODEL`].
    pub fn write_case(&self, folder: &str, steps: &[&str]) {
        self.write(&format!("{folder}/order.bpmn"), MODEL);
        let text = format!("{{\"version\": 1, \"steps\": [\n{}\n]}}", steps.join(",\n"));
        self.write(&format!("{folder}/case.json"), text);
    }

    /// Adds a pending failure of the fault R6 to a corpus, and gives its name.
    pub fn add_pending(&self, corpus: &str) -> String {
        self.write_case("case", &[CREATE, ACTIVATE]);
        self.run(&format!("shrink case --fault R6 --corpus {corpus}"), 1);
        self.cases(&format!("{corpus}/pending")).remove(0)
    }

    /// Changes a JSON file.
    pub fn edit(&self, name: &str, change: impl FnOnce(&mut serde_json::Value)) {
        let mut value = serde_json::from_str(&self.read(name)).unwrap();
        change(&mut value);
        self.write(name, value.to_string());
    }

    /// The names of the cases in a folder, in order.
    pub fn cases(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let cases = entries.filter(|entry| Path::is_file(&entry.path().join("case.json")));
        let names = cases.map(|entry| entry.file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        names
    }
}
