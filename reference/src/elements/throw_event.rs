//! Throw and end events, and who catches an error or an escalation.

use std::rc::Rc;

use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};
use twinrun_bpmn::{Text, Variables};

use crate::events::{Signal, is_interrupting};
use crate::observation::ErrorType;
use crate::world::{Id, Interruption, OrIncident, Phase, Role, Work, World};
use crate::{Defect, Rule};

/// The code of a trigger of one kind, where `None` catches all; or no such trigger.
type CodeOf = fn(&Trigger) -> Option<&Option<Text>>;

const ERROR: CodeOf = |trigger| match trigger {
    Trigger::Error(code) => Some(code),
    _ => None,
};

const ESCALATION: CodeOf = |trigger| match trigger {
    Trigger::Escalation(code) => Some(code),
    _ => None,
};

/// The nearest instance that can catch something, and its events that match, exact codes first.
pub(crate) struct Catchers {
    pub owner: Id,
    pub events: Vec<NodeIndex>,
}

impl World {
    pub(super) fn throw(&mut self, id: Id, thrown: &Thrown) -> OrIncident {
        match thrown {
            Thrown::None | Thrown::Link(_) | Thrown::Terminate => self.pass_through(id),
            Thrown::Message(job) => self.wait_for_job(id, job),
            Thrown::Signal(name) => {
                let signal =
                    Signal { name: self.text(id, name)?, payload: self.local_variables(id) };
                self.note_overtaking_signal(id, &signal);
                self.push(Work::Broadcast(Rc::new(signal)));
                self.pass_through(id)
            }
            Thrown::Error(code) => {
                let catchers = self.error_catchers(id, &self.text(id, code)?);
                let catchers = catchers.ok_or(ErrorType::UnhandledErrorEvent)?;
                self.become_active(id)?;
                self.catch(catchers, &Variables::new());
                Ok(())
            }
            Thrown::Escalation(code) => {
                let catchers = self.catchers(id, &self.text(id, code)?, false);
                self.become_active(id)?;
                let reenters = || catchers.as_ref().is_some_and(|it| self.reenters_handler(id, it));
                if self.waives_where(Rule::ReentrantHandlers, reenters) {
                    self.rely_on(Rule::ReentrantHandlers);
                }
                let interrupts = catchers.is_some_and(|it| self.catch(it, &Variables::new()));
                if !interrupts || self.waives(Rule::EscalationStopsThrower) {
                    self.push(Work::Complete(id));
                }
                Ok(())
            }
            Thrown::Compensation(activity) => self.compensate(id, *activity),
        }
    }

    pub(crate) fn error_catchers(&self, id: Id, code: &Text) -> Option<Catchers> {
        self.catchers(id, code, true)
    }

    fn catchers(&self, thrower: Id, code: &Text, is_error: bool) -> Option<Catchers> {
        let code_of = if is_error { ERROR } else { ESCALATION };
        let catchers = if self.waives(Rule::ZeebeCatchLookup) {
            self.catchers_by_standard(thrower, code, code_of)
        } else {
            self.catchers_by_zeebe(thrower, code, is_error)
        };
        let found = catchers.as_ref().map(|it| (it.owner, it.events.as_slice()));
        self.meet_throw(thrower, (code, is_error), found);
        catchers
    }

    fn catchers_by_zeebe(&self, thrower: Id, code: &Text, is_error: bool) -> Option<Catchers> {
        let code_of = if is_error { ERROR } else { ESCALATION };
        let is_activity = self[thrower].node().is_activity();
        let mut next = if is_activity { Some(thrower) } else { self[thrower].parent };
        while let Some(owner) = next {
            let is_open = self[owner].is_open();
            if (is_open || !is_error)
                && let found @ Some(_) = self.matching(owner, self.all_events(owner), code, code_of)
            {
                return found;
            }
            let caller = || self.scopes(owner).last()?.parent;
            next = (self[owner].scope().filter(|_| is_open))
                .or_else(|| caller().filter(|&call| self[call].phase == Phase::Active));
        }
        None
    }

    fn catchers_by_standard(&self, thrower: Id, code: &Text, code_of: CodeOf) -> Option<Catchers> {
        let can_catch = self[thrower].node().is_activity() && self.takes_trigger(thrower);
        let mut next = if can_catch { Some(thrower) } else { self[thrower].parent };
        while let Some(owner) = next.filter(|&id| self.takes_trigger(id)) {
            let subprocesses = self[owner].is_open().then(|| self.subprocess_events(owner));
            let mut groups = subprocesses.into_iter().chain([self.own_events(owner)]);
            if let found @ Some(_) = groups.find_map(|it| self.matching(owner, it, code, code_of)) {
                return found;
            }
            next = self[owner].parent;
        }
        None
    }

    fn matching(
        &self,
        owner: Id,
        candidates: Vec<NodeIndex>,
        code: &Text,
        code_of: CodeOf,
    ) -> Option<Catchers> {
        let process = self[owner].definition.process();
        let with_code = |wanted| {
            candidates.iter().copied().filter(move |&event| {
                process[event].trigger().and_then(code_of).map(Option::as_ref) == Some(wanted)
            })
        };
        let events: Vec<_> = with_code(Some(code)).chain(with_code(None)).collect();
        (!events.is_empty()).then_some(Catchers { owner, events })
    }

    /// Whether the catcher is a non-interrupting event subprocess that the thrower lies in.
    fn reenters_handler(&self, thrower: Id, Catchers { owner, events }: &Catchers) -> bool {
        let event = &self.untraced(*owner).definition.process()[events[0]];
        let mut outward = std::iter::successors(Some(self.untraced(thrower)), |element| {
            element.parent.map(|parent| self.untraced(parent))
        });
        matches!(event.kind, NodeKind::Start { interrupting: false, .. })
            && outward.any(|it| it.scope() == Some(*owner) && Some(it.index) == event.parent)
    }

    /// Whether the catcher is an event subprocess that a defect keeps from being triggered.
    pub(crate) fn is_in_reopened_scope(&self, Catchers { owner, events }: &Catchers) -> bool {
        self[*owner].was_interrupted
            && matches!(self[*owner].definition.process()[events[0]].kind, NodeKind::Start { .. })
            && self.plays(Defect::ReopenedScopeCatchesNothing)
    }

    /// Hands over an error or an escalation, and says whether that stops its thrower.
    pub(crate) fn catch(&mut self, catchers: Catchers, payload: &Variables) -> bool {
        let is_lost = self.is_in_reopened_scope(&catchers);
        let Catchers { owner, mut events } = catchers;
        if !self.waives(Rule::OneCatcher) {
            events.truncate(1);
        }
        let (definition, _) = self.place(owner);
        let process = definition.process();
        let event = events.remove(self.choose(events.len()));
        let interrupts = is_interrupting(&process[event]);
        let is_subprocess = matches!(process[event].kind, NodeKind::Start { .. });
        if is_subprocess && matches!(self[owner].interruption, Some(Interruption::Running(_))) {
            if matches!(self[owner].role, Role::Item(_)) {
                self.suspect(Defect::HandlerCatchesItself);
            }
            return interrupts && self.plays(Defect::EscalationInHandlerHangs);
        } else if is_lost || !self.takes_trigger(owner) || is_subprocess && !self[owner].is_open() {
            if is_subprocess && self[owner].interruption == Some(Interruption::Ending) {
                self.suspect(Defect::ChildOutlivesScope);
            }
            // The owner is about to be terminated, and the thrower with it.
            return interrupts;
        }
        // BPMN says of each boundary event that matches that it is triggered.
        for other in events {
            if let (NodeKind::Boundary { interrupting, .. }, Some(scope)) =
                (&process[other].kind, self[owner].scope())
                && (interrupts || !interrupting)
                && self.choose(2) == 1
            {
                self.enter_caught(scope, other, payload);
            }
        }
        self.trigger(owner, event, payload.clone());
        interrupts
    }

    /// Completes a link throw, and queues its catch.
    pub(super) fn follow_link(&mut self, id: Id, name: &Text) {
        let scope = self.remove_completed(id);
        let (definition, index) = self.place(scope);
        let process = definition.process();
        let catch = process[index].children.iter().find(|&&sibling| {
            matches!(&process[sibling].kind, NodeKind::Catch(Trigger::Link(link)) if link == name)
        });
        match catch {
            Some(&catch) => {
                let token = self.child_of(scope, catch);
                self.comes_after(token.id, id);
                self.queue_token(token);
            }
            None => self.path_ended(scope),
        }
    }
}
