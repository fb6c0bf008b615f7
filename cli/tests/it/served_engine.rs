//! The built-in engine as a server behind the protocol: it settles late, and is killed and resumed.

use std::path::Path;

use serde_json::Value;

use crate::server::{command, url};

/// The summary of a run against a server on this store.
fn run_served(folder: &Path, store: &str, flags: &str) -> Value {
    let binary = env!("CARGO_BIN_EXE_twinrun");
    let engine = format!("'{binary}' adapter serve --store '{store}' --settles-within 60s");
    let mut command = command(folder, &format!("run --json --seed 1 --jobs 1 {flags}"));
    let output = command.args(["--engine", &engine]).output().unwrap();
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn assert_survives_kills(folder: &Path, store: &str) {
    let summary = run_served(folder, store, "--cases 12 --checks reference,failover");
    assert_eq!(summary["failures"], serde_json::json!([]));
    assert!(summary["checks"]["failover"].as_u64().unwrap() > 0, "{}", summary["checks"]);
}

#[test]
fn a_server_on_a_folder_survives_kills_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert_survives_kills(folder.path(), "logs");
    assert_eq!(folder.path().join("logs").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_on_postgres_survives_kills() {
    assert_survives_kills(tempfile::tempdir().unwrap().path(), &url());
}
