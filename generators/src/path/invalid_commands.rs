//! Commands that are sent twice, or for a target that has ended or never existed.

use super::view::{LiveElement, View};
use super::walker::{MoveSteps, Walker, can_come_again, send};
use crate::Feature::*;
use crate::case::{Action, Command, Liveness, Step, Target};
use crate::edit::scopes_around;

/// How many of the latest commands may be sent again.
const RECENT_COUNT: usize = 8;

/// Whether a command aims at something that has ended or never existed.
pub(crate) fn misses_target(command: &Command<Target>) -> bool {
    command.targets().iter().any(|at| at.which != Liveness::Live)
}

fn recent_commands(steps: &[Step]) -> impl Iterator<Item = &Command<Target>> + Clone {
    steps.iter().rev().take(RECENT_COUNT).filter_map(|step| match &step.action {
        Action::Client(Command::Create { .. }) => None,
        Action::Client(command) => Some(command),
        _ => None,
    })
}

impl Walker<'_> {
    /// Sends a command for something that has ended or never existed.
    pub fn miss_target(&mut self, _view: &View<'_>) -> MoveSteps {
        let which = self.choices.featured(&[
            (EndedTarget, 1, Liveness::Ended),
            (UnknownTarget, 1, Liveness::Unknown),
        ])?;
        let commands: Vec<_> =
            recent_commands(&self.steps).filter(|command| !command.targets().is_empty()).collect();
        let mut command = (*self.choices.pick(&commands)?).clone();
        if self.choices.allows(Cancel) && self.choices.chance(15) {
            let instance = self.aimed_at.clone()?;
            command = Command::Cancel { at: Target { instance, ..Target::default() } };
        }
        // Only the last of several targets is missing, so that the engine gets past its checks of
        // the others.
        let mut count = command.targets().len();
        send(command.resolve(|_, target| {
            count -= 1;
            Some(if count == 0 { Target { which, ..target } } else { target })
        })?)
    }

    /// Sends a command again, as a client does that got no answer.
    pub fn repeat_command(&mut self, _view: &View<'_>) -> MoveSteps {
        let place = self.choices.small(3);
        send(recent_commands(&self.steps).nth(place)?.clone())
    }

    /// A burst matters most where both commands should take effect.
    pub fn burst_weight(&self, view: &View<'_>) -> usize {
        let is_repeatable = |(handle, event)| {
            let holder = view.all.iter().find(|live| live.active.handle == handle);
            holder.is_some_and(|live| live.process.nodes.get(event).is_some_and(can_come_again))
        };
        match self.last_aim.map(|(handle, event)| (handle, event.0 as usize)) {
            _ if !self.is_racing => 0,
            Some(aim) if is_repeatable(aim) => 400,
            _ => 60,
        }
    }

    /// Sends the last command again while the engine is still busy with it.
    pub fn burst(&mut self, _view: &View<'_>) -> MoveSteps {
        send(recent_commands(&self.steps).next()?.clone())
    }

    /// Completes another instance of the task that was completed last, so that instances of one
    /// scope reach the same places at the same time.
    pub fn keep_abreast(&mut self, view: &View<'_>) -> MoveSteps {
        let last = recent_commands(&self.steps).next().filter(|_| !self.is_racing)?;
        let (Command::CompleteJob { at, .. } | Command::CompleteUserTask { at, .. }) = last else {
            return None;
        };
        let (completed, _) = self.last_aim?;
        let mut others = view.all.iter().filter(|live| {
            *live.label == at.instance
                && Some(&live.active.element) == at.element.as_ref()
                && live.active.children.is_empty()
        });
        let is_in_body = |live: &LiveElement<'_>| {
            scopes_around(live.process, live.index)
                .any(|it| live.process[it].multi_instance.is_some())
        };
        others.find(|live| live.active.handle != completed && is_in_body(live))?;
        send(last.clone())
    }

    /// Whether the subject is meant to get this command, given that it is rejected.
    pub fn may_be_rejected(&self, command: &Command<Target>) -> bool {
        let is_refused_file =
            matches!(command, Command::Deploy { .. }) && self.choices.allows(UndeployableFile);
        misses_target(command) || is_refused_file || self.choices.allows(InvalidCommand)
    }
}
