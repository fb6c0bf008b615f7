//! Intermediate events and end events.

use twinrun_bpmn::model::{NodeKind, Thrown};

use super::builder::{Builder, OpenEnds, Place, after};
use super::triggers::{Name, Position};
use crate::Feature::{self, *};

impl Builder<'_> {
    pub fn catch_event(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        match self.catch(Position::Intermediate, &mut Vec::new()) {
            Some(catch) => after(self.add(place, open_ends, NodeKind::Catch(catch.trigger))),
            None => self.task(place, open_ends, room),
        }
    }

    pub fn throw_event(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let escalation_weight = 1 + self.caught_weight(EscalationEvent);
        let kinds = [
            (NoneThrow, 2),
            (MessageThrow, 2),
            (SignalThrow, 3),
            (EscalationEvent, escalation_weight),
        ];
        match self.thrown(place, kinds) {
            Some(thrown) => after(self.add(place, open_ends, NodeKind::Throw(thrown))),
            None => self.task(place, open_ends, room),
        }
    }

    /// What an end event throws, if anything.
    pub fn ending(&mut self, place: Place) -> Option<Thrown> {
        let uncaught_weight = usize::from(self.choices.has(Incident));
        let kinds = [
            (MessageThrow, 1),
            (SignalThrow, 2),
            (TerminateEvent, 4),
            (ErrorEvent, uncaught_weight + self.caught_weight(ErrorEvent)),
            (EscalationEvent, 1 + self.caught_weight(EscalationEvent)),
            (CompensationEvent, self.compensation_weight() / 2),
        ];
        let total: usize =
            kinds.iter().map(|&(kind, usual)| self.choices.weight(kind, usual)).sum();
        (self.choices.below(total + 16) >= 16).then(|| self.thrown(place, kinds))?
    }

    /// A choice between carrying on and an end event that ends more than its own path.
    pub fn early_end(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let kinds = [(TerminateEvent, 2), (ErrorEvent, self.caught_weight(ErrorEvent))];
        let can_end = self.choices.allows(ExclusiveGateway) && !self.is_in_ad_hoc(place);
        let Some(thrown) = self.thrown(place, kinds).filter(|_| can_end) else {
            return self.task(place, open_ends, room);
        };
        let mut branches = self.exclusive_split(place, open_ends);
        let ending = branches.remove(self.choices.below(branches.len()));
        self.add(place, vec![ending], NodeKind::End(thrown));
        self.merge(place, branches)
    }

    /// The weight of throwing an error or an escalation here: nothing, unless it is caught.
    pub fn caught_weight(&self, kind: Feature) -> usize {
        if self.caught.iter().any(|name| name.kind == kind) { 12 } else { 0 }
    }

    fn thrown<const N: usize>(
        &mut self,
        place: Place,
        kinds: [(Feature, usize); N],
    ) -> Option<Thrown> {
        let kind = self.choices.featured(&kinds.map(|(kind, weight)| (kind, weight, kind)))?;
        Some(match kind {
            MessageThrow => Thrown::Message(self.job()),
            SignalThrow => {
                let name = self.name(SignalEvent);
                Thrown::Signal(self.name_attribute(name))
            }
            ErrorEvent | EscalationEvent => {
                let name = self.code_to_throw(kind);
                let code = self.name_attribute(name);
                if kind == ErrorEvent { Thrown::Error(code) } else { Thrown::Escalation(code) }
            }
            TerminateEvent => Thrown::Terminate,
            CompensationEvent => self.compensation(place),
            _ => Thrown::None,
        })
    }

    fn code_to_throw(&mut self, kind: Feature) -> Name {
        let caught =
            self.choices.among(self.caught.iter().filter(|name| name.kind == kind)).copied();
        match caught {
            Some(name) if name.place.is_some() && !self.choices.uses(Incident, 4) => name,
            _ => self.name(kind),
        }
    }
}
