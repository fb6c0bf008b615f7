//! What all activities share: a loop marker, mappings, boundary events and a handler.

use twinrun_bpmn::model::{NodeIndex, NodeKind};

use super::builder::{Builder, OpenEnds, Place};
use super::triggers::Name;

impl Builder<'_> {
    /// Adds an activity with all that it holds and carries. `names` are the messages that it
    /// waits for itself, which its events must not repeat.
    pub fn activity(
        &mut self,
        place: Place,
        open_ends: OpenEnds,
        room: usize,
        kind: NodeKind,
        mut names: Vec<Name>,
    ) -> OpenEnds {
        let activity = self.add(place, open_ends, kind);
        // Boundary events are chosen first, so that the inside knows what it may throw.
        let catches = self.plan_boundaries(activity, room, &mut names);
        let caught_outside = self.caught.len();
        self.caught.extend(catches.iter().map(|catch| catch.name));
        self.fill(place, activity, room.saturating_sub(1 + 2 * catches.len()), names);
        self.caught.truncate(caught_outside);
        self.compensation_handler(place, activity);
        self.boundaries(place, activity, catches, room)
    }

    /// Gives an activity its loop marker, its mappings and its inside.
    pub fn fill(&mut self, place: Place, activity: NodeIndex, room: usize, names: Vec<Name>) {
        let locals_outside = self.locals.len();
        self.multi_instance(activity);
        self.input_mappings(activity);
        let size = self.choices.between(room.min(3), room * 3 / 4);
        match self.process[activity].kind {
            NodeKind::SubProcess => self.sub_process_body(place.inside(activity), size, names),
            NodeKind::AdHoc(_) => {
                let inside = place.inside(activity);
                let names = self.choices.uses(crate::Feature::NonInterrupting, 50).then_some(names);
                self.with_event_sub_processes(inside, size, names, |this, size| {
                    this.ad_hoc_body(inside, size)
                });
            }
            NodeKind::Call(_) => self.callee(place, activity, size),
            _ => {}
        }
        self.output_mappings(activity);
        self.locals.truncate(locals_outside);
    }
}
