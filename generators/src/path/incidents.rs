//! Resolving incidents, and setting variables.

use twinrun_bpmn::model::Trigger;
use twinrun_bpmn::{Value, Variables};

use super::view::{LiveElement, View};
use super::walker::{MoveSteps, Walker, send};
use crate::Feature::*;
use crate::case::{Command, TargetKind};
use twinrun_reference::observation::{AwaitedEvent, ErrorType};

/// How many sets of values to try on a condition.
const TRIES: usize = 4;

impl Walker<'_> {
    /// Resolves an incident, mostly after removing its cause.
    pub fn resolve_incident(&mut self, view: &View<'_>) -> MoveSteps {
        let takes_any = self.choices.chance(12);
        let live = self.aim(view, |live| {
            live.active.incidents.first().is_some_and(|incident| {
                use ErrorType::{CalledElementError, UnhandledErrorEvent};
                let is_lasting =
                    matches!(incident.error_type, CalledElementError | UnhandledErrorEvent);
                takes_any || !is_lasting || live.active.job.is_some()
            })
        })?;
        let mut steps = Vec::new();
        match &live.active.job {
            Some(job) if job.retries > 0 || self.makes_mistake() => {}
            Some(_) if self.choices.allows(UpdateJob) => {
                let at = view.target(&live, TargetKind::Job);
                steps.push(Command::UpdateJob { at, retries: Some(1), timeout_ms: None }.into());
            }
            None if self.choices.allows(SetVariables) && self.choices.chance(85) => {
                let variables = self.values.inputs(self.choices, live.process, live.index);
                let at = view.target(&live, TargetKind::Element);
                steps.push(Command::SetVariables { at, variables, local: false }.into());
            }
            _ => {}
        }
        steps
            .push(Command::ResolveIncident { at: view.target(&live, TargetKind::Incident) }.into());
        Some(steps)
    }

    pub fn set_variables(&mut self, view: &View<'_>) -> MoveSteps {
        let live = self.aim(view, |_| true)?;
        let variables = self.values.payload(self.choices, live.process, live.index);
        let local = self.choices.chance(40);
        send(Command::SetVariables {
            at: view.target(&live, TargetKind::Element),
            variables,
            local,
        })
    }

    /// Sets variables so that a conditional event's condition is likely to hold.
    pub fn meet_condition(&mut self, view: &View<'_>) -> MoveSteps {
        if !self.choices.allows(SetVariables) {
            return None;
        }
        let (event, live, _) =
            self.aim_at_event(view, |event| *event == AwaitedEvent::Condition)?;
        let Some(Trigger::Conditional { condition, .. }) = live.process[event].trigger() else {
            return None;
        };
        let mut variables = Variables::new();
        for _ in 0..TRIES {
            variables = self.values.inputs(self.choices, live.process, event);
            let read =
                |name: &str| variables.get(name).cloned().or_else(|| visible(view, &live, name));
            if condition.evaluate(&read, self.world.now_ms()) == Ok(Value::Bool(true)) {
                break;
            }
        }
        let local = self.choices.chance(20);
        send(Command::SetVariables {
            at: view.target(&live, TargetKind::Element),
            variables,
            local,
        })
    }
}

/// The value of a variable in or around an element instance.
pub(super) fn visible<'v>(view: &View<'v>, live: &LiveElement<'v>, name: &str) -> Option<Value> {
    view.outward(live).find_map(|scope| scope.active.variables.get(name).cloned())
}
