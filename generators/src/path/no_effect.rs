//! Commands that an engine accepts, and that change nothing.

use twinrun_bpmn::Variables;

use super::view::View;
use super::walker::{MoveSteps, Walker, send};
use crate::Feature::*;
use crate::case::{Command, TargetKind};

/// No generated model has a job type, a message or a signal with this name.
const UNUSED_NAME: &str = "unused";

impl Walker<'_> {
    pub fn change_nothing(&mut self, view: &View<'_>) -> MoveSteps {
        let needs = [SetVariables, UpdateJob, ActivateJobs, MessageEvent, SignalEvent];
        let allowed: Vec<_> = needs.into_iter().filter(|&it| self.choices.allows(it)).collect();
        let (name, variables) = (UNUSED_NAME.into(), Variables::new());
        send(match *self.choices.pick(&allowed)? {
            SetVariables => {
                let live = self.aim(view, |live| live.is_process())?;
                let repeats = self.choices.chance(50);
                let variables = if repeats { live.active.variables.clone() } else { variables };
                let at = view.target(&live, TargetKind::Element);
                Command::SetVariables { at, variables, local: false }
            }
            UpdateJob => {
                let live =
                    self.aim(view, |it| it.active.job.as_ref().is_some_and(|job| job.retries > 0))?;
                let retries = live.active.job.as_ref().map(|job| job.retries);
                let at = view.target(&live, TargetKind::Job);
                Command::UpdateJob { at, retries, timeout_ms: None }
            }
            ActivateJobs => {
                Command::ActivateJobs { job_type: name, max: 1, timeout_ms: 60_000, fetch: vec![] }
            }
            MessageEvent => {
                let key = if self.choices.has_keys { "a" } else { "" }.into();
                Command::PublishMessage { name, key, time_to_live_ms: 0, id: "".into(), variables }
            }
            _ => Command::BroadcastSignal { name, variables },
        })
    }
}
