//! Answers requests as an adapter does, for a system that is written in Rust.

use std::io::{BufRead, BufReader, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::channel::{MAX_LINE_BYTES, PIPE_BYTES, USUAL_LINE_BYTES, line_of, parse};
use super::coding::BASE64;
use super::hello::{Greeting, Hello};
use super::link::Thrown;
use super::log_messages::{self as wire, Done, LogRequest};
use crate::log::{Log, ReplicaStart};
use crate::{Error, Halt, panics};

/// A system that [`serve`] can put behind the protocol.
pub trait Served {
    /// The requests that are not about its log, `reset` among them.
    type Request: DeserializeOwned;

    /// Carries out a request, and gives its [`reply`].
    fn answer(&mut self, request: Self::Request) -> Result<Vec<u8>, Halt>;

    /// Its log, if it keeps one.
    fn log(&mut self) -> Option<&mut dyn Log>;
}

/// A reply as it is sent.
pub fn reply(message: &impl Serialize) -> Vec<u8> {
    line_of(message)
}

/// Answers requests until the input ends. `start` gets the worker's number from `hello`.
pub fn serve<S: Served, D: Serialize>(
    start: impl FnOnce(usize) -> Result<(S, Hello<D>), Error>,
    input: impl Read,
    mut output: impl Write,
) -> Result<(), Error> {
    let mut input = BufReader::with_capacity(PIPE_BYTES, input);
    let mut send = |line: Vec<u8>| {
        let sent = output.write_all(&line).and_then(|()| output.flush());
        sent.map_err(|error| Error::Unusable(format!("cannot write a reply: {error}")))
    };
    let Some(line) = receive(&mut input)? else { return Ok(()) };
    let Greeting::Hello { worker, .. } =
        parse(&line).map_err(|cause| unreadable(format!("the first must be `hello`: {cause}")))?;
    let (mut served, hello) = start(worker)?;
    send(reply(&hello))?;
    while let Some(line) = receive(&mut input)? {
        let answer = panics::catch(|| answer(&mut served, &line));
        send(match answer.unwrap_or_else(|panic| Err(Halt::Failed(panic))) {
            Ok(line) => line,
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::Failed(failure)) => {
                let error = failure.joined_by("\n");
                reply(&Thrown { error, kind: Some(failure.rule) })
            }
        })?;
    }
    Ok(())
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Unusable(format!("cannot read a request: {cause}"))
}

fn receive(input: &mut impl BufRead) -> Result<Option<Vec<u8>>, Error> {
    let mut line = Vec::with_capacity(USUAL_LINE_BYTES);
    match input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).map_err(unreadable)? as u64 {
        0 => Ok(None),
        MAX_LINE_BYTES => Err(unreadable(format!("it is over {} MiB", MAX_LINE_BYTES >> 20))),
        _ => Ok(Some(line)),
    }
}

fn answer(served: &mut impl Served, line: &[u8]) -> Result<Vec<u8>, Halt> {
    let as_own = match parse(line) {
        Ok(request) => return served.answer(request),
        Err(cause) => cause,
    };
    // The reading that got further is the one whose request this was meant to be.
    let request = parse(line).map_err(|as_log| {
        unreadable(std::cmp::max_by_key(as_log, as_own, serde_json::Error::column))
    })?;
    let log = served.log().ok_or_else(|| Error::Unusable("this engine keeps no log".to_owned()))?;
    answer_about_log(log, request)
}

fn answer_about_log(log: &mut dyn Log, request: LogRequest) -> Result<Vec<u8>, Halt> {
    Ok(match request {
        LogRequest::History {} => reply(&BASE64.write_history(&log.history()?)),
        LogRequest::StartReplica { partition, is_earlier_release, snapshot } => {
            let snapshot = snapshot.map(|snapshot| BASE64.read_snapshot(snapshot));
            let snapshot = snapshot.as_ref();
            log.start_replica(ReplicaStart { partition, is_earlier_release, snapshot })?;
            reply(&wire::Replayed { stopped: None, digest: Some(log.replica_digest()?) })
        }
        LogRequest::Replay { entry } => {
            let stopped = log.replay(&(BASE64.decode)(entry))?.err();
            reply(&wire::Replayed { stopped, digest: Some(log.replica_digest()?) })
        }
        LogRequest::ReplayAll { entries } => {
            let decode = |it: wire::EntryToReplay| ((BASE64.decode)(it.entry), it.digest);
            let entries: Vec<_> = entries.into_iter().map(decode).collect();
            let entries: Vec<_> = entries.iter().map(|(entry, digest)| (entry, *digest)).collect();
            let divergence = log.replay_all(&entries)?;
            reply(&wire::ReplayedAll { divergence, digest: Some(log.replica_digest()?) })
        }
        LogRequest::ReplicaState {} => reply(&wire::StateReply { state: log.replica_state()? }),
        LogRequest::ReplicaSnapshot {} => {
            let snapshot = log.replica_snapshot()?.map(|it| BASE64.write_snapshot(&it));
            reply(&wire::SnapshotReply { snapshot })
        }
        LogRequest::KeepWholeState(place) => {
            log.keep_whole_state(place);
            reply(&Done {})
        }
        LogRequest::Reprocess { partition, entries } => {
            let entries = log.reprocess(partition, &BASE64.read_entries(entries))?;
            let entries = entries.map(|all| all.iter().map(|it| (BASE64.encode)(it)).collect());
            reply(&wire::Reprocessed { entries })
        }
        LogRequest::Describe { entry } => {
            let entry = (BASE64.decode)(entry);
            reply(&wire::Described { lines: Some(log.describe(&entry)), files: log.files(&entry) })
        }
        LogRequest::Explain { entries, family, key } => {
            reply(&log.explain(&BASE64.read_entries(entries), &family, &key))
        }
    })
}
