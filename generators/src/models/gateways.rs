//! Splits and forks, and the ways in which their branches come together again.

use twinrun_bpmn::Expression;
use twinrun_bpmn::model::{NodeIndex, NodeKind};

use super::builder::{Builder, OpenEnd, OpenEnds, Place, after};
use super::triggers::Position;
use crate::Feature::*;

impl Builder<'_> {
    pub fn exclusive_block(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let branches = self.exclusive_split(place, open_ends);
        self.alternatives(place, branches, room)
    }

    /// Adds an exclusive gateway with at least two flows.
    pub fn exclusive_split(&mut self, place: Place, open_ends: OpenEnds) -> OpenEnds {
        let gateway = self.add(place, open_ends, NodeKind::ExclusiveGateway);
        if self.choices.uses(OverlappingConditions, 50) {
            return self.overlapping_flows(gateway);
        }
        let mut conditions: Vec<_> = self.partition().into_iter().map(Some).collect();
        if self.choices.chance(50) {
            let default = self.choices.below(conditions.len());
            conditions[default] = None;
        }
        flows(gateway, conditions)
    }

    /// Flows of which any number may be true. They can all be false only in a model that may raise
    /// incidents.
    fn overlapping_flows(&mut self, gateway: NodeIndex) -> OpenEnds {
        let count = self.choices.between(2, 3);
        let mut conditions: Vec<_> = (0..count).map(|_| Some(self.condition())).collect();
        if !self.choices.uses(Incident, 15) {
            let default = self.choices.below(count);
            conditions[default] = None;
        }
        flows(gateway, conditions)
    }

    pub fn event_based_block(
        &mut self,
        place: Place,
        open_ends: OpenEnds,
        room: usize,
    ) -> OpenEnds {
        let mut names = Vec::new();
        let tries = 0..self.choices.between(3, 4);
        let catches: Vec<_> =
            tries.filter_map(|_| self.catch(Position::AfterGateway, &mut names)).take(3).collect();
        if catches.len() < 2 || !self.choices.allows(CatchEvent) {
            return self.task(place, open_ends, room);
        }
        let gateway = self.add(place, open_ends, NodeKind::EventBasedGateway);
        let mut branches = Vec::new();
        for catch in catches {
            let event = self.add(place, after(gateway), NodeKind::Catch(catch.trigger));
            self.unavoidable.push(event);
            branches.push(event.into());
        }
        self.alternatives(place, branches, room.saturating_sub(3))
    }

    /// Builds branches of which a token takes one, and merges them.
    fn alternatives(&mut self, place: Place, branches: OpenEnds, room: usize) -> OpenEnds {
        let mut exits = self.branches(place, branches, room);
        if exits.len() > 1 && self.choices.chance(15) && self.may_leave(place) {
            let leaving = exits.swap_remove(self.choices.below(exits.len()));
            self.end(place, leaving);
        }
        if exits.len() > 1 && self.choices.has(ParallelGateway) && self.choices.uses(StuckJoin, 2) {
            return self.join(place, exits, NodeKind::ParallelGateway);
        }
        if exits.len() > 1 && self.choices.uses(InclusiveGateway, 6) {
            return self.join(place, exits, NodeKind::InclusiveGateway);
        }
        self.merge(place, exits.concat())
    }

    pub fn parallel_block(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let open_ends = self.single(place, open_ends);
        let fork = self.add(place, open_ends, NodeKind::ParallelGateway);
        let branches = vec![fork.into(); self.choices.one_of([2, 2, 3, 3, 4])];
        self.concurrent(place, branches, room, false)
    }

    pub fn implicit_fork(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let open_ends = self.plain_task(place, open_ends);
        let branches = [open_ends.clone(), open_ends].concat();
        self.concurrent(place, branches, room, false)
    }

    pub fn inclusive_block(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let open_ends = self.single(place, open_ends);
        let fork = self.add(place, open_ends, NodeKind::InclusiveGateway);
        let branches = self.overlapping_flows(fork);
        self.concurrent(place, branches, room, true)
    }

    /// Builds branches that run side by side, and joins, merges or ends them.
    fn concurrent(
        &mut self,
        place: Place,
        branches: OpenEnds,
        room: usize,
        is_inclusive: bool,
    ) -> OpenEnds {
        let joins_inclusively = if is_inclusive {
            !(self.choices.has(ParallelGateway) && self.choices.uses(StuckJoin, 4))
        } else {
            self.choices.uses(InclusiveGateway, 20)
        };
        let can_join = joins_inclusively || self.choices.allows(ParallelGateway);
        let joins = can_join && self.choices.chance(78);
        let is_awaited = place.is_awaited || joins && !joins_inclusively;
        let mut exits = self.branches(Place { is_awaited, ..place }, branches, room);
        if exits.len() > 1 && self.choices.uses(TwoTokens, 35) {
            let other = exits.swap_remove(self.choices.below(exits.len()));
            let one = self.choices.below(exits.len());
            exits[one].extend(other);
        }
        if joins && exits.len() > 1 {
            let kind = if joins_inclusively {
                NodeKind::InclusiveGateway
            } else {
                NodeKind::ParallelGateway
            };
            return self.join(place, exits, kind);
        }
        // The first branch of an inclusive fork may get no token, which a join further on misses.
        if exits.len() > 1 && is_inclusive && !self.may_leave(place) {
            return self.join(place, exits, NodeKind::InclusiveGateway);
        }
        while exits.len() > 1 {
            let ending = exits.swap_remove(self.choices.below(exits.len()));
            self.end(place.aside(), ending);
        }
        self.merge(place, exits.concat())
    }

    /// Builds a sequence on each flow, and gives the open ends of those that have any.
    fn branches(&mut self, place: Place, branches: OpenEnds, room: usize) -> Vec<OpenEnds> {
        let count = branches.len();
        let mut has_empty = false;
        let mut exits = Vec::with_capacity(count);
        for branch in branches {
            let mut size = self.share(room.min(18), count);
            if size == 0 && has_empty && !self.choices.has(TwoTokens) {
                size = 1;
            }
            has_empty |= size == 0;
            exits.push(self.sequence(place, vec![branch], size));
        }
        exits.retain(|open_ends| !open_ends.is_empty());
        exits
    }

    fn join(&mut self, place: Place, exits: Vec<OpenEnds>, kind: NodeKind) -> OpenEnds {
        let open_ends =
            exits.into_iter().flat_map(|open_ends| self.single(place, open_ends)).collect();
        after(self.add(place, open_ends, kind))
    }
}

/// A gateway's flows; the one without a condition is its default.
pub(super) fn flows(source: NodeIndex, conditions: Vec<Option<Expression>>) -> OpenEnds {
    let open_end =
        |condition: Option<_>| OpenEnd { source, is_default: condition.is_none(), condition };
    conditions.into_iter().map(open_end).collect()
}
