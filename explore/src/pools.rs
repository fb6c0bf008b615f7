//! The messages between the pools of a plain collaboration.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::Definitions;
use twinrun_bpmn::model::{NodeKind, Platform, Task, Trigger};

use super::moves::Move;
use crate::user_models::graph::{Graph, Place};

/// Which nodes wait for another pool. A message counts as sent for good once its sender has been
/// activated, which can hide a deadlock but never makes one up.
pub(super) struct MessageFlows {
    /// For each receiver, its senders. One that an undrawn pool can also reach is not here.
    pub senders: BTreeMap<Place, Vec<Place>>,
}

impl MessageFlows {
    /// `None` if no pool waits for another.
    pub fn of(graph: &Graph, definitions: &Definitions) -> Option<MessageFlows> {
        let find = |id| {
            graph.named(id).find(|&place| graph.is_own(place) && graph.node(place).parent.is_some())
        };
        let mut senders = BTreeMap::<_, Vec<_>>::new();
        for flow in
            definitions.message_flows.iter().filter(|_| definitions.platform == Platform::Plain)
        {
            let receiver = find(&flow.target).filter(|&place| {
                let node = graph.node(place);
                matches!(node.trigger(), Some(Trigger::Message(_)))
                    || matches!(node.kind, NodeKind::Task(Task::Receive(_)))
            });
            if let Some(receiver) = receiver {
                senders.entry(receiver).or_default().push(find(&flow.source));
            }
        }
        let drawn = senders.into_iter().filter_map(|(receiver, senders)| {
            Some((receiver, senders.into_iter().collect::<Option<_>>()?))
        });
        Some(MessageFlows { senders: drawn.collect() })
            .filter(|message_flows| !message_flows.senders.is_empty())
    }

    /// Starts each pool that no other starts or calls, at its first start event.
    pub fn first_moves(&self, graph: &Graph) -> Vec<Move> {
        let started: BTreeSet<_> = self.awaited_starts(graph).map(|start| start.process).collect();
        let starts = graph
            .own_starts()
            .filter(|it| !started.contains(&it.process) && graph.callers[it.process].is_empty());
        let mut moves: Vec<_> = starts.map(Move::start).collect();
        moves.dedup_by_key(|step| step.place.process);
        moves
    }

    pub fn awaited_starts(&self, graph: &Graph) -> impl Iterator<Item = Place> {
        graph.own_starts().filter(|start| self.senders.contains_key(start))
    }

    /// Whether the activation of this node must be remembered.
    pub fn concerns(&self, graph: &Graph, place: Place) -> bool {
        self.senders.values().flatten().any(|&sender| sender == place)
            || self.awaited_starts(graph).any(|start| start == place)
    }

    pub fn has_arrived(&self, receiver: Place, activated: &BTreeSet<Place>) -> bool {
        self.senders
            .get(&receiver)
            .is_none_or(|senders| senders.iter().any(|it| activated.contains(it)))
    }
}
