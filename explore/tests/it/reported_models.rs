//! Small files with everyday mistakes, and one that only looks as if it had some.

use twinrun_explore::{Exploration, explore};
use twinrun_reference::case::Model;

use crate::drawn::group;
use crate::explore::said;

fn explore_text(xml: &str) -> Exploration {
    explore(&group(&Model::read("model.bpmn".into(), xml.as_bytes()).unwrap()), 1)
}

#[track_caller]
fn check(xml: &str, expected: &str, message: &str) {
    let exploration = explore_text(xml);
    assert_eq!(said(&exploration), expected);
    assert_eq!(exploration.findings[0].message, message);
    assert!(!exploration.is_proved());
}

#[test]
fn an_incident_that_no_input_avoids() {
    check(
        include_str!("models/bad-duration.bpmn"),
        "incident wait+",
        r#"wait raises an incident: `=duration("1D")` gives null, but this timer needs a duration such as P1D"#,
    );
    check(
        include_str!("models/collection-not-in-result.bpmn"),
        "incident pack+",
        "pack raises an incident: `=order.items` gives null, but an input collection must be a list; the value comes from split",
    );
    check(
        include_str!("models/key-is-an-object.bpmn"),
        "incident paid+",
        r#"paid raises an incident: `=order` gives {"id":"a"}, but a correlation key must be a string or a number; the value comes from mk"#,
    );
    check(
        include_str!("models/key-always-null.bpmn"),
        "incident on_withdraw+",
        "on_withdraw raises an incident: `=ticketId` gives null, but a correlation key must be a string or a number; the value comes from clear",
    );
}

#[test]
fn an_error_that_every_run_throws() {
    check(
        include_str!("models/always-throws.bpmn"),
        "uncaught-error fail+",
        "nothing catches the error boom that fail throws, and no run ends without an error",
    );
}

#[test]
fn a_timer_that_always_comes_too_late() {
    let xml = include_str!("models/dead-timer.bpmn");
    check(xml, "unreachable remind", "remind cannot be reached: giveup always fires before it");
    assert!(explore_text(&xml.replace("PT14M", "P14D")).is_proved());
    // Which of these is longer depends on the month in which the task starts.
    let close = explore_text(&xml.replace("P3D", "P1M").replace("PT14M", "P30D"));
    assert_eq!(said(&close), "unreachable remind?, sampled");
}

#[test]
fn a_counter_that_never_changes() {
    let xml = include_str!("models/counter-never-changes.bpmn");
    check(
        xml,
        "endless-loop g",
        "the loop through g has no way out: it never takes the flow to end, as n can only be 0 after init",
    );
    assert!(explore_text(&xml.replace(r#"target="count""#, r#"target="n""#)).is_proved());
}

#[test]
fn a_search_that_stops_at_its_limit_finds_no_loop_in_the_moves_that_it_left_out() {
    let exploration = explore_text(include_str!("models/false-loops.bpmn"));
    assert_eq!(exploration.sampled_because, Some("it has too many states"));
    assert_eq!(said(&exploration), "sampled");
}

#[test]
fn a_misspelt_variable_or_callee() {
    check(
        include_str!("models/misspelt-variable.bpmn"),
        "unset-variable g+",
        "g reads aproval, which nothing writes; review writes approval, which nothing reads",
    );
    check(
        include_str!("models/misspelt-callee.bpmn"),
        "missing-callee c+",
        "c calls the process chidl, which is not among these files; did you mean child?",
    );
}

#[test]
fn a_deadlock_behind_a_sum_and_a_pattern() {
    check(
        include_str!("models/deadlock-behind-data.bpmn"),
        "stuck join+",
        "a token waits for ever at join: the flow from a stays empty once late has interrupted a",
    );
}

#[test]
fn parallel_items_that_share_a_variable() {
    let xml = include_str!("models/shared-variable.bpmn");
    check(
        xml,
        "write-race make_label+",
        "make_label writes label once for each parallel item of each_parcel, so print can read another item's value; an input mapping there gives each item its own",
    );
    let local = r#"<subProcess id="each_parcel"><extensionElements><zeebe:ioMapping><zeebe:input source="=null" target="label"/></zeebe:ioMapping></extensionElements>"#;
    assert!(explore_text(&xml.replace(r#"<subProcess id="each_parcel">"#, local)).is_proved());
    let sequential = r#"<multiInstanceLoopCharacteristics isSequential="true">"#;
    assert!(
        explore_text(&xml.replace("<multiInstanceLoopCharacteristics>", sequential)).is_proved()
    );
}

#[test]
fn a_reply_that_can_come_too_early() {
    for xml in [
        include_str!("models/reply-too-early.bpmn"),
        include_str!("models/reply-too-early-pools.bpmn"),
    ] {
        assert_eq!(said(&explore_text(xml)), "early-message await_quote?, sampled");
    }
}

#[test]
fn a_parallel_split_that_meets_an_exclusive_merge() {
    let xml = include_str!("models/runs-twice.bpmn");
    assert_eq!(said(&explore_text(xml)), "runs-twice close_file?, sampled");
    assert!(explore_text(&xml.replace("parallelGateway", "eventBasedGateway").replace(r#"id="fork"/>"#, r#"id="fork"><outgoing>fork-reply</outgoing><outgoing>fork-deadline</outgoing></eventBasedGateway>"#)).is_proved());
}
