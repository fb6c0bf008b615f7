//! The subject that is a system with commands of its own, behind the protocol.

mod commands;
mod self_test;
mod wire;

use std::sync::Arc;

use serde_json::{Map, Value};

use self::commands::{Commands, name_of};
pub use self::self_test::self_test;
use self::wire::{Request, Scheduled, Shown, Submitted, SystemCapabilities};
use super::{Declaration, Reply, Schedule, Settings, SystemSearch, SystemSubject};
use crate::checks::Fact;
use crate::clock::START_MS;
use crate::log::{Log, State};
use crate::protocol::{Adapter, AdapterCommand, Hello, one_line};
use crate::{Choices, Error, Halt, Violation};

/// A system whose adapter declares `commands` in its reply to `hello`.
pub struct RemoteSystem {
    adapter: Adapter,
    hello: Hello<SystemCapabilities>,
    commands: Commands,
    now_ms: i64,
    /// Its last reply to `show`, if nothing has happened since.
    shown: Option<Shown>,
}

impl RemoteSystem {
    /// The search over the system that this command starts.
    pub fn search(command: Arc<AdapterCommand>) -> SystemSearch<RemoteSystem> {
        SystemSearch::with_workers(move |worker| RemoteSystem::new(command.for_worker(worker)?))
    }

    /// The names of the commands and schedules that the cases of this command's system can have.
    pub fn step_names(command: &AdapterCommand) -> Result<Vec<String>, Error> {
        let hello = command.hello()?;
        let commands = read_commands(&hello)?;
        Ok(commands.names.into_iter().chain(declaration(&hello).schedules).collect())
    }

    fn new(adapter: Adapter) -> Result<Self, Error> {
        let hello = adapter.hello()?;
        let commands = read_commands(&hello)?;
        Ok(RemoteSystem { adapter, hello, commands, now_ms: START_MS, shown: None })
    }

    fn show(&mut self) -> Result<&mut Shown, Halt> {
        let shown = match self.shown.take() {
            Some(shown) => shown,
            None => self.ask_to_show()?,
        };
        Ok(self.shown.insert(shown))
    }

    fn ask_to_show(&mut self) -> Result<Shown, Halt> {
        let mut shown: Shown = self.adapter.ask(&Request::Show { now_ms: self.now_ms })?;
        if let Some(cause) = &shown.unusable {
            let cause = format!("{} cannot be tested: {}", self.hello.name, one_line(cause));
            return Err(Error::Unusable(cause).into());
        }
        shown.state.0.retain(|family, _| !self.hello.transient.contains(family));
        let is_declared = |offer: &&Map<String, Value>| {
            offer
                .get("do")
                .and_then(Value::as_str)
                .is_some_and(|it| self.commands.names.contains(it))
        };
        let cause = match shown.offers.iter().find(|offer| !is_declared(offer)) {
            Some(offer) => {
                format!("it offers {}, which is no declared command", Value::from(offer.clone()))
            }
            None if !shown.offers.is_empty() && !self.hello.domain.offers => {
                "it offers commands, but `hello` does not declare `offers`".to_owned()
            }
            None if shown.violation.is_some() && !self.hello.audits => {
                "it names a violation, but `hello` does not declare `audits`".to_owned()
            }
            None => return Ok(shown),
        };
        Err(self.adapter.broken(&cause).into())
    }
}

fn read_commands(hello: &Hello<SystemCapabilities>) -> Result<Commands, Error> {
    let unusable = |cause: String| {
        Error::Unusable(format!(
            "the `commands` of {} cannot be used: {}",
            hello.name,
            one_line(&cause)
        ))
    };
    let commands = Commands::read(&hello.domain.commands).map_err(unusable)?;
    match hello.domain.repeatable.difference(&commands.names).next() {
        Some(name) => Err(unusable(format!("`repeatable` names {name:?}, which is none of them"))),
        None => Ok(commands),
    }
}

fn declaration(hello: &Hello<SystemCapabilities>) -> Declaration {
    let mut schedules = vec!["advance".to_owned()];
    if !hello.domain.repeatable.is_empty() {
        schedules.push("repeat".to_owned());
    }
    schedules.extend(hello.domain.schedules.iter().map(ToString::to_string));
    Declaration {
        name: hello.name.clone(),
        schedules,
        audits: hello.audits,
        draws_from_state: hello.domain.offers,
        usual_steps: hello.domain.usual_steps.map(usize::from),
        skipped_checks: hello.domain.skips.clone(),
        archives_every_case: hello.domain.archive.keeps_all,
    }
}

impl SystemSubject for RemoteSystem {
    type Command = Value;
    type View = State;

    fn declaration(&self) -> Declaration {
        declaration(&self.hello)
    }

    fn reset(&mut self, settings: Settings) -> Result<(), Halt> {
        (self.now_ms, self.shown) = (START_MS, None);
        self.adapter.reset(&settings)
    }

    fn draw(&mut self, choices: &mut Choices) -> Result<Option<Value>, Halt> {
        let offers =
            if self.hello.domain.offers { self.show()?.offers.clone() } else { Vec::new() };
        Ok(Some(self.commands.draw(&offers, choices)))
    }

    fn small_commands(&mut self) -> Vec<Value> {
        self.commands.samples.clone()
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn submit(&mut self, command: &Value) -> Result<Reply, Halt> {
        if !name_of(command).is_some_and(|name| self.commands.names.contains(name)) {
            let cause =
                format!("a step is {command}, but {} declares no such command", self.hello.name);
            return Err(Error::Unusable(cause).into());
        }
        self.shown = None;
        Ok(match self.adapter.ask(&Request::Submit { now_ms: self.now_ms, command })? {
            Submitted::Accepted(result) => Reply::Accepted(result.to_string().into_bytes().into()),
            Submitted::Rejected(reason) => Reply::Rejected(one_line(&reason)),
        })
    }

    fn is_repeatable(&self, command: &Value) -> bool {
        name_of(command).is_some_and(|name| self.hello.domain.repeatable.contains(name))
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        (self.now_ms, self.shown) = (now_ms, None);
        self.show().map(drop)
    }

    fn schedule(&mut self, schedule: Schedule) -> Result<bool, Halt> {
        self.shown = None;
        let is_restart = schedule == Schedule::Restart {};
        if is_restart && self.adapter.restart_elsewhere(self.now_ms)? {
            return Ok(true);
        }
        // On the wire, a schedule has the same form for every kind of system.
        let mut fields: Map<_, _> = serde_json::to_value(schedule)
            .and_then(serde_json::from_value)
            .expect("a schedule is an object");
        let name = fields.remove("schedule");
        fields.extend(name.map(|name| ("do".to_owned(), name)));
        if is_restart {
            fields.insert("of".to_owned(), "leader".into());
        }
        self.adapter.ask(&Request::Schedule(fields)).map(|Scheduled { done }| done)
    }

    fn view(&mut self) -> Result<State, Halt> {
        Ok(self.show()?.state.clone())
    }

    fn facts(state: &State) -> Vec<Fact> {
        let fact = |(family, key, value): (&str, _, _)| {
            (family.into(), format!("{family} {key}: {value}"))
        };
        state.rows().map(fact).collect()
    }

    fn reply_in_words(reply: &Reply) -> String {
        match reply {
            Reply::Accepted(result) => format!("accepted: {}", String::from_utf8_lossy(result)),
            Reply::Rejected(reason) => format!("rejected: {reason}"),
        }
    }

    fn audit(&mut self) -> Result<Option<Violation>, Halt> {
        Ok(self.show()?.violation.clone())
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        if self.hello.log { Some(&mut self.adapter) } else { None }
    }

    fn begin_archive(&mut self) {
        self.adapter.leave_out(self.hello.domain.archive.leaves_out.clone());
    }

    fn begin_twin(&mut self) {
        self.adapter.begin_twin();
    }

    fn renew(&mut self) -> Result<bool, Halt> {
        Ok(self.adapter.renew())
    }

    fn transcript(&mut self) -> Option<String> {
        Some(self.adapter.transcript())
    }
}
