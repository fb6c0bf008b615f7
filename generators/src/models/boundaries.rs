//! Boundary events and the paths that start at them.

use twinrun_bpmn::model::{NodeIndex, NodeKind, Task, TimerKind, Trigger};

use super::builder::{Builder, Place, Tails, after};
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
    ) -> Tails {
        let mut exits = after(activity);
        for Catch { name, trigger, interrupting } in catches {
            let can_retry = interrupting && self.can_retry(activity, &trigger);
            let kind = NodeKind::Boundary { attached_to: activity, trigger, interrupting };
            let mut tails = after(self.add(place, Vec::new(), kind));
            if can_retry && self.choices.has(ImplicitMerge) && self.choices.uses(Loop, 15) {
                self.connect(tails, activity);
                continue;
            }
            let rejoins = if interrupting {
                !self.may_leave(place) || self.choices.chance(60)
            } else {
                self.choices.uses(TwoTokens, 25)
            };
            if !interrupting && name.kind != EscalationEvent && self.fires_from_within(name) {
                tails = self.brake(place, tails);
            }
            let size = self.choices.small(room.min(6) / 2);
            if rejoins {
                exits.extend(self.sequence(place, tails, size));
            } else {
                self.path(place.aside(), tails, size);
            }
        }
        // Then only the events lead on, so what follows waits for them while the activity runs.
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
