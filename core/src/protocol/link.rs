//! Requests and replies over one process, and what it means when one goes wrong.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::channel::{MAX_LINE_BYTES, Silence, USUAL_LINE_BYTES, line_of, parse};
use super::hello::{Greeting, Hello, VERSION};
use super::process::Process;
use super::quoting::{cited, excerpt, last_errors, one_line};
use super::transcript::Transcript;
use crate::{Error, Failure, Halt};

/// An adapter may install its engine before it first answers.
pub(super) const HELLO_TIMEOUT: Duration = Duration::from_secs(600);

/// A reply to `hello`, with the fields of its kind of system still unread.
pub(super) type AnyHello = Hello<Map<String, Value>>;

type StartProcess = dyn Fn(&Path) -> std::io::Result<Process> + Send + Sync;

/// How to start a process, given its storage folder.
#[derive(Clone)]
pub(super) struct Launcher {
    /// What errors call it, such as ``the engine `./adapter` ``.
    pub title: String,
    pub start: Arc<StartProcess>,
}

/// The reply to any request at which the system threw an exception.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Thrown {
    pub error: String,
    /// A fixed word that tells this exception from others.
    #[serde(default)]
    pub kind: Option<String>,
}

/// The reply to any request that needs what the system does not have.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unsupported {
    unsupported: String,
}

/// One process at a time, with the number and the storage that its successors take over.
pub(super) struct Link {
    launcher: Launcher,
    worker: usize,
    process: Option<Process>,
    timeout: Duration,
    /// Outlives each process, so it is dropped after the last.
    storage: Option<tempfile::TempDir>,
}

impl Link {
    /// A link whose process has not started yet.
    pub fn new(launcher: Launcher, worker: usize) -> Self {
        Link { launcher, worker, process: None, timeout: HELLO_TIMEOUT, storage: None }
    }

    pub fn is_running(&self) -> bool {
        self.process.is_some()
    }

    /// Starts a process, and asks what it can do.
    pub fn connect(&mut self) -> Result<AnyHello, Error> {
        let title = self.launcher.title.clone();
        let unusable = |cause: String| Error::Unusable(format!("{title} {cause}"));
        let storage = self.storage.take().map_or_else(tempfile::tempdir, Ok);
        let storage = storage.map_err(|cause| Error::file(&std::env::temp_dir(), cause))?;
        let process = (self.launcher.start)(self.storage.insert(storage).path());
        self.process = Some(process.map_err(|cause| unusable(format!("does not start: {cause}")))?);
        self.timeout = HELLO_TIMEOUT;
        let greeting = Greeting::Hello { version: VERSION, worker: self.worker };
        let hello: AnyHello = match self.ask(&greeting, &mut Transcript::default()) {
            Ok(hello) => hello,
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::Failed(failure)) => {
                self.process = None;
                let cause = failure.joined_by("\n  ");
                return Err(unusable(format!("did not answer `hello`: {cause}")));
            }
        };
        if hello.version != VERSION {
            let theirs = hello.version;
            return Err(unusable(format!("speaks protocol version {theirs}; we speak {VERSION}")));
        }
        if hello.survives_kill && hello.hands_over {
            let cause =
                "declares both `survives_kill` and `hands_over`; a restart is one or the other";
            return Err(unusable(cause.to_owned()));
        }
        self.timeout = Duration::from_millis(hello.timeout_ms.max(1));
        Ok(Hello { name: one_line(&hello.name), ..hello })
    }

    pub fn ask<R: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        transcript: &mut Transcript,
    ) -> Result<R, Halt> {
        let request = line_of(request);
        transcript.note(self.worker, b"> ", &request);
        let Some(process) = &mut self.process else {
            return Err(Failure::new("progress", "crash", "the engine's process has ended").into());
        };
        let mut reply = Vec::with_capacity(USUAL_LINE_BYTES);
        let channel = process.channel.as_mut().expect("a process that has started has a channel");
        let (rule, headline) = match channel.exchange(&request, &mut reply, self.timeout) {
            Ok(()) => {
                transcript.note(self.worker, b"< ", &reply);
                return parse(&reply).map_err(|cause| {
                    match (parse::<Thrown>(&reply), parse::<Unsupported>(&reply)) {
                        (Ok(thrown), _) => thrown.into_failure().into(),
                        (_, Ok(it)) => Error::Unsupported(one_line(&it.unsupported)).into(),
                        _ => self.broken(&request, &reply, &cause.to_string()),
                    }
                });
            }
            Err(Silence::TooLong) => {
                let cause = format!("the line is over the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(self.broken(&request, &reply, &cause));
            }
            Err(Silence::Closed) => {
                ("crash", format!("the engine's process ended ({})", process.stop()))
            }
            Err(Silence::TimedOut) => {
                process.kill();
                ("hang", format!("the engine gave no reply within {} ms", self.timeout.as_millis()))
            }
        };
        let errors = self.note_errors(transcript);
        self.process = None;
        let mut failure = Failure::new("progress", rule, headline);
        if !reply.is_empty() {
            failure.details.push(format!("unfinished line: {}", excerpt(&reply)));
        }
        Err(failure.with_details(last_errors(&errors)).into())
    }

    /// Kills the process, and keeps its storage for the next.
    pub fn kill(&mut self) {
        self.process.take().as_mut().map(Process::kill);
    }

    /// Ends the process, and removes its storage.
    pub fn close(&mut self) {
        self.process = None;
        self.storage = None;
    }

    /// Moves what the process has written to standard error into the transcript, and returns it.
    pub fn note_errors(&mut self, transcript: &mut Transcript) -> Vec<String> {
        let errors = self.process.as_mut().map(Process::take_errors).unwrap_or_default();
        transcript.note_errors(self.worker, &errors);
        errors
    }

    fn broken(&mut self, request: &[u8], reply: &[u8], cause: &str) -> Halt {
        self.kill();
        let advice = match parse::<IgnoredAny>(reply) {
            Ok(_) => "docs/protocol.schema.json has the form of each reply.",
            Err(_) => "Only replies may go to its standard output.",
        };
        let (cause, request, reply) = (one_line(cause), excerpt(request), excerpt(reply));
        let text = format!(
            "{} broke the protocol: {cause}\n  request  {request}\n  reply    {reply}\n\
             {advice} `twinrun adapter check` tests an adapter.",
            self.launcher.title
        );
        Error::Unusable(text).into()
    }
}

impl Thrown {
    fn into_failure(self) -> Failure {
        let kind = self.kind.map(|kind| one_line(&kind));
        let mut lines = self.error.lines();
        let headline = format!("the engine threw: {}", one_line(lines.next().unwrap_or_default()));
        Failure::of_exception(kind.as_deref(), headline).with_details(lines.map(cited))
    }
}

/// The error for a reply that is well formed, but against the protocol.
pub(super) fn broken(title: &str, cause: &str) -> Error {
    Error::Unusable(format!("{title} broke the protocol: {}", one_line(cause)))
}

/// Reads the fields of `hello` that belong to one kind of system.
pub(super) fn read_hello<D: DeserializeOwned>(
    title: &str,
    hello: &AnyHello,
) -> Result<Hello<D>, Error> {
    // A flattened struct never sees an unknown field, so it is first read on its own.
    let read = D::deserialize(&hello.domain)
        .and_then(|_| serde_json::to_value(hello))
        .and_then(serde_json::from_value);
    read.map_err(|cause| broken(title, &format!("in its reply to `hello`, {cause}")))
}
