//! Which refusals the judge allows for a migration that leaves a token at a join behind.

use twinrun_reference::Verdict;
use twinrun_reference::case::ElementMapping;
use twinrun_reference::observation::Sight;
use twinrun_reference::transcript::RejectionType::{self, InvalidArgument, InvalidState, NotFound};
use twinrun_reference::transcript::{Happening, Reply, TranscriptEntry};

use super::judge::{transcript, verdict_by};
use super::*;

/// A token waits at a join. Beside it, the task `b` leads to the terminate end event of a
/// subprocess that has an end listener.
fn join_beside_subprocess() -> Model {
    let listener = r#"<zeebe:executionListeners>
        <zeebe:executionListener eventType="end" type="audit"/></zeebe:executionListeners>"#;
    let inside = [
        extensions(listener),
        node("startEvent", "begin", ""),
        service("b"),
        node("endEvent", "end", "<terminateEventDefinition/>"),
        flow("to_b", "begin", "b", ""),
        flow("to_end", "b", "end", ""),
    ];
    let (sub, join) =
        (node("subProcess", "sub", &inside.concat()), node("parallelGateway", "join", ""));
    model(&[start(), sub, join], "start>sub>join start>join")
}

/// Maps each of these elements to itself, and no flow.
fn migrate(elements: &[&str]) -> Command<Target> {
    let mapping = |&id: &&str| ElementMapping { source: id.into(), target: id.into() };
    let mappings = elements.iter().map(mapping).collect();
    Command::Migrate { at: at("p"), process: "p".into(), version: None, mappings }
}

/// The refusals that the judge allows as the reply to the migration.
fn allowed_refusals(model: &Model, mut entries: Vec<TranscriptEntry>) -> Vec<RejectionType> {
    let is_migration = |entry: &TranscriptEntry| {
        matches!(entry.happening, Happening::Sent { command: Command::Migrate { .. }, .. })
    };
    let place = entries.iter().position(is_migration).unwrap();
    let mut refusals = vec![InvalidArgument, InvalidState, NotFound];
    refusals.retain(|&refusal| {
        let Happening::Sent { reply, .. } = &mut entries[place].happening else { panic!() };
        *reply = Some(Reply::Rejected(refusal));
        verdict_by(model, &entries, Sight::FULL, &[]) == Verdict::Allowed
    });
    refusals
}

#[test]
fn an_unmapped_token_alone_is_a_wrong_argument() {
    let model = join_beside_subprocess();
    let entries = transcript(&model, &[create(), migrate(&["sub", "b", "join"])]);
    assert_eq!(allowed_refusals(&model, entries), [InvalidArgument]);
}

#[test]
fn an_unmapped_task_may_be_found_before_an_unmapped_token() {
    let model = join_beside_subprocess();
    let entries = transcript(&model, &[create(), migrate(&["sub", "join"])]);
    assert_eq!(allowed_refusals(&model, entries), [InvalidArgument, InvalidState]);
}

#[test]
fn a_scope_that_ended_early_may_be_found_before_an_unmapped_token() {
    let model = join_beside_subprocess();
    let entries = transcript(&model, &[create(), complete("b"), migrate(&["sub", "join"])]);
    assert_eq!(allowed_refusals(&model, entries), [InvalidArgument, InvalidState]);
}

#[test]
fn a_scope_that_ended_early_is_not_found_before_a_wrong_id() {
    let model = join_beside_subprocess();
    let entries = transcript(&model, &[create(), complete("b"), migrate(&["sub", "nowhere"])]);
    assert_eq!(allowed_refusals(&model, entries), [InvalidArgument]);
}

#[test]
fn queued_work_may_be_found_before_an_unmapped_token() {
    let model = join_beside_subprocess();
    let mut other = create();
    let Command::Create { instance, .. } = &mut other else { panic!() };
    *instance = Label("other".into());
    let mut entries = transcript(&model, &[create(), migrate(&["sub", "b", "join"]), other]);
    // The engine does not rest in between, so the second create is queued behind the migration.
    assert!(matches!(entries.remove(5).happening, Happening::Idle(_)));
    assert_eq!(allowed_refusals(&model, entries), [InvalidArgument, InvalidState]);
}
