//! An adapter's process: one line out, one line back, and nothing left running afterwards.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::wire::MOST_LINE_BYTES;

const MOST_ERROR_LINES: usize = 200;
const MOST_ERROR_LINE_BYTES: u64 = 2_000;
/// How long a process gets to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Process {
    child: Child,
    /// Kills the child's process group when its own input closes, and so also when we are killed.
    reaper: Child,
    /// The child's input and output. A socket, unlike a pipe, can time out.
    socket: BufReader<UnixStream>,
    errors: Arc<Mutex<VecDeque<String>>>,
    errors_closed: Receiver<()>,
}

/// Why a request got no line back.
pub(super) enum Silence {
    /// The process has ended, in this way.
    Ended(String),
    TimedOut,
    TooLong,
}

impl Process {
    /// Runs a shell command in a process group of its own.
    pub fn start(command: &str, storage: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut child = Command::new("sh")
            .args(["-c", command])
            .env(super::STORAGE_VARIABLE, storage)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()?;
        let reaper = Command::new("sh")
            .args(["-c", "read -r _; kill -s KILL -- \"-$0\"", &child.id().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let errors = Arc::default();
        let (closed, errors_closed) = channel::<()>();
        let (stream, lines) = (child.stderr.take(), Arc::clone(&errors));
        std::thread::spawn(move || {
            stream.into_iter().for_each(|stream| keep_last_lines(stream, &lines));
            drop(closed);
        });
        Ok(Process { child, reaper, socket: BufReader::new(ours), errors, errors_closed })
    }

    pub fn set_timeout(&self, timeout: Duration) -> io::Result<()> {
        self.socket.get_ref().set_read_timeout(Some(timeout))?;
        self.socket.get_ref().set_write_timeout(Some(timeout))
    }

    /// Sends a line, and reads one into `reply`.
    pub fn exchange(&mut self, request: &[u8], reply: &mut Vec<u8>) -> Result<(), Silence> {
        let sent = self.socket.get_mut().write_all(request);
        let is_timeout = |error: &io::Error| error.kind() == ErrorKind::WouldBlock;
        if sent.as_ref().is_err_and(is_timeout) {
            return Err(Silence::TimedOut);
        }
        // Even a process that took no input may have written something that explains why.
        match self.socket.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', reply) {
            Err(error) if is_timeout(&error) => Err(Silence::TimedOut),
            _ if reply.ends_with(b"\n") => Ok(()),
            _ if reply.len() as u64 == MOST_LINE_BYTES => Err(Silence::TooLong),
            _ => Err(Silence::Ended(self.stop())),
        }
    }

    /// What it has written to standard error since the last call; of much, the end.
    pub fn take_errors(&mut self) -> Vec<String> {
        self.errors.lock().map(|mut lines| lines.drain(..).collect()).unwrap_or_default()
    }

    /// Kills it, with all that it started, and says how it ended.
    pub fn kill(&mut self) -> String {
        // Waiting closes the reaper's input. Until the child is waited for, its id stays taken.
        let _ = self.reaper.wait();
        let status = self.child.wait();
        let _ = self.errors_closed.recv_timeout(GRACE);
        status.map_or_else(|error| error.to_string(), |status| status.to_string())
    }

    fn stop(&mut self) -> String {
        let _ = self.socket.get_ref().shutdown(std::net::Shutdown::Write);
        let _ = self.errors_closed.recv_timeout(GRACE);
        self.kill()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

fn keep_last_lines(stream: impl Read, lines: &Mutex<VecDeque<String>>) {
    let mut stream = BufReader::new(stream);
    let mut line = Vec::new();
    while stream
        .by_ref()
        .take(MOST_ERROR_LINE_BYTES)
        .read_until(b'\n', &mut line)
        .is_ok_and(|n| n > 0)
    {
        let Ok(mut lines) = lines.lock() else { return };
        if lines.len() == MOST_ERROR_LINES {
            lines.pop_front();
        }
        lines.push_back(String::from_utf8_lossy(&line).trim_end().to_owned());
        line.clear();
    }
}
