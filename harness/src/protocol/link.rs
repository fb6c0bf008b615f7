//! Requests and replies over an adapter's process, and what it means when one goes wrong.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::process::{Process, Silence};
use super::wire::{Hello, MOST_LINE_BYTES, Request, Thrown, USUAL_LINE_BYTES, VERSION, parse};
use crate::{Error, Failure, Halt};

/// An adapter may install its engine before it first answers.
const HELLO_TIMEOUT: Duration = Duration::from_secs(600);
const MOST_QUOTED_CHARACTERS: usize = 400;
const MOST_SHOWN_ERROR_LINES: usize = 8;
const MOST_TRANSCRIPT_BYTES: usize = 4 << 20;

/// The process, and what was said to it since its last reset.
pub(super) struct Link {
    command: String,
    worker: usize,
    pub process: Option<Process>,
    timeout_ms: u64,
    pub transcript: Vec<u8>,
    /// Outlives each process, so it is dropped after the last.
    storage: tempfile::TempDir,
}

impl Link {
    pub fn new(command: &str, worker: usize) -> Result<Self, Error> {
        let command = command.to_owned();
        let storage =
            tempfile::tempdir().map_err(|cause| Error::file(&std::env::temp_dir(), cause))?;
        Ok(Link { command, worker, process: None, timeout_ms: 0, transcript: Vec::new(), storage })
    }

    pub fn connect(&mut self) -> Result<Hello, Error> {
        let command = without_passwords(&self.command);
        let unusable = |cause: String| Error::Unusable(format!("the engine `{command}` {cause}"));
        let cannot_start = |error: std::io::Error| unusable(format!("does not start: {error}"));
        let process = self
            .process
            .insert(Process::start(&self.command, self.storage.path()).map_err(cannot_start)?);
        process.set_timeout(HELLO_TIMEOUT);
        self.timeout_ms = HELLO_TIMEOUT.as_millis() as u64;
        let hello: Hello = match self.ask(&Request::Hello { version: VERSION, worker: self.worker })
        {
            Ok(hello) => hello,
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::Failed(failure)) => {
                let details: String =
                    failure.details.iter().map(|it| format!("\n  {it}")).collect();
                return Err(unusable(format!(
                    "did not answer `hello`: {}{details}",
                    failure.headline
                )));
            }
        };
        if hello.version != VERSION {
            let theirs = hello.version;
            return Err(unusable(format!("speaks protocol version {theirs}; we speak {VERSION}")));
        }
        if hello.sight.details && !hello.sight.scopes {
            return Err(unusable("declares the sight `details`, which needs `scopes`".to_owned()));
        }
        self.timeout_ms = hello.timeout_ms.max(1);
        let timeout = Duration::from_millis(self.timeout_ms);
        self.process.iter_mut().for_each(|process| process.set_timeout(timeout));
        Ok(hello)
    }

    pub fn ask<R: DeserializeOwned>(&mut self, request: &Request) -> Result<R, Halt> {
        let mut line = Vec::with_capacity(USUAL_LINE_BYTES);
        serde_json::to_writer(&mut line, request).expect("a request has a form in JSON");
        line.push(b'\n');
        self.note(b"> ", &line);
        let mut reply = Vec::with_capacity(USUAL_LINE_BYTES);
        let Some(process) = &mut self.process else {
            return Err(Failure::new("progress", "crash", "the engine's process has ended").into());
        };
        let (rule, headline) = match process.exchange(&line, &mut reply) {
            Ok(()) => {
                self.note(b"< ", &reply);
                let cause = match parse(&reply) {
                    Ok(reply) => return Ok(reply),
                    Err(cause) => cause,
                };
                let Ok(Thrown { error, kind }) = serde_json::from_slice(&reply) else {
                    return Err(self.broken(&line, &reply, &cause.to_string()));
                };
                let rule = kind.map_or("exception".to_owned(), |kind| format!("exception-{kind}"));
                let mut lines = error.lines().map(str::to_owned);
                let headline = format!("the engine threw: {}", lines.next().unwrap_or_default());
                return Err(Failure::new("progress", rule, headline).with_details(lines).into());
            }
            Err(Silence::TooLong) => {
                let cause = format!("the line is over the limit of {} MiB", MOST_LINE_BYTES >> 20);
                return Err(self.broken(&line, &reply, &cause));
            }
            Err(Silence::Ended(how)) => ("crash", format!("the engine's process ended ({how})")),
            Err(Silence::TimedOut) => {
                process.kill();
                ("hang", format!("the engine gave no reply within {} ms", self.timeout_ms))
            }
        };
        let mut errors = self.note_errors();
        self.process = None;
        errors.drain(..errors.len().saturating_sub(MOST_SHOWN_ERROR_LINES));
        let unfinished = (!reply.is_empty()).then(|| format!("unfinished line: {}", quote(&reply)));
        Err(Failure::new("progress", rule, headline)
            .with_details(unfinished)
            .with_details(errors)
            .into())
    }

    fn broken(&mut self, request: &[u8], reply: &[u8], cause: &str) -> Halt {
        self.process.take().as_mut().map(Process::kill);
        let (command, request, reply) =
            (without_passwords(&self.command), quote(request), quote(reply));
        let text = format!(
            "the engine `{command}` broke the protocol: {cause}\n  request  {request}\n  reply    {reply}\n\
             Only replies may go to its standard output. `twinrun adapter check` tests an adapter."
        );
        Error::Unusable(text).into()
    }

    fn note(&mut self, mark: &[u8], line: &[u8]) {
        if self.transcript.len() < MOST_TRANSCRIPT_BYTES {
            self.transcript.extend_from_slice(mark);
            self.transcript.extend_from_slice(line);
        }
    }

    pub fn note_errors(&mut self) -> Vec<String> {
        let errors = self.process.as_mut().map(Process::take_errors).unwrap_or_default();
        errors.iter().for_each(|line| self.transcript.extend(format!("! {line}\n").bytes()));
        errors
    }
}

fn quote(line: &[u8]) -> String {
    let start = String::from_utf8_lossy(&line[..line.len().min(4 * MOST_QUOTED_CHARACTERS)]);
    let mut letters =
        start.trim_end().chars().map(|it| if it.is_control() { '\u{fffd}' } else { it });
    let quoted: String = letters.by_ref().take(MOST_QUOTED_CHARACTERS).collect();
    if letters.next().is_some() { quoted + "..." } else { quoted }
}

/// A shell command as it may be shown: without the passwords of the URLs in it.
///
/// ```
/// let command = "serve --store 'postgres://ann:se/cret@db:5432/x?password=secret&a=b'";
/// let shown = twinrun::protocol::without_passwords(command);
/// assert_eq!(shown, "serve --store 'postgres://ann@db:5432/x?a=b'");
/// ```
pub fn without_passwords(command: &str) -> String {
    let pattern = r#"(://[^\s:/@]*):\S*(@)|([?&])password=[^\s&'"]*&?"#;
    let pattern = regex_lite::Regex::new(pattern).expect("the pattern is valid");
    pattern.replace_all(command, "$1$2$3").into_owned()
}
