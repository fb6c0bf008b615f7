//! Boundary events and the paths that start at them.

use twinrun_bpmn::model::{NodeIndex, NodeKind, Task, TimerKind, Trigger};

use super::builder::{Builder, OpenEnds, Place, after};
use super::triggers::{Catch, Name, Position};
use crate::Feature::*;

impl Builder<'_> {
    /// Chooses an activity's boundary events.
    pub fn plan_boundaries(
        &mut self,
        activity: NodeIndex,
        room: usize,
        names: &mut Vec<Name>,
    ) -> Vec<Catch> {
        let (position, percent) = match self.process[activity].kind {
            NodeKind::Task(Task::Undefined | Task::Manual) => (Position::OnTask, 2),
            NodeKind::Task(Task::Script { .. }) => (Position::OnTask, 6),
            NodeKind::Task(_) => (Position::OnTask, if room > 1 { 22 } else { 10 }),
            _ => (Position::OnScope, 50),
        };
        if self.is_full() || !self.choices.uses(BoundaryEvent, percent) {
            return Vec::new();
        }
        (0..=self.choices.small(2)).filter_map(|_| self.catch(position, names)).collect()
    }

    /// Adds the boundary events, and gives the open ends after the activity.
    pub fn boundaries(
        &mut self,
        place: Place,
        activity: NodeIndex,
        catches: Vec<Catch>,
        room: usize,
    ) -> OpenEnds {
        let mut exits = after(activity);
        for Catch { name, trigger, interrupting } in catches {
            let can_retry = interrupting && self.can_retry(activity, &trigger);
            let kind = NodeKind::Boundary { attached_to: activity, trigger, interrupting };
            let mut open_ends = after(self.add(place, Vec::new(), kind));
            if can_retry && self.choices.has(ImplicitMerge) && self.choices.uses(Loop, 15) {
                self.connect(open_ends, activity);
                continue;
            }
            let rejoins = if interrupting {
                !self.may_leave(place) || self.choices.chance(60)
            } else {
                self.choices.uses(TwoTokens, 25)
            };
            if !interrupting && name.kind != EscalationEvent && self.fires_from_within(name) {
                open_ends = self.add_unavoidable_wait(place, open_ends);
            }
            let size = self.choices.small(room.min(6) / 2);
            if rejoins {
                exits.extend(self.sequence(place, open_ends, size));
            } else {
                self.path(place.aside(), open_ends, size);
            }
        }
        // Sometimes the activity's own flow ends, so that only its boundary events lead to what
        // follows.
        if exits.len() > 1 && self.choices.chance(12) && self.may_leave(place) {
            let own = vec![exits.remove(0)];
            self.path(place.aside(), own, 1);
        }
        self.merge(place, exits)
    }

    /// Whether each round from this event back to its activity needs a client or the clock.
    fn can_retry(&self, activity: NodeIndex, trigger: &Trigger) -> bool {
        let node = &self.process[activity];
        let needs_outside = match trigger {
            Trigger::Timer(timer) => {
                timer.kind == TimerKind::Duration && !timer.value.source().contains("PT0S")
            }
            _ => matches!(trigger, Trigger::Error(_) | Trigger::Message(_)),
        };
        let is_ad_hoc_entry =
            node.parent.is_some_and(|p| matches!(self.process[p].kind, NodeKind::AdHoc(_)));
        needs_outside
            && !is_ad_hoc_entry
            && matches!(node.kind, NodeKind::Task(Task::Job(..) | Task::User(_)))
    }
}
