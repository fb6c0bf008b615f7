//! Which refusals the judge allows for a migration, and how long its subscriptions last.

use twinrun_reference::Verdict;
use twinrun_reference::case::ElementMapping;
use twinrun_reference::observation::Sight;
use twinrun_reference::transcript::RejectionType::{self, InvalidArgument, InvalidState, NotFound};
use twinrun_reference::transcript::{Happening, Reply, TranscriptEntry};

use super::judge::{last_shown, transcript, verdict_by};
use super::*;

const END_LISTENER: &str = r#"<zeebe:executionListeners>
    <zeebe:executionListener eventType="end" type="audit"/></zeebe:executionListeners>"#;
const ON_MESSAGE: &str = r#"<messageEventDefinition messageRef="m"/>"#;

/// A token waits at a join. Beside it, the task `b` leads to the terminate end event of a
/// subprocess that has an end listener.
fn join_beside_subprocess() -> Model {
    let inside = [
        extensions(END_LISTENER),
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

fn create_other() -> Command<Target> {
    let mut other = create();
    let Command::Create { instance, .. } = &mut other else { panic!() };
    *instance = Label("other".into());
    other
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
    let mut entries =
        transcript(&model, &[create(), migrate(&["sub", "b", "join"]), create_other()]);
    // The engine does not rest in between, so the second create is queued behind the migration.
    assert!(matches!(entries.remove(5).happening, Happening::Idle(_)));
    assert_eq!(allowed_refusals(&model, entries), [InvalidArgument, InvalidState]);
}

/// Migrates an instance while `holder` waits for its end listener, which subscribes it to the event
/// `caught` again. Once that instance has ended, the message must reach another one.
fn check_subscription_ends_with(holder: &str, model: &Model) {
    let mapped = if holder == "p" { Vec::new() } else { vec![holder] };
    let mut commands = vec![create(), complete("work"), migrate(&mapped)];
    let mut entries = transcript(model, &commands);
    assert!(last_shown(&mut entries).all_active().any(|it| !it.awaits.is_empty()));

    commands.extend([complete(holder), create_other(), publish(0)]);
    let mut entries = transcript(model, &commands);
    let caught = (Label("other".into()), "caught".into());
    assert!(last_shown(&mut entries).completed.contains(&caught));
    assert_eq!(verdict_by(model, &entries, Sight::FULL, &[]), Verdict::Allowed);

    // The judge refuses an engine that loses the message to the ended instance.
    let mut before = transcript(model, &commands[..commands.len() - 1]);
    let unchanged = last_shown(&mut before);
    unchanged.completed.clear();
    *last_shown(&mut entries) = unchanged.clone();
    assert!(matches!(verdict_by(model, &entries, Sight::FULL, &[]), Verdict::Mismatch(_)));
}

fn message_boundary(activity: &str) -> String {
    format!(r#"<boundaryEvent id="caught" attachedToRef="{activity}">{ON_MESSAGE}</boundaryEvent>"#)
}

#[test]
fn a_task_closes_what_a_migration_opened_during_its_end_listener() {
    let inside = extensions(&format!(r#"<zeebe:taskDefinition type="work"/>{END_LISTENER}"#));
    let nodes = [start(), node("serviceTask", "work", &inside), message_boundary("work")];
    check_subscription_ends_with("work", &model(&nodes, "start>work"));
}

#[test]
fn a_subprocess_closes_what_a_migration_opened_during_its_end_listener() {
    let inside = [
        extensions(END_LISTENER),
        node("startEvent", "begin", ""),
        service("work"),
        flow("to_work", "begin", "work", ""),
    ];
    let nodes = [start(), node("subProcess", "sub", &inside.concat()), message_boundary("sub")];
    check_subscription_ends_with("sub", &model(&nodes, "start>sub"));
}

#[test]
fn a_process_closes_what_a_migration_opened_during_its_end_listener() {
    let caught = node("startEvent", "caught", ON_MESSAGE);
    let handler = format!(r#"<subProcess id="on" triggeredByEvent="true">{caught}</subProcess>"#);
    let nodes = [extensions(END_LISTENER), start(), service("work"), handler];
    check_subscription_ends_with("p", &model(&nodes, "start>work"));
}
