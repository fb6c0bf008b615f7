//! What a job worker does.

use twinrun_bpmn::model::{ListenerEvent, Node, NodeKind, Trigger};
use twinrun_bpmn::{ElementId, Text, Variables};

use super::view::{Seen, View};
use super::walker::{Actions, Walker, send};
use crate::Feature::*;
use crate::case::{AdHocResult, Command, JobResult, TargetKind};
use twinrun_reference::observation::{Job, JobState};

fn is_open(job: &Job) -> bool {
    matches!(job.state, JobState::Activatable | JobState::Activated { .. })
}

/// The elements that can be activated in an ad-hoc subprocess.
fn ad_hoc_elements(seen: &Seen<'_>) -> Vec<ElementId> {
    let children = seen.node().children.iter().map(|&child| &seen.process[child]);
    children.filter(|node| node.is_ad_hoc_entry()).map(|node| node.id.clone()).collect()
}

/// The codes that an element instance's boundary events and event subprocesses catch.
fn caught_codes<'v>(seen: Seen<'v>) -> impl Iterator<Item = Text> + Clone + use<'v> {
    let process = seen.process;
    let scopes = seen
        .node()
        .children
        .iter()
        .filter(|&&child| process[child].kind == NodeKind::EventSubProcess);
    let events =
        seen.node().boundaries.iter().chain(scopes.flat_map(|&scope| &process[scope].children));
    events.filter_map(move |&event| match (&process[event].kind, process[event].trigger()?) {
        (NodeKind::Boundary { attached_to, .. }, _) if *attached_to != seen.index => None,
        (_, Trigger::Error(code)) => Some(code.clone().unwrap_or("other".into())),
        _ => None,
    })
}

impl Walker<'_> {
    /// A job that takes commands, or now and then one that does not.
    fn aim_at_job<'v>(
        &mut self,
        view: &View<'v>,
        fits: impl Fn(&Seen<'v>, &Job) -> bool,
    ) -> Option<Seen<'v>> {
        let takes_any = self.errs();
        self.aim(view, |seen| {
            seen.active
                .job
                .as_ref()
                .is_some_and(|job| (takes_any || is_open(job)) && fits(seen, job))
        })
    }

    pub fn complete_job(&mut self, view: &View<'_>) -> Actions {
        let seen = self.aim_at_job(view, |_, _| true)?;
        let listener = seen.active.job.as_ref()?.listener;
        if let Some(code) = self.values.error(seen.process, seen.index)
            && listener.is_none()
        {
            let variables = self.payload(seen.process, seen.index);
            return send(Command::ThrowError {
                at: view.target(&seen, TargetKind::Job),
                code,
                variables,
            });
        }
        let is_task_listener = listener.is_some_and(ListenerEvent::is_for_user_task);
        let result = match &seen.node().kind {
            _ if is_task_listener => self.listener_result(listener),
            NodeKind::AdHoc(_) if listener.is_none() => self.ad_hoc_result(&seen),
            _ => None,
        };
        let has_variables = !is_task_listener || self.errs();
        let variables =
            if has_variables { self.payload(seen.process, seen.index) } else { Variables::new() };
        send(Command::CompleteJob {
            at: view.target(&seen, TargetKind::Job),
            variables,
            result: result.map(Box::new),
        })
    }

    fn ad_hoc_result(&mut self, seen: &Seen<'_>) -> Option<JobResult> {
        // Completing tells most while some elements still run.
        let complete = self.choices.chance(if seen.active.children.is_empty() { 30 } else { 60 });
        let activate =
            if !complete || self.errs() { self.some_ad_hoc_elements(seen) } else { Vec::new() };
        let cancel_remaining = complete && self.choices.chance(50);
        (!self.choices.chance(4)).then_some(JobResult::AdHoc(AdHocResult {
            activate,
            complete,
            cancel_remaining,
        }))
    }

    fn some_ad_hoc_elements(&mut self, seen: &Seen<'_>) -> Vec<ElementId> {
        let all = ad_hoc_elements(seen);
        let tries = 0..=self.choices.between(0, 2);
        let mut elements: Vec<_> = tries.filter_map(|_| self.choices.pick(&all).cloned()).collect();
        if self.errs() {
            // One that is inside but no entry, or an entry but not inside, breaks one rule alone.
            let is_near =
                |node: &&Node| (node.parent == Some(seen.index)) != node.is_ad_hoc_entry();
            let near = self.choices.among(seen.process.nodes.iter().filter(is_near));
            elements.push(near.unwrap_or(seen.node()).id.clone());
        }
        elements
    }

    pub fn activate_ad_hoc(&mut self, view: &View<'_>) -> Actions {
        let is_busy_too = self.choices.chance(20);
        let takes_any = self.choices.uses(InvalidCommand, 1);
        let seen = self.aim(view, |seen| {
            // A body and an inner scope share the subprocess's id, and lack its list of elements.
            let is_ad_hoc = seen.active.variables.contains_key("adHocSubProcessElements");
            let is_idle = seen.active.children.is_empty() && seen.active.job.is_none();
            matches!(seen.node().kind, NodeKind::AdHoc(_))
                && (takes_any || is_ad_hoc && (is_idle || is_busy_too))
        })?;
        let elements = self.some_ad_hoc_elements(&seen);
        send(Command::ActivateAdHoc { at: view.target(&seen, TargetKind::Element), elements })
    }

    pub fn activate_jobs(&mut self, view: &View<'_>) -> Actions {
        // A job in any state will do: one that must not be handed out is worth asking for.
        let job_type =
            self.aim(view, |seen| seen.active.job.is_some())?.active.job.as_ref()?.job_type.clone();
        let max = if self.errs() { 0 } else { self.choices.one_of([1, 2, 10, 10, 10]) };
        let timeout_ms = if self.errs() { 0 } else { self.choices.one_of([1, 60_000, 300_000]) };
        let fetch =
            if self.choices.chance(20) { vec!["x".into(), "result".into()] } else { Vec::new() };
        send(Command::ActivateJobs { job_type, max, timeout_ms, fetch })
    }

    pub fn fail_job(&mut self, view: &View<'_>) -> Actions {
        let seen = self.aim_at_job(view, |_, _| true)?;
        let retries = if self.choices.allows(Incident) {
            self.choices.one_of([0, 0, 1, 2, 2, -1])
        } else {
            1
        };
        let backoff_ms = self.number_if(FailJob, 30, [1, 30_000, 600_000]);
        let variables = if self.choices.chance(25) {
            self.payload(seen.process, seen.index)
        } else {
            Variables::new()
        };
        send(Command::FailJob {
            at: view.target(&seen, TargetKind::Job),
            retries,
            backoff_ms,
            variables,
        })
    }

    pub fn throw_error(&mut self, view: &View<'_>) -> Actions {
        let may_escape = self.choices.has(ThrowError) && self.choices.uses(Incident, 8);
        let takes_listener = self.errs();
        let seen = self.aim_at_job(view, |seen, job| {
            let is_caught = || view.outward(seen).flat_map(caught_codes).next().is_some();
            (job.listener.is_none() || takes_listener) && (may_escape || is_caught())
        })?;
        let caught = self.choices.among(view.outward(&seen).flat_map(caught_codes));
        let code = caught.filter(|_| !may_escape).unwrap_or("other".into());
        let variables = if self.choices.chance(40) {
            self.payload(seen.process, seen.index)
        } else {
            Variables::new()
        };
        send(Command::ThrowError { at: view.target(&seen, TargetKind::Job), code, variables })
    }

    pub fn update_job(&mut self, view: &View<'_>) -> Actions {
        let seen = self.aim(view, |seen| seen.active.job.is_some())?;
        let is_held = matches!(seen.active.job.as_ref()?.state, JobState::Activated { .. });
        let has_timeout = is_held && self.choices.chance(75) || self.errs();
        let timeout_ms = has_timeout.then(|| self.choices.one_of([1, 30_000, 600_000]));
        let retries = match self.errs() {
            true => self.choices.one_of([None, Some(0)]),
            false => (!has_timeout || self.choices.chance(30)).then(|| self.choices.one_of([1, 4])),
        };
        send(Command::UpdateJob { at: view.target(&seen, TargetKind::Job), retries, timeout_ms })
    }
}
