//! Keeps variants within the features that a subject has.

use twinrun_bpmn::model::{JobTag, Node, NodeKind, Process, Task, Thrown, Trigger};

use crate::Feature::*;
use crate::case::{Action, Command, Liveness, Schedule};
use crate::observation::Active;
use crate::reference::World;
use crate::{Case, Feature, Features};

/// The inner steps that the reference model gets for each step of a case.
const REST_BUDGET: usize = 3_000;

/// The features, and those that the case already uses against them.
pub(super) fn widened(features: Features, case: &Case) -> Features {
    if features == Features::all() {
        return features;
    }
    needed(features, case).into_iter().fold(features, Features::with)
}

pub(super) fn holds(features: Features, case: &Case) -> bool {
    widened(features, case) == features
}

/// The features of a case, among those that shrinking can bring in.
fn needed(features: Features, case: &Case) -> Vec<Feature> {
    let processes = || case.models.iter().flat_map(|model| &model.definitions().processes);
    let mut needed: Vec<_> = processes()
        .flat_map(|process| process.nodes.iter().flat_map(|node| of_node(process, node)))
        .collect();
    let conditions =
        || processes().flat_map(|process| &process.flows).flat_map(|flow| &flow.condition);
    for step in &case.steps {
        match &step.action {
            Action::Schedule(Schedule::Restart { .. }) => needed.push(Restart),
            Action::Advance { .. } => needed.push(TimerEvent),
            Action::Client(Command::Cancel { at }) if at.which == Liveness::Unknown => {
                needed.extend([Cancel, UnknownTarget])
            }
            Action::Client(Command::Cancel { .. }) => needed.push(Cancel),
            // Only FEEL reads a missing variable as null, and compares values of any type.
            Action::Client(Command::Create { variables, .. }) => {
                let is_set = conditions()
                    .flat_map(|it| it.variable_names())
                    .all(|name| variables.contains_key(name));
                needed.extend((!is_set).then_some(RichExpression));
            }
            _ => {}
        }
    }
    needed.extend((!features.has(Incident) && raises_incident(case)).then_some(Incident));
    needed
}

fn of_node(process: &Process, node: &Node) -> impl Iterator<Item = Feature> + use<> {
    let kind = match node.kind {
        NodeKind::Task(Task::Undefined) => Some(UndefinedTask),
        NodeKind::Task(Task::Job(JobTag::Service, _)) => Some(ServiceTask),
        NodeKind::SubProcess => Some(SubProcess),
        NodeKind::ExclusiveGateway => Some(ExclusiveGateway),
        NodeKind::ParallelGateway => Some(ParallelGateway),
        NodeKind::Catch(Trigger::Link(_)) => None,
        NodeKind::Catch(_) => Some(CatchEvent),
        NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. } => None,
        NodeKind::Boundary { .. } => Some(BoundaryEvent),
        _ => None,
    };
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
    let shapes = [
        (ImplicitFork, node.outgoing.len() > 1 && !node.is_gateway()),
        (ImplicitMerge, node.incoming.len() > 1 && !node.is_gateway()),
        (ImplicitEnd, node.outgoing.is_empty() && !is_last && !compensates && !is_in_ad_hoc),
        (MessageEvent, matches!(node.trigger(), Some(Trigger::Message(_)))),
        (ParallelMultiInstance, node.multi_instance.iter().any(|marker| !marker.is_sequential)),
        (OverlappingConditions, node.kind == NodeKind::ExclusiveGateway && overlaps(process, node)),
    ];
    shapes.into_iter().filter(|&(_, applies)| applies).map(|(feature, _)| feature).chain(kind)
}

/// Whether one of several conditions has become the constant `true`.
fn overlaps(process: &Process, gateway: &Node) -> bool {
    let conditions = || gateway.outgoing.iter().flat_map(|&flow| &process[flow].condition);
    conditions().count() > 1 && conditions().any(|condition| condition.source() == "=true")
}

fn raises_incident(case: &Case) -> bool {
    fn has_incident(active: &Active) -> bool {
        !active.incidents.is_empty() || active.children.iter().any(has_incident)
    }
    let mut world = World::new(&case.models, case.settings);
    let deployment = case.implied_deployment().map(Action::Client);
    deployment.iter().chain(case.steps.iter().map(|step| &step.action)).any(|action| {
        match action {
            Action::Client(command) => drop(world.send(command)),
            Action::Advance { ms } => world.advance(*ms),
            Action::Schedule(_) => {}
        }
        !world.settle(REST_BUDGET)
            || world.observe().instances.iter().any(|instance| has_incident(&instance.root))
    })
}
