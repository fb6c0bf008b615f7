//! The processes that one worker has of an adapter, and which of them gets which request.
//!
//! A process holds much that is in no log and no saved state: caches, counters, the order of its
//! hash tables. A replica, a twin or a restarted engine that shared it would hide every bug that
//! rests on those. So each of them runs in another process than the case itself.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Hello;
use super::coding::{AS_IT_IS, BASE64, Coding};
use super::link::{AnyHello, Launcher, Link, broken, read_hello};
use super::log_messages::{Done, LogRequest};
use super::process::Process;
use super::quoting::{one_line, without_passwords};
use super::transcript::Transcript;
use crate::clock::START_MS;
use crate::log::Place;
use crate::{Error, Halt};

/// Where a case begins.
const FIRST: usize = 0;
/// Where twins begin, and where replicas run unless restarts come here too.
const SECOND: usize = 1;
/// Where replicas run if restarts move a case between the other two.
const THIRD: usize = 2;
const PROCESS_COUNT: usize = 3;

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Request<'a> {
    Reset {
        settings: &'a Value,
        now_ms: i64,
    },
    Save {},
    Resume {
        settings: &'a Value,
        now_ms: i64,
        #[serde(skip_serializing_if = "Option::is_none")]
        saved: Option<String>,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    saved: String,
}

/// A system behind a command that speaks the protocol. Each process starts when it is first
/// needed, lives as long as this value, and is started again after a crash or a hang.
pub struct Adapter {
    pub(super) title: String,
    pub(super) hello: AnyHello,
    pub(super) coding: Coding,
    links: [Link; PROCESS_COUNT],
    /// The process that runs the current case or twin.
    running: usize,
    is_twin_next: bool,
    settings: Value,
    /// The clock with which the replicas' process was reset, if it was for the current case.
    replica_clock_ms: Option<i64>,
    pub(super) replica_digest: Option<u64>,
    /// Where the next case, and where the current one, keeps whole states.
    pub(super) next_whole_states: Vec<Place>,
    whole_states: Vec<Place>,
    transcript: Transcript,
}

impl Adapter {
    /// Starts a shell command, and asks what it can do.
    pub fn start(command: &str, worker: usize) -> Result<Self, Error> {
        let title = format!("the engine `{}`", one_line(&without_passwords(command)));
        let command = command.to_owned();
        let start = Arc::new(move |storage: &_| Process::of_shell(&command, storage));
        Adapter::launch(Launcher { title, start }, worker, FIRST)
    }

    /// Starts only the process for replicas, of a subject that [`serve`](super::serve) serves.
    pub(super) fn of_replicas(launcher: Launcher) -> Result<Self, Error> {
        Ok(Adapter { coding: BASE64, ..Adapter::launch(launcher, 0, SECOND)? })
    }

    fn launch(launcher: Launcher, worker: usize, first_needed: usize) -> Result<Self, Error> {
        let mut links = std::array::from_fn(|index| {
            Link::new(launcher.clone(), PROCESS_COUNT * worker + index)
        });
        Ok(Adapter {
            title: launcher.title,
            hello: links[first_needed].connect()?,
            coding: AS_IT_IS,
            links,
            running: FIRST,
            is_twin_next: false,
            settings: Value::Null,
            replica_clock_ms: None,
            replica_digest: None,
            next_whole_states: Vec::new(),
            whole_states: Vec::new(),
            transcript: Transcript::default(),
        })
    }

    /// What it declared, read as the `hello` of one kind of system.
    pub fn hello<D: DeserializeOwned>(&self) -> Result<Hello<D>, Error> {
        read_hello(&self.title, &self.hello)
    }

    /// The error for a reply that is well formed, but against the protocol.
    pub fn broken(&self, cause: &str) -> Error {
        broken(&self.title, cause)
    }

    /// Makes the next [`Adapter::reset`], and the run after it, happen in another process.
    pub fn begin_twin(&mut self) {
        self.is_twin_next = true;
    }

    /// Begins a case.
    pub fn reset(&mut self, settings: &impl Serialize) -> Result<(), Halt> {
        if std::mem::take(&mut self.is_twin_next) {
            (self.running, self.whole_states) = (SECOND, Vec::new());
        } else {
            (self.running, self.whole_states) =
                (FIRST, std::mem::take(&mut self.next_whole_states));
            self.clear_transcript();
        }
        self.use_settings(settings);
        self.prepare_to_run()?;
        self.reset_process(self.running, START_MS)
    }

    /// Sends a request to the process that runs the case.
    pub fn ask<R: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<R, Halt> {
        self.links[self.running].ask(request, &mut self.transcript)
    }

    /// Carries the case on in a new or another process. Says whether the adapter declares a way to.
    pub fn restart_elsewhere(&mut self, now_ms: i64) -> Result<bool, Halt> {
        let saved = if self.hello.hands_over {
            let Saved { saved } = self.ask(&Request::Save {})?;
            self.running = if self.running == FIRST { SECOND } else { FIRST };
            Some(saved)
        } else if self.hello.survives_kill {
            self.links[self.running].kill();
            None
        } else {
            return Ok(false);
        };
        self.prepare_to_run()?;
        let resume = Request::Resume { settings: &self.settings, now_ms, saved };
        self.links[self.running].ask(&resume, &mut self.transcript).map(|Done {}| true)
    }

    /// Ends every process but the first, so that new ones start. Says whether there were any.
    pub fn renew(&mut self) -> bool {
        let had_any = self.links[SECOND..].iter().any(Link::is_running);
        self.links[SECOND..].iter_mut().for_each(Link::close);
        (self.running, self.replica_clock_ms) = (FIRST, None);
        had_any
    }

    /// What passed between it and us since the case began.
    pub fn transcript(&mut self) -> String {
        self.links.iter_mut().for_each(|link| drop(link.note_errors(&mut self.transcript)));
        self.transcript.text()
    }

    /// Makes the replicas' process ready, with the case's settings and this clock.
    pub(super) fn prepare_for_replicas(&mut self, now_ms: i64) -> Result<(), Halt> {
        let index = self.replica_process();
        if self.replica_clock_ms != Some(now_ms) || !self.links[index].is_running() {
            self.replica_clock_ms = None;
            self.connect(index)?;
            self.reset_process(index, now_ms)?;
            self.replica_clock_ms = Some(now_ms);
        }
        Ok(())
    }

    pub(super) fn ask_replica<R: DeserializeOwned>(
        &mut self,
        request: &LogRequest,
    ) -> Result<R, Halt> {
        self.links[self.replica_process()].ask(request, &mut self.transcript)
    }

    fn replica_process(&self) -> usize {
        if self.hello.hands_over { THIRD } else { SECOND }
    }

    pub(super) fn use_settings(&mut self, settings: &impl Serialize) {
        self.settings = serde_json::to_value(settings).expect("settings have a form in JSON");
        self.replica_clock_ms = None;
    }

    pub(super) fn clear_transcript(&mut self) {
        self.links.iter_mut().for_each(|link| drop(link.note_errors(&mut self.transcript)));
        self.transcript.clear();
    }

    fn prepare_to_run(&mut self) -> Result<(), Halt> {
        self.connect(self.running)?;
        for place in self.whole_states.clone() {
            // An adapter that throws here still fails its check, only in poorer words.
            if let Err(Halt::Error(error)) = self.ask::<Done>(&LogRequest::KeepWholeState(place)) {
                return Err(error.into());
            }
        }
        Ok(())
    }

    fn reset_process(&mut self, index: usize, now_ms: i64) -> Result<(), Halt> {
        let reset = Request::Reset { settings: &self.settings, now_ms };
        self.links[index].ask(&reset, &mut self.transcript).map(|Done {}| ())
    }

    fn connect(&mut self, index: usize) -> Result<(), Error> {
        if self.links[index].is_running() {
            return Ok(());
        }
        self.links[index].connect().map(drop).map_err(|error| match index {
            FIRST => error,
            _ => Error::Unusable(format!(
                "{error}\nThis is a further process, for replicas, twins or restarts, beside one \
                 that runs. Each needs its own ports and schemas: pick them by `worker` in `hello`."
            )),
        })
    }
}
