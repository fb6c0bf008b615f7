//! A second process of a test's own binary, in which a sample of logs is replayed.
//!
//! A replica in the test's process shares every `static` with the engine that processes. An applier
//! that reads a cache which only the processor fills would pass there, and fail on the next start.
//!
//! So the test is run again in a child, up to the same call of [`test`](crate::test). There, that
//! call serves replicas over a socket, and never processes a command.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::link::Launcher;
use super::process::Process;
use super::{Adapter, Done, Hello, Served, reply, serve};
use crate::checks::{FreshProcess, Replicas};
use crate::log::Log;
use crate::search::Search;
use crate::{Error, Halt};

/// In the child, these name the socket, and the call that is to serve on it.
const SOCKET_VARIABLE: &str = "TWINRUN_REPLICA_SOCKET";
const CALL_VARIABLE: &str = "TWINRUN_REPLICA_CALL";

/// A replica may be as slow as the engine, up to about the runner's limit for a whole case.
const TIMEOUT_MS: u64 = 100_000;

thread_local! {
    /// Each test has a thread of its own.
    static EARLIER_CALLS: Cell<usize> = const { Cell::new(0) };
}

/// The child of one call of [`test`](crate::test). It starts once a subject needs it.
pub(crate) struct TestChild {
    thread: Option<String>,
    /// Tells this call from the others in the binary.
    call: String,
    adapter: OnceLock<Option<Mutex<Adapter>>>,
}

impl TestChild {
    /// Counts a call. In a child there is none to give: the call that is meant serves and then
    /// unwinds, and any other has nothing to do. `worker` is a number that no worker of the run has.
    pub fn for_this_call(search: &impl Search, worker: usize) -> Option<Self> {
        let thread = std::thread::current().name().map(str::to_owned);
        let number = EARLIER_CALLS.replace(EARLIER_CALLS.get() + 1);
        let call = format!("{number} in {}", thread.as_deref().unwrap_or_default());
        let Some(socket) = std::env::var_os(SOCKET_VARIABLE) else {
            return Some(TestChild { thread, call, adapter: OnceLock::new() });
        };
        if std::env::var(CALL_VARIABLE).is_ok_and(|meant| meant == call) {
            if let Err(error) =
                crate::stack::with_room(|| serve_replicas(search, worker, socket.as_ref()))
            {
                eprintln!("{error}");
            }
            // The rest of the test must not run, but its destructors must. This prints nothing.
            std::panic::resume_unwind(Box::new("the replicas have been served"));
        }
        None
    }

    fn launch(&self, subject: &str) -> Result<Adapter, Error> {
        let arguments: Vec<OsString> = match self.thread.as_deref() {
            Some("main") => std::env::args_os().skip(1).collect(),
            Some(test) => {
                [test, "--exact", "--include-ignored", "--nocapture"].map(Into::into).into()
            }
            None => {
                let cause = "the thread has no name; call `twinrun::test` on the test's own thread";
                return Err(Error::Unusable(cause.to_owned()));
            }
        };
        let call = self.call.clone();
        let start = Arc::new(move |folder: &Path| start_child(&arguments, &call, folder));
        let adapter = Adapter::of_replicas(Launcher { title: "this test's binary".into(), start })?;
        if adapter.hello.name != subject {
            let other = &adapter.hello.name;
            return Err(Error::Unusable(format!(
                "run again, the test gave it the subject {other}"
            )));
        }
        Ok(adapter)
    }
}

impl FreshProcess for TestChild {
    fn start(&self, subject: &str) -> bool {
        let warn = |error: &Error| {
            // The test harness hides what `eprintln!` writes in a test that passes.
            let _ = writeln!(
                io::stderr(),
                "twinrun: no log of {subject} is replayed in a fresh process, so a static that \
                 replay depends on will not show: {error}"
            );
        };
        self.adapter
            .get_or_init(|| self.launch(subject).inspect_err(warn).ok().map(Mutex::new))
            .is_some()
    }

    fn with_log(
        &self,
        settings: &Value,
        work: &mut dyn FnMut(&mut dyn Log) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let adapter = self.adapter.get().and_then(Option::as_ref).expect("it has started");
        let mut adapter = adapter.lock().unwrap_or_else(PoisonError::into_inner);
        adapter.clear_transcript();
        adapter.use_settings(settings);
        work(&mut *adapter)
    }
}

fn start_child(arguments: &[OsString], call: &str, folder: &Path) -> io::Result<Process> {
    let socket = folder.join("socket");
    let listener = UnixListener::bind(&socket)?;
    let mut program = Command::new(std::env::current_exe()?);
    program.args(arguments).env(SOCKET_VARIABLE, &socket).env(CALL_VARIABLE, call);
    let process =
        Process::calling_back(program.stdin(Stdio::null()).stdout(Stdio::null()), &listener);
    // A successor binds the same name.
    std::fs::remove_file(socket)?;
    process
}

fn serve_replicas(search: &impl Search, worker: usize, socket: &Path) -> Result<(), Error> {
    let mut worker = search.worker(worker)?;
    let name = search.scope(&worker).subject;
    let no_log = || Error::Unusable("the subject has no log".to_owned());
    let replicas = search.replicas(&mut worker).ok_or_else(no_log)?;
    let hello = Hello {
        log: true,
        replays_all: true,
        timeout_ms: TIMEOUT_MS,
        ..Hello::new(name, Map::new())
    };
    let stream = UnixStream::connect(socket).map_err(|cause| Error::file(socket, cause))?;
    serve(|_| Ok((ServedReplicas(replicas), hello)), &stream, &stream)
}

struct ServedReplicas<'a>(&'a mut dyn Replicas);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Reset { settings: Value },
}

impl Served for ServedReplicas<'_> {
    type Request = Request;

    fn answer(&mut self, Request::Reset { settings }: Request) -> Result<Vec<u8>, Halt> {
        self.0.reset(settings).map(|()| reply(&Done {}))
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        self.0.log()
    }
}
