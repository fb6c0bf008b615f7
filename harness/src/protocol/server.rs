//! Serves a subject over the protocol.

use std::collections::VecDeque;
use std::io::{Read, Write};

use strum::IntoEnumIterator;
use twinrun_bpmn::Text;
use twinrun_core::protocol::{Done, Served, reply};
use twinrun_generators::case::{Model, START_MS};
use twinrun_reference::Rule;

use super::wire::{self, EngineCapabilities, Hello, Request};
use crate::subject::log::Log;
use crate::subject::{Pace, Ticket};
use crate::{Error, Halt, Subject};

/// The most files that are remembered as read.
const MAX_MODELS: usize = 8;

struct ServedEngine {
    subject: Box<dyn Subject>,
    audits: bool,
    models: VecDeque<Model>,
}

/// Answers requests until the input ends. `make` gets the worker's number and gives the subject;
/// `declare` may change what is declared for it.
pub fn serve(
    make: impl FnOnce(usize) -> Result<Box<dyn Subject>, Error>,
    declare: impl FnOnce(&mut Hello),
    input: impl Read,
    output: impl Write,
) -> Result<(), Error> {
    let start = |worker| {
        let mut subject = make(worker)?;
        let mut hello = hello(subject.as_mut())?;
        declare(&mut hello);
        Ok((ServedEngine { subject, audits: hello.audits, models: VecDeque::new() }, hello))
    };
    twinrun_core::protocol::serve(start, input, output)
}

fn hello(subject: &mut dyn Subject) -> Result<Hello, Error> {
    let declaration = crate::subject::Declaration::of(subject)?;
    let capabilities = EngineCapabilities {
        features: declaration.features.iter().collect(),
        rules: Rule::iter().filter(|rule| !declaration.standard.waived.contains(rule)).collect(),
        has_zeebe_defects: declaration.has_zeebe_defects,
        sight: declaration.standard.sight,
        dialect: declaration.restrictions.dialect,
        excludes: declaration.restrictions.exclusions,
        ignores_keys: declaration.restrictions.ignores_keys,
        clock_resolution_ms: declaration.restrictions.clock_resolution_ms.try_into().ok(),
        real_clock: !subject.has_fake_clock(),
        settles_within_ms: 0,
        leftovers: declaration.reports_leftovers,
        coverage: declaration.coverage,
    };
    Ok(Hello {
        log: declaration.has_log,
        replays_all: declaration.has_log,
        audits: declaration.audits,
        ..Hello::new(declaration.name, capabilities)
    })
}

impl Served for ServedEngine {
    type Request = Request;

    fn answer(&mut self, request: Request) -> Result<Vec<u8>, Halt> {
        let subject = self.subject.as_mut();
        Ok(match request {
            Request::Reset { settings, now_ms } => {
                subject.reset(&settings)?;
                if now_ms != START_MS {
                    subject.set_clock(now_ms)?;
                }
                reply(&Done {})
            }
            Request::Resume { settings, now_ms } => {
                subject.resume(&settings, now_ms).map(|()| reply(&Done {}))?
            }
            Request::Run(request) => reply(&run(subject, self.audits, &mut self.models, request)?),
            Request::Schedule(choice) => {
                reply(&wire::Scheduled { done: subject.schedule(choice)? })
            }
            Request::Leftover {} => reply(&wire::Leftover { violation: subject.leftover()? }),
            Request::Executed {} => {
                let executed = subject.executed()?.unwrap_or_default();
                reply(&wire::Executed { elements: executed.elements, features: executed.features })
            }
        })
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        self.subject.log()
    }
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
        spent: progress.gave_up.then_some(request.budget),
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
    known.truncate(MAX_MODELS - 1);
    known.push_front(model.clone());
    Ok(model)
}
