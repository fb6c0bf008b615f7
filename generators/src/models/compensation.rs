//! Compensation handlers, and the events that start them.

use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};

use super::builder::{Builder, OpenEnds, Place, after};
use crate::Feature::*;

impl Builder<'_> {
    /// Now and then gives an activity a handler.
    pub fn compensation_handler(&mut self, place: Place, activity: NodeIndex) {
        if self.is_full() || !self.choices.uses(CompensationEvent, 18) {
            return;
        }
        let kind = if place.can_nest() && self.choices.uses(SubProcess, 5) {
            NodeKind::SubProcess
        } else if place.can_nest() && self.choices.uses(CallActivity, 4) {
            self.call()
        } else {
            let Some(task) = self.any_task(&mut Vec::new()) else { return };
            NodeKind::Task(task)
        };
        let handler = self.add(place, Vec::new(), kind);
        self.process[handler].is_for_compensation = true;
        self.fill(place, handler, 3, Vec::new());
        let trigger = Trigger::Compensation { handler };
        // The flag means nothing for compensation, but Zeebe refuses `cancelActivity="false"` here.
        self.add(
            place,
            Vec::new(),
            NodeKind::Boundary { attached_to: activity, trigger, interrupting: true },
        );
    }

    /// The usual weight of a compensation throw: high once there is something to compensate.
    pub fn compensation_weight(&self) -> usize {
        if self.process.nodes.iter().any(|node| node.is_for_compensation) { 16 } else { 1 }
    }

    pub fn compensation_throw(
        &mut self,
        place: Place,
        open_ends: OpenEnds,
        _room: usize,
    ) -> OpenEnds {
        let thrown = self.compensation(place);
        after(self.add(place, open_ends, NodeKind::Throw(thrown)))
    }

    /// Compensation of the whole scope, or of one activity in it that has a handler.
    pub fn compensation(&mut self, place: Place) -> Thrown {
        let compensable = self.process.nodes.iter().filter_map(|node| match node.kind {
            NodeKind::Boundary { attached_to, trigger: Trigger::Compensation { .. }, .. } => {
                (node.parent == Some(place.scope)).then_some(attached_to)
            }
            _ => None,
        });
        let names_one = self.choices.chance(30);
        Thrown::Compensation(names_one.then(|| self.choices.among(compensable)).flatten())
    }
}
