//! Mending incidents, and setting variables.

use twinrun_bpmn::model::Trigger;
use twinrun_bpmn::{Value, Variables};

use super::view::{Seen, View};
use super::walker::{Actions, Walker, send};
use crate::Feature::*;
use crate::case::{Command, TargetKind};
use twinrun_reference::observation::{AwaitedEvent, ErrorType};

/// How many sets of values to try on a condition.
const TRIES: usize = 4;

impl Walker<'_> {
    /// Resolves an incident, mostly after removing its cause.
    pub fn mend_incident(&mut self, view: &View<'_>) -> Actions {
        let takes_any = self.choices.chance(12);
        let seen = self.aim(view, |seen| {
            seen.active.incidents.first().is_some_and(|incident| {
                use ErrorType::{CalledElementError, UnhandledErrorEvent};
                let is_lasting =
                    matches!(incident.error_type, CalledElementError | UnhandledErrorEvent);
                takes_any || !is_lasting || seen.active.job.is_some()
            })
        })?;
        let mut steps = Vec::new();
        match &seen.active.job {
            Some(job) if job.retries > 0 || self.errs() => {}
            Some(_) if self.choices.allows(UpdateJob) => {
                let at = view.target(&seen, TargetKind::Job);
                steps.push(Command::UpdateJob { at, retries: Some(1), timeout_ms: None }.into());
            }
            None if self.choices.allows(SetVariables) && self.choices.chance(85) => {
                let variables = self.values.inputs(self.choices, seen.process, seen.index);
                let at = view.target(&seen, TargetKind::Element);
                steps.push(Command::SetVariables { at, variables, local: false }.into());
            }
            _ => {}
        }
        steps
            .push(Command::ResolveIncident { at: view.target(&seen, TargetKind::Incident) }.into());
        Some(steps)
    }

    pub fn set_variables(&mut self, view: &View<'_>) -> Actions {
        let seen = self.aim(view, |_| true)?;
        let variables = self.values.payload(self.choices, seen.process, seen.index);
        let local = self.choices.chance(40);
        send(Command::SetVariables {
            at: view.target(&seen, TargetKind::Element),
            variables,
            local,
        })
    }

    /// Sets variables so that a conditional event's condition is likely to hold.
    pub fn meet_condition(&mut self, view: &View<'_>) -> Actions {
        if !self.choices.allows(SetVariables) {
            return None;
        }
        let (event, seen, _) =
            self.aim_at_event(view, |event| *event == AwaitedEvent::Condition)?;
        let Some(Trigger::Conditional { condition, .. }) = seen.process[event].trigger() else {
            return None;
        };
        let mut variables = Variables::new();
        for _ in 0..TRIES {
            variables = self.values.inputs(self.choices, seen.process, event);
            let read =
                |name: &str| variables.get(name).cloned().or_else(|| visible(view, &seen, name));
            if condition.evaluate(&read, self.world.now_ms()) == Ok(Value::Bool(true)) {
                break;
            }
        }
        let local = self.choices.chance(20);
        send(Command::SetVariables {
            at: view.target(&seen, TargetKind::Element),
            variables,
            local,
        })
    }
}

/// The value of a variable in or around an element instance.
pub(super) fn visible<'v>(view: &View<'v>, seen: &Seen<'v>, name: &str) -> Option<Value> {
    view.outward(seen).find_map(|scope| scope.active.variables.get(name).cloned())
}
