//! The situations of internal steps, from the state just before each.

use std::hash::Hash;
use std::mem::discriminant;

use super::Count;
use super::facts::Class;
use crate::world::{Element, Id, Phase, Work, World};

/// Only this many queued steps are looked at, so that a wide model costs no more for each step.
const MAX_RIVALS: usize = 8;

/// What the subject of a queued step is to the subject of the current one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kin {
    Same,
    Parent,
    Child,
    Sibling,
    SameRoot,
}

fn kin(element: &Element, other: &Element) -> Option<Kin> {
    if other.id == element.id {
        Some(Kin::Same)
    } else if Some(other.id) == element.parent {
        Some(Kin::Parent)
    } else if other.parent == Some(element.id) {
        Some(Kin::Child)
    } else if other.parent.is_some() && other.parent == element.parent {
        Some(Kin::Sibling)
    } else {
        (other.label == element.label).then_some(Kin::SameRoot)
    }
}

/// The element instance that a step acts on.
fn subject(work: &Work) -> Option<Id> {
    match *work {
        Work::Activate(id)
        | Work::Complete(id)
        | Work::Terminate(id)
        | Work::End { scope: id, .. }
        | Work::LastChildGone(id)
        | Work::EndEarly(id)
        | Work::WorkerResult(id, _)
        | Work::Join { scope: id, .. }
        | Work::ListenerDone { owner: id, .. }
        | Work::Condition { owner: id, .. }
        | Work::Timer { owner: id, .. }
        | Work::JobDeadline { owner: id, .. }
        | Work::ReceiveSignal { root: id, .. }
        | Work::Deliver { owner: id, .. } => Some(id),
        _ => None,
    }
}

impl World {
    pub(crate) fn meet_step(&self, work: &Work) {
        let step = discriminant(work);
        match work {
            Work::Open(at)
            | Work::Close(at)
            | Work::Refuse { to: at, .. }
            | Work::Deliver { to: at, .. }
            | Work::Rename { address: at, .. } => self.meet_subscription(step, at),
            Work::StartTimer(id) => {
                let is_open = self.start_timers.iter().any(|timer| timer.id == *id);
                self.meet("start timer", (is_open, Count::of(&self.roots)));
            }
            _ => {}
        }
        let Some(id) = subject(work) else { return };
        let Some(element) = self.live(id) else { return self.meet("subject is gone", step) };
        let class = element.class();
        let kind = element.does_the_work().then(|| element.kind_of(element.index));
        let is_item = !element.is_outermost();
        self.meet("step", (step, kind.ok_or(class), is_item, element.stage()));
        if let Some(parent) = element.parent.map(|id| self.untraced(id)) {
            if !parent.is_undisturbed() {
                self.meet("step in ending scope", (step, parent.class(), parent.stage()));
            } else if !matches!(work, Work::Complete(_)) {
                // A completion would only repeat what its activation has said.
                self.meet("step in scope", (step, class, parent.class()));
            }
        }
        for (rival, kin) in self.rivals(element).filter(|it| it.1 != Kin::SameRoot) {
            let class = (kin != Kin::Sibling).then_some(class);
            self.meet("queued beside", (step, class, rival, kin));
        }
        self.meet_operations((step, class), element);
        self.meet_details(work, element, class);
    }

    /// The kinds of the queued steps that concern the same root instance.
    pub(super) fn rivals(&self, element: &Element) -> impl Iterator<Item = (impl Hash, Kin)> {
        self.queue.iter().take(MAX_RIVALS).filter_map(|queued| {
            let other = self.live(subject(&queued.work)?)?;
            Some((discriminant(&queued.work), kin(element, other)?))
        })
    }

    /// Notes what clients have done to the root instance before.
    pub(super) fn meet_operations(&self, what: impl Hash + Copy, element: &Element) {
        for (label, operation) in self.notes.iter().flat_map(|notes| &notes.operations) {
            if *label == element.label {
                self.meet("after operation", (what, operation));
            }
        }
    }

    /// The facts that matter to only one kind of step.
    fn meet_details(&self, work: &Work, element: &Element, class: Class) {
        let step = discriminant(work);
        match *work {
            Work::Activate(_) => self.meet_activation(element),
            Work::Complete(_) => self.meet_holdings((step, class), element),
            Work::Terminate(_) => {
                self.meet_holdings((step, class), element);
                self.meet_children(step, element);
            }
            Work::End { round, .. } => {
                self.meet("end", (class, round == element.round, element.is_empty()));
                self.meet_holdings((step, class), element);
            }
            Work::Join { gateway, .. } => self.meet_join(element, gateway),
            Work::ListenerDone { event, ref outcome, .. } => {
                let (variables, result) = &**outcome;
                let outcome = (variables.is_empty(), result.as_ref().map(discriminant));
                self.meet("listener", (event, class, outcome, element.listeners_done > 0));
            }
            Work::WorkerResult(_, ref result) => {
                let result =
                    (Count::of(&result.activate), result.complete, result.cancel_remaining);
                self.meet("worker result", (result, Count::of(element.children.ids())));
            }
            Work::Condition { wait, .. } | Work::Timer { wait, .. } => {
                let wait = element.waits.iter().find(|open| open.id == wait);
                let event = wait.map(|wait| {
                    (element.kind_of(wait.event), wait.firings_left.map(|left| left > 1))
                });
                self.meet("event is due", (step, event, element.phase == Phase::Active));
            }
            Work::JobDeadline { job, sweep_is_backoff, .. } => {
                let job = element.job.as_ref().filter(|(name, _)| name.id == job);
                let job = job.map(|(_, job)| (job.listener.is_some(), discriminant(&job.state)));
                self.meet("job deadline", (sweep_is_backoff, job));
            }
            _ => {}
        }
    }
}
