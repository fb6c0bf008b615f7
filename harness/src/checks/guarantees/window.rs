//! A transcript, cut at the moments when the engine was idle.

use std::collections::BTreeMap;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::ListenerEvent;
use twinrun_generators::case::{Command, START_MS, Target};
use twinrun_generators::observation::{Active, Awaited, Handle, Observation};
use twinrun_generators::transcript::{Happening, Reply, TranscriptEntry};

use super::nodes::Nodes;

static NOTHING: Observation = Observation {
    instances: Vec::new(),
    completed: Vec::new(),
    results: Vec::new(),
    has_ban: false,
};

/// What happened from one idle moment to the next.
pub(super) struct Window<'a> {
    pub before: &'a Observation,
    pub after: &'a Observation,
    /// The commands and the moves of the clock in between.
    pub entries: &'a [TranscriptEntry],
    /// The step at whose end the engine was idle again.
    pub step: usize,
    /// The time at that end.
    pub now_ms: i64,
}

/// A live element instance, with the id of the process that it lies in.
#[derive(Clone, Copy)]
pub(super) struct Live<'a> {
    pub process: &'a ElementId,
    pub active: &'a Active,
}

/// The windows up to the first injected error or ban, after which an engine may drop anything.
pub(super) fn all(transcript: &[TranscriptEntry]) -> Vec<Window<'_>> {
    let (mut windows, mut before, mut first, mut now_ms) = (Vec::new(), &NOTHING, 0, START_MS);
    for (index, entry) in transcript.iter().enumerate() {
        match &entry.happening {
            Happening::Sent { .. } => {}
            Happening::Clock { now_ms: moved_ms } => now_ms = *moved_ms,
            Happening::Idle(after) if !after.has_ban => {
                let entries = &transcript[first..index];
                windows.push(Window { before, after, entries, step: entry.step, now_ms });
                (before, first) = (after, index + 1);
            }
            _ => break,
        }
    }
    windows
}

/// Every live element instance of an observation.
pub(super) fn live(observation: &Observation) -> impl Iterator<Item = Live<'_>> {
    let roots = observation.instances.iter().map(|it| &it.root);
    let mut pending: Vec<_> =
        roots.map(|active| Live { process: &active.element, active }).collect();
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(next.active.children.iter().map(|active| Live {
            process: if active.version > 0 { &active.element } else { next.process },
            active,
        }));
        Some(next)
    })
}

/// Every open subscription of an observation, with the element instance that holds it.
pub(super) fn subscriptions(
    observation: &Observation,
) -> impl Iterator<Item = (Live<'_>, &Awaited)> {
    live(observation).flat_map(|holder| holder.active.awaits.iter().map(move |it| (holder, it)))
}

/// Whether an element instance is stopped at an incident or a listener, on its way in or out.
pub(super) fn is_held_up(active: &Active) -> bool {
    let has_own_incident = !active.incidents.is_empty() && active.job.is_none();
    has_own_incident || active.job.as_ref().is_some_and(|job| job.listener.is_some())
}

/// Whether a termination waits for a user task's listeners.
pub(super) fn has_canceling_task(observation: &Observation) -> bool {
    let mut tasks = live(observation).filter_map(|it| it.active.user_task.as_ref());
    tasks.any(|task| task.transition == Some(ListenerEvent::Canceling))
}

impl<'a> Window<'a> {
    /// Each command that was not rejected, with whether it is known to be accepted.
    pub fn commands(&self) -> impl Iterator<Item = (&'a Command<Target>, bool)> {
        self.entries.iter().filter_map(|entry| match &entry.happening {
            Happening::Sent { reply: Some(Reply::Rejected(_)), .. } => None,
            Happening::Sent { command, reply } => Some((command, reply.is_some())),
            _ => None,
        })
    }

    /// The element instances at its end, by handle.
    pub fn survivors(&self) -> BTreeMap<Handle, &'a Active> {
        live(self.after).map(|it| (it.active.handle, it.active)).collect()
    }

    /// How many instances of the chosen elements have completed or begun.
    pub fn arrivals(&self, is_chosen: impl Fn(&ElementId) -> bool) -> usize {
        let chosen = |it: &Live| is_chosen(&it.active.element);
        let mut earlier: Vec<_> =
            live(self.before).filter(chosen).map(|it| it.active.handle).collect();
        earlier.sort_unstable();
        let is_new = |it: &Live| earlier.binary_search(&it.active.handle).is_err();
        let begun = live(self.after).filter(chosen).filter(is_new).count();
        begun + self.after.completed.iter().filter(|(_, element)| is_chosen(element)).count()
    }

    /// Whether a client may have ended element instances, or a termination was under way.
    pub fn has_client_terminations(&self) -> bool {
        let terminates = |(command, _): (&Command<Target>, bool)| {
            matches!(
                command,
                Command::Cancel { .. } | Command::Modify { .. } | Command::Migrate { .. }
            )
        };
        self.commands().any(terminates) || has_canceling_task(self.before)
    }

    /// Whether anything may have been terminated. A terminated instance leaves no trace in an
    /// observation, but the outermost element that terminates others does.
    pub fn may_terminate(&self, nodes: &Nodes) -> bool {
        let completed = self.after.completed.iter().map(|(_, element)| element);
        let mut shown = completed.chain(live(self.after).map(|it| &it.active.element));
        self.has_client_terminations()
            || has_canceling_task(self.after)
            || shown.any(|element| nodes.may_terminate(element))
    }
}
