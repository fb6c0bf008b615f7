//! One line out and one line back, within a time limit.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The longest line that either side reads.
pub(super) const MAX_LINE_BYTES: u64 = 64 << 20;

/// What a pipe holds, so that one read empties it.
pub(super) const PIPE_BYTES: usize = 64 << 10;

/// The room that a line starts with: enough for a usual log, which would else be copied as it grows.
pub(super) const USUAL_LINE_BYTES: usize = 128 << 10;

/// Reads a line. Checking all of its text at once is cheaper than checking each string.
pub(super) fn parse<T: DeserializeOwned>(line: &[u8]) -> serde_json::Result<T> {
    str::from_utf8(line).map_or_else(|_| serde_json::from_slice(line), serde_json::from_str)
}

/// A message as a line, with its line break.
pub(super) fn line_of(message: &impl Serialize) -> Vec<u8> {
    let mut line = Vec::with_capacity(USUAL_LINE_BYTES);
    serde_json::to_writer(&mut line, message).expect("a message has a form in JSON");
    line.push(b'\n');
    line
}

/// Our ends of two pipes, or of a socket.
pub(super) struct Channel {
    requests: Timed,
    replies: BufReader<Timed>,
}

/// Why a request got no line back.
pub(super) enum Silence {
    Closed,
    TimedOut,
    TooLong,
}

impl Channel {
    pub fn new(requests: OwnedFd, replies: OwnedFd) -> io::Result<Self> {
        let replies = BufReader::with_capacity(PIPE_BYTES, Timed::new(replies)?);
        Ok(Channel { requests: Timed::new(requests)?, replies })
    }

    /// Sends a line, and reads one into `reply`. The limit is on both together, so that a process
    /// that keeps printing dots still runs into it.
    pub fn exchange(
        &mut self,
        request: &[u8],
        reply: &mut Vec<u8>,
        limit: Duration,
    ) -> Result<(), Silence> {
        let began = now();
        self.send(request, limit)?;
        self.receive(reply, limit.saturating_sub(now() - began))
    }

    /// Sends a line. A process that takes no input is no error here, since it may have written
    /// something that explains why.
    pub fn send(&mut self, request: &[u8], limit: Duration) -> Result<(), Silence> {
        self.requests.deadline = now().checked_add(limit);
        match self.requests.write_all(request) {
            Err(error) if is_timeout(&error) => Err(Silence::TimedOut),
            _ => Ok(()),
        }
    }

    /// Reads the rest of a line into `reply`.
    pub fn receive(&mut self, reply: &mut Vec<u8>, limit: Duration) -> Result<(), Silence> {
        self.replies.get_mut().deadline = now().checked_add(limit);
        let room = MAX_LINE_BYTES - reply.len() as u64;
        match self.replies.by_ref().take(room).read_until(b'\n', reply) {
            Err(error) if is_timeout(&error) => Err(Silence::TimedOut),
            _ if reply.ends_with(b"\n") => Ok(()),
            _ if reply.len() as u64 == MAX_LINE_BYTES => Err(Silence::TooLong),
            _ => Err(Silence::Closed),
        }
    }
}

fn is_timeout(error: &io::Error) -> bool {
    error.kind() == ErrorKind::TimedOut
}

/// The real time, which only tells a hang from a slow reply.
#[expect(clippy::disallowed_methods)]
fn now() -> Instant {
    Instant::now()
}

/// One end, which waits for the other until a deadline.
struct Timed {
    file: File,
    deadline: Option<Instant>,
}

impl Timed {
    fn new(end: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&end, true)?;
        Ok(Timed { file: end.into(), deadline: None })
    }

    fn wait_for(&self, event: PollFlags) -> io::Result<()> {
        let left = self.deadline.and_then(|it| it.saturating_duration_since(now()).try_into().ok());
        match poll(&mut [PollFd::new(&self.file, event)], left.as_ref())? {
            0 => Err(ErrorKind::TimedOut.into()),
            _ => Ok(()),
        }
    }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_for(PollFlags::IN)?;
        self.file.read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.file.write(bytes) {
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
