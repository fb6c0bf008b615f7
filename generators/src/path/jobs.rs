//! What a job worker does.

use twinrun_bpmn::model::{ListenerEvent, Node, NodeKind, Trigger};
use twinrun_bpmn::{ElementId, Text, Variables};

use super::view::{LiveElement, View};
use super::walker::{MoveSteps, Walker, send};
use crate::Feature::*;
use crate::case::{AdHocResult, Command, JobResult, TargetKind};
use twinrun_reference::observation::{Job, JobState};

fn is_open(job: &Job) -> bool {
    matches!(job.state, JobState::Activatable | JobState::Activated { .. })
}

/// The elements that can be activated in an ad-hoc subprocess.
fn ad_hoc_elements(live: &LiveElement<'_>) -> Vec<ElementId> {
    let children = live.node().children.iter().map(|&child| &live.process[child]);
    children.filter(|node| node.is_ad_hoc_entry()).map(|node| node.id.clone()).collect()
}

/// The codes that an element instance's boundary events and event subprocesses catch.
fn caught_codes<'v>(live: LiveElement<'v>) -> impl Iterator<Item = Text> + Clone + use<'v> {
    let process = live.process;
    let scopes = live
        .node()
        .children
        .iter()
        .filter(|&&child| process[child].kind == NodeKind::EventSubProcess);
    let events =
        live.node().boundaries.iter().chain(scopes.flat_map(|&scope| &process[scope].children));
    events.filter_map(move |&event| match (&process[event].kind, process[event].trigger()?) {
        (NodeKind::Boundary { attached_to, .. }, _) if *attached_to != live.index => None,
        (_, Trigger::Error(code)) => Some(code.clone().unwrap_or("other".into())),
        _ => None,
    })
}

impl Walker<'_> {
    /// A job that takes commands, or now and then one that does not.
    fn aim_at_job<'v>(
        &mut self,
        view: &View<'v>,
        fits: impl Fn(&LiveElement<'v>, &Job) -> bool,
    ) -> Option<LiveElement<'v>> {
        let takes_any = self.makes_mistake();
        self.aim(view, |live| {
            live.active
                .job
                .as_ref()
                .is_some_and(|job| (takes_any || is_open(job)) && fits(live, job))
        })
    }

    pub fn complete_job(&mut self, view: &View<'_>) -> MoveSteps {
        let live = self.aim_at_job(view, |_, _| true)?;
        let listener = live.active.job.as_ref()?.listener;
        if let Some(code) = self.values.error(live.process, live.index)
            && listener.is_none()
        {
            let variables = self.payload(live.process, live.index);
            return send(Command::ThrowError {
                at: view.target(&live, TargetKind::Job),
                code,
                variables,
            });
        }
        let is_task_listener = listener.is_some_and(ListenerEvent::is_for_user_task);
        let result = match &live.node().kind {
            _ if is_task_listener => self.listener_result(listener),
            NodeKind::AdHoc(_) if listener.is_none() => self.ad_hoc_result(&live),
            _ => None,
        };
        let has_variables = !is_task_listener || self.makes_mistake();
        let variables =
            if has_variables { self.payload(live.process, live.index) } else { Variables::new() };
        send(Command::CompleteJob {
            at: view.target(&live, TargetKind::Job),
            variables,
            result: result.map(Box::new),
        })
    }

    fn ad_hoc_result(&mut self, live: &LiveElement<'_>) -> Option<JobResult> {
        // Completing the subprocess finds the most bugs while some of its elements still run.
        let complete = self.choices.chance(if live.active.children.is_empty() { 30 } else { 60 });
        let activate = if !complete || self.makes_mistake() {
            self.some_ad_hoc_elements(live)
        } else {
            Vec::new()
        };
        let cancel_remaining = complete && self.choices.chance(50);
        (!self.choices.chance(4)).then_some(JobResult::AdHoc(AdHocResult {
            activate,
            complete,
            cancel_remaining,
        }))
    }

    fn some_ad_hoc_elements(&mut self, live: &LiveElement<'_>) -> Vec<ElementId> {
        let all = ad_hoc_elements(live);
        let tries = 0..=self.choices.between(0, 2);
        let mut elements: Vec<_> = tries.filter_map(|_| self.choices.pick(&all).cloned()).collect();
        if self.makes_mistake() {
            // An element that is inside but cannot be activated, or the other way round, breaks
            // exactly one rule.
            let is_near =
                |node: &&Node| (node.parent == Some(live.index)) != node.is_ad_hoc_entry();
            let near = self.choices.among(live.process.nodes.iter().filter(is_near));
            elements.push(near.unwrap_or(live.node()).id.clone());
        }
        elements
    }

    pub fn activate_ad_hoc(&mut self, view: &View<'_>) -> MoveSteps {
        let is_busy_too = self.choices.chance(20);
        let takes_any = self.choices.uses(InvalidCommand, 1);
        let live = self.aim(view, |live| {
            // A body and an inner scope share the subprocess's id, and lack its list of elements.
            let is_ad_hoc = live.active.variables.contains_key("adHocSubProcessElements");
            let is_idle = live.active.children.is_empty() && live.active.job.is_none();
            matches!(live.node().kind, NodeKind::AdHoc(_))
                && (takes_any || is_ad_hoc && (is_idle || is_busy_too))
        })?;
        let elements = self.some_ad_hoc_elements(&live);
        send(Command::ActivateAdHoc { at: view.target(&live, TargetKind::Element), elements })
    }

    pub fn activate_jobs(&mut self, view: &View<'_>) -> MoveSteps {
        // The job may be in any state, since an engine must also refuse to hand out some jobs.
        let job_type =
            self.aim(view, |live| live.active.job.is_some())?.active.job.as_ref()?.job_type.clone();
        let max = if self.makes_mistake() { 0 } else { self.choices.one_of([1, 2, 10, 10, 10]) };
        let timeout_ms =
            if self.makes_mistake() { 0 } else { self.choices.one_of([1, 60_000, 300_000]) };
        let fetch =
            if self.choices.chance(20) { vec!["x".into(), "result".into()] } else { Vec::new() };
        send(Command::ActivateJobs { job_type, max, timeout_ms, fetch })
    }

    pub fn fail_job(&mut self, view: &View<'_>) -> MoveSteps {
        let live = self.aim_at_job(view, |_, _| true)?;
        let retries = if self.choices.allows(Incident) {
            self.choices.one_of([0, 0, 1, 2, 2, -1])
        } else {
            1
        };
        let backoff_ms = self.number_if(FailJob, 30, [1, 30_000, 600_000]);
        let variables = if self.choices.chance(25) {
            self.payload(live.process, live.index)
        } else {
            Variables::new()
        };
        send(Command::FailJob {
            at: view.target(&live, TargetKind::Job),
            retries,
            backoff_ms,
            variables,
        })
    }

    pub fn throw_error(&mut self, view: &View<'_>) -> MoveSteps {
        let may_escape = self.choices.has(ThrowError) && self.choices.uses(Incident, 8);
        let takes_listener = self.makes_mistake();
        let live = self.aim_at_job(view, |live, job| {
            let is_caught = || view.outward(live).flat_map(caught_codes).next().is_some();
            (job.listener.is_none() || takes_listener) && (may_escape || is_caught())
        })?;
        let caught = self.choices.among(view.outward(&live).flat_map(caught_codes));
        let code = caught.filter(|_| !may_escape).unwrap_or("other".into());
        let variables = if self.choices.chance(40) {
            self.payload(live.process, live.index)
        } else {
            Variables::new()
        };
        send(Command::ThrowError { at: view.target(&live, TargetKind::Job), code, variables })
    }

    pub fn update_job(&mut self, view: &View<'_>) -> MoveSteps {
        let live = self.aim(view, |live| live.active.job.is_some())?;
        let is_held = matches!(live.active.job.as_ref()?.state, JobState::Activated { .. });
        let has_timeout = is_held && self.choices.chance(75) || self.makes_mistake();
        let timeout_ms = has_timeout.then(|| self.choices.one_of([1, 30_000, 600_000]));
        let retries = match self.makes_mistake() {
            true => self.choices.one_of([None, Some(0)]),
            false => (!has_timeout || self.choices.chance(30)).then(|| self.choices.one_of([1, 4])),
        };
        send(Command::UpdateJob { at: view.target(&live, TargetKind::Job), retries, timeout_ms })
    }
}
