//! The words for what a case with BPMN models needs in order to fail.
//!
//! Each word is one ingredient, so that a bug that needs a message has the word `message` whether
//! a catch event, a boundary event or a receive task waits for it. What nearly every case has,
//! such as a service task to wait at, gets no word.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{
    JobTag, ListenerEvent, Node, NodeIndex, NodeKind, Process, Task, Thrown, TimerKind, Trigger,
};
use twinrun_generators::case::{Action, Command, Liveness, Schedule};
use twinrun_generators::{Case, coverage, has_stuck_join, has_twin_flows};

use crate::Failure;

pub(crate) type Kinds = BTreeSet<&'static str>;

/// The kinds that have much code of their own in any engine, and that the shrinker can nearly always
/// take out if they do not matter. One that stays is a sign of another bug.
pub(crate) const WEIGHTY: [&str; 12] = [
    "ad-hoc-sub-process",
    "ad-hoc-worker",
    "call-activity",
    "compensation",
    "event-based-gateway",
    "exclusive-gateway",
    "inclusive-join",
    "loop",
    "migrate",
    "multi-instance",
    "parallel-join",
    "stuck-join",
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
    let kinds = all(case);
    of_leftover(&kinds, failure).unwrap_or(kinds)
}

/// The kinds of element and step in a case.
pub(crate) fn all(case: &Case) -> Kinds {
    let mut kinds = Kinds::new();
    for model in &case.models {
        kinds.extend(model.refusal().map(|_| "undeployable"));
        for process in &model.definitions().processes {
            process.nodes.iter().for_each(|node| add_node(&mut kinds, process, node));
            kinds.extend(has_loop(process).then_some("loop"));
        }
    }
    case.steps.iter().for_each(|step| add_step(&mut kinds, &step.action));
    if has_stuck_join(case) {
        kinds.remove("parallel-join");
        kinds.insert("stuck-join");
    }
    kinds.extend(has_twin_flows(case).then_some("twin-flows"));
    kinds.extend(case.settings.earlier_release.then_some("earlier-release"));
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

fn add_node(kinds: &mut Kinds, process: &Process, node: &Node) {
    let is_join = node.incoming.len() > 1;
    let main = match &node.kind {
        NodeKind::Start { trigger: Trigger::None, .. } => None,
        NodeKind::Start { .. } if node.parent == Some(NodeIndex::PROCESS) => Some("typed-start"),
        NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. } => None,
        NodeKind::Boundary { .. } => Some("boundary"),
        NodeKind::Process | NodeKind::Start { .. } | NodeKind::Catch(_) => None,
        NodeKind::Task(Task::Undefined | Task::Job(JobTag::Service, _)) => None,
        NodeKind::Task(Task::Receive(_)) => Some("message"),
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => of_thrown(thrown),
        NodeKind::ParallelGateway if is_join => Some("parallel-join"),
        NodeKind::InclusiveGateway if is_join => Some("inclusive-join"),
        _ => Some(coverage::kind(process, node)),
    };
    let marker = node.multi_instance.as_deref();
    let listens = |is_for_task: bool| {
        node.listeners.iter().any(|it| (it.event >= ListenerEvent::Creating) == is_for_task)
    };
    let is_non_interrupting = match &node.kind {
        NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. } => false,
        NodeKind::Start { interrupting, .. } | NodeKind::Boundary { interrupting, .. } => {
            !interrupting
        }
        _ => false,
    };
    let takes_one_flow =
        matches!(node.kind, NodeKind::ExclusiveGateway | NodeKind::EventBasedGateway);
    let traits = [
        // A gateway's fork shrinks to an implicit one.
        ("fork", node.outgoing.len() > 1 && !takes_one_flow),
        ("non-interrupting", is_non_interrupting),
        (
            "cycle",
            matches!(node.trigger(), Some(Trigger::Timer(it)) if it.kind == TimerKind::Cycle),
        ),
        ("multi-instance", marker.is_some()),
        ("sequential", marker.is_some_and(|it| it.is_sequential)),
        ("output-collection", marker.is_some_and(|it| it.output.is_some())),
        ("completion-condition", marker.is_some_and(|it| it.completion_condition.is_some())),
        ("input-mapping", !node.inputs.is_empty()),
        ("output-mapping", !node.outputs.is_empty()),
        ("execution-listener", listens(false)),
        ("task-listener", listens(true)),
    ];
    kinds.extend(main);
    kinds.extend(node.trigger().and_then(of_trigger));
    kinds.extend(traits.into_iter().filter_map(|(kind, applies)| applies.then_some(kind)));
}

fn of_trigger(trigger: &Trigger) -> Option<&'static str> {
    Some(match trigger {
        Trigger::None => return None,
        Trigger::Message(_) => "message",
        Trigger::Timer(_) => "timer",
        Trigger::Signal(_) => "signal",
        Trigger::Error(_) => "error",
        Trigger::Escalation(_) => "escalation",
        Trigger::Link(_) => "link",
        Trigger::Compensation { .. } => "compensation",
        Trigger::Conditional { .. } => "conditional",
    })
}

fn of_thrown(thrown: &Thrown) -> Option<&'static str> {
    Some(match thrown {
        Thrown::None => return None,
        Thrown::Message(_) => "message-throw",
        Thrown::Signal(_) => "signal",
        Thrown::Error(_) => "error",
        Thrown::Escalation(_) => "escalation",
        Thrown::Link(_) => "link",
        Thrown::Terminate => "terminate",
        Thrown::Compensation(_) => "compensation",
    })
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
            kinds.extend((!start_at.is_empty()).then_some("start-at"));
            kinds.extend(await_result.then_some("await-result"));
        }
        Command::PublishMessage { .. } => kinds.extend(["message"]),
        Command::BroadcastSignal { .. } => kinds.extend(["signal"]),
        Command::ThrowError { .. } => kinds.extend(["error"]),
        Command::CompleteUserTask { .. } => kinds.extend(["user-task"]),
        _ => kinds.extend([action.name()]),
    }
}

/// Whether some nodes remain when those that nothing leads to are taken away, one by one. An
/// activity leads to its boundary events.
fn has_loop(process: &Process) -> bool {
    let ways_in = |node: &Node| {
        node.incoming.len() + usize::from(matches!(node.kind, NodeKind::Boundary { .. }))
    };
    let mut ways_in: Vec<_> = process.nodes.iter().map(ways_in).collect();
    let mut free: Vec<_> = (0..ways_in.len()).filter(|&node| ways_in[node] == 0).collect();
    while let Some(node) = free.pop() {
        let Node { outgoing, boundaries, .. } = &process.nodes[node];
        for next in outgoing.iter().map(|&flow| &process[flow].target).chain(boundaries) {
            let next = next.0 as usize;
            ways_in[next] -= 1;
            free.extend((ways_in[next] == 0).then_some(next));
        }
    }
    ways_in.iter().any(|&count| count > 0)
}
