//! What a processor can see and do.

use crate::appliers::Applier;
use crate::definition_cache::DefinitionCache;
use crate::records::{Body, Command, Event, Origin, Record, Response};
use crate::state::State;
use crate::{Config, Fault, Key, PartitionId, RequestId};

/// A command on its way to another partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InterPartitionCommand {
    /// The sender.
    pub from: PartitionId,
    /// The receiver.
    pub to: PartitionId,
    /// The command's key.
    pub key: Key,
    /// The command.
    pub command: Command,
}

/// What a batch has produced so far.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub records: Vec<Record>,
    pub sends: Vec<InterPartitionCommand>,
    pub responses: Vec<(RequestId, Response)>,
    /// What the current command sends even if it is rejected.
    pub acknowledgements: Vec<InterPartitionCommand>,
    /// Whether the batch's client has its response.
    pub is_answered: bool,
    pub highest_key: Key,
}

/// One command's view of the engine. It reads the state, and changes it only through events.
pub(crate) struct Context<'a> {
    state: &'a mut State,
    pub definition_cache: &'a mut DefinitionCache,
    pub config: &'a Config,
    output: &'a mut Output,
    metadata: CommandMetadata,
}

/// The time of a command, and where it came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CommandMetadata {
    pub now_ms: i64,
    pub timestamp_ms: i64,
    pub origin: Origin,
}

impl<'a> Context<'a> {
    pub fn new(
        state: &'a mut State,
        definition_cache: &'a mut DefinitionCache,
        config: &'a Config,
        output: &'a mut Output,
        metadata: CommandMetadata,
    ) -> Self {
        Context { state, definition_cache, config, output, metadata }
    }

    /// The state, with every event so far applied.
    pub fn state(&self) -> &State {
        self.state
    }

    /// The engine's clock, which stands still during a batch.
    pub fn now_ms(&self) -> i64 {
        self.metadata.now_ms
    }

    /// When the command was written to the log.
    pub fn timestamp_ms(&self) -> i64 {
        self.metadata.timestamp_ms
    }

    /// The client's request, if the command comes from a client.
    pub fn request(&self) -> Option<RequestId> {
        match self.metadata.origin {
            Origin::Client(request) => Some(request),
            _ => None,
        }
    }

    /// Allocates a key.
    pub fn next_key(&mut self) -> Key {
        self.output.highest_key.0 += 1;
        self.output.highest_key
    }

    /// Appends an event in its newest version, and applies it at once.
    pub fn event(&mut self, key: Key, event: impl Into<Event>) {
        let event = event.into();
        let version = event.version(self.config.release);
        Applier::new(self.state, self.definition_cache, self.config, version, self.metadata.now_ms)
            .apply(key, &event);
        self.output.records.push(Record { key, body: Body::Event { event, version } });
    }

    /// Appends a follow-up command, which changes nothing until it is processed.
    pub fn command(&mut self, key: Key, command: impl Into<Command>) {
        let body = Body::Command { command: command.into(), origin: Origin::FollowUp };
        self.output.records.push(Record { key, body });
    }

    /// Sends a command once the batch is committed. It may be lost or repeated on the way. A
    /// command to this partition is a follow-up command instead.
    pub fn send(&mut self, to: PartitionId, key: Key, command: impl Into<Command>) {
        let from = self.config.partition;
        if to == from {
            self.command(key, command);
        } else {
            self.output.sends.push(InterPartitionCommand {
                from,
                to,
                key,
                command: command.into(),
            });
        }
    }

    /// Like [`Context::send`], but the send stays even if the current command is then rejected.
    pub fn send_even_if_rejected(
        &mut self,
        to: PartitionId,
        key: Key,
        command: impl Into<Command>,
    ) {
        let from = self.config.partition;
        self.output.acknowledgements.push(InterPartitionCommand {
            from,
            to,
            key,
            command: command.into(),
        });
    }

    /// Answers the command's client, if it has one. If a processor does not call this, its client
    /// gets [`Response::Accepted`] with the key of the first event.
    pub fn respond(&mut self, response: Response) {
        if let Some(request) = self.request() {
            self.output.is_answered = true;
            self.respond_to(request, response);
        }
    }

    /// Answers the client of an earlier command.
    pub fn respond_to(&mut self, request: RequestId, response: Response) {
        self.output.responses.push((request, response));
    }

    /// Whether a fault is planted.
    #[inline]
    pub fn fault(&self, fault: Fault) -> bool {
        self.config.faults.has(fault)
    }

    /// The state to write to, for a planted fault that does what the types forbid.
    #[cfg(feature = "faults")]
    pub fn state_for_fault(&mut self, fault: Fault) -> Option<&mut State> {
        self.fault(fault).then_some(self.state)
    }
}
