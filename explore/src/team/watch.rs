//! Follows one rule along a run.

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown};

use super::{Demand, Rule, offer};
use crate::user_models::graph::{Graph, Place};

/// A rule, with the nodes that it names.
pub(crate) struct Watch<'a> {
    pub rule: &'a Rule,
    pub process: usize,
    pub element: Place,
    pub other: Option<Place>,
}

/// All that a rule needs to remember of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Progress {
    /// The completions of the rule's element that still matter.
    count: u32,
    has_other: bool,
    pub is_broken: bool,
}

/// The node with this id in a process, or else in the nearest one that it calls.
fn find(graph: &Graph, process: usize, id: &ElementId) -> Result<Place, String> {
    let (mut processes, mut places) = (vec![process], Vec::new());
    let mut next = 0;
    while let Some(&process) = processes.get(next) {
        next += 1;
        for (node, _) in graph.process(process).indexed_nodes().skip(1) {
            places.push(Place { process, node });
            let callees = graph.callees(Place { process, node }).into_iter();
            processes.extend(Vec::from_iter(callees.filter(|callee| !processes.contains(callee))));
        }
    }
    let start = format!("a rule for {} names {id}", graph.process(process).id());
    let nodes = || places.iter().map(|&place| (place, graph.node(place)));
    match nodes().find(|(_, node)| node.id == *id) {
        Some((_, node)) if matches!(node.kind, NodeKind::End(Thrown::Error(_))) => Err(format!(
            "{start}, an error end event, which never completes; name the event that catches its error"
        )),
        Some((place, _)) => Ok(place),
        None => Err(match nodes().find(|(_, node)| node.name.as_ref() == Some(&id.0)) {
            Some((_, node)) => format!("{start}, which is a label; give the id {}", node.id),
            None => {
                let offer = offer(id.as_str(), nodes().map(|(_, node)| node.id.as_str()));
                format!("{start}, which is no element of that process{offer}")
            }
        }),
    }
}

impl<'a> Watch<'a> {
    /// The rule's process must be in the graph.
    pub fn new(graph: &Graph, rule: &'a Rule) -> Result<Self, String> {
        let root = graph.named(&rule.process).find(|place| place.node == NodeIndex::PROCESS);
        let process = root.expect("a group has the processes of its rules").process;
        let element = find(graph, process, &rule.element)?;
        let other = rule.demand.other().map(|id| find(graph, process, id)).transpose()?;
        Ok(Watch { rule, process, element, other })
    }

    /// The progress once these have completed in turn. `is_active` tells of the rule's element then.
    pub fn after<'e>(
        &self,
        mut progress: Progress,
        completed: impl Iterator<Item = &'e ElementId>,
        is_active: bool,
        has_ended: bool,
    ) -> Progress {
        let Rule { element, demand, .. } = self.rule;
        for id in completed {
            match (demand, id == element, Some(id) == demand.other()) {
                (Demand::OnlyAfter(_), true, _) => progress.is_broken |= !progress.has_other,
                (Demand::AtMost(_), true, _) => progress.count += 1,
                (_, true, _) => progress.count = 1,
                (Demand::AlwaysFollowedBy(_), _, true) => progress.count = 0,
                (_, _, true) => progress.has_other = true,
                _ => {}
            }
        }
        progress.is_broken |= match demand {
            Demand::OnlyAfter(_) => is_active && !progress.has_other,
            Demand::AtMost(most) => progress.count > *most,
            Demand::NeverWith(_) => progress.count > 0 && progress.has_other,
            Demand::AlwaysFollowedBy(_) => progress.count > 0 && has_ended,
        };
        progress
    }
}
