//! Commands as lines of `case.json`, and cases that a person writes.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twinrun_core::runner::{Summary, repro};
use twinrun_core::system::{Command, Step};

use super::shop::{CLOCK_IN_APPLIER, system};

#[track_caller]
fn assert_line<C: Command + PartialEq + std::fmt::Debug>(command: C, line: Value) {
    let step = Step::Command(command);
    assert_eq!(serde_json::to_value(&step).unwrap(), line);
    assert_eq!(serde_json::from_value::<Step<C>>(line.clone()).unwrap(), step);
    // The command line has no types, and must keep the line as it is.
    let untyped: Step<Value> = serde_json::from_value(line.clone()).unwrap();
    assert_eq!(serde_json::to_value(untyped).unwrap(), line);
}

#[test]
fn a_command_is_one_flat_line_however_serde_tags_it() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum External {
        Close,
        Empty {},
        Deposit { amount: u32 },
        Rename(String),
        Pair(u8, u8),
        Plan { with: u8 },
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type", rename_all = "snake_case")]
    enum Internal {
        Restart { schedule: u8 },
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Plain {
        left: u8,
        right: u8,
    }

    assert_line(External::Close, json!({"do": "Close"}));
    assert_line(External::Empty {}, json!({"do": "Empty"}));
    assert_line(External::Deposit { amount: 5 }, json!({"do": "Deposit", "amount": 5}));
    assert_line(External::Rename("x".into()), json!({"do": "Rename", "with": "x"}));
    assert_line(External::Pair(1, 2), json!({"do": "Pair", "with": [1, 2]}));
    assert_line(External::Plan { with: 1 }, json!({"do": "Plan", "with": {"with": 1}}));
    assert_line(
        Internal::Restart { schedule: 1 },
        json!({"do": "restart", "type": "restart", "schedule": 1}),
    );
    assert_line(Plain { left: 1, right: 2 }, json!({"do": "command", "left": 1, "right": 2}));
    assert_line(7_u8, json!({"do": "command", "with": 7}));
    assert_line(json!({"do": "deposit"}), json!({"do": "deposit"}));
    assert_line(json!({"do": "deposit", "amount": 5}), json!({"do": "deposit", "amount": 5}));
}

fn written(steps: Value) -> Result<Summary, twinrun_core::Error> {
    let folder = tempfile::tempdir().unwrap();
    let case = json!({"version": 1, "kind": "system", "steps": steps});
    std::fs::write(folder.path().join("case.json"), case.to_string()).unwrap();
    repro(&system::<CLOCK_IN_APPLIER>(), &[folder.path().to_owned()], &Default::default())
}

#[test]
fn a_case_that_a_person_wrote_runs() {
    let restock = json!({"do": "Restock", "item": 1, "count": 2});
    assert!(written(json!([restock, {"schedule": "restart"}])).unwrap().failures.is_empty());
    let failures = written(json!([restock, {"do": "Sell", "item": 1}])).unwrap().failures;
    assert_eq!(failures[0].check, "replay");
}

#[test]
fn a_step_that_does_nothing_fails_it() {
    let failures = written(json!([{"schedule": "repeat"}])).unwrap().failures;
    assert_eq!(failures[0].headline, "step 1 has nothing to act on");
}

#[test]
fn so_does_having_no_command_that_is_accepted() {
    let failures = written(json!([{"do": "Sell", "item": 1}])).unwrap().failures;
    assert_eq!(failures[0].headline, "no command of the case is accepted");
}

#[test]
fn a_misspelt_command_or_field_is_an_error_that_names_it() {
    let error = |step| written(json!([step])).unwrap_err().to_string();
    assert!(error(json!({"do": "Sel", "item": 1})).contains("unknown variant `Sel`"));
    assert!(error(json!({"do": "Sell"})).contains("missing field `item`"));
    assert!(error(json!({"do": "Sell", "item": 1, "count": 2})).contains("field `count`"));
}
