//! A crash that loses commits which were held.

use serde_json::json;
use twinrun::Harness;
use twinrun::builtin::BuiltIn;
use twinrun_core::Tally;
use twinrun_core::search::{Focus, Search};
use twinrun_engine::Fault;
use twinrun_generators::Case;
use twinrun_generators::case::Model;

const ORDER: &[u8] = include_bytes!("../../../engine/examples/order.bpmn");

/// The rule that is broken when a leader crashes with two creations written and one committed.
fn broken_rule(fault: Option<Fault>, crash: serde_json::Value) -> Option<String> {
    let steps = json!([
        {"do": "hold_commits", "run": 0},
        {"do": "create", "instance": "a", "process": "order", "run": 1},
        {"do": "advance", "ms": 1_000, "run": 0},
        {"do": "create", "instance": "b", "process": "order", "run": 1},
        {"do": "snapshot", "of": "leader", "compact": true, "run": 0},
        {"do": "commit", "batches": 2, "run": 0},
        crash,
    ]);
    let case = Case {
        models: vec![Model::read("order.bpmn".into(), ORDER).unwrap()],
        steps: serde_json::from_value(steps).unwrap(),
        ..Case::default()
    };
    let harness = Harness::new(move || BuiltIn::new().with_faults(fault));
    let mut worker = harness.worker(0).unwrap();
    let failure = harness.examine(&mut worker, &case, Focus::ALL, &mut Tally::default());
    failure.unwrap().map(|failure| failure.rule)
}

#[test]
fn a_new_leader_must_make_the_same_of_the_lost_commands() {
    for crash in [json!({"do": "restart", "of": "leader"}), json!({"do": "failover"})] {
        assert_eq!(broken_rule(None, crash.clone()), None);
        let rule = broken_rule(Some(Fault::ReplayForgetsKeyCounter), crash);
        assert_eq!(rule.as_deref(), Some("lost-tail"));
    }
}
