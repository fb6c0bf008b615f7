//! Throw and end events, and who catches an error or an escalation.

use std::rc::Rc;

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};

use crate::Rule;
use crate::events::{Signal, is_interrupting};
use crate::observation::ErrorType;
use crate::world::{Id, OrIncident, Payload, Work, World};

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
    owner: Id,
    events: Vec<NodeIndex>,
}

impl World {
    pub(super) fn throw(&mut self, id: Id, thrown: &Thrown) -> OrIncident {
        match thrown {
            Thrown::None | Thrown::Link(_) | Thrown::Terminate => self.pass_through(id),
            Thrown::Message(job) => self.wait_for_job(id, job),
            Thrown::Signal(name) => {
                let signal =
                    Signal { name: self.text(id, name)?, payload: self.local_variables(id) };
                self.push(Work::Broadcast(Rc::new(signal)));
                self.pass_through(id)
            }
            Thrown::Error(code) => {
                let catchers = self.error_catchers(id, &self.text(id, code)?);
                let catchers = catchers.ok_or(ErrorType::UnhandledErrorEvent)?;
                self.become_active(id)?;
                self.catch(catchers, Payload::default());
                Ok(())
            }
            Thrown::Escalation(code) => {
                let catchers = self.catchers(id, &self.text(id, code)?, ESCALATION);
                self.become_active(id)?;
                let interrupts = catchers.is_some_and(|it| self.catch(it, Payload::default()));
                if !interrupts || self.waives(Rule::EscalationStopsThrower) {
                    self.push(Work::Complete(id));
                }
                Ok(())
            }
            Thrown::Compensation(activity) => self.compensate(id, *activity),
        }
    }

    pub(crate) fn error_catchers(&self, id: Id, code: &Text) -> Option<Catchers> {
        self.catchers(id, code, ERROR)
    }

    fn catchers(&self, thrower: Id, code: &Text, code_of: CodeOf) -> Option<Catchers> {
        let can_catch = self[thrower].node().is_activity() && self.takes_trigger(thrower);
        let mut next = if can_catch { Some(thrower) } else { self[thrower].parent };
        while let Some(owner) = next.filter(|&id| self.takes_trigger(id)) {
            let element = &self[owner];
            let process = element.definition.process();
            let subprocesses = (element.does_the_work() && element.is_open())
                .then(|| element.definition.subprocess_starts(element.index));
            let boundaries = element.is_outermost().then_some(&element.node().boundaries[..]);
            for candidates in subprocesses.into_iter().chain(boundaries) {
                let with_code = |wanted| {
                    candidates.iter().copied().filter(move |&event| {
                        process[event].trigger().and_then(code_of).map(Option::as_ref)
                            == Some(wanted)
                    })
                };
                let events: Vec<_> = with_code(Some(code)).chain(with_code(None)).collect();
                if !events.is_empty() {
                    return Some(Catchers { owner, events });
                }
            }
            next = element.parent;
        }
        None
    }

    /// Hands over an error or an escalation, and says whether that interrupts its thrower.
    pub(crate) fn catch(&mut self, catchers: Catchers, payload: Payload) -> bool {
        let Catchers { owner, mut events } = catchers;
        if !self.waives(Rule::OneCatcher) {
            events.truncate(1);
        }
        let (definition, _) = self.place(owner);
        let process = definition.process();
        let event = events.remove(self.choose(events.len()));
        let interrupts = is_interrupting(&process[event]);
        // BPMN says of each boundary event that matches that it is triggered.
        for other in events {
            if let (NodeKind::Boundary { interrupting, .. }, Some(scope)) =
                (&process[other].kind, self[owner].scope())
                && (interrupts || !interrupting)
                && self.choose(2) == 1
            {
                self.enter_caught(scope, other, payload.clone());
            }
        }
        self.trigger(owner, event, payload);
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
                self.queue_token(token);
            }
            None => self.path_ended(scope),
        }
    }
}
