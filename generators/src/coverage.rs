//! Names for the kinds and positions of nodes, for coverage and signatures.

use twinrun_bpmn::model::{JobTag, ListenerEvent, Node, NodeKind, Process, Task, Thrown, Trigger};

/// Declares a function from patterns to names together with the list of those names, so that the
/// two cannot drift apart. Patterns after the semicolon are the ones that no valid model has.
macro_rules! names {
    ($list:ident, fn $function:ident($type:ty) {
        $($pattern:pat => $name:literal,)* $(; $other:pat => $other_name:literal,)?
    }) => {
        const $list: &[&str] = &[$($name),*];

        fn $function(value: $type) -> &'static str {
            match value {
                $($pattern => $name,)*
                $($other => $other_name,)?
            }
        }
    };
}

/// Where a catching event stands.
enum Position {
    ProcessStart,
    SubProcessStart,
    EventSubProcessStart,
    Catch,
    Boundary,
}

use Position::{Boundary, Catch, EventSubProcessStart, ProcessStart, SubProcessStart};

names!(CATCHING, fn catching((Position, &Trigger, bool)) {
    (ProcessStart | SubProcessStart, Trigger::None, _) => "start-none",
    (ProcessStart, Trigger::Message(_), _) => "start-message",
    (ProcessStart, Trigger::Timer(_), _) => "start-timer",
    (ProcessStart, Trigger::Signal(_), _) => "start-signal",
    (ProcessStart, Trigger::Conditional { .. }, _) => "start-conditional",
    (EventSubProcessStart, Trigger::Message(_), true) => "event-start-message",
    (EventSubProcessStart, Trigger::Message(_), false) => "event-start-message-non-interrupting",
    (EventSubProcessStart, Trigger::Timer(_), true) => "event-start-timer",
    (EventSubProcessStart, Trigger::Timer(_), false) => "event-start-timer-non-interrupting",
    (EventSubProcessStart, Trigger::Signal(_), true) => "event-start-signal",
    (EventSubProcessStart, Trigger::Signal(_), false) => "event-start-signal-non-interrupting",
    (EventSubProcessStart, Trigger::Error(_), _) => "event-start-error",
    (EventSubProcessStart, Trigger::Escalation(_), true) => "event-start-escalation",
    (EventSubProcessStart, Trigger::Escalation(_), false) =>
        "event-start-escalation-non-interrupting",
    (EventSubProcessStart, Trigger::Conditional { .. }, true) => "event-start-conditional",
    (EventSubProcessStart, Trigger::Conditional { .. }, false) =>
        "event-start-conditional-non-interrupting",
    (Catch, Trigger::Message(_), _) => "catch-message",
    (Catch, Trigger::Timer(_), _) => "catch-timer",
    (Catch, Trigger::Signal(_), _) => "catch-signal",
    (Catch, Trigger::Link(_), _) => "catch-link",
    (Catch, Trigger::Conditional { .. }, _) => "catch-conditional",
    (Boundary, Trigger::Message(_), true) => "boundary-message",
    (Boundary, Trigger::Message(_), false) => "boundary-message-non-interrupting",
    (Boundary, Trigger::Timer(_), true) => "boundary-timer",
    (Boundary, Trigger::Timer(_), false) => "boundary-timer-non-interrupting",
    (Boundary, Trigger::Signal(_), true) => "boundary-signal",
    (Boundary, Trigger::Signal(_), false) => "boundary-signal-non-interrupting",
    (Boundary, Trigger::Error(_), _) => "boundary-error",
    (Boundary, Trigger::Escalation(_), true) => "boundary-escalation",
    (Boundary, Trigger::Escalation(_), false) => "boundary-escalation-non-interrupting",
    (Boundary, Trigger::Conditional { .. }, true) => "boundary-conditional",
    (Boundary, Trigger::Conditional { .. }, false) => "boundary-conditional-non-interrupting",
    (Boundary, Trigger::Compensation { .. }, _) => "boundary-compensation",
    ; _ => "event",
});

names!(OTHERS, fn other(&NodeKind) {
    NodeKind::Task(Task::Undefined) => "task",
    NodeKind::Task(Task::Manual) => "manual-task",
    NodeKind::Task(Task::Job(JobTag::Service, _)) => "service-task",
    NodeKind::Task(Task::Job(JobTag::Send, _)) => "send-task",
    NodeKind::Task(Task::Job(JobTag::Script, _)) => "script-job",
    NodeKind::Task(Task::Job(JobTag::BusinessRule, _)) => "business-rule-job",
    NodeKind::Task(Task::Script { .. }) => "script-task",
    NodeKind::Task(Task::Decision { .. }) => "decision-task",
    NodeKind::Task(Task::User(_)) => "user-task",
    NodeKind::Task(Task::Receive(_)) => "receive-task",
    NodeKind::SubProcess => "sub-process",
    NodeKind::EventSubProcess => "event-sub-process",
    NodeKind::AdHoc(_) => "ad-hoc-sub-process",
    NodeKind::Call(_) => "call-activity",
    NodeKind::ExclusiveGateway => "exclusive-gateway",
    NodeKind::InclusiveGateway => "inclusive-gateway",
    NodeKind::ParallelGateway => "parallel-gateway",
    NodeKind::EventBasedGateway => "event-based-gateway",
    NodeKind::Throw(Thrown::None) => "throw-none",
    NodeKind::Throw(Thrown::Message(_)) => "throw-message",
    NodeKind::Throw(Thrown::Signal(_)) => "throw-signal",
    NodeKind::Throw(Thrown::Escalation(_)) => "throw-escalation",
    NodeKind::Throw(Thrown::Link(_)) => "throw-link",
    NodeKind::Throw(Thrown::Compensation(_)) => "throw-compensation",
    NodeKind::End(Thrown::None) => "end-none",
    NodeKind::End(Thrown::Message(_)) => "end-message",
    NodeKind::End(Thrown::Signal(_)) => "end-signal",
    NodeKind::End(Thrown::Error(_)) => "end-error",
    NodeKind::End(Thrown::Escalation(_)) => "end-escalation",
    NodeKind::End(Thrown::Terminate) => "end-terminate",
    NodeKind::End(Thrown::Compensation(_)) => "end-compensation",
    ; _ => "event",
});

const USER_TASK_JOB: &str = "user-task-job";
const AD_HOC_WORKER: &str = "ad-hoc-worker";

/// A name, and whether a node earns it.
type Marker = (&'static str, fn(&Node) -> bool);

const MARKERS: &[Marker] = &[
    ("multi-instance-parallel", |node| node.multi_instance.iter().any(|m| !m.is_sequential)),
    ("multi-instance-sequential", |node| node.multi_instance.iter().any(|m| m.is_sequential)),
    ("compensation-handler", |node| node.is_for_compensation),
    ("input-mapping", |node| !node.inputs.is_empty()),
    ("output-mapping", |node| !node.outputs.is_empty()),
    ("execution-listener", |node| node.listeners.iter().any(|l| l.event < ListenerEvent::Creating)),
    ("task-listener", |node| node.listeners.iter().any(|l| l.event >= ListenerEvent::Creating)),
];

/// The name of a node's kind and position, such as `service-task` or
/// `boundary-timer-non-interrupting`.
pub fn kind(process: &Process, node: &Node) -> &'static str {
    match &node.kind {
        NodeKind::Start { trigger, interrupting } => {
            let position = match node.parent.map(|parent| &process[parent].kind) {
                Some(NodeKind::EventSubProcess) => EventSubProcessStart,
                Some(NodeKind::SubProcess) => SubProcessStart,
                _ => ProcessStart,
            };
            catching((position, trigger, *interrupting))
        }
        NodeKind::Catch(trigger) => catching((Catch, trigger, true)),
        NodeKind::Boundary { trigger, interrupting, .. } => {
            catching((Boundary, trigger, *interrupting))
        }
        NodeKind::Task(Task::User(task)) if !task.is_native => USER_TASK_JOB,
        NodeKind::AdHoc(ad_hoc) if ad_hoc.job.is_some() => AD_HOC_WORKER,
        NodeKind::Process => "process",
        kind => other(kind),
    }
}

/// Every name that executing a node covers: its [`kind`], then what it carries, such as
/// `multi-instance-parallel` or `output-mapping`.
pub fn names<'a>(process: &Process, node: &'a Node) -> impl Iterator<Item = &'static str> + 'a {
    let markers = MARKERS.iter().filter(|(_, applies)| applies(node)).map(|&(name, _)| name);
    std::iter::once(kind(process, node)).chain(markers)
}

/// Every name that [`names`] can give for a deployable model.
pub fn all_names() -> impl Iterator<Item = &'static str> {
    let kinds = OTHERS.iter().chain(&[USER_TASK_JOB, AD_HOC_WORKER]).chain(CATCHING);
    kinds.copied().chain(MARKERS.iter().map(|&(name, _)| name))
}
