//! Event appliers: the only code that changes the state. A released applier is never edited; a
//! change adds a version.

mod definition;
mod distribution;
mod message;
mod message_subscription;
mod signal;

use crate::memory::Memory;
use crate::records::{ErrorEvent, Event};
use crate::state::State;
use crate::{Config, Fault, Faults, Key, Release};

/// The version in which a release writes an event. It can apply every version up to that.
pub(crate) fn newest_version(event: &Event, release: Release) -> u8 {
    match (event, release) {
        _ => 1,
    }
}

/// What an applier sees beside its event.
pub(crate) struct Applier<'a> {
    pub state: &'a mut State,
    pub memory: &'a mut Memory,
    /// The event's version.
    pub version: u8,
    /// The release that runs. Only a planted fault may let it change what an event does.
    pub release: Release,
    pub faults: Faults,
    now_ms: i64,
}

impl<'a> Applier<'a> {
    pub fn new(
        state: &'a mut State,
        memory: &'a mut Memory,
        config: &Config,
        version: u8,
        now_ms: i64,
    ) -> Self {
        Applier { state, memory, version, release: config.release, faults: config.faults, now_ms }
    }

    /// Applies one event.
    pub fn apply(&mut self, key: Key, event: &Event) {
        match event {
            Event::Error(ErrorEvent::Created(error)) => {
                self.state.bookkeeping.banned.insert(error.process_instance_key, ());
            }
            Event::Process(event) => self.process_definition(key, event),
            Event::CommandDistribution(event) => self.distribution(key, event),
            Event::ProcessInstanceCreation(event) => self.creation(key, event),
            Event::ProcessInstanceResult(_) => self.result(key),
            Event::Message(event) => self.message(key, event),
            Event::MessageStartEventSubscription(event) => self.message_start(key, event),
            Event::MessageSubscription(event) => self.message_subscription(key, event),
            Event::ProcessMessageSubscription(event) => {
                self.process_message_subscription(key, event)
            }
            Event::SignalSubscription(event) => self.signal_subscription(key, event),
            // These only sum up what other events did.
            Event::Deployment(_)
            | Event::ProcessInstanceModification(_)
            | Event::ProcessInstanceMigration(_)
            | Event::ConditionalEvaluation(_)
            | Event::Signal(_) => {}
            _ => unimplemented!(),
        }
    }

    /// Whether a fault is planted.
    #[inline]
    pub fn fault(&self, fault: Fault) -> bool {
        self.faults.has(fault)
    }

    /// The clock, for a planted fault that does what the types forbid.
    pub fn back_door_now_ms(&self, fault: Fault) -> Option<i64> {
        self.fault(fault).then_some(self.now_ms)
    }
}
