//! An adapter's process: one line out, one line back, and nothing left running afterwards.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

use super::wire::{MOST_LINE_BYTES, PIPE_BYTES};

const MOST_ERROR_LINES: usize = 200;
const MOST_ERROR_LINE_BYTES: u64 = 2_000;
/// How long a process gets to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Process {
    child: Child,
    /// Kills the child's process group when its own input closes, and so also when we are killed.
    reaper: Child,
    input: Option<Timed<ChildStdin>>,
    output: BufReader<Timed<ChildStdout>>,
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
        let mut child = Command::new("sh")
            .args(["-c", command])
            .env(super::STORAGE_VARIABLE, storage)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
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
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let input = Some(Timed::new(input)?);
        let output = BufReader::with_capacity(PIPE_BYTES, Timed::new(output)?);
        Ok(Process { child, reaper, input, output, errors, errors_closed })
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.output.get_mut().timeout = timeout;
        self.input.iter_mut().for_each(|input| input.timeout = timeout);
    }

    /// Sends a line, and reads one into `reply`.
    pub fn exchange(&mut self, request: &[u8], reply: &mut Vec<u8>) -> Result<(), Silence> {
        let sent = self.input.iter_mut().try_for_each(|input| input.write_all(request));
        let is_timeout = |error: &io::Error| error.kind() == ErrorKind::TimedOut;
        if sent.as_ref().is_err_and(is_timeout) {
            return Err(Silence::TimedOut);
        }
        // Even a process that took no input may have written something that explains why.
        match self.output.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', reply) {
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
        self.input = None;
        let _ = self.errors_closed.recv_timeout(GRACE);
        self.kill()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Our end of a pipe, which gives up when the other end does nothing for too long.
struct Timed<P> {
    pipe: P,
    timeout: Duration,
}

impl<P: AsFd> Timed<P> {
    fn new(pipe: P) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok(Timed { pipe, timeout: GRACE })
    }

    fn wait_for(&self, event: PollFlags) -> io::Result<()> {
        let timeout = self.timeout.try_into().ok();
        match poll(&mut [PollFd::new(&self.pipe, event)], timeout.as_ref())? {
            0 => Err(ErrorKind::TimedOut.into()),
            _ => Ok(()),
        }
    }
}

impl Read for Timed<ChildStdout> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_for(PollFlags::IN)?;
        self.pipe.read(buffer)
    }
}

impl Write for Timed<ChildStdin> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.pipe.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.wait_for(PollFlags::OUT)?
                }
                outcome => return outcome,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
