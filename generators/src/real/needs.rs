//! The features that an engine must have to run a group.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{Node, NodeKind, Platform, Task, Thrown, Trigger};

use super::Group;
use crate::Feature::{self, *};

impl Group {
    /// The kinds of element in it. Every user's model also needs all of FEEL and Camunda's
    /// incidents, and a plain one needs listeners, as which its decisions are asked for.
    pub fn needs(&self) -> BTreeSet<Feature> {
        let files = || self.models.iter().map(|model| model.definitions());
        let nodes = files().flat_map(|file| &file.processes).flat_map(|process| &process.nodes);
        let is_plain = files().any(|file| file.platform == Platform::Plain);
        let always = [Some(RichExpression), Some(Incident), is_plain.then_some(ExecutionListener)];
        nodes.flat_map(of_node).chain(always).flatten().collect()
    }
}

fn of_node(node: &Node) -> [Option<Feature>; 6] {
    let kind = match &node.kind {
        NodeKind::Task(Task::Script { .. }) => Some(ScriptTask),
        NodeKind::Task(Task::Decision { .. }) => Some(DecisionTask),
        NodeKind::Task(Task::Receive(_)) => Some(ReceiveTask),
        NodeKind::Task(Task::User(task)) => {
            Some(if task.is_native { UserTask } else { UserTaskJob })
        }
        NodeKind::Task(Task::Job(..)) => Some(ServiceTask),
        NodeKind::SubProcess => Some(SubProcess),
        NodeKind::EventSubProcess => Some(EventSubProcess),
        NodeKind::AdHoc(_) => Some(AdHocSubProcess),
        NodeKind::Call(_) => Some(CallActivity),
        NodeKind::ExclusiveGateway => Some(ExclusiveGateway),
        NodeKind::InclusiveGateway => Some(InclusiveGateway),
        NodeKind::ParallelGateway => Some(ParallelGateway),
        NodeKind::EventBasedGateway => Some(EventBasedGateway),
        NodeKind::Boundary { .. } => Some(BoundaryEvent),
        NodeKind::End(Thrown::Terminate) => Some(TerminateEvent),
        _ => None,
    };
    let event = node.trigger().and_then(|trigger| match trigger {
        Trigger::None => None,
        Trigger::Message(_) => Some(MessageEvent),
        Trigger::Timer(_) => Some(TimerEvent),
        Trigger::Signal(_) => Some(SignalEvent),
        Trigger::Error(_) => Some(ErrorEvent),
        Trigger::Escalation(_) => Some(EscalationEvent),
        Trigger::Link(_) => Some(LinkEvent),
        Trigger::Compensation { .. } => Some(CompensationEvent),
        Trigger::Conditional { .. } => Some(ConditionalEvent),
    });
    let marker = node.multi_instance.as_ref();
    let listener = node.listeners.last().map(|it| it.event.is_for_user_task());
    [
        kind,
        event,
        marker.map(
            |it| if it.is_sequential { SequentialMultiInstance } else { ParallelMultiInstance },
        ),
        listener.map(|is_for_task| if is_for_task { TaskListener } else { ExecutionListener }),
        node.inputs.first().map(|_| InputMapping),
        node.outputs.first().map(|_| OutputMapping),
    ]
}
