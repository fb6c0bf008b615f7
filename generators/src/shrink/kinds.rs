//! Variants in which a node is of a simpler kind. A node that passes through becomes a plain task,
//! and one that waits becomes a service task.

use twinrun_bpmn::model::{
    JobDefinition, JobTag, Node, NodeIndex, NodeKind, Process, Task, Thrown, Trigger,
};
use twinrun_bpmn::{ElementId, Expression, Variables};

use super::graph::{add_flow, leave_instead, strip};
use super::offers::{EditSite, Offers};
use super::scopes::start_of;
use super::steps::label_of;
use crate::case::{Action, Command, Label, Schedule, Step, Target};
use crate::edit::remove_nodes;

/// The most steps of a case in which each is tried as the one that a changed node waits for.
const MAX_STEPS_TO_REPLACE: usize = 12;

const PLAIN_TASK: NodeKind = NodeKind::Task(Task::Undefined);

/// A service task, whose jobs are of the type that the steps ask for.
pub(super) fn service_task(steps: &[Step]) -> NodeKind {
    let asked = steps.iter().find_map(|step| match &step.action {
        Action::Client(Command::ActivateJobs { job_type, .. }) if !job_type.is_empty() => {
            Some(job_type.as_str())
        }
        _ => None,
    });
    NodeKind::Task(Task::Job(
        JobTag::Service,
        JobDefinition::new(Expression::text(asked.unwrap_or("work"))),
    ))
}

/// The kinds that are simpler than a node's, and need no other steps.
fn simpler(node: &Node) -> Vec<NodeKind> {
    use NodeKind::*;
    let mut kinds = Vec::new();
    if node.incoming.is_empty() && !node.is_activity() {
        return kinds;
    }
    if node.outgoing.is_empty() && !node.incoming.is_empty() && node.boundaries.is_empty() {
        match &node.kind {
            End(Thrown::None) => return kinds,
            Throw(thrown) if *thrown != Thrown::None => {
                kinds.extend([End(Thrown::None), End(thrown.clone())])
            }
            _ => kinds.push(End(Thrown::None)),
        }
    }
    match node.kind {
        End(_) | Task(self::Task::Undefined) => {}
        InclusiveGateway => kinds.extend([PLAIN_TASK, ParallelGateway, ExclusiveGateway]),
        _ => kinds.push(PLAIN_TASK),
    }
    kinds
}

fn could_be_service_task(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Task(task) => {
            !matches!(task, Task::Undefined | Task::Manual | Task::Job(JobTag::Service, _))
        }
        NodeKind::Catch(trigger) => !matches!(trigger, Trigger::Link(_)),
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => {
            matches!(thrown, Thrown::Message(_) | Thrown::Error(_))
        }
        NodeKind::EventBasedGateway => true,
        _ => node.is_activity(),
    }
}

pub(super) fn simpler_kinds(offers: &mut Offers<'_>) {
    offers.each_node(
        |_, node| simpler(node).len(),
        |EditSite { process, node, way, .. }| {
            let kind = simpler(&process[node]).swap_remove(way);
            if kind == PLAIN_TASK && process[node].is_activity() {
                replace_kind(process, node, kind);
            } else {
                strip(process, node, kind);
            }
            Some(())
        },
    );
    let step_ways = step_ways(offers);
    let ways = |_: &Process, node: &Node| if could_be_service_task(node) { step_ways } else { 0 };
    offers.each_node(ways, |EditSite { process, node, steps, way }| {
        let id = process[node].id.clone();
        for step in steps.iter_mut() {
            if let Action::Client(Command::CompleteUserTask { at, variables }) = step.action.clone()
                && at.element.as_ref() == Some(&id)
            {
                step.action = Action::Client(Command::CompleteJob { at, variables, result: None });
            }
        }
        replace_step(steps, way, |instance, variables| {
            let at = Target { instance, element: Some(id), ..Target::default() };
            Command::CompleteJob { at, variables, result: None }
        })?;
        let job = match &process[node].kind {
            NodeKind::Task(Task::Job(_, job)) => {
                NodeKind::Task(Task::Job(JobTag::Service, job.clone()))
            }
            _ => service_task(steps),
        };
        replace_kind(process, node, job);
        Some(())
    });
}

/// Lets a bare service task do the waiting of a listener's job, a loop marker or an incident.
pub(super) fn wait_in_service_task(offers: &mut Offers<'_>) {
    let ways = |_: &Process, node: &Node| {
        let carries =
            !(node.listeners.is_empty() && node.inputs.is_empty() && node.outputs.is_empty());
        usize::from(carries || node.multi_instance.is_some() || node.takes_conditions())
    };
    offers.each_node(ways, |EditSite { process, node, steps, .. }| {
        if !process[node].incoming.is_empty() {
            strip(process, node, service_task(steps));
            return Some(());
        }
        // A process, a start event and a boundary event stay, and the task comes after.
        let before = if node == NodeIndex::PROCESS { start_of(process, node)? } else { node };
        process[before].trigger()?;
        let id = ElementId(format!("task_{}", 10_000 + process.nodes.len()).into());
        let task =
            process.add_node(Node::new(id.clone(), process[before].parent, service_task(steps)));
        leave_instead(process, before, task);
        add_flow(process, before, task);
        let old = &mut process[node];
        (old.listeners, old.outputs) = (Vec::new(), Vec::new());
        for step in steps {
            if let Action::Client(
                Command::CompleteJob { at, .. }
                | Command::FailJob { at, .. }
                | Command::UpdateJob { at, .. },
            ) = &mut step.action
                && at.element.as_ref() == Some(&old.id)
            {
                at.element = Some(id.clone());
            }
        }
        Some(())
    });
}

/// Lets a service task's job type raise the incident that a step resolves, whatever raised it
/// before.
pub(super) fn fail_in_service_task(offers: &mut Offers<'_>) {
    let case = offers.case;
    let is_resolved = |node: &Node| {
        case.steps.iter().any(|step| {
            matches!(&step.action, Action::Client(Command::ResolveIncident { at })
                if at.element.as_ref() == Some(&node.id))
        })
    };
    let ways = |_: &Process, node: &Node| {
        let has_other_cause = could_be_service_task(node) || !node.inputs.is_empty();
        usize::from(node.is_activity() && has_other_cause && is_resolved(node))
    };
    offers.each_node(ways, |EditSite { process, node, .. }| {
        let job_type = Expression::parse("=assert(\"work\", fix != null)").ok()?;
        let job = Task::Job(JobTag::Service, JobDefinition::new(job_type));
        replace_kind(process, node, NodeKind::Task(job));
        process[node].inputs.clear();
        Some(())
    });
}

/// Changes an activity's kind. It keeps what it carries, and loses its inside.
fn replace_kind(process: &mut Process, node: NodeIndex, kind: NodeKind) {
    process[node].kind = kind;
    process[node].listeners.retain(|listener| !listener.event.is_for_user_task());
    let children = process[node].children.clone();
    remove_nodes(process, &|other| children.contains(&other));
}

/// The number of ways to fit a new command into the steps: leave it out, let it replace a step, or
/// insert it at some place.
pub(super) fn step_ways(offers: &Offers<'_>) -> usize {
    let count = offers.case.steps.len();
    1 + if count <= MAX_STEPS_TO_REPLACE { 2 * count + 1 } else { 0 }
}

/// Puts a command at the place that `way` numbers: between steps, or in place of one that a node
/// may have waited for.
pub(super) fn replace_step(
    steps: &mut Vec<Step>,
    way: usize,
    command: impl FnOnce(Label, Variables) -> Command<Target>,
) -> Option<()> {
    let Some(place) = way.checked_sub(1) else { return Some(()) };
    let first_label = steps.iter().find_map(label_of).unwrap_or_default();
    if let Some(place) = place.checked_sub(steps.len()) {
        (place <= steps.len())
            .then(|| steps.insert(place, command(first_label, Variables::new()).into()))?;
        return Some(());
    }
    let action = &mut steps[place].action;
    let is_trigger = match action {
        Action::Client(command) => {
            !matches!(command, Command::Create { .. } | Command::Deploy { .. })
        }
        Action::Advance { .. } => true,
        Action::Schedule(choice) => matches!(choice, Schedule::Sweep { .. }),
    };
    is_trigger.then_some(())?;
    let variables = action.variables_mut().cloned().unwrap_or_default();
    let instance = label_of(&steps[place]).unwrap_or(first_label);
    steps[place].action = Action::Client(command(instance, variables));
    Some(())
}
