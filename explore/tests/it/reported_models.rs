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
        "the loop through g has no way out: the model's own values never let g take the flow to end",
    );
    assert!(explore_text(&xml.replace(r#"target="count""#, r#"target="n""#)).is_proved());
}

#[test]
fn a_search_that_stops_at_its_limit_finds_no_loop_in_the_moves_that_it_left_out() {
    let exploration = explore_text(include_str!("models/false-loops.bpmn"));
    assert_eq!(exploration.sampled_because, Some("it has too many states"));
    assert_eq!(said(&exploration), "sampled");
}
