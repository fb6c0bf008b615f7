//! Keeps variants within the features that a subject has.

use twinrun_bpmn::model::{Node, NodeKind, Process};
use twinrun_bpmn::xml;

use crate::Feature::*;
use crate::case::{Action, Command, Liveness, Schedule};
use crate::{Case, Feature, Features, needs};

/// The features, together with any others that the case already needs.
pub(super) fn with_those_of(features: Features, case: &Case) -> Features {
    if features == Features::all() {
        return features;
    }
    needed(features, case).into_iter().fold(features, Features::with)
}

pub(super) fn stays_within(features: Features, case: &Case) -> bool {
    with_those_of(features, case) == features
}

/// The features of a case, among those that shrinking can bring in.
fn needed(features: Features, case: &Case) -> Vec<Feature> {
    let mut needed: Vec<_> = case
        .processes()
        .flat_map(|process| process.nodes.iter().flat_map(|node| of_node(process, node)))
        .collect();
    let items: Vec<_> = (case.processes().flat_map(|process| &process.nodes))
        .filter_map(|node| node.multi_instance.as_ref()?.input_element.as_ref())
        .collect();
    let read = case.models.iter().flat_map(|model| xml::variables_read(model.definitions()));
    let read: Vec<_> = read.filter(|name| !items.contains(name)).collect();
    for step in &case.steps {
        match &step.action {
            Action::Schedule(Schedule::Restart { .. }) => needed.push(Restart),
            Action::Advance { .. } => needed.push(TimerEvent),
            Action::Client(Command::Cancel { at }) if at.which == Liveness::Unknown => {
                needed.extend([Cancel, UnknownTarget])
            }
            Action::Client(Command::Cancel { .. }) => needed.push(Cancel),
            // Only FEEL reads a missing variable as null, and compares values of any type.
            Action::Client(Command::Create { variables, .. })
                if !read.iter().all(|&name| variables.contains_key(name)) =>
            {
                needed.push(RichExpression);
            }
            _ => {}
        }
    }
    if !features.has(Incident) && twinrun_reference::first_incident(case).is_some() {
        needed.push(Incident);
    }
    needed
}

fn of_node(process: &Process, node: &Node) -> impl Iterator<Item = Feature> {
    let has_overlap = node.kind == NodeKind::ExclusiveGateway && overlaps(process, node);
    needs::of_node(process, node).chain(has_overlap.then_some(OverlappingConditions))
}

/// Whether one of several conditions has become the constant `true`.
fn overlaps(process: &Process, gateway: &Node) -> bool {
    let conditions = || gateway.outgoing.iter().flat_map(|&flow| &process[flow].condition);
    conditions().count() > 1 && conditions().any(|condition| condition.source() == "=true")
}
