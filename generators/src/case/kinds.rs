//! The words for what a case with BPMN models needs in order to fail.
//!
//! Each word is one ingredient, so that a bug that needs a message has the word `message` whether
//! a catch event, a boundary event or a receive task waits for it. What nearly every case has,
//! such as a service task to wait at, gets no word.

use std::collections::BTreeSet;

use super::means::{REFILLED_JOIN, Routing, TWICE};
use crate::case::{Action, Command, Liveness, Schedule};
use crate::{Case, has_twin_flows};
use twinrun_bpmn::node_kinds;
use twinrun_reference::has_stuck_join;

use twinrun_core::Failure;

pub(super) type Kinds = BTreeSet<&'static str>;

/// The kinds that have much code of their own in any engine, and that the shrinker can nearly always
/// take out if they do not matter. One that stays is a sign of another bug.
pub(crate) const WEIGHTY: [&str; 16] = [
    "ad-hoc-sub-process",
    "ad-hoc-worker",
    "call-activity",
    "compensation",
    "event-based-gateway",
    "exclusive-gateway",
    "execution-listener",
    "inclusive-join",
    "loop",
    "migrate",
    "multi-instance",
    "parallel-join",
    REFILLED_JOIN,
    "stuck-join",
    "task-listener",
    TWICE,
];

/// Each kind that the shrinker tries to replace, with the kind that it puts in its place.
pub(crate) const SIMPLER: [(&str, &str); 9] = [
    ("call-activity", "sub-process"),
    ("conditional", "message"),
    ("error", "message"),
    ("escalation", "message"),
    ("event-sub-process", "boundary"),
    ("inclusive-gateway", "parallel-gateway"),
    ("inclusive-join", "parallel-join"),
    ("signal", "message"),
    ("timer", "message"),
];

/// The ways to end an element before it is done.
const INTERRUPTIONS: [&str; 8] = [
    "ad-hoc-sub-process",
    "ad-hoc-worker",
    "boundary",
    "cancel",
    "completion-condition",
    "event-sub-process",
    "modify",
    "terminate",
];

/// The other ways in which what a row belongs to can go or change.
const UPHEAVALS: [&str; 6] =
    ["delete_definition", "inject_error", "migrate", "restart", "undeployable", "upgrade"];

/// The kinds that tell this failure of the case from others of its rule.
pub(crate) fn of(case: &Case, failure: &Failure) -> Kinds {
    let (kinds, means) = with_means(case, failure);
    &kinds - &means
}

/// Those kinds together with the ones that are only means, and the means alone.
pub(crate) fn with_means(case: &Case, failure: &Failure) -> (Kinds, Kinds) {
    let mut kinds = all(case);
    if let Some(ways) = of_leftover(&kinds, failure) {
        return (ways, Kinds::new());
    }
    // A timer that is due at once needs no step, which says nothing of its bug.
    if kinds.contains("timer") {
        kinds.insert("advance");
    }
    let Routing { means, effects } = Routing::of(case, &kinds);
    kinds.extend(effects);
    (kinds, means)
}

/// The kinds of element and step in a case.
pub fn all(case: &Case) -> Kinds {
    let mut kinds = Kinds::new();
    for model in &case.models {
        kinds.extend(model.refusal().map(|_| "undeployable"));
        for process in &model.definitions().processes {
            for node in &process.nodes {
                kinds.extend(node_kinds::ingredients(process, node));
            }
            if process.has_loop() {
                kinds.insert("loop");
            }
        }
    }
    case.steps.iter().for_each(|step| add_step(&mut kinds, &step.action));
    if has_stuck_join(case) {
        kinds.insert("stuck-join");
    }
    if has_twin_flows(case) {
        kinds.insert("twin-flows");
    }
    if case.settings.earlier_release {
        kinds.insert("earlier-release");
    }
    kinds
}

/// Of a row that is left behind, its family already says what made it. So only the way in which
/// its owner went counts, and all interruptions are one, since they end in the same code.
fn of_leftover(kinds: &Kinds, failure: &Failure) -> Option<Kinds> {
    let was_canceled = failure.check == "cleanup" && failure.rule != "cancel";
    if !was_canceled && !failure.rule.starts_with("orphan-") {
        return None;
    }
    let mut ways: Kinds = UPHEAVALS.into_iter().filter(|way| kinds.contains(way)).collect();
    if was_canceled || INTERRUPTIONS.iter().any(|way| kinds.contains(way)) {
        ways.insert("interruption");
    }
    Some(ways).filter(|ways| !ways.is_empty())
}

fn add_step(kinds: &mut Kinds, action: &Action) {
    let command = match action {
        Action::Client(command) => command,
        Action::Schedule(Schedule::Failover { .. }) => {
            return kinds.extend(["restart", "failover"]);
        }
        other => return kinds.extend([other.name()]),
    };
    // Any command may do for a target that is not there, and the shrinker makes it a cancel.
    if command.targets().iter().any(|target| target.which != Liveness::Live) {
        kinds.insert("missing-target");
        if matches!(command, Command::Cancel { .. }) {
            return;
        }
    }
    match command {
        Command::Deploy { .. } | Command::CompleteJob { .. } => {}
        Command::Create { start_at, await_result, .. } => {
            if !start_at.is_empty() {
                kinds.insert("start-at");
            }
            if *await_result {
                kinds.insert("await-result");
            }
        }
        Command::PublishMessage { .. } => kinds.extend(["message"]),
        Command::BroadcastSignal { .. } => kinds.extend(["signal"]),
        Command::ThrowError { .. } => kinds.extend(["error"]),
        Command::CompleteUserTask { .. } => kinds.extend(["user-task"]),
        _ => kinds.extend([action.name()]),
    }
}
