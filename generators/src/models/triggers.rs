//! What catching events wait for. Names come from small pools, so that they collide.

use twinrun_bpmn::model::{Message, Trigger};

use super::builder::{Builder, OpenEnds, Place};
use super::expressions::feel;
use crate::Feature::{self, *};

/// Conditions that are false for some values, so that an event has to wait for a change.
const CONDITIONS: [&str; 5] = ["=x > 1", "=x = 0", "=y > x", "=not(ok)", "=key = \"b\""];

/// A kind of event, and a place in that kind's pool of names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Name {
    pub kind: Feature,
    /// `None` catches every code.
    pub place: Option<usize>,
}

/// A catching event that is chosen and not yet added.
pub(super) struct Catch {
    pub name: Name,
    pub trigger: Trigger,
    pub interrupting: bool,
}

/// Where a catching event stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    ProcessStart,
    Intermediate,
    AfterGateway,
    OnTask,
    /// On a subprocess or call activity, or at the start of an event subprocess.
    OnScope,
    /// At the start of an event subprocess in an ad-hoc subprocess, which Camunda's linter does not
    /// let it interrupt.
    InAdHoc,
}

impl Name {
    pub fn text(self) -> Option<&'static str> {
        let pool = match self.kind {
            MessageEvent => ["paid", "sent", "late"],
            SignalEvent => ["go", "stop", "ping"],
            ErrorEvent => ["broken", "denied", "lost"],
            _ => ["urgent", "review", "notice"],
        };
        self.place.map(|place| pool[place])
    }
}

impl Builder<'_> {
    pub fn name(&mut self, kind: Feature) -> Name {
        Name { kind, place: Some(self.choices.below(self.pool_size)) }
    }

    /// The name as an attribute's value.
    pub fn name_attribute(&mut self, name: Name) -> twinrun_bpmn::Expression {
        self.text(name.text().unwrap_or_default())
    }

    pub fn message(&mut self, name: Name) -> Message {
        let key = match self.choices.below(10) {
            _ if !self.choices.has_keys => twinrun_bpmn::xml::NO_KEY,
            0..3 => "=\"a\"",
            3 if self.locals.contains(&"loopCounter") => "=loopCounter",
            4 if self.pool_size > 1 => "=x",
            _ => "=key",
        };
        Message { name: self.name_attribute(name), correlation_key: Some(self.fallible(key)) }
    }

    /// Chooses what an event waits for, and adds its name to `taken`. It gives `None` if the name
    /// is there already.
    pub fn catch(&mut self, position: Position, taken: &mut Vec<Name>) -> Option<Catch> {
        use Position::*;
        let is_attached = matches!(position, OnTask | OnScope);
        let mut interrupting =
            position != InAdHoc && !(is_attached && self.choices.uses(NonInterrupting, 35));
        let when = |holds: bool, weight: usize| if holds { weight } else { 0 };
        let has_clock = self.choices.allows(TimerEvent);
        let repeats = has_clock && (position == ProcessStart || !interrupting);
        // The models can fire these again and again, so a task that waits has to follow.
        let can_follow = self.can_wait() || (interrupting && position != ProcessStart);
        let kinds = [
            (MessageEvent, if position == ProcessStart { 22 } else { 14 }),
            (SignalEvent, when(can_follow, 8)),
            (TimerEvent, when(position != ProcessStart, 9)),
            (TimerDate, when(has_clock, 3)),
            (TimerCycle, when(repeats, 9)),
            (TimerCron, when(repeats, 3)),
            (ConditionalEvent, when(can_follow && position != AfterGateway, 6)),
            (ErrorEvent, when(is_attached, if position == OnScope { 14 } else { 8 })),
            (EscalationEvent, when(can_follow && matches!(position, OnScope | InAdHoc), 12)),
        ];
        let name = self.name_to_catch(kinds)?;
        let kind = name.kind;
        // Timers have no name to repeat; a process has one start event of each other kind.
        let is_timer = matches!(kind, TimerEvent | TimerDate | TimerCycle | TimerCron);
        if !is_timer
            && taken.iter().any(|t| *t == name || t.kind == kind && kind == ConditionalEvent)
        {
            return None;
        }
        taken.push(name);
        interrupting |= kind == ErrorEvent;
        Some(Catch { name, trigger: self.trigger(name, position), interrupting })
    }

    /// A name of one of these kinds. Often it is one that something further out waits for too, so
    /// that two events compete for one trigger.
    fn name_to_catch(&mut self, kinds: [(Feature, usize); 9]) -> Option<Name> {
        let fits =
            |name: &&Name| kinds.iter().any(|&(kind, weight)| kind == name.kind && weight > 0);
        let outer = self.choices.among(self.caught.iter().filter(fits)).copied();
        if outer.is_some() && self.choices.chance(35) {
            return outer;
        }
        let kind = self.choices.featured(&kinds.map(|(kind, weight)| (kind, weight, kind)))?;
        let catches_all =
            matches!(kind, ErrorEvent | EscalationEvent) && self.choices.uses(CatchAll, 25);
        Some(if catches_all { Name { kind, place: None } } else { self.name(kind) })
    }

    fn trigger(&mut self, name: Name, position: Position) -> Trigger {
        let starts_process = position == Position::ProcessStart;
        let fixed_name = || feel(name.text().unwrap_or_default());
        match name.kind {
            MessageEvent if starts_process => {
                Trigger::Message(Message { name: fixed_name(), correlation_key: None })
            }
            MessageEvent => Trigger::Message(self.message(name)),
            SignalEvent if starts_process => Trigger::Signal(fixed_name()),
            SignalEvent => Trigger::Signal(self.name_attribute(name)),
            ErrorEvent => Trigger::Error(name.text().map(Into::into)),
            EscalationEvent => Trigger::Escalation(name.text().map(Into::into)),
            ConditionalEvent => {
                let filters = [(true, true), (true, true), (true, false), (false, true)];
                let (on_create, on_update) =
                    if starts_process { filters[0] } else { self.choices.one_of(filters) };
                let condition = feel(self.choices.one_of(CONDITIONS));
                Trigger::Conditional { condition, on_create, on_update }
            }
            form => Trigger::Timer(self.timer(form, !starts_process)),
        }
    }

    /// Whether the models themselves can fire a trigger of this kind.
    pub fn fires_from_within(&self, name: Name) -> bool {
        match name.kind {
            SignalEvent => self.choices.has(SignalThrow),
            kind => matches!(kind, ConditionalEvent | EscalationEvent),
        }
    }

    /// Adds a task that waits and that nothing bypasses, which keeps a cycle from spinning.
    pub fn add_unavoidable_wait(&mut self, place: Place, open_ends: OpenEnds) -> OpenEnds {
        self.unavoidable.extend(open_ends.iter().map(|open_end| open_end.source));
        self.plain_task(place, open_ends)
    }
}
