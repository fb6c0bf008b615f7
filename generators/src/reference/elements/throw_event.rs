//! Throw and end events, and who catches an error or an escalation.

use std::rc::Rc;

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};

use crate::observation::ErrorType;
use crate::reference::events::{Signal, is_interrupting};
use crate::reference::world::{Id, Outcome, Payload, Work, World};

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

impl World {
    pub(super) fn throw(&mut self, id: Id, thrown: &Thrown) -> Outcome {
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
                let catcher = self.error_catcher(id, &self.text(id, code)?);
                let (owner, event) = catcher.ok_or(ErrorType::UnhandledErrorEvent)?;
                self.become_active(id)?;
                self.trigger(owner, event, Payload::default());
                Ok(())
            }
            Thrown::Escalation(code) => {
                let catcher = self.catcher(id, &self.text(id, code)?, ESCALATION);
                self.become_active(id)?;
                if let Some((owner, event)) = catcher {
                    self.trigger(owner, event, Payload::default());
                    if is_interrupting(&self[owner].definition.process()[event]) {
                        return Ok(());
                    }
                }
                self.push(Work::Complete(id));
                Ok(())
            }
            Thrown::Compensation(activity) => self.compensate(id, *activity),
        }
    }

    /// The event that catches an error, and the instance that it belongs to.
    pub(in crate::reference) fn error_catcher(
        &self,
        id: Id,
        code: &Text,
    ) -> Option<(Id, NodeIndex)> {
        self.catcher(id, code, ERROR)
    }

    fn catcher(&self, thrower: Id, code: &Text, code_of: CodeOf) -> Option<(Id, NodeIndex)> {
        let can_catch = self[thrower].node().is_activity() && self.takes_trigger(thrower);
        let mut next = if can_catch { Some(thrower) } else { self[thrower].parent };
        while let Some(id) = next.filter(|&id| self.takes_trigger(id)) {
            let element = &self[id];
            let process = element.definition.process();
            let with_code = |events: &[NodeIndex], wanted: Option<&Text>| {
                events.iter().copied().find(|&event| {
                    process[event]
                        .trigger()
                        .and_then(code_of)
                        .is_some_and(|it| it.as_ref() == wanted)
                })
            };
            let best = |events| with_code(events, Some(code)).or_else(|| with_code(events, None));
            let subprocesses = (element.does_the_work() && element.is_open())
                .then(|| element.definition.subprocess_starts(element.index));
            let boundaries = element.is_outermost().then_some(&element.node().boundaries[..]);
            if let Some(event) = subprocesses.and_then(best).or_else(|| boundaries.and_then(best)) {
                return Some((id, event));
            }
            next = element.parent;
        }
        None
    }

    /// Completes a link throw, and queues its catch.
    pub(super) fn follow_link(&mut self, id: Id, name: &Text) {
        let scope = self.retire(id);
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
