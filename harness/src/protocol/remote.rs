//! The subject that is a BPMN engine behind the protocol.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use strum::IntoEnumIterator;
use twinrun_core::protocol::{Adapter, AdapterCommand};
use twinrun_generators::case::{Command, Model, Role, START_MS, Schedule, Settings};
use twinrun_generators::observation::{Handle, Observation};
use twinrun_generators::{Feature, Features, Guide, Restrictions};
use twinrun_reference::{ConformanceProfile, Rule};

use super::wire::{self, Hello, Queued, Request};
use crate::subject::log::Log;
use crate::subject::{Declaration, Executed, Pace, Progress, Ticket, Violation};
use crate::{Error, Halt, Harness, Subject};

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

/// How often an adapter that does not say what it spent must give up again to be believed.
const CONFIRMING_RUNS: usize = 8;

/// An engine behind a command that speaks the protocol. Its processes live as long as this value,
/// and are started again after a crash or a hang.
pub struct Remote {
    adapter: Adapter,
    hello: Hello,
    standard: ConformanceProfile,
    now_ms: i64,
    /// Commands and the clock travel with the next `run`, which saves a round trip.
    queued: Vec<Queued>,
    is_behind: bool,
    /// What went wrong in a call that could not say so.
    deferred: Option<Halt>,
    progress: Progress,
    /// The budget of the last `run`, and how much of it the adapter said that it spent.
    budget: u64,
    spent: Option<u64>,
    observation: Observation,
    violation: Option<Violation>,
    /// How long it has been polled since its last command.
    waited: Duration,
}

impl Remote {
    /// Starts a shell command, and asks what it can do.
    pub fn start(command: &str, worker: usize) -> Result<Self, Error> {
        Remote::new(Adapter::start(command, worker)?)
    }

    /// The harness for the engine that this command starts.
    pub fn harness(command: Arc<AdapterCommand>) -> Harness {
        Harness::with_workers(move |worker| Ok(Box::new(Remote::new(command.for_worker(worker)?)?)))
            .candidates(Guide::CANDIDATES_IF_SLOW)
    }

    /// Takes an adapter that has started for a BPMN engine.
    pub fn new(adapter: Adapter) -> Result<Self, Error> {
        let hello: Hello = adapter.hello()?;
        let sight = hello.domain.sight;
        if sight.details && !sight.scopes {
            return Err(adapter.broken("it declares the sight `details`, which needs `scopes`"));
        }
        let waived = Rule::iter().filter(|rule| !hello.domain.rules.contains(rule)).collect();
        Ok(Remote {
            adapter,
            standard: ConformanceProfile { sight, waived },
            hello,
            now_ms: START_MS,
            queued: Vec::new(),
            is_behind: false,
            deferred: None,
            progress: Progress::default(),
            budget: 0,
            spent: None,
            observation: Observation::default(),
            violation: None,
            waited: Duration::ZERO,
        })
    }

    /// What the adapter declared.
    pub fn hello(&self) -> &Hello {
        &self.hello
    }

    fn catch_up(&mut self) -> Result<(), Halt> {
        if self.is_behind { self.exchange_run(Pace::Steps(0)) } else { Ok(()) }
    }

    fn ask<R: DeserializeOwned>(&mut self, request: &Request) -> Result<R, Halt> {
        self.catch_up()?;
        self.adapter.ask(request)
    }

    fn exchange_run(&mut self, pace: Pace) -> Result<(), Halt> {
        let (steps, budget) = match pace {
            Pace::Steps(steps) => (Some(steps), 0),
            Pace::UntilIdle { budget } => (None, budget),
        };
        self.deferred.take().map_or(Ok(()), Err)?;
        self.is_behind = false;
        let commands = std::mem::take(&mut self.queued);
        let run = wire::Run { now_ms: self.now_ms, commands, steps, budget };
        let mut ran: wire::Ran = self.adapter.ask(&Request::Run(run))?;
        self.progress
            .replies
            .extend(ran.replies.into_iter().map(|it| (Ticket(it.ticket), it.reply)));
        (self.progress.gave_up, self.budget, self.spent) = (ran.gave_up, budget, ran.spent);
        ran.observation.completed.append(&mut self.observation.completed);
        ran.observation.results.append(&mut self.observation.results);
        self.observation = ran.observation;
        self.violation = ran.violation;
        Ok(())
    }
}

impl Subject for Remote {
    fn declaration(&self) -> Declaration {
        let hello = &self.hello;
        let can_test =
            |feature: &Feature| !(hello.domain.real_clock && NEEDS_FAKE_CLOCK.contains(feature));
        let features: Features = hello.domain.features.iter().copied().filter(can_test).collect();
        let restrictions = Restrictions {
            dialect: hello.domain.dialect,
            exclusions: hello.domain.excludes.clone(),
            ignores_keys: hello.domain.ignores_keys || hello.domain.dialect.stands_alone(),
            clock_resolution_ms: hello.domain.clock_resolution_ms.map_or(0, u32::from),
        };
        Declaration {
            restrictions,
            standard: self.standard.clone(),
            has_zeebe_defects: hello.domain.has_zeebe_defects,
            has_log: hello.log,
            audits: hello.audits,
            reports_leftovers: hello.domain.leftovers,
            coverage: hello.domain.coverage.clone(),
            ..Declaration::new(&hello.name, features)
        }
    }

    fn reset(&mut self, settings: &Settings) -> Result<(), Halt> {
        (self.now_ms, self.is_behind, self.deferred) = (START_MS, false, None);
        (self.queued, self.progress, self.observation, self.violation) = Default::default();
        self.adapter.reset(settings)
    }

    fn begin_twin(&mut self) {
        self.adapter.begin_twin();
    }

    fn renew(&mut self) -> Result<bool, Halt> {
        Ok(self.adapter.renew())
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        let names = if let Command::Deploy { files } = &command { &files[..] } else { &[] };
        let named = models.iter().filter(|model| names.contains(model.name()));
        let dialect = self.hello.domain.dialect;
        let files = named.map(|it| (it.name().clone(), it.text_in(dialect).into())).collect();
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
        !self.hello.domain.real_clock
    }

    fn run(&mut self, pace: Pace) -> Result<Progress, Halt> {
        self.exchange_run(pace)?;
        Ok(std::mem::take(&mut self.progress))
    }

    fn confirms_giving_up(&mut self) -> Result<bool, Halt> {
        let budget = self.budget;
        if let Some(spent) = self.spent {
            return Ok(spent >= budget);
        }
        // It may have stopped at a cap of its own. An engine that is only slow then comes to rest.
        for _ in 0..CONFIRMING_RUNS {
            if !self.run(Pace::UntilIdle { budget })?.gave_up {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        let Observation { instances, completed, results, has_ban } = &mut self.observation;
        let (completed, results) = (std::mem::take(completed), std::mem::take(results));
        Ok(Observation { instances: instances.clone(), completed, results, has_ban: *has_ban })
    }

    fn settles_late(&self) -> Option<&ConformanceProfile> {
        (self.hello.domain.settles_within_ms > 0).then_some(&self.standard)
    }

    fn wait(&mut self, is_first: bool) -> bool {
        if is_first {
            self.waited = Duration::ZERO;
        }
        let pause = (self.waited / 2).clamp(FIRST_POLL, SLOWEST_POLL);
        let has_time = self.waited < Duration::from_millis(self.hello.domain.settles_within_ms);
        if has_time {
            std::thread::sleep(pause);
            self.waited += pause;
        }
        has_time
    }

    fn schedule(&mut self, choice: Schedule) -> Result<bool, Halt> {
        self.catch_up()?;
        let is_restart = matches!(choice, Schedule::Restart { of: Role::Leader, .. });
        if is_restart && self.adapter.restart_elsewhere(self.now_ms)? {
            return Ok(true);
        }
        self.ask(&Request::Schedule(choice)).map(|wire::Scheduled { done }| done)
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        if !self.hello.log {
            return None;
        }
        if let Err(halt) = self.catch_up() {
            self.deferred = Some(halt);
        }
        Some(&mut self.adapter)
    }

    fn audit(&mut self) -> Result<Option<Violation>, Halt> {
        if !self.hello.audits {
            return Err(Error::NotImplemented("audit").into());
        }
        Ok(self.violation.take())
    }

    fn leftover(&mut self) -> Result<Option<Violation>, Halt> {
        if !self.hello.domain.leftovers {
            return Err(Error::NotImplemented("leftover").into());
        }
        self.ask(&Request::Leftover {}).map(|wire::Leftover { violation }| violation)
    }

    fn executed(&mut self) -> Result<Option<Executed>, Halt> {
        if self.hello.domain.coverage.is_empty() {
            return Ok(None);
        }
        let wire::Executed { elements, features } = self.ask(&Request::Executed {})?;
        Ok(Some(Executed { elements, features }))
    }

    fn transcript(&mut self) -> Option<String> {
        Some(self.adapter.transcript())
    }
}
