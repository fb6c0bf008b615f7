//! Takes a subject through the steps of a case.

mod budget;
pub(crate) mod targets;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

use twinrun_generators::Case;
use twinrun_generators::case::{
    Action, Command, Liveness, Model, START_MS, Schedule, Step, Target,
};
use twinrun_generators::observation::{Handle, Observation};
use twinrun_generators::transcript::{Happening, Reply, TranscriptEntry};
use twinrun_reference::{Verdict, judge};

use self::budget::Looks;
use crate::subject::{Pace, Ticket};
use crate::{Halt, Subject};

/// Where in a case a watcher is called.
#[derive(Clone, Copy, Debug)]
pub enum Moment<'a> {
    /// The subject is reset, and nothing is deployed.
    Start,
    /// The step's action comes next.
    Before(&'a Step),
    /// The action is done, and the subject has not run yet.
    Acted(&'a Step),
    /// The subject has run as far as the step lets it.
    After(&'a Step),
}

/// Called at every [`Moment`] of a case.
pub type Watcher<'a, 's> =
    dyn FnMut(Moment<'_>, &mut (dyn Subject + 's), &Run) -> Result<(), Halt> + 'a;

/// What a subject has done with a case so far.
#[derive(Debug, Default)]
pub struct Run {
    /// What it was asked and what it showed.
    pub transcript: Vec<TranscriptEntry>,
    /// The current step, from 1; 0 is the implied deployment.
    pub step: usize,
    /// The subject's clock.
    pub now_ms: i64,
    /// The steps that had no target, or nothing to do.
    pub no_ops: usize,
    /// The steps whose command was not sent, since its target did not exist.
    pub(crate) steps_without_target: BTreeSet<usize>,
    /// Whether a leader has crashed.
    pub(crate) has_crashed: bool,
    /// The reference model's opinion of the finished run, once a check has asked for it.
    pub(crate) verdict: OnceCell<Verdict>,
    /// How many commands the checks have sent since the run.
    later_commands: Cell<usize>,
    /// The transcript's entry for the last time that it was idle, if it has done nothing since.
    idle_at: Option<usize>,
    /// The internal commands that it may take to go idle after one step.
    idle_budget: u64,
    /// What it showed while busy: its latest instances, and all that has happened since it was idle.
    glimpse: Observation,
    looks: Looks,
    /// Whether a step's `expect` waits for the next time that it is idle.
    owes_look: bool,
}

impl Run {
    /// Resets the subject and takes it through the case, or to the step where it never goes idle.
    pub fn drive<'s>(
        subject: &mut (dyn Subject + 's),
        case: &Case,
        watcher: &mut Watcher<'_, 's>,
    ) -> Result<Run, Halt> {
        Run::drive_without(subject, case, &BTreeSet::new(), watcher)
    }

    /// Like [`Run::drive`], but in these steps the subject only runs: their actions are left out.
    pub(crate) fn drive_without<'s>(
        subject: &mut (dyn Subject + 's),
        case: &Case,
        omitted: &BTreeSet<usize>,
        watcher: &mut Watcher<'_, 's>,
    ) -> Result<Run, Halt> {
        let transcript = Vec::with_capacity(2 * case.steps.len() + 2);
        let idle_budget = budget::idle_budget(case);
        let mut run = Run { transcript, idle_budget, now_ms: START_MS, ..Run::default() };
        subject.reset(&case.settings)?;
        watcher(Moment::Start, subject, &run)?;
        let deployment = case.implied_deployment().map(Step::from);
        let steps = deployment.iter().map(|step| (0, step)).chain((1..).zip(&case.steps));
        for (number, step) in steps {
            run.step = number;
            let pace = step.run.filter(|_| number < case.steps.len());
            let taken = if omitted.contains(&number) {
                run.idle_at = None;
                run.work(subject, pace, case)
            } else {
                run.take(subject, step, pace, case, watcher)
            };
            taken.map_err(|halt| match halt {
                Halt::Failed(mut failure) if number > 0 => {
                    failure.step.get_or_insert(number);
                    Halt::Failed(failure)
                }
                other => other,
            })?;
            if run.gave_up() {
                break;
            }
        }
        Ok(run)
    }

    /// The pace of a step that runs until idle.
    pub(crate) fn until_idle(&self) -> Pace {
        Pace::UntilIdle { budget: self.idle_budget }
    }

    /// A ticket for a command that a check sends after the run.
    pub fn next_ticket(&self) -> Ticket {
        Ticket(self.transcript.len() + self.later_commands.replace(self.later_commands.get() + 1))
    }

    /// Spends an injected error that no command has met, before a check sends its own.
    pub(crate) fn spend_injected_error(&self, subject: &mut dyn Subject) -> Result<(), Halt> {
        if self.transcript.iter().any(|entry| entry.happening == Happening::ErrorInjected) {
            let harmless = Command::DeleteDefinition { process: "".into(), version: None };
            subject.submit(self.next_ticket(), harmless, &[])?;
            subject.run(self.until_idle())?;
        }
        Ok(())
    }

    /// Whether the subject failed to go idle, so that the rest of the case was left out.
    pub fn gave_up(&self) -> bool {
        matches!(
            self.transcript.last(),
            Some(TranscriptEntry { happening: Happening::NeverIdle, .. })
        )
    }

    /// What the subject shows now, if it is idle.
    pub fn idle(&self) -> Option<&Observation> {
        match &self.transcript[self.idle_at?].happening {
            Happening::Idle(observation) => Some(observation),
            _ => None,
        }
    }

    /// What the subject showed each time that it was idle, with the step.
    pub fn observations(&self) -> impl DoubleEndedIterator<Item = (usize, &Observation)> {
        self.transcript.iter().filter_map(|entry| match &entry.happening {
            Happening::Idle(observation) => Some((entry.step, observation)),
            _ => None,
        })
    }

    /// Each command that was sent, with its step and reply.
    pub fn commands(&self) -> impl Iterator<Item = (usize, &Command<Target>, Option<&Reply>)> {
        self.transcript.iter().filter_map(|entry| match &entry.happening {
            Happening::Sent { command, reply } => Some((entry.step, command, reply.as_ref())),
            _ => None,
        })
    }

    /// The steps that took effect: accepted commands, and moves of the clock that changed what
    /// the subject shows. Scheduling choices and empty job activations do not count.
    pub(crate) fn effective_steps(&self) -> usize {
        let commands = self.commands().filter(|(step, _, reply)| match reply {
            Some(Reply::Accepted) => *step > 0,
            Some(Reply::Jobs(jobs)) => !jobs.is_empty(),
            _ => false,
        });
        let moves = self.transcript.windows(3).filter(|entries| {
            use Happening::{Clock, Idle};
            match [0, 1, 2].map(|index| &entries[index].happening) {
                [Idle(before), Clock { .. }, Idle(after)] => {
                    !after.completed.is_empty() || before.instances != after.instances
                }
                _ => false,
            }
        });
        commands.count() + moves.count()
    }

    fn take<'s>(
        &mut self,
        subject: &mut (dyn Subject + 's),
        step: &Step,
        pace: Option<u32>,
        case: &Case,
        watcher: &mut Watcher<'_, 's>,
    ) -> Result<(), Halt> {
        watcher(Moment::Before(step), subject, self)?;
        let took_effect = match &step.action {
            Action::Client(command) => self.send(subject, command, &case.models)?,
            Action::Advance { .. } if !subject.has_fake_clock() => false,
            Action::Advance { ms } => {
                self.now_ms += ms;
                subject.set_clock(self.now_ms)?;
                self.record(Happening::Clock { now_ms: self.now_ms });
                true
            }
            Action::Schedule(choice) => {
                let took_effect = subject.schedule(*choice)?;
                self.has_crashed |= took_effect && crate::checks::is_crash(*choice);
                if took_effect && matches!(choice, Schedule::InjectError { .. }) {
                    self.record(Happening::ErrorInjected);
                }
                took_effect
            }
        };
        self.no_ops += usize::from(!took_effect);
        self.idle_at = None;
        watcher(Moment::Acted(step), subject, self)?;
        self.work(subject, pace, case)?;
        watcher(Moment::After(step), subject, self)
    }

    fn send(
        &mut self,
        subject: &mut dyn Subject,
        command: &Command<Target>,
        models: &[Model],
    ) -> Result<bool, Halt> {
        let Some(resolved) = self.resolve(subject, command)? else {
            self.steps_without_target.insert(self.step);
            return Ok(false);
        };
        subject.submit(Ticket(self.transcript.len()), resolved, models)?;
        self.record(Happening::Sent { command: command.clone(), reply: None });
        Ok(true)
    }

    fn resolve(
        &mut self,
        subject: &mut dyn Subject,
        command: &Command<Target>,
    ) -> Result<Option<Command<Handle>>, Halt> {
        if self.idle_at.is_none() {
            // A look costs as much as the state is large, so only a command with a target gets one.
            if let Some(untargeted) = command.clone().resolve(|_, _| None) {
                return Ok(Some(untargeted));
            }
            if let Some(now) = look_at_targets(subject, command)? {
                let find = |kind, target| targets::find(kind, &target, &now, std::iter::empty());
                return Ok(command.clone().resolve(find));
            }
            self.look(subject)?;
        }
        let now = self.idle().unwrap_or(&self.glimpse);
        Ok(command.clone().resolve(|kind, target| {
            let earlier = self.observations().rev().map(|(_, observation)| observation);
            targets::find(kind, &target, now, earlier)
        }))
    }

    fn work(
        &mut self,
        subject: &mut dyn Subject,
        pace: Option<u32>,
        case: &Case,
    ) -> Result<(), Halt> {
        let step = self.step.checked_sub(1).and_then(|index| case.steps.get(index));
        self.owes_look |= step.is_some_and(|step| step.expect.is_some());
        let must_look =
            self.step == case.steps.len() || self.owes_look || subject.settles_late().is_some();
        self.work_once(subject, pace, must_look || self.looks.are_affordable(self.step))?;
        let Some(standard) = subject.settles_late().cloned() else { return Ok(()) };
        // A state on the way may happen to be allowed, so it must also be seen twice.
        let mut is_first = true;
        while self.idle_at.is_some() && subject.wait(std::mem::take(&mut is_first)) {
            let Some(TranscriptEntry { happening: Happening::Idle(before), .. }) =
                self.transcript.pop()
            else {
                break;
            };
            self.idle_at = None;
            self.glimpse = before.clone();
            self.work_once(subject, None, true)?;
            let is_steady = self.idle().is_some_and(|now| *now == before);
            let is_answered = self.commands().all(|(.., reply)| reply.is_some());
            if is_steady
                && is_answered
                && !matches!(judge(case, &self.transcript, &standard), Verdict::Mismatch(it) if it.step == self.step)
            {
                break;
            }
        }
        Ok(())
    }

    fn work_once(
        &mut self,
        subject: &mut dyn Subject,
        pace: Option<u32>,
        looks: bool,
    ) -> Result<(), Halt> {
        let progress = subject.run(pace.map_or(self.until_idle(), Pace::Steps))?;
        for (Ticket(index), answer) in progress.replies {
            match self.transcript.get_mut(index).map(|entry| &mut entry.happening) {
                Some(Happening::Sent { reply: reply @ None, .. }) => *reply = Some(answer),
                _ => {
                    let headline = "a command was answered twice";
                    return Err(crate::Failure::new("progress", "one-reply", headline).into());
                }
            }
        }
        if progress.gave_up {
            self.record(Happening::NeverIdle);
        } else if pace.is_none() && looks {
            self.look(subject)?;
            (self.idle_at, self.owes_look) = (Some(self.transcript.len()), false);
            let observation = std::mem::take(&mut self.glimpse);
            self.record(Happening::Idle(observation));
        }
        Ok(())
    }

    fn look(&mut self, subject: &mut dyn Subject) -> Result<(), Halt> {
        let mut earlier = std::mem::replace(&mut self.glimpse, subject.observe()?);
        self.looks.count(&self.glimpse);
        self.glimpse.completed.append(&mut earlier.completed);
        self.glimpse.results.append(&mut earlier.results);
        Ok(())
    }

    fn record(&mut self, happening: Happening) {
        self.transcript.push(TranscriptEntry { step: self.step, happening });
    }
}

/// Just the instances that a command names, if those are enough and the subject can pick them out.
fn look_at_targets(
    subject: &mut dyn Subject,
    command: &Command<Target>,
) -> Result<Option<Observation>, Halt> {
    let targets = command.targets();
    if targets.iter().any(|target| target.which == Liveness::Ended) {
        return Ok(None);
    }
    let mut now = Observation::default();
    for label in targets.iter().map(|target| &target.instance).collect::<BTreeSet<_>>() {
        let Some(instances) = subject.observe_labelled(label)? else { return Ok(None) };
        now.instances.extend(instances);
    }
    Ok(Some(now))
}
