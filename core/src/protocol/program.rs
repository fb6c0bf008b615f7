//! A program whose replies may have to wait for twinrun itself, as one's do whose statements are held.

use std::process::Command;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::channel::{Silence, line_of, parse};
use super::hello::{Greeting, VERSION};
use super::link::{HELLO_TIMEOUT, Thrown};
use super::process::Process;
use super::quoting::{excerpt, last_errors, one_line};

/// A process behind the protocol, of which nothing is left running when this value is dropped.
pub struct Program {
    process: Process,
}

/// Why a request did not get its reply. Each text but an exception's follows the program's name.
#[derive(Debug)]
pub enum Unanswered {
    /// The program answered with an exception, whose first line this is. It lives on.
    Threw(String),
    /// It ended, or the caller stopped waiting and it was killed.
    Ended(String),
    /// It broke the protocol, and was killed.
    Junk(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Hello {
    version: u32,
}

impl Program {
    /// How long [`Program::ask`] waits before it asks whether to go on waiting.
    pub const PATIENCE_STEP: Duration = Duration::from_millis(100);

    /// Starts a program and greets it. An error's text follows the program's name.
    pub fn start(command: &mut Command, worker: usize) -> Result<Program, String> {
        let process =
            Process::piped(command).map_err(|cause| format!("does not start: {cause}"))?;
        let mut program = Program { process };
        let mut steps = 0..HELLO_TIMEOUT.as_millis() / Program::PATIENCE_STEP.as_millis();
        let greeting = Greeting::Hello { version: VERSION, worker };
        match program.ask(&greeting, &mut || steps.next().is_some()) {
            Ok(Hello { version: VERSION }) => Ok(program),
            Ok(Hello { version }) => {
                Err(format!("speaks protocol version {version}; we speak {VERSION}"))
            }
            Err(Unanswered::Threw(error)) => Err(format!("answered `hello` with {error}")),
            Err(Unanswered::Ended(cause) | Unanswered::Junk(cause)) => Err(cause),
        }
    }

    /// Sends a request, and waits for its reply for as long as `keeps_waiting` says.
    pub fn ask<R: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        keeps_waiting: &mut dyn FnMut() -> bool,
    ) -> Result<R, Unanswered> {
        let (request, mut reply) = (line_of(request), Vec::new());
        let channel = self.process.channel.as_mut().expect("a program that has ended is not asked");
        let mut outcome = channel.send(&request, HELLO_TIMEOUT);
        if outcome.is_ok() {
            outcome = channel.receive(&mut reply, Program::PATIENCE_STEP);
            while matches!(outcome, Err(Silence::TimedOut)) && keeps_waiting() {
                outcome = channel.receive(&mut reply, Program::PATIENCE_STEP);
            }
        }
        let cause = match outcome.map(|()| parse(&reply)) {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(cause)) => match parse::<Thrown>(&reply) {
                Ok(Thrown { error, .. }) => {
                    let first_line = error.lines().next().unwrap_or_default();
                    return Err(Unanswered::Threw(excerpt(first_line.as_bytes())));
                }
                Err(_) => one_line(&cause.to_string()),
            },
            Err(Silence::TooLong) => "the line is too long".to_owned(),
            Err(Silence::Closed) => {
                let headline = format!("ended without a reply ({})", self.process.stop());
                return Err(self.ended(headline, &request));
            }
            Err(Silence::TimedOut) => {
                self.process.kill();
                return Err(self.ended("gave no reply in time".to_owned(), &request));
            }
        };
        self.process.kill();
        Err(Unanswered::Junk(format!(
            "broke the protocol: {cause}\n  request  {}\n  reply    {}\n\
             Only replies may go to its standard output. Send logs to standard error.",
            excerpt(&request),
            excerpt(&reply)
        )))
    }

    /// Ends it at once, with all that it started.
    pub fn kill(mut self) {
        self.process.kill();
    }

    fn ended(&mut self, headline: String, request: &[u8]) -> Unanswered {
        let errors = self.process.take_errors();
        let mut lines = vec![headline, format!("request  {}", excerpt(request))];
        lines.extend(last_errors(&errors));
        Unanswered::Ended(lines.join("\n  "))
    }
}
