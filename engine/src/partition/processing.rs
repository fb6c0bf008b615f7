//! Turning one command from the log into one batch.

use super::{StateMachine, USUAL_BATCH_RECORDS};
use crate::context::{CommandMetadata, Context, Output};
use crate::log::Frames;
use crate::records::{
    Body, Command, ErrorEvent, ErrorRecord, Origin, Record, Rejection, RejectionType, Response,
};
use crate::{Fault, Key, Position, processors};

/// The reason of the rejection that an injected error leaves.
pub(super) const INJECTED_ERROR: &str = "an error was injected";

/// A command that is yet to be processed.
#[derive(Debug)]
pub(super) struct PendingCommand {
    pub position: Position,
    pub timestamp_ms: i64,
    pub key: Key,
    pub command: Command,
    pub origin: Origin,
}

impl PendingCommand {
    #[inline]
    pub fn of(record: &Record, position: Position, timestamp_ms: i64) -> Option<Self> {
        match record.body {
            Body::Command { ref command, origin } if origin != Origin::Processed => {
                let (key, command) = (record.key, command.clone());
                Some(PendingCommand { position, timestamp_ms, key, command, origin })
            }
            _ => None,
        }
    }
}

type Processor = fn(&mut Context, Key, &Command) -> Result<(), Rejection>;

/// Why an attempt at a batch was given up.
enum Abort {
    /// Only this many commands fitted.
    TooLarge {
        commands: u32,
    },
    Injected,
}

/// The batch that is being built. Its buffers are reused.
#[derive(Debug)]
pub(super) struct Processing {
    pub output: Output,
    pub frames: Frames,
}

impl Processing {
    pub fn new() -> Self {
        let output =
            Output { records: Vec::with_capacity(USUAL_BATCH_RECORDS), ..Output::default() };
        Processing { output, frames: Frames::default() }
    }

    /// Makes a batch that holds only this record.
    pub fn hold(&mut self, record: Record) {
        self.frames.push(&record);
        self.output.records.clear();
        self.output.records.push(record);
    }

    /// Builds the command's batch, and leaves the state's transaction open.
    pub fn run(
        &mut self,
        machine: &mut StateMachine,
        source: &PendingCommand,
        fail_after: Option<usize>,
    ) {
        let mut limit = machine.config.batch_limit;
        let mut processor: Processor = processors::process;
        let mut has_changed_processor = false;
        // The loop ends, because each attempt lowers the limit or changes the processor, and the
        // processor changes only once.
        while let Err(abort) = self.attempt(machine, source, processor, limit, fail_after) {
            machine.state.each_mut(|_, family| family.roll_back());
            match abort {
                Abort::Injected => {
                    return self.refuse(machine, source, Rejection::unexpected(INJECTED_ERROR));
                }
                Abort::TooLarge { commands: 0 } if has_changed_processor => {
                    let rejection = Rejection::too_large(processors::TOO_LARGE);
                    return self.refuse(machine, source, rejection);
                }
                Abort::TooLarge { commands: 0 } => {
                    (processor, has_changed_processor) = (processors::process_too_large, true);
                }
                Abort::TooLarge { commands } => limit = commands,
            }
        }
    }

    fn begin(&mut self, machine: &StateMachine) {
        self.frames.clear();
        self.output.records.clear();
        self.output.sends.clear();
        self.output.responses.clear();
        self.output.is_answered = false;
        self.output.highest_key = machine.state.highest_key(machine.config.partition);
    }

    /// Makes a batch that only rejects its command.
    fn refuse(
        &mut self,
        machine: &mut StateMachine,
        source: &PendingCommand,
        rejection: Rejection,
    ) {
        self.begin(machine);
        self.reject(machine, source, rejection);
        self.output.records.iter().for_each(|record| self.frames.push(record));
    }

    fn attempt(
        &mut self,
        machine: &mut StateMachine,
        source: &PendingCommand,
        processor: Processor,
        limit: u32,
        fail_after: Option<usize>,
    ) -> Result<(), Abort> {
        self.begin(machine);
        self.process(machine, source, processor);
        if self.output.records.is_empty()
            && !machine.config.faults.has(Fault::CommandLeavesNoRecord)
        {
            self.output.records.push(Record { key: source.key, body: Body::Nothing });
        }
        let (mut processed, mut admitted) = (1, 1);
        let (mut encoded, mut searched) = (0, 0);
        loop {
            let records = &mut self.output.records;
            for record in &mut records[encoded..] {
                if let Body::Command { origin, .. } = &mut record.body
                    && admitted < limit
                {
                    *origin = Origin::Processed;
                    admitted += 1;
                }
                // Records can share a large value in memory, which each would encode anew. So
                // encoding stops as soon as the batch is too large.
                if self.frames.len_bytes() <= machine.config.batch_limit_bytes {
                    self.frames.push(record);
                }
            }
            encoded = records.len();
            if fail_after.is_some_and(|count| encoded >= count || processed == admitted) {
                return Err(Abort::Injected);
            }
            // A lone rejection repeats its command, which the log has already taken.
            let is_lone_rejection =
                matches!(records[..], [Record { body: Body::Rejection { .. }, .. }]);
            if self.frames.len_bytes() > machine.config.batch_limit_bytes && !is_lone_rejection {
                return Err(Abort::TooLarge { commands: processed - 1 });
            }
            let next = records[searched..].iter().find_map(|record| {
                searched += 1;
                let Body::Command { command, origin: Origin::Processed } = &record.body else {
                    return None;
                };
                Some(PendingCommand {
                    position: source.position,
                    timestamp_ms: machine.now_ms,
                    key: record.key,
                    command: command.clone(),
                    origin: Origin::FollowUp,
                })
            });
            let Some(next) = next else { return Ok(()) };
            self.process(machine, &next, processors::process);
            processed += 1;
        }
    }

    /// Processes one command of the batch. A rejection undoes what it wrote.
    fn process(
        &mut self,
        machine: &mut StateMachine,
        waiting: &PendingCommand,
        processor: Processor,
    ) {
        let output = &self.output;
        let (records, sends) = (output.records.len(), output.sends.len());
        let (responses, highest_key) = (output.responses.len(), output.highest_key);
        let result = if is_banned(machine, waiting) {
            Err(Rejection::invalid_state("the process instance is banned"))
        } else {
            processor(&mut self.context(machine, waiting), waiting.key, &waiting.command)
        };
        let output = &mut self.output;
        match result {
            Ok(()) => {
                if let (Origin::Client(request), false) = (waiting.origin, output.is_answered) {
                    let first_event = output.records.iter().find(|record| record.event().is_some());
                    let key = first_event.map_or(waiting.key, |record| record.key);
                    output.responses.insert(responses, (request, Response::Accepted(key)));
                }
            }
            Err(rejection) => {
                // The journal spans the batch. Rejections after an event are rare, so applying the
                // earlier events again is cheaper than a savepoint for every command.
                if output.records.drain(records..).any(|record| record.event().is_some()) {
                    machine.state.each_mut(|_, family| family.roll_back());
                    output.records.iter().for_each(|record| machine.apply(record));
                }
                output.sends.truncate(sends);
                output.responses.truncate(responses);
                output.highest_key = highest_key;
                self.reject(machine, waiting, rejection);
            }
        }
        for send in std::mem::take(&mut self.output.acknowledgements) {
            self.context(machine, waiting).send(send.to, send.key, send.command);
        }
    }

    fn reject(
        &mut self,
        machine: &mut StateMachine,
        waiting: &PendingCommand,
        rejection: Rejection,
    ) {
        let mut banned = None;
        if let Origin::Client(request) = waiting.origin {
            self.output.responses.push((request, Response::Rejected(rejection.clone())));
        } else if rejection.kind == RejectionType::ProcessingError {
            banned = processors::instance_of(&machine.state, waiting.key, &waiting.command);
        }
        let body = Body::Rejection { command: waiting.command.clone(), rejection };
        self.output.records.push(Record { key: waiting.key, body });
        if let Some(process_instance_key) = banned {
            let error =
                ErrorRecord { process_instance_key, error_event_position: waiting.position };
            self.context(machine, waiting).event(process_instance_key, ErrorEvent::Created(error));
        }
    }

    fn context<'a>(
        &'a mut self,
        machine: &'a mut StateMachine,
        waiting: &PendingCommand,
    ) -> Context<'a> {
        let StateMachine { config, state, definition_cache, now_ms } = machine;
        let PendingCommand { timestamp_ms, origin, .. } = *waiting;
        let metadata = CommandMetadata { now_ms: *now_ms, timestamp_ms, origin };
        Context::new(state, definition_cache, config, &mut self.output, metadata)
    }
}

fn is_banned(machine: &StateMachine, waiting: &PendingCommand) -> bool {
    let banned = &machine.state.bookkeeping.banned;
    !banned.is_empty()
        && !processors::runs_when_banned(&waiting.command)
        && processors::instance_of(&machine.state, waiting.key, &waiting.command)
            .is_some_and(|instance| banned.contains(&instance))
}
