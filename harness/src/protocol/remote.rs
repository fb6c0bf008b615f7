//! The subject that is another process.

use std::time::Duration;

use serde::de::DeserializeOwned;
use strum::IntoEnumIterator;
use twinrun_bpmn::feel::Dialect;
use twinrun_bpmn::xml::{self, WriteOptions};
use twinrun_generators::case::{Command, Model, Role, START_MS, Schedule, Settings};
use twinrun_generators::observation::{Handle, Observation};
use twinrun_generators::{Feature, Features};
use twinrun_reference::{ConformanceProfile, Rule};

use super::link::Link;
use super::process::Process;
use super::wire::{self, Done, Hello, Queued, Request};
use crate::subject::log::Log;
use crate::subject::{Declaration, Executed, Pace, Progress, Ticket, Violation};
use crate::{Error, Halt, Subject};

const FIRST_POLL: Duration = Duration::from_millis(1);
const SLOWEST_POLL: Duration = Duration::from_millis(100);

/// What only a clock that a case can move makes testable.
const NEEDS_FAKE_CLOCK: [Feature; 5] = [
    Feature::TimerEvent,
    Feature::TimerDate,
    Feature::TimerCycle,
    Feature::TimerCron,
    Feature::Sweep,
];

/// An engine behind a command that speaks the protocol. The process lives as long as this value,
/// and is started again after a crash or a hang.
pub struct Remote {
    link: Link,
    pub(super) hello: Hello,
    standard: ConformanceProfile,
    settings: Settings,
    now_ms: i64,
    /// Commands and the clock travel with the next `run`, which saves a round trip.
    queued: Vec<Queued>,
    is_behind: bool,
    progress: Progress,
    observation: Observation,
    violation: Option<Violation>,
    /// How long it has been polled since its last command.
    waited: Duration,
    pub(super) replica_digest: Option<u64>,
}

impl Remote {
    /// Starts a shell command, and asks what it can do.
    pub fn start(command: &str, worker: usize) -> Result<Self, Error> {
        let mut link = Link::new(command, worker)?;
        let hello = link.connect()?;
        let waived = Rule::iter().filter(|rule| !hello.rules.contains(rule)).collect();
        Ok(Remote {
            link,
            standard: ConformanceProfile { sight: hello.sight, waived },
            hello,
            settings: Settings::default(),
            now_ms: START_MS,
            queued: Vec::new(),
            is_behind: false,
            progress: Progress::default(),
            observation: Observation::default(),
            violation: None,
            waited: Duration::ZERO,
            replica_digest: None,
        })
    }

    /// What the adapter declared.
    pub fn hello(&self) -> &Hello {
        &self.hello
    }

    pub(super) fn ask<R: DeserializeOwned>(&mut self, request: &Request) -> Result<R, Halt> {
        if self.is_behind {
            self.exchange_run(Pace::Steps(0))?;
        }
        self.link.ask(request)
    }

    fn exchange_run(&mut self, pace: Pace) -> Result<(), Halt> {
        let (steps, budget) = match pace {
            Pace::Steps(steps) => (Some(steps), 0),
            Pace::UntilIdle { budget } => (None, budget),
        };
        self.is_behind = false;
        let commands = std::mem::take(&mut self.queued);
        let run = wire::Run { now_ms: self.now_ms, commands, steps, budget };
        let mut ran: wire::Ran = self.link.ask(&Request::Run(run))?;
        self.progress
            .replies
            .extend(ran.replies.into_iter().map(|it| (Ticket(it.ticket), it.reply)));
        self.progress.gave_up = ran.gave_up;
        ran.observation.completed.append(&mut self.observation.completed);
        ran.observation.results.append(&mut self.observation.results);
        self.observation = ran.observation;
        self.violation = ran.violation;
        Ok(())
    }

    fn text_of(&self, model: &Model) -> String {
        match (self.hello.dialect, str::from_utf8(model.xml())) {
            (Dialect::Feel, Ok(text)) => text.to_owned(),
            (dialect, _) => {
                xml::write(model.definitions(), WriteOptions { diagram: false, dialect })
            }
        }
    }
}

impl Subject for Remote {
    fn declaration(&self) -> Declaration {
        let hello = &self.hello;
        let can_test =
            |feature: &Feature| !(hello.real_clock && NEEDS_FAKE_CLOCK.contains(feature));
        let features: Features = hello.features.iter().copied().filter(can_test).collect();
        Declaration {
            standard: self.standard.clone(),
            has_log: hello.log,
            audits: hello.audits,
            reports_leftovers: hello.leftovers,
            coverage: hello.coverage.clone(),
            ..Declaration::new(&hello.name, features)
        }
    }

    fn reset(&mut self, settings: &Settings) -> Result<(), Halt> {
        if self.link.process.is_none() {
            self.link.connect()?;
        }
        self.link.process.as_mut().map(Process::take_errors);
        self.link.transcript.clear();
        (self.settings, self.now_ms, self.is_behind) = (*settings, START_MS, false);
        (self.queued, self.progress, self.observation, self.violation) = Default::default();
        self.ask(&Request::Reset { settings: *settings, now_ms: START_MS }).map(|Done {}| ())
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        let names = if let Command::Deploy { files } = &command { &files[..] } else { &[] };
        let named = models.iter().filter(|model| names.contains(model.name()));
        let files = named.map(|model| (model.name().clone(), self.text_of(model))).collect();
        self.queued.push(Queued { ticket: ticket.0, command, files });
        self.is_behind = true;
        Ok(())
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        if !self.queued.is_empty() {
            self.exchange_run(Pace::Steps(0))?;
        }
        (self.now_ms, self.is_behind) = (now_ms, true);
        Ok(())
    }

    fn has_fake_clock(&self) -> bool {
        !self.hello.real_clock
    }

    fn run(&mut self, pace: Pace) -> Result<Progress, Halt> {
        self.exchange_run(pace)?;
        Ok(std::mem::take(&mut self.progress))
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        let Observation { instances, completed, results, has_ban } = &mut self.observation;
        let (completed, results) = (std::mem::take(completed), std::mem::take(results));
        Ok(Observation { instances: instances.clone(), completed, results, has_ban: *has_ban })
    }

    fn settles_late(&self) -> Option<&ConformanceProfile> {
        (self.hello.settles_within_ms > 0).then_some(&self.standard)
    }

    fn wait(&mut self, is_first: bool) -> bool {
        if is_first {
            self.waited = Duration::ZERO;
        }
        let pause = (self.waited / 2).clamp(FIRST_POLL, SLOWEST_POLL);
        let has_time = self.waited < Duration::from_millis(self.hello.settles_within_ms);
        if has_time {
            std::thread::sleep(pause);
            self.waited += pause;
        }
        has_time
    }

    fn schedule(&mut self, choice: Schedule) -> Result<bool, Halt> {
        if !(self.hello.survives_kill
            && matches!(choice, Schedule::Restart { of: Role::Leader, .. }))
        {
            return self.ask(&Request::Schedule(choice)).map(|wire::Scheduled { done }| done);
        }
        self.link.process.take().as_mut().map(Process::kill);
        self.link.connect()?;
        let resume = Request::Resume { settings: self.settings, now_ms: self.now_ms };
        self.link.ask(&resume).map(|Done {}| true)
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        if self.hello.log { Some(self) } else { None }
    }

    fn audit(&mut self) -> Result<Option<Violation>, Halt> {
        if !self.hello.audits {
            return Err(Error::NotImplemented("audit").into());
        }
        Ok(self.violation.take())
    }

    fn leftover(&mut self) -> Result<Option<Violation>, Halt> {
        if !self.hello.leftovers {
            return Err(Error::NotImplemented("leftover").into());
        }
        self.ask(&Request::Leftover {}).map(|wire::Leftover { violation }| violation)
    }

    fn executed(&mut self) -> Result<Option<Executed>, Halt> {
        if self.hello.coverage.is_empty() {
            return Ok(None);
        }
        let wire::Executed { elements, features } = self.ask(&Request::Executed {})?;
        Ok(Some(Executed { elements, features }))
    }

    fn transcript(&mut self) -> Option<String> {
        self.link.note_errors();
        Some(String::from_utf8_lossy(&self.link.transcript).into_owned())
    }
}
