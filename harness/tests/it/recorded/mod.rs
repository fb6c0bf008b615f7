//! Results that others recorded, from `expected/` in the folder that `TWINRUN_DATA` names.
//!
//! The built-in engine must show what was recorded, and the reference model must allow that.

mod cib_seven;
mod session;
mod token_simulation;
mod zeebe_spec;

use std::fs;
use std::path::{Path, PathBuf};

/// How a run differs from its recording.
type Outcome = Result<(), String>;

fn data(folder: &str) -> PathBuf {
    Path::new(&std::env::var("TWINRUN_DATA").expect("TWINRUN_DATA is set"))
        .join("expected")
        .join(folder)
}

/// The entries of a folder whose names end so, in order.
fn entries(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    paths.sort();
    paths
}

fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, recorded: T, shown: T) -> Outcome {
    if recorded == shown {
        Ok(())
    } else {
        Err(format!("{what}: recorded {recorded:?}, shown {shown:?}"))
    }
}

/// Exactly the excluded runs must differ, so that no exclusion outlives its reason.
fn assert_only_excluded_differ(
    outcomes: &[(String, Outcome)],
    count: usize,
    exclusions: &[(&str, &str)],
) {
    let mut surprises = Vec::new();
    for (name, outcome) in outcomes {
        match (outcome, exclusions.iter().find(|(excluded, _)| excluded == name)) {
            (Err(difference), None) => surprises.push(format!("{name}: {difference}")),
            (Ok(()), Some((_, reason))) => {
                surprises.push(format!("{name} agrees, though {reason}"))
            }
            (Err(difference), Some((_, reason))) => println!("{name}: {difference}, as {reason}"),
            (Ok(()), None) => {}
        }
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
    assert_eq!(outcomes.len(), count);
    assert_eq!(outcomes.iter().filter(|(_, outcome)| outcome.is_err()).count(), exclusions.len());
}
