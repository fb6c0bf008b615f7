//! The walk itself: choose a move, take it in the reference model, and look again.

use twinrun_reference::Situation;
use twinrun_reference::observation::Observation;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::laps::Laps;
use super::view::View;
use super::walker::Walker;
use super::{Values, schedules};
use crate::Feature::{InjectedError, Race};
use crate::case::{Action, Step};
use crate::models::Files;
use crate::{Case, Choices};

/// A path ends with this many more live element instances than nodes, as each further step would
/// cost more than it finds.
const MAX_ACTIVE: usize = 150;

/// A path in the making.
pub(crate) struct Walk<'a> {
    walker: Walker<'a>,
    length: usize,
    /// A move that is dropped adds no step, so the turns have a bound of their own.
    turns_left: usize,
    /// The number of turns that are left when the walk begins to try for a ban.
    bans_from: Option<usize>,
    max_active: usize,
    laps: Option<Laps>,
    /// What the next move is chosen from.
    observation: Observation,
    goes_idle: bool,
    /// How many of the steps are known to leave the models idle.
    idle_step_count: usize,
    /// How many of the steps [`Walk::take_situations`] has seen.
    noted_step_count: usize,
}

impl<'a> Walk<'a> {
    /// Draws settings, and deploys the first files.
    pub fn start(
        choices: &'a mut Choices,
        files: &'a Files,
        values: &'a mut dyn Values,
        length: usize,
        notes_situations: bool,
    ) -> Self {
        let settings = schedules::settings(choices);
        let mut walker = Walker::new(choices, files, settings, values);
        if notes_situations {
            walker.world.note_situations();
        }
        let choices = &mut *walker.choices;
        walker.upgrade_at = settings.earlier_release.then(|| choices.between(2, length));
        let turns_left = 2 * length;
        // An instance is banned only when an internal command fails, and only a small batch limit
        // leaves such a command queued.
        let can_ban = settings.batch_limit < 4 && choices.has(Race);
        let bans_from = (can_ban && choices.uses(InjectedError, 10))
            .then(|| turns_left.saturating_sub(choices.between(1, length * 2 / 3)));
        let laps = Laps::wanted(choices);
        let goes_idle = walker.first_deployment();
        Walk {
            length,
            turns_left,
            bans_from,
            max_active: MAX_ACTIVE + walker.world.node_count(),
            laps,
            observation: walker.world.observe(),
            goes_idle,
            idle_step_count: 0,
            noted_step_count: 0,
            walker,
        }
    }

    pub fn is_over(&self) -> bool {
        !self.goes_idle || self.turns_left == 0 || self.step_count() >= self.length
    }

    /// Lets a path that has reached its length have one more step. Says whether it can go on.
    pub fn extend(&mut self) -> bool {
        self.length = self.step_count() + 1;
        self.turns_left += usize::from(self.turns_left > 0);
        self.bans_from = self.bans_from.map(|first| first + 1);
        !self.is_over()
    }

    /// The number of steps that count towards its length.
    pub fn step_count(&self) -> usize {
        self.walker.steps.len().saturating_sub(self.walker.extra_steps)
    }

    /// Whether the models have gone idle whenever they were given the time.
    pub fn goes_idle(&self) -> bool {
        self.goes_idle
    }

    pub fn choices(&self) -> &Choices {
        self.walker.choices
    }

    /// The situations that it has met since the last call. The reference model knows nothing of
    /// scheduling choices, so each of those is a situation with the step before and the step after.
    pub fn take_situations(&mut self) -> Vec<Situation> {
        let Walker { world, steps, .. } = &mut self.walker;
        let mut situations = world.take_situations();
        for pair in steps[self.noted_step_count.saturating_sub(1)..].windows(2) {
            if pair.iter().any(|step| matches!(step.action, Action::Schedule(_))) {
                let mix =
                    |hash, step: &Step| xxh3_64_with_seed(step.action.name().as_bytes(), hash);
                situations.push(Situation(pair.iter().fold(0, mix)));
            }
        }
        self.noted_step_count = steps.len();
        situations
    }

    /// Takes one move, and perhaps some scheduling choices.
    pub fn turn(&mut self) {
        let walker = &mut self.walker;
        let view = View::new(&self.observation, &walker.deployed);
        let Some(steps) = walker.choose_move(&view).filter(|_| view.all.len() < self.max_active)
        else {
            self.turns_left = 0;
            return;
        };
        let bans = self.bans_from.is_some_and(|first| self.turns_left <= first);
        self.turns_left -= 1;
        let wants_race = bans || walker.wants_race(&view);
        self.goes_idle = walker.take(steps, wants_race);
        if bans && walker.is_racing && !walker.world.is_idle() {
            self.bans_from = None;
            walker.inject_error();
        }
        if self.goes_idle && !walker.is_racing {
            self.idle_step_count = walker.steps.len();
        }
        walker.add_scheduling_choices();
        // A racing command is often chosen from the state before the step that it races with.
        if !walker.is_racing || walker.choices.chance(50) {
            self.observation = walker.world.observe();
        }
        let is_at_rest = self.goes_idle && !walker.is_racing;
        let looking = self.laps.as_mut().filter(|_| is_at_rest);
        if let Some(lap) = looking.and_then(|laps| laps.note(&self.observation, &walker.steps)) {
            let step_count = walker.steps.len();
            self.goes_idle = walker.repeat_lap(&lap, &self.observation);
            self.length += walker.steps.len() - step_count;
            (self.laps, self.observation) = (None, walker.world.observe());
        }
    }

    /// The case, and the choices that are left.
    pub fn finish(self) -> (Case, &'a mut Choices) {
        let Walker { choices, files, settings, mut world, mut steps, .. } = self.walker;
        if !(self.goes_idle && world.run_until_idle()) {
            steps.truncate(self.idle_step_count);
        }
        if let Some(last) = steps.last_mut() {
            last.run = None;
        }
        let models = [files.first.as_slice(), &files.later].concat();
        (Case { models, settings, steps }, choices)
    }
}
