//! The features that a node or a model asks of an engine.

use twinrun_bpmn::model::{
    JobTag, Node, NodeIndex, NodeKind, Process, Task, Thrown, TimerKind, Trigger,
};

use crate::Case;
use crate::Feature::{self, *};

/// Its kind, its event, its markers and its place among the flows.
pub fn of_node(process: &Process, node: &Node) -> impl Iterator<Item = Feature> + use<> {
    let is_last = matches!(
        node.kind,
        NodeKind::Process
            | NodeKind::EventSubProcess
            | NodeKind::End(_)
            | NodeKind::Throw(Thrown::Link(_))
    );
    let compensates =
        node.is_for_compensation || matches!(node.trigger(), Some(Trigger::Compensation { .. }));
    let is_in_ad_hoc =
        node.parent.is_some_and(|scope| matches!(process[scope].kind, NodeKind::AdHoc(_)));
    let timer =
        if let Some(Trigger::Timer(timer)) = node.trigger() { Some(timer.kind) } else { None };
    let traits = [
        (ImplicitFork, node.outgoing.len() > 1 && !node.is_gateway()),
        (ImplicitMerge, node.incoming.len() > 1 && !node.is_gateway()),
        (ImplicitEnd, node.outgoing.is_empty() && !is_last && !compensates && !is_in_ad_hoc),
        (
            NonInterrupting,
            !compensates
                && matches!(
                    node.kind,
                    NodeKind::Boundary { interrupting: false, .. }
                        | NodeKind::Start { interrupting: false, .. }
                ),
        ),
        (TimerDate, timer == Some(TimerKind::Date)),
        (TimerCycle, timer == Some(TimerKind::Cycle)),
        (
            CatchAll,
            matches!(node.trigger(), Some(Trigger::Error(None) | Trigger::Escalation(None))),
        ),
        (ParallelMultiInstance, node.multi_instance.iter().any(|marker| !marker.is_sequential)),
        (SequentialMultiInstance, node.multi_instance.iter().any(|marker| marker.is_sequential)),
        (TaskListener, node.listeners.iter().any(|it| it.event.is_for_user_task())),
        (ExecutionListener, node.listeners.iter().any(|it| !it.event.is_for_user_task())),
        (InputMapping, !node.inputs.is_empty()),
        (OutputMapping, !node.outputs.is_empty()),
    ];
    let traits = traits.into_iter().filter(|&(_, applies)| applies).map(|(feature, _)| feature);
    traits.chain(of_kind(node)).chain(node.trigger().and_then(of_trigger))
}

fn of_kind(node: &Node) -> Option<Feature> {
    Some(match &node.kind {
        NodeKind::Task(task) => match task {
            Task::Undefined => UndefinedTask,
            Task::Manual => ManualTask,
            Task::Job(JobTag::Service, _) => ServiceTask,
            Task::Job(JobTag::Send, _) => SendTask,
            Task::Job(JobTag::Script, _) => ScriptJob,
            Task::Job(JobTag::BusinessRule, _) => BusinessRuleJob,
            Task::Script { .. } => ScriptTask,
            Task::Decision { .. } => DecisionTask,
            Task::User(task) if task.is_native => UserTask,
            Task::User(_) => UserTaskJob,
            Task::Receive(_) => ReceiveTask,
        },
        NodeKind::SubProcess => SubProcess,
        NodeKind::EventSubProcess => EventSubProcess,
        NodeKind::AdHoc(_) => AdHocSubProcess,
        NodeKind::Call(_) => CallActivity,
        NodeKind::ExclusiveGateway => ExclusiveGateway,
        NodeKind::InclusiveGateway => InclusiveGateway,
        NodeKind::ParallelGateway => ParallelGateway,
        NodeKind::EventBasedGateway => EventBasedGateway,
        NodeKind::Process
        | NodeKind::Start { trigger: Trigger::None, .. }
        | NodeKind::Catch(Trigger::Link(_))
        | NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. }
        | NodeKind::End(Thrown::None) => return None,
        NodeKind::Start { .. } => {
            (node.parent == Some(NodeIndex::PROCESS)).then_some(TypedStart)?
        }
        NodeKind::Catch(_) => CatchEvent,
        NodeKind::Boundary { .. } => BoundaryEvent,
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => match thrown {
            Thrown::None => NoneThrow,
            Thrown::Message(_) => MessageThrow,
            Thrown::Signal(_) => SignalThrow,
            Thrown::Error(_) => ErrorEvent,
            Thrown::Escalation(_) => EscalationEvent,
            Thrown::Link(_) => LinkEvent,
            Thrown::Terminate => TerminateEvent,
            Thrown::Compensation(_) => CompensationEvent,
        },
    })
}

fn of_trigger(trigger: &Trigger) -> Option<Feature> {
    Some(match trigger {
        Trigger::None => return None,
        Trigger::Message(_) => MessageEvent,
        Trigger::Timer(_) => TimerEvent,
        Trigger::Signal(_) => SignalEvent,
        Trigger::Error(_) => ErrorEvent,
        Trigger::Escalation(_) => EscalationEvent,
        Trigger::Link(_) => LinkEvent,
        Trigger::Compensation { .. } => CompensationEvent,
        Trigger::Conditional { .. } => ConditionalEvent,
    })
}

/// Whether two flows lead from one node to the same other.
pub fn has_twin_flows(case: &Case) -> bool {
    let mut processes = case.models.iter().flat_map(|model| &model.definitions().processes);
    processes.any(|process| {
        let mut ends = std::collections::BTreeSet::new();
        process.flows.iter().any(|flow| !ends.insert((flow.source, flow.target)))
    })
}
