//! Serves a subject over the protocol.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use strum::IntoEnumIterator;
use twinrun_bpmn::Text;
use twinrun_generators::case::Model;
use twinrun_reference::Rule;

use super::coding::Coding;
use super::wire::{
    self, Done, Hello, MOST_LINE_BYTES, PIPE_BYTES, Request, Thrown, USUAL_LINE_BYTES, VERSION,
    parse,
};
use crate::subject::log::{Log, ReplicaStart};
use crate::subject::{Pace, Ticket};
use crate::{Error, Halt, Subject, panics};

const BASE64: Coding = Coding {
    encode: |bytes| BASE64_STANDARD.encode(bytes),
    // A subject refuses an empty entry or snapshot as it would any other damaged one.
    decode: |text| BASE64_STANDARD.decode(text).unwrap_or_default().into(),
};

/// The most files that are remembered as read.
const MOST_MODELS: usize = 8;

/// Answers requests until the input ends. `make` gets the worker's number and gives the subject;
/// `declare` may change what is declared for it.
pub fn serve(
    make: impl FnOnce(usize) -> Result<Box<dyn Subject>, Error>,
    declare: impl FnOnce(&mut Hello),
    input: impl BufRead,
    mut output: impl Write,
) -> Result<(), Error> {
    let mut input = BufReader::with_capacity(PIPE_BYTES, input);
    let mut send = |mut line: Vec<u8>| {
        line.push(b'\n');
        let sent = output.write_all(&line).and_then(|()| output.flush());
        sent.map_err(|error| Error::Unusable(format!("cannot write a reply: {error}")))
    };
    let worker = match receive(&mut input)? {
        Some(Request::Hello { worker, .. }) => worker,
        Some(_) => return Err(Error::Unusable("the first request must be `hello`".to_owned())),
        None => return Ok(()),
    };
    let mut subject = make(worker)?;
    let mut hello = hello(subject.as_mut())?;
    declare(&mut hello);
    send(json(&hello))?;
    let mut models = VecDeque::new();
    while let Some(request) = receive(&mut input)? {
        let answer = panics::catch(|| answer(subject.as_mut(), &hello, &mut models, request));
        send(match answer.unwrap_or_else(|panic| Err(Halt::Failed(panic))) {
            Ok(line) => line,
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::Failed(failure)) => {
                let error = [vec![failure.headline], failure.details].concat().join("\n");
                json(&Thrown { error, kind: Some(failure.rule) })
            }
        })?;
    }
    Ok(())
}

fn receive(input: &mut impl BufRead) -> Result<Option<Request>, Error> {
    let unreadable = |cause: String| Error::Unusable(format!("cannot read a request: {cause}"));
    let mut line = Vec::with_capacity(USUAL_LINE_BYTES);
    let read = input.take(MOST_LINE_BYTES).read_until(b'\n', &mut line);
    match read.map_err(|error| unreadable(error.to_string()))? as u64 {
        0 => Ok(None),
        MOST_LINE_BYTES => Err(unreadable(format!("it is over {} MiB", MOST_LINE_BYTES >> 20))),
        _ => parse(&line).map(Some).map_err(|error| unreadable(error.to_string())),
    }
}

fn hello(subject: &mut dyn Subject) -> Result<Hello, Error> {
    let declaration = crate::subject::Declaration::of(subject)?;
    Ok(Hello {
        version: VERSION,
        name: declaration.name,
        features: declaration.features.iter().collect(),
        rules: Rule::iter().filter(|rule| !declaration.standard.waived.contains(rule)).collect(),
        sight: declaration.standard.sight,
        dialect: Default::default(),
        real_clock: !subject.has_fake_clock(),
        settles_within_ms: 0,
        timeout_ms: wire::default_timeout_ms(),
        survives_kill: false,
        log: declaration.has_log,
        replays_all: declaration.has_log,
        transient: Default::default(),
        audits: declaration.audits,
        leftovers: declaration.reports_leftovers,
        coverage: declaration.coverage,
    })
}

fn answer(
    subject: &mut dyn Subject,
    hello: &Hello,
    models: &mut VecDeque<Model>,
    request: Request,
) -> Result<Vec<u8>, Halt> {
    Ok(match request {
        Request::Hello { .. } => json(hello),
        Request::Reset { settings, .. } => subject.reset(&settings).map(|()| json(&Done {}))?,
        Request::Resume { settings, now_ms } => {
            subject.resume(&settings, now_ms).map(|()| json(&Done {}))?
        }
        Request::Run(request) => json(&run(subject, hello.audits, models, request)?),
        Request::Schedule(choice) => json(&wire::Scheduled { done: subject.schedule(choice)? }),
        Request::Leftover {} => json(&wire::Leftover { violation: subject.leftover()? }),
        Request::Executed {} => {
            let executed = subject.executed()?.unwrap_or_default();
            json(&wire::Executed { elements: executed.elements, features: executed.features })
        }
        Request::History {} => json(&BASE64.write_history(&log(subject)?.history()?)),
        Request::StartReplica { partition, is_earlier_release, snapshot } => {
            let snapshot = snapshot.map(|snapshot| BASE64.read_snapshot(snapshot));
            let snapshot = snapshot.as_ref();
            log(subject)?.start_replica(ReplicaStart {
                partition,
                is_earlier_release,
                snapshot,
            })?;
            json(&wire::Replayed { stopped: None, digest: Some(log(subject)?.replica_digest()?) })
        }
        Request::Replay { entry } => {
            let stopped = log(subject)?.replay(&(BASE64.decode)(entry))?.err();
            json(&wire::Replayed { stopped, digest: Some(log(subject)?.replica_digest()?) })
        }
        Request::ReplayAll { entries } => {
            let decode = |it: wire::Offered| ((BASE64.decode)(it.entry), it.digest);
            let entries: Vec<_> = entries.into_iter().map(decode).collect();
            let entries: Vec<_> = entries.iter().map(|(entry, digest)| (entry, *digest)).collect();
            let parting = log(subject)?.replay_all(&entries)?;
            json(&wire::ReplayedAll { parting, digest: Some(log(subject)?.replica_digest()?) })
        }
        Request::ReplicaState {} => {
            json(&wire::ReplicaState { state: log(subject)?.replica_state()? })
        }
        Request::ReplicaSnapshot {} => {
            let snapshot = log(subject)?.replica_snapshot()?.map(|it| BASE64.write_snapshot(&it));
            json(&wire::ReplicaSnapshot { snapshot })
        }
        Request::KeepWholeState(place) => {
            log(subject)?.keep_whole_state(place);
            json(&Done {})
        }
        Request::Reprocess { partition, entries } => {
            let entries = log(subject)?.reprocess(partition, &BASE64.read_entries(entries))?;
            let entries = entries.map(|all| all.iter().map(|it| (BASE64.encode)(it)).collect());
            json(&wire::Reprocessed { entries })
        }
        Request::Describe { entry } => {
            json(&wire::Described { lines: Some(log(subject)?.describe(&(BASE64.decode)(entry))) })
        }
        Request::Explain { entries, family, key } => {
            json(&log(subject)?.explain(&BASE64.read_entries(entries), &family, &key))
        }
    })
}

fn run(
    subject: &mut dyn Subject,
    audits: bool,
    known: &mut VecDeque<Model>,
    request: wire::Run,
) -> Result<wire::Ran, Halt> {
    subject.set_clock(request.now_ms)?;
    for wire::Queued { ticket, command, files } in request.commands {
        let read = |(name, xml): (Text, String)| read_model(known, name, xml.as_bytes());
        let models = files.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
        subject.submit(Ticket(ticket), command, &models)?;
    }
    let pace = request.steps.map_or(Pace::UntilIdle { budget: request.budget }, Pace::Steps);
    let progress = subject.run(pace)?;
    let answer = |(Ticket(ticket), reply)| wire::Answer { ticket, reply };
    Ok(wire::Ran {
        replies: progress.replies.into_iter().map(answer).collect(),
        observation: subject.observe()?,
        gave_up: progress.gave_up,
        violation: if audits { subject.audit()? } else { None },
    })
}

/// Reads a file, unless it was read lately: each twin of a case deploys the same ones.
fn read_model(known: &mut VecDeque<Model>, name: Text, xml: &[u8]) -> Result<Model, Error> {
    if let Some(model) = known.iter().find(|it| *it.name() == name && **it.xml() == *xml) {
        return Ok(model.clone());
    }
    let model =
        Model::read(name.clone(), xml).map_err(|why| Error::file(name.as_str().as_ref(), why))?;
    known.truncate(MOST_MODELS - 1);
    known.push_front(model.clone());
    Ok(model)
}

fn log(subject: &mut dyn Subject) -> Result<&mut dyn Log, Error> {
    subject.log().ok_or_else(|| Error::Unusable("this engine keeps no log".to_owned()))
}

fn json(value: &impl Serialize) -> Vec<u8> {
    let mut line = Vec::with_capacity(USUAL_LINE_BYTES);
    serde_json::to_writer(&mut line, value).expect("a reply has a form in JSON");
    line
}
