//! Migrating instances.

use std::mem::discriminant;

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{ElementId, Process};

use super::view::{LiveElement, View};
use super::walker::{MoveSteps, Walker, send};
use crate::case::{Command, ElementMapping, TargetKind};
use twinrun_bpmn::node_kinds;

impl Walker<'_> {
    pub fn migrate(&mut self, view: &View<'_>) -> MoveSteps {
        let instance = self.aim(view, LiveElement::is_process)?;
        let source = instance.process;
        let inside = view.inside(&instance);

        let weight = |(version, target): (u32, &Process)| {
            let is_own = target.id() == source.id() && version == instance.active.version;
            let shares_elements =
                inside.iter().any(|live| target.find(&live.active.element).is_some());
            if shares_elements && !is_own { 20 } else { 1 }
        };
        // Most migrations to a definition that shares no element are refused, so few of those are
        // tried.
        let (version, target) = self.choices.weighted(
            self.deployed.iter().map(|&it| (weight(it), Some(it))).chain([(8, None)]),
        )??;

        let mut nodes: Vec<NodeIndex> = inside.iter().map(|live| live.index).collect();
        for live in inside.iter().chain([&instance]) {
            let events = live.active.awaits.iter().map(|awaited| live.event(awaited));
            nodes.extend(events.filter(|_| self.choices.chance(70)));
        }
        let is_compensation =
            |node: NodeIndex| matches!(source[node].trigger(), Some(Trigger::Compensation { .. }));
        nodes.extend(
            source
                .indexed_nodes()
                .map(|(node, _)| node)
                .filter(|&node| is_compensation(node) && self.choices.chance(70)),
        );
        nodes.sort_unstable();
        nodes.dedup();
        let mut mappings: Vec<_> = nodes
            .into_iter()
            .filter_map(|node| {
                let counterpart = self.counterpart(source, node, target)?;
                Some(ElementMapping {
                    source: source[node].id.clone(),
                    target: target[counterpart].id.clone(),
                })
            })
            .collect();
        if self.choices.chance(75) {
            mappings.extend(joins_and_their_flows(source, target, &mappings));
        }
        if !mappings.is_empty() && self.choices.uses(crate::Feature::InvalidCommand, 20) {
            let places: Vec<_> = (0..mappings.len()).collect();
            let kind = |place: usize| {
                let node = source.find(&mappings[place].source);
                node.map_or("", |node| node_kinds::name(source, &source[node]))
            };
            let place = self.pick_by_kind(&places, kind)?;
            match self.choices.below(8) {
                0 => mappings.push(mappings[place].clone()),
                1 => mappings[place].target = "nowhere".into(),
                2 => mappings[place].target = self.choices.pick(&target.nodes)?.id.clone(),
                // A target of the same kind passes the engine's first checks, and so tests the
                // later ones.
                3..6 => {
                    let from = &source[source.find(&mappings[place].source)?];
                    let is_near = |to: &&Node| {
                        discriminant(&to.kind) == discriminant(&from.kind) && to.id != from.id
                    };
                    let near = self.choices.among(target.nodes.iter().filter(is_near));
                    mappings[place].target = near.unwrap_or(from).id.clone();
                }
                _ => drop(mappings.remove(place)),
            }
        }
        let at = view.target(&instance, TargetKind::Element);
        send(Command::Migrate {
            at,
            process: target.id().clone(),
            version: Some(version),
            mappings,
        })
    }

    /// Mostly the node with the same id; else another of the same kind.
    fn counterpart(
        &mut self,
        source: &Process,
        node: NodeIndex,
        target: &Process,
    ) -> Option<NodeIndex> {
        let same = target.find(&source[node].id);
        let percent = match source[node].kind {
            NodeKind::Task(_) => 20,
            _ => 10 * usize::from(source[node].trigger().is_some()),
        };
        if same.is_some() && !self.choices.chance(percent) {
            return same;
        }
        let kind = node_kinds::name(source, &source[node]);
        let indexes = (1..target.nodes.len() as u32).map(NodeIndex);
        self.choices
            .among(indexes.filter(|&other| node_kinds::name(target, &target[other]) == kind))
    }
}

/// Maps each join that the target has too, and the flows into it, to themselves. A token at a join
/// does not show, so any of them may hold one.
fn joins_and_their_flows(
    source: &Process,
    target: &Process,
    mapped: &[ElementMapping],
) -> Vec<ElementMapping> {
    let joins = source.nodes.iter().filter(|node| {
        matches!(node.kind, NodeKind::ParallelGateway | NodeKind::InclusiveGateway)
            && node.incoming.len() > 1
    });
    let ids =
        joins.flat_map(|join| join.incoming.iter().map(|&flow| &source[flow].id).chain([&join.id]));
    let is_shared =
        |id: &&ElementId| target.find(id).is_some() || target.flows.iter().any(|it| it.id == **id);
    let unmapped = ids.filter(is_shared).filter(|&id| mapped.iter().all(|it| it.source != *id));
    unmapped.map(|id| ElementMapping { source: id.clone(), target: id.clone() }).collect()
}
