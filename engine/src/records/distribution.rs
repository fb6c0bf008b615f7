//! Work that one partition passes on to all the others.

use serde::{Deserialize, Serialize};

use super::{DecisionRequirementsRecord, FormRecord, ProcessRecord, SignalRecord, intents};
use crate::{Key, PartitionId};

/// What every partition must do once.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Distributed {
    /// Add these definitions.
    Deployment(Vec<ProcessRecord>),
    /// Delete the definition with this key.
    Deletion(Key),
    /// Trigger the instances that wait for this signal.
    Signal(SignalRecord),
    /// Add these definitions and these `.dmn` and `.form` files.
    DeploymentWithResources(Vec<ProcessRecord>, Vec<DecisionRequirementsRecord>, Vec<FormRecord>),
}

/// The distributions of one queue reach each partition in order, one at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Queue {
    /// Deployments and deletions.
    Definitions,
    /// Signals.
    Signals,
}

/// A queue between this partition and another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Channel {
    /// The other partition.
    pub partition_id: PartitionId,
    /// The queue.
    pub queue: Queue,
}

intents! {
    /// The commands of distributions. The record's key is the distribution's, made by its origin.
    pub enum CommandDistributionCommand {
        /// Asks a receiver to do the work, unless the command is a repeat.
        Receive(Box<Distributed>),
        /// Tells the origin that the receiver has done the work.
        Acknowledge(Channel),
    }
}

intents! {
    /// The events of distributions.
    pub enum CommandDistributionEvent {
        /// The origin keeps the distribution until every receiver has acknowledged it.
        Started(Box<Distributed>),
        /// The distribution waits for its turn to go to a receiver.
        Enqueued(Channel),
        /// A receiver has done the work, and will recognize a repeat.
        Received(Channel),
        /// The origin knows that a receiver has done the work.
        Acknowledged(Channel),
        /// Every receiver has acknowledged the distribution, and it is gone.
        Finished,
    }
}

impl Distributed {
    /// The queue that it travels in.
    pub(crate) fn queue(&self) -> Queue {
        match self {
            Distributed::Deployment(_)
            | Distributed::DeploymentWithResources(..)
            | Distributed::Deletion(_) => Queue::Definitions,
            Distributed::Signal(_) => Queue::Signals,
        }
    }
}
