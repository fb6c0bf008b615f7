//! Event appliers: the only code that changes the state. A released applier is never edited; a
//! change adds a version.

mod compensation_subscription;
mod conditional_subscription;
mod decision;
mod definition;
mod distribution;
mod incident;
mod job;
mod message;
mod message_subscription;
mod process_instance;
mod signal;
mod timer;
mod tokens;
mod user_task;
mod variable;

use crate::definition_cache::DefinitionCache;
use crate::records::{
    ConditionalSubscriptionEvent, ErrorEvent, Event, JobEvent, MessageSubscriptionEvent,
    ProcessEvent,
};
use crate::state::State;
use crate::{Config, Fault, Faults, Key, Release};

impl Event {
    /// The version in which a release writes it. The release can apply every version up to that.
    pub fn version(&self, release: Release) -> u8 {
        use MessageSubscriptionEvent::{Correlated, Correlating, Migrated, Rejected};
        match (self, release) {
            (Event::Job(JobEvent::Created(_)), Release::Current) => 2,
            (Event::Process(ProcessEvent::Created(process)), _) if process.borrows_file() => 2,
            (
                Event::MessageSubscription(Correlating(_) | Correlated(_) | Rejected | Migrated(_)),
                _,
            ) => 2,
            (Event::ConditionalSubscription(ConditionalSubscriptionEvent::Deleted(_)), _) => 2,
            _ => 1,
        }
    }
}

/// What an applier sees beside its event.
pub(crate) struct Applier<'a> {
    pub state: &'a mut State,
    pub definition_cache: &'a mut DefinitionCache,
    /// The event's version.
    pub version: u8,
    pub faults: Faults,
    /// The release that runs, which only a planted fault may let change what an event does.
    #[cfg(feature = "faults")]
    running_release: Release,
    /// The engine's clock, which only a planted fault may read.
    #[cfg(feature = "faults")]
    now_ms: i64,
}

impl<'a> Applier<'a> {
    pub fn new(
        state: &'a mut State,
        definition_cache: &'a mut DefinitionCache,
        config: &Config,
        version: u8,
        #[cfg_attr(not(feature = "faults"), expect(unused_variables))] now_ms: i64,
    ) -> Self {
        Applier {
            state,
            definition_cache,
            version,
            faults: config.faults,
            #[cfg(feature = "faults")]
            running_release: config.release,
            #[cfg(feature = "faults")]
            now_ms,
        }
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
            Event::MessageSubscription(event) if self.version >= 2 => {
                self.message_subscription_v2(key, event)
            }
            Event::MessageSubscription(event) => self.message_subscription(key, event),
            Event::ProcessMessageSubscription(event) => {
                self.process_message_subscription(key, event)
            }
            Event::SignalSubscription(event) => self.signal_subscription(key, event),
            Event::ProcessInstance(event) => self.process_instance(key, event),
            Event::ProcessEvent(event) => self.process_event(key, event),
            Event::MultiInstance(event) => self.multi_instance(key, event),
            Event::AdHocSubProcessInstruction(event) => self.ad_hoc(key, event),
            Event::Variable(event) => self.variable(key, event),
            Event::Job(event) => self.job(key, event),
            Event::Incident(event) => self.incident(key, event),
            Event::Timer(event) => self.timer(key, event),
            Event::UserTask(event) => self.user_task(key, event),
            Event::ConditionalSubscription(event) => self.conditional_subscription(key, event),
            Event::CompensationSubscription(event) => self.compensation_subscription(key, event),
            Event::JobBatch(event) => self.job_batch(event),
            Event::DecisionRequirements(event) => self.decision_requirements(key, event),
            Event::Form(event) => self.form(key, event),
            // These only sum up what other events did.
            Event::Deployment(_)
            | Event::ProcessInstanceModification(_)
            | Event::ProcessInstanceMigration(_)
            | Event::ConditionalEvaluation(_)
            | Event::VariableDocument(_)
            | Event::DecisionEvaluation(_)
            | Event::Escalation(_)
            | Event::Signal(_) => {}
        }
    }

    /// Whether a fault is planted.
    #[inline]
    pub fn fault(&self, fault: Fault) -> bool {
        self.faults.has(fault)
    }
}
