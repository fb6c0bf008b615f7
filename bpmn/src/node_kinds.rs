//! The one table of what a node can be.
//!
//! Each row gives three things:
//!
//! - The *name* that coverage and descriptions of a model use.
//! - The *features* that an engine must declare to run such a node, by their names on the command line.
//! - The *ingredients* that it adds to a failure's signature. They are coarser than names, so that a
//!   bug that needs a message has the ingredient `message` wherever the message is awaited. What
//!   nearly every case has, such as a service task, adds none.

use crate::model::NodeKind::{self, End, Throw};
use crate::model::{JobTag, Node, Process, Task, Thrown, TimerKind, Trigger};

/// One row of the table: a kind of node, or something that a node of any kind may carry.
#[derive(Clone, Copy, Debug)]
struct Row {
    /// A trait that coverage does not count has none.
    name: Option<&'static str>,
    features: &'static [&'static str],
    ingredients: &'static [&'static str],
}

/// Declares a function from patterns to rows together with the list of those rows, so that the two
/// cannot drift apart.
macro_rules! kinds {
    ($list:ident, fn $function:ident($type:ty) {
        $($pattern:pat $(if $guard:expr)? => $name:literal, $features:expr, $ingredients:expr;)*
    }) => {
        const $list: &[Row] = &[$(named($name, &$features, &$ingredients)),*];

        fn $function(value: $type) -> Row {
            match value {
                $($pattern $(if $guard)? => named($name, &$features, &$ingredients),)*
                // No deployable model has such an event.
                _ => named("event", &[], &[]),
            }
        }
    };
}

const fn named(
    name: &'static str,
    features: &'static [&'static str],
    ingredients: &'static [&'static str],
) -> Row {
    Row { name: Some(name), features, ingredients }
}

const fn unnamed(features: &'static [&'static str], ingredients: &'static [&'static str]) -> Row {
    Row { name: None, features, ingredients }
}

/// Where a catching event stands.
enum Position {
    ProcessStart,
    SubProcessStart,
    EventStart,
    Catch,
    Boundary,
}

use Position::{Boundary, Catch, EventStart, ProcessStart, SubProcessStart};

kinds!(OTHERS, fn other(&NodeKind) {
    NodeKind::Task(Task::Undefined) => "task", ["undefined-task"], [];
    NodeKind::Task(Task::Manual) => "manual-task", ["manual-task"], ["manual-task"];
    NodeKind::Task(Task::Job(JobTag::Service, _)) => "service-task", ["service-task"], [];
    NodeKind::Task(Task::Job(JobTag::Send, _)) => "send-task", ["send-task"], ["send-task"];
    NodeKind::Task(Task::Job(JobTag::Script, _)) => "script-job", ["script-job"], ["script-job"];
    NodeKind::Task(Task::Job(JobTag::BusinessRule, _)) =>
        "business-rule-job", ["business-rule-job"], ["business-rule-job"];
    NodeKind::Task(Task::Script { .. }) => "script-task", ["script-task"], ["script-task"];
    NodeKind::Task(Task::Decision { .. }) => "decision-task", ["decision-task"], ["decision-task"];
    NodeKind::Task(Task::User(task)) if task.is_native => "user-task", ["user-task"], ["user-task"];
    NodeKind::Task(Task::User(_)) => "user-task-job", ["user-task-job"], ["user-task-job"];
    NodeKind::Task(Task::Receive(_)) => "receive-task", ["receive-task"], ["message"];

    NodeKind::SubProcess => "sub-process", ["sub-process"], ["sub-process"];
    NodeKind::EventSubProcess => "event-sub-process", ["event-sub-process"], ["event-sub-process"];
    NodeKind::AdHoc(ad_hoc) if ad_hoc.job.is_none() =>
        "ad-hoc-sub-process", ["ad-hoc-sub-process"], ["ad-hoc-sub-process"];
    NodeKind::AdHoc(_) =>
        "ad-hoc-worker", ["ad-hoc-sub-process", "ad-hoc-worker"], ["ad-hoc-worker"];
    NodeKind::Call(_) => "call-activity", ["call-activity"], ["call-activity"];

    // The ingredient of these three depends on their flows, so it is among the traits.
    NodeKind::ExclusiveGateway => "exclusive-gateway", ["exclusive-gateway"], [];
    NodeKind::InclusiveGateway => "inclusive-gateway", ["inclusive-gateway"], [];
    NodeKind::ParallelGateway => "parallel-gateway", ["parallel-gateway"], [];
    NodeKind::EventBasedGateway =>
        "event-based-gateway", ["event-based-gateway"], ["event-based-gateway"];

    Throw(Thrown::None) => "throw-none", ["none-throw"], [];
    Throw(Thrown::Message(_)) => "throw-message", ["message-throw"], ["message-throw"];
    Throw(Thrown::Signal(_)) => "throw-signal", ["signal-throw"], ["signal"];
    Throw(Thrown::Escalation(_)) => "throw-escalation", ["escalation-event"], ["escalation"];
    Throw(Thrown::Link(_)) => "throw-link", ["link-event"], ["link"];
    Throw(Thrown::Compensation(_)) => "throw-compensation", ["compensation-event"], ["compensation"];

    End(Thrown::None) => "end-none", [], [];
    End(Thrown::Message(_)) => "end-message", ["message-throw"], ["message-throw"];
    End(Thrown::Signal(_)) => "end-signal", ["signal-throw"], ["signal"];
    End(Thrown::Error(_)) => "end-error", ["error-event"], ["error"];
    End(Thrown::Escalation(_)) => "end-escalation", ["escalation-event"], ["escalation"];
    End(Thrown::Terminate) => "end-terminate", ["terminate-event"], ["terminate"];
    End(Thrown::Compensation(_)) => "end-compensation", ["compensation-event"], ["compensation"];
});

// The third part of a pattern says whether the event interrupts.
kinds!(CATCHING, fn catching((Position, &Trigger, bool)) {
    (ProcessStart | SubProcessStart, Trigger::None, _) => "start-none", [], [];
    (ProcessStart, Trigger::Message(_), _) =>
        "start-message", ["typed-start", "message-event"], ["typed-start", "message"];
    (ProcessStart, Trigger::Timer(_), _) =>
        "start-timer", ["typed-start", "timer-event"], ["typed-start", "timer"];
    (ProcessStart, Trigger::Signal(_), _) =>
        "start-signal", ["typed-start", "signal-event"], ["typed-start", "signal"];
    (ProcessStart, Trigger::Conditional { .. }, _) =>
        "start-conditional", ["typed-start", "conditional-event"], ["typed-start", "conditional"];

    (EventStart, Trigger::Message(_), true) =>
        "event-start-message", ["message-event"], ["message"];
    (EventStart, Trigger::Message(_), false) => "event-start-message-non-interrupting",
        ["message-event", "non-interrupting"], ["message", "non-interrupting"];
    (EventStart, Trigger::Timer(_), true) => "event-start-timer", ["timer-event"], ["timer"];
    (EventStart, Trigger::Timer(_), false) => "event-start-timer-non-interrupting",
        ["timer-event", "non-interrupting"], ["timer", "non-interrupting"];
    (EventStart, Trigger::Signal(_), true) => "event-start-signal", ["signal-event"], ["signal"];
    (EventStart, Trigger::Signal(_), false) => "event-start-signal-non-interrupting",
        ["signal-event", "non-interrupting"], ["signal", "non-interrupting"];
    (EventStart, Trigger::Error(_), _) => "event-start-error", ["error-event"], ["error"];
    (EventStart, Trigger::Escalation(_), true) =>
        "event-start-escalation", ["escalation-event"], ["escalation"];
    (EventStart, Trigger::Escalation(_), false) => "event-start-escalation-non-interrupting",
        ["escalation-event", "non-interrupting"], ["escalation", "non-interrupting"];
    (EventStart, Trigger::Conditional { .. }, true) =>
        "event-start-conditional", ["conditional-event"], ["conditional"];
    (EventStart, Trigger::Conditional { .. }, false) => "event-start-conditional-non-interrupting",
        ["conditional-event", "non-interrupting"], ["conditional", "non-interrupting"];

    (Catch, Trigger::Message(_), _) =>
        "catch-message", ["catch-event", "message-event"], ["message"];
    (Catch, Trigger::Timer(_), _) => "catch-timer", ["catch-event", "timer-event"], ["timer"];
    (Catch, Trigger::Signal(_), _) => "catch-signal", ["catch-event", "signal-event"], ["signal"];
    (Catch, Trigger::Conditional { .. }, _) =>
        "catch-conditional", ["catch-event", "conditional-event"], ["conditional"];
    (Catch, Trigger::Link(_), _) => "catch-link", ["link-event"], ["link"];

    (Boundary, Trigger::Message(_), true) =>
        "boundary-message", ["boundary-event", "message-event"], ["boundary", "message"];
    (Boundary, Trigger::Message(_), false) => "boundary-message-non-interrupting",
        ["boundary-event", "message-event", "non-interrupting"],
        ["boundary", "message", "non-interrupting"];
    (Boundary, Trigger::Timer(_), true) =>
        "boundary-timer", ["boundary-event", "timer-event"], ["boundary", "timer"];
    (Boundary, Trigger::Timer(_), false) => "boundary-timer-non-interrupting",
        ["boundary-event", "timer-event", "non-interrupting"],
        ["boundary", "timer", "non-interrupting"];
    (Boundary, Trigger::Signal(_), true) =>
        "boundary-signal", ["boundary-event", "signal-event"], ["boundary", "signal"];
    (Boundary, Trigger::Signal(_), false) => "boundary-signal-non-interrupting",
        ["boundary-event", "signal-event", "non-interrupting"],
        ["boundary", "signal", "non-interrupting"];
    (Boundary, Trigger::Error(_), _) =>
        "boundary-error", ["boundary-event", "error-event"], ["boundary", "error"];
    (Boundary, Trigger::Escalation(_), true) =>
        "boundary-escalation", ["boundary-event", "escalation-event"], ["boundary", "escalation"];
    (Boundary, Trigger::Escalation(_), false) => "boundary-escalation-non-interrupting",
        ["boundary-event", "escalation-event", "non-interrupting"],
        ["boundary", "escalation", "non-interrupting"];
    (Boundary, Trigger::Conditional { .. }, true) => "boundary-conditional",
        ["boundary-event", "conditional-event"], ["boundary", "conditional"];
    (Boundary, Trigger::Conditional { .. }, false) => "boundary-conditional-non-interrupting",
        ["boundary-event", "conditional-event", "non-interrupting"],
        ["boundary", "conditional", "non-interrupting"];
    (Boundary, Trigger::Compensation { .. }, _) =>
        "boundary-compensation", ["compensation-event"], ["compensation"];
});

type Applies = fn(&Process, &Node) -> bool;

/// What a node may carry, and its place among the flows.
#[rustfmt::skip]
const TRAITS: &[(Row, Applies)] = &[
    (named("multi-instance-parallel", &["parallel-multi-instance"], &["multi-instance"]),
        |_, node| node.multi_instance.iter().any(|it| !it.is_sequential)),
    (named("multi-instance-sequential", &["sequential-multi-instance"], &["multi-instance", "sequential"]),
        |_, node| node.multi_instance.iter().any(|it| it.is_sequential)),
    (named("compensation-handler", &[], &[]),
        |_, node| node.is_for_compensation),
    (named("input-mapping", &["input-mapping"], &["input-mapping"]),
        |_, node| !node.inputs.is_empty()),
    (named("output-mapping", &["output-mapping"], &["output-mapping"]),
        |_, node| !node.outputs.is_empty()),
    (named("execution-listener", &["execution-listener"], &["execution-listener"]),
        |_, node| node.listeners.iter().any(|it| !it.event.is_for_user_task())),
    (named("task-listener", &["task-listener"], &["task-listener"]),
        |_, node| node.listeners.iter().any(|it| it.event.is_for_user_task())),
    (unnamed(&[], &["output-collection"]),
        |_, node| node.multi_instance.iter().any(|it| it.output.is_some())),
    (unnamed(&[], &["completion-condition"]),
        |_, node| node.multi_instance.iter().any(|it| it.completion_condition.is_some())),
    (unnamed(&["timer-date"], &[]),
        |_, node| has_timer(node, TimerKind::Date)),
    (unnamed(&["timer-cycle"], &["cycle"]),
        |_, node| has_timer(node, TimerKind::Cycle) && !has_cron(node)),
    (unnamed(&["timer-cron"], &["cycle"]),
        |_, node| has_cron(node)),
    (unnamed(&["catch-all"], &[]),
        |_, node| matches!(node.trigger(), Some(Trigger::Error(None) | Trigger::Escalation(None)))),
    (unnamed(&["implicit-fork"], &[]),
        |_, node| node.outgoing.len() > 1 && !node.is_gateway()),
    (unnamed(&["implicit-merge"], &[]),
        |_, node| node.incoming.len() > 1 && !node.is_gateway() && !matches!(node.kind, End(_))),
    (unnamed(&["implicit-end"], &[]),
        ends_implicitly),
    // A gateway's fork shrinks to an implicit one, so both have the same ingredient.
    (unnamed(&[], &["fork"]),
        |_, node| node.forks()),
    (unnamed(&[], &["exclusive-gateway"]),
        |_, node| node.kind == NodeKind::ExclusiveGateway && (node.incoming.len() < 2 || node.outgoing.len() > 1)),
    (unnamed(&[], &["parallel-gateway"]),
        |_, node| node.kind == NodeKind::ParallelGateway && !node.is_join()),
    (unnamed(&[], &["parallel-join"]),
        |_, node| node.kind == NodeKind::ParallelGateway && node.is_join()),
    (unnamed(&[], &["inclusive-gateway"]),
        |_, node| node.kind == NodeKind::InclusiveGateway && !node.is_join()),
    (unnamed(&[], &["inclusive-join"]),
        |_, node| node.kind == NodeKind::InclusiveGateway && node.is_join()),
];

fn has_timer(node: &Node, kind: TimerKind) -> bool {
    matches!(node.trigger(), Some(Trigger::Timer(timer)) if timer.kind == kind)
}

/// A repeating interval has none of the wildcards and shorthands of a cron expression.
fn has_cron(node: &Node) -> bool {
    matches!(node.trigger(), Some(Trigger::Timer(timer))
        if timer.kind == TimerKind::Cycle && timer.value.source().contains(['*', '?', '@']))
}

/// Whether a path stops here although an end event could have ended it.
fn ends_implicitly(process: &Process, node: &Node) -> bool {
    let has_no_flow_by_nature = node.is_for_compensation
        || matches!(node.trigger(), Some(Trigger::Compensation { .. }))
        || matches!(
            node.kind,
            NodeKind::Process | NodeKind::EventSubProcess | End(_) | Throw(Thrown::Link(_))
        );
    let is_in_ad_hoc =
        node.parent.is_some_and(|scope| matches!(process[scope].kind, NodeKind::AdHoc(_)));
    node.outgoing.is_empty() && !has_no_flow_by_nature && !is_in_ad_hoc
}

fn kind_row(process: &Process, node: &Node) -> Row {
    match &node.kind {
        NodeKind::Process => named("process", &[], &[]),
        NodeKind::Start { trigger, interrupting } => {
            let position = match node.parent.map(|parent| &process[parent].kind) {
                Some(NodeKind::EventSubProcess) => EventStart,
                Some(NodeKind::SubProcess) => SubProcessStart,
                _ => ProcessStart,
            };
            catching((position, trigger, *interrupting))
        }
        NodeKind::Catch(trigger) => catching((Catch, trigger, true)),
        NodeKind::Boundary { trigger, interrupting, .. } => {
            catching((Boundary, trigger, *interrupting))
        }
        kind => other(kind),
    }
}

fn rows(process: &Process, node: &Node) -> impl Iterator<Item = Row> {
    let traits = TRAITS.iter().filter(|(_, applies)| applies(process, node));
    std::iter::once(kind_row(process, node)).chain(traits.map(|&(row, _)| row))
}

fn all_rows() -> impl Iterator<Item = &'static Row> {
    OTHERS.iter().chain(CATCHING).chain(TRAITS.iter().map(|(row, _)| row))
}

/// The name of a node's kind and position, such as `service-task` or
/// `boundary-timer-non-interrupting`.
pub fn name(process: &Process, node: &Node) -> &'static str {
    kind_row(process, node).name.expect("every kind has a name")
}

/// Every name that executing a node covers: its [`name`], then what it carries, such as
/// `multi-instance-parallel` or `output-mapping`.
pub fn names(process: &Process, node: &Node) -> impl Iterator<Item = &'static str> {
    rows(process, node).filter_map(|row| row.name)
}

/// The names of the features that an engine needs for a node.
pub fn features(process: &Process, node: &Node) -> impl Iterator<Item = &'static str> {
    rows(process, node).flat_map(|row| row.features).copied()
}

/// What a node adds to the signature of a failure.
pub fn ingredients(process: &Process, node: &Node) -> impl Iterator<Item = &'static str> {
    rows(process, node).flat_map(|row| row.ingredients).copied()
}

/// Every name that [`names`] can give for a deployable model.
pub fn all_names() -> impl Iterator<Item = &'static str> {
    all_rows().filter_map(|row| row.name)
}

/// Every name that [`features`] can give.
pub fn all_features() -> impl Iterator<Item = &'static str> {
    all_rows().flat_map(|row| row.features).copied()
}

/// Every word that describes a node: its names, its features and its ingredients.
pub fn words(process: &Process, node: &Node) -> impl Iterator<Item = &'static str> {
    rows(process, node).flat_map(Row::words)
}

/// Every word that [`words`] can give.
pub fn all_words() -> impl Iterator<Item = &'static str> {
    all_rows().copied().flat_map(Row::words)
}

impl Row {
    fn words(self) -> impl Iterator<Item = &'static str> {
        self.features.iter().chain(self.ingredients).copied().chain(self.name)
    }
}
