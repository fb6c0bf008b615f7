//! A process that answers requests, and of which nothing is left running afterwards.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError::Timeout;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::channel::Channel;
use super::quoting::{MAX_SHOWN_ERROR_LINES, cited};

const MAX_ERROR_LINES: usize = 200;
const MAX_ERROR_LINE_BYTES: u64 = 2_000;
/// How long a process gets to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(5);
/// How long a program may take to connect to a socket, and how often we look.
const CALL_BACK_WITHIN: Duration = Duration::from_secs(60);
const CALL_BACK_PAUSE: Duration = Duration::from_millis(2);

pub(super) struct Process {
    pub channel: Option<Channel>,
    child: Child,
    /// Kills the child's process group when its own input closes, and so also when we are killed.
    reaper: Child,
    errors: Arc<Mutex<VecDeque<String>>>,
    errors_closed: Receiver<()>,
}

impl Process {
    /// Runs a shell command, and talks to it over its standard input and output.
    pub fn of_shell(command: &str, storage: &Path) -> io::Result<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).env(super::STORAGE_VARIABLE, storage);
        Process::piped(&mut shell)
    }

    /// Starts a program, and talks to it over its standard input and output.
    pub fn piped(program: &mut Command) -> io::Result<Self> {
        let mut process = Process::spawn(program.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (requests, replies) = pipes.expect("both are piped");
        process.channel = Some(Channel::new(requests.into(), replies.into())?);
        Ok(process)
    }

    /// Starts a program, and talks to it over the socket once it has connected.
    pub fn calling_back(program: &mut Command, listener: &UnixListener) -> io::Result<Self> {
        let mut process = Process::spawn(program)?;
        listener.set_nonblocking(true)?;
        for _ in 0..CALL_BACK_WITHIN.as_millis() / CALL_BACK_PAUSE.as_millis() {
            let has_ended = process.errors_closed.recv_timeout(CALL_BACK_PAUSE) != Err(Timeout);
            match listener.accept() {
                Ok((stream, _)) => {
                    process.channel =
                        Some(Channel::new(stream.try_clone()?.into(), stream.into())?);
                    return Ok(process);
                }
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
                Err(_) if has_ended => break,
                Err(_) => {}
            }
        }
        let mut lines = vec![format!("it did not get as far as this call ({})", process.kill())];
        lines.extend(
            process.take_errors().iter().take(MAX_SHOWN_ERROR_LINES).map(|line| cited(line)),
        );
        Err(io::Error::other(lines.join("\n  ")))
    }

    /// Starts a program in a process group of its own, with no channel yet.
    fn spawn(program: &mut Command) -> io::Result<Self> {
        let mut child = program.stderr(Stdio::piped()).process_group(0).spawn()?;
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
        Ok(Process { channel: None, child, reaper, errors, errors_closed })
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

    /// Closes its channel, lets it end by itself, and says how it ended.
    pub fn stop(&mut self) -> String {
        self.channel = None;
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
        .take(MAX_ERROR_LINE_BYTES)
        .read_until(b'\n', &mut line)
        .is_ok_and(|n| n > 0)
    {
        let Ok(mut lines) = lines.lock() else { return };
        if lines.len() == MAX_ERROR_LINES {
            lines.pop_front();
        }
        lines.push_back(String::from_utf8_lossy(&line).trim_end().to_owned());
        line.clear();
    }
}
