//! What every record has.

use serde::{Deserialize, Serialize};

use super::{Command, Event, Rejection};
use crate::{Key, PartitionId, RequestId};

/// One entry of a batch. Its position, source and timestamp are in the batch's header.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record {
    /// The entity that the record is about, or [`Key::NONE`].
    pub key: Key,
    /// What the record says.
    pub body: Body,
}

/// The types of record.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Body {
    /// A request.
    Command {
        /// What is asked.
        command: Command,
        /// Who asks.
        origin: Origin,
    },
    /// A change that has happened.
    Event {
        /// The change.
        event: Event,
        /// Which applier it is for, from 1.
        version: u8,
    },
    /// A refused command, which changed nothing.
    Rejection {
        /// What was asked.
        command: Command,
        /// Why it was refused.
        rejection: Rejection,
    },
    /// The only record of a command that had no effect, so that the log shows it as processed.
    Nothing,
}

/// Where a command comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// A client, which waits for a response.
    Client(RequestId),
    /// A sweep of this partition.
    Sweep,
    /// Another partition.
    Partition(PartitionId),
    /// Another command, whose batch was full: it is processed later, in log order.
    FollowUp,
    /// Another command, in whose batch it was processed.
    Processed,
}

impl Record {
    /// `COMMAND`, `EVENT`, `COMMAND_REJECTION` or `NOTHING`.
    pub fn record_type(&self) -> &'static str {
        match self.body {
            Body::Command { .. } => "COMMAND",
            Body::Event { .. } => "EVENT",
            Body::Rejection { .. } => "COMMAND_REJECTION",
            Body::Nothing => "NOTHING",
        }
    }

    /// The record's value type and intent, such as `JOB` and `COMPLETED`.
    pub fn name(&self) -> (&'static str, &'static str) {
        match &self.body {
            Body::Nothing => ("NOTHING", "NOTHING"),
            Body::Event { event, .. } => (event.value_type(), event.intent()),
            Body::Command { command, .. } | Body::Rejection { command, .. } => {
                (command.value_type(), command.intent())
            }
        }
    }

    /// The record's event, if it is one.
    pub fn event(&self) -> Option<&Event> {
        match &self.body {
            Body::Event { event, .. } => Some(event),
            _ => None,
        }
    }
}
