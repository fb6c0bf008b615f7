//! Draws the steps of a system's case.

use std::collections::BTreeSet;
use std::mem::discriminant;

use serde_json::Value;

use super::run::{Driver, Run};
use super::step::{from_line, name_of, to_line};
use super::{Command, Declaration, Role, Schedule, Step, SystemCase, SystemSubject};
use crate::{Choices, Error, Halt, Text};

/// Early cases are short, and later ones have up to this many steps.
const MAX_USUAL_STEPS: usize = 20;
/// One case in fifty is long, for bugs that need a count to build up.
const MAX_STEPS: usize = 120;
/// How often a command is drawn again because its kind is left out, before that is an error.
const MAX_DRAWS: usize = 1_000;
pub(super) const TIMES_MS: [u32; 6] = [1, 1_000, 60_000, 3_600_000, 86_400_000, 40 * 86_400_000];

/// What the cases of one system may use.
pub(super) struct Generator {
    /// What the system declares, less the schedules that are left out.
    pub declaration: Declaration,
    /// The names of the commands and schedules that are left out.
    pub left_out: BTreeSet<Text>,
    /// Whether commands have ids or names, and nothing but chance would make two of them meet.
    pub pools_ids: bool,
}

impl Generator {
    /// Fills an empty case with the steps that a seed and a number stand for. If the subject fails
    /// on the way, the case ends with the step at which it did.
    ///
    /// A subject in another process may have to run the case for it to be drawn. That run is dear,
    /// so it is returned to be judged, unless an audit failed in it.
    pub fn fill<S: SystemSubject>(
        &self,
        case: &mut SystemCase<S::Command>,
        subject: &mut S,
        (seed, number): (u64, u64),
    ) -> Result<Option<Run<S>>, Halt> {
        let choices = &mut Choices::seeded(seed, number);
        let longest_usual = self.declaration.usual_steps.unwrap_or(MAX_USUAL_STEPS);
        let usual = longest_usual.clamp(2, MAX_STEPS).min(6 + number as usize / 4);
        let is_long = choices.chance(2);
        let length = choices.between(2, if is_long { MAX_STEPS } else { usual });
        case.settings.earlier_release = self.declaration.has("upgrade") && choices.chance(40);
        // The earlier release needs a long log too, so half of its cases end without an upgrade.
        let upgrade_at = case.settings.earlier_release.then(|| choices.between(1, 2 * length));
        // Each case uses only some schedules, and so dwells on those.
        let names = self.declaration.schedules.iter().map(String::as_str);
        let schedules: Vec<_> = names.filter(|it| *it != "upgrade" && choices.chance(50)).collect();
        let mut ids = (self.pools_ids && choices.chance(75)).then(IdPools::default);

        let mut driver = self.declaration.draws_from_state.then(Driver::new);
        if driver.is_some() {
            subject.reset(case.settings)?;
        }
        let mut run = (driver.is_some() && subject.is_remote()).then(Run::new);
        let mut add = |subject: &mut S, step| -> Result<(), Halt> {
            case.steps.push(step);
            let Some((driver, step)) = driver.as_mut().zip(case.steps.last()) else {
                return Ok(());
            };
            let Some(so_far) = &mut run else { return driver.take(subject, step).map(drop) };
            so_far.take(driver, subject, Some(step))?;
            if subject.audit()?.is_some() {
                run = None;
            }
            Ok(())
        };
        for index in 0..length {
            let is_schedule = index > 0 && choices.chance(25);
            let step = match choices.pick(&schedules) {
                _ if upgrade_at == Some(index) => Step::Schedule(Schedule::Upgrade {}),
                Some(name) if is_schedule => Step::Schedule(draw_schedule(name, choices)),
                _ => match (self.draw_command(subject, choices)?, &mut ids) {
                    (Some(command), Some(ids)) => Step::Command(ids.reuse_in(command, choices)),
                    (Some(command), None) => Step::Command(command),
                    (None, _) => continue,
                },
            };
            add(subject, step)?;
        }
        // The last state has the most in it for a snapshot to lose.
        if self.declaration.has("snapshot") && choices.chance(50) {
            add(subject, Step::Schedule(Schedule::Snapshot { of: Role::Leader }))?;
        }
        Ok(run)
    }

    fn draw_command<S: SystemSubject>(
        &self,
        subject: &mut S,
        choices: &mut Choices,
    ) -> Result<Option<S::Command>, Halt> {
        for _ in 0..MAX_DRAWS {
            let command = subject.draw(choices)?;
            let is_left_out = |command| self.left_out.contains(&name_of(command));
            if self.left_out.is_empty() || !command.as_ref().is_some_and(is_left_out) {
                return Ok(command);
            }
        }
        if self.declaration.draws_from_state {
            return Ok(None);
        }
        Err(Error::Unusable("every command of the system is left out".to_owned()).into())
    }
}

fn draw_schedule(name: &str, choices: &mut Choices) -> Schedule {
    match name {
        "repeat" => Schedule::Repeat { nth: choices.small(3) as u32 },
        "replay" => Schedule::Replay { entries: choices.one_of([None, Some(1), Some(2), Some(4)]) },
        "snapshot" => {
            Schedule::Snapshot { of: choices.one_of([Role::Leader, Role::Leader, Role::Follower]) }
        }
        "restart" => Schedule::Restart {},
        "failover" => Schedule::Failover {},
        _ => Schedule::Advance { ms: choices.one_of(TIMES_MS) },
    }
}

/// Whether a field's name says that it names something.
pub(super) fn is_id(field: &str) -> bool {
    ["id", "name", "key"].iter().any(|word| {
        let lower = field.to_ascii_lowercase();
        let Some(rest) = lower.strip_suffix(word) else { return false };
        rest.is_empty() || rest.ends_with('_') || field.as_bytes()[rest.len()].is_ascii_uppercase()
    })
}

/// Whether a command has a field that names something.
pub(super) fn has_id(command: &impl Command) -> bool {
    to_line(command).is_ok_and(|line| line.keys().any(|field| is_id(field)))
}

/// The ids and names that a case's commands have had so far, each with its field.
#[derive(Default)]
struct IdPools(Vec<(String, Value)>);

impl IdPools {
    /// The command, with most of its ids replaced by earlier ones.
    fn reuse_in<C: Command>(&mut self, command: C, choices: &mut Choices) -> C {
        let Ok(mut line) = to_line(&command) else { return command };
        let mut has_changed = false;
        for (field, value) in line.iter_mut().filter(|(field, _)| is_id(field)) {
            // One command's `id` may be another's `book_id`.
            let takes_any = choices.chance(35);
            let is_fit = |(name, earlier): &&(String, Value)| {
                name == field || takes_any && discriminant(earlier) == discriminant(value)
            };
            match choices.among(self.0.iter().filter(is_fit)).filter(|_| choices.chance(70)) {
                Some((_, earlier)) => (*value, has_changed) = (earlier.clone(), true),
                None => self.0.push((field.clone(), value.clone())),
            }
        }
        if has_changed { from_line(&line).unwrap_or(command) } else { command }
    }
}
