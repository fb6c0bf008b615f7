//! The rules that are Camunda's rather than BPMN's.

use enumflags2::{BitFlags, bitflags};
use serde::{Deserialize, Serialize};

/// A rule that is Camunda's rather than BPMN's, which another engine can waive.
#[bitflags]
#[repr(u32)]
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// An exclusive gateway takes the first true flow in the file, unless it takes the last.
    FirstTrueFlow,
    /// A failure stops only its own path, as an incident.
    Incidents,
    /// An inclusive join also waits for a token that could reach one of its filled flows.
    InclusiveJoinWaits,
    /// A path sees at once what a concurrent path writes.
    SharedVariables,
    /// A message waits for a subscription until its time to live is over.
    MessageBuffer,
    /// A message goes to one subscription of each process: not to all, and not to only one
    /// process.
    OneCorrelation,
    /// A signal reaches every instance.
    GlobalSignals,
    /// A cycle fires once for all the slots that the clock has passed.
    CycleSkipsMissedSlots,
    /// Compensation handlers start all at once, not in reverse order.
    ConcurrentCompensation,
    /// A token starts its node at once, also while an earlier one is still there.
    ConcurrentTokens,
    /// One of an activity's events catches an error or escalation: its exact code before a
    /// catch-all.
    OneCatcher,
    /// An escalation that interrupts stops its thrower at once.
    EscalationStopsThrower,
    /// A signal triggers all of its subscriptions before any of their paths moves on.
    SimultaneousSignal,
    /// A modification, a migration or a start instruction is refused wherever Camunda 8 refuses it.
    OperationLimits,
    /// An exclusive gateway takes the last true flow in the file.
    LastTrueFlow,
    /// A subprocess subscribes to its boundary events once its start event has completed, and a
    /// task that does not wait subscribes to none.
    LateSubscriptions,
    /// A write passes a scope that holds an equal value.
    EqualWritePasses,
    /// An exact code comes before any catch-all of an activity, and an interrupted scope ends the
    /// look-up within its process.
    ZeebeCatchLookup,
    /// A condition fires after the step whose write made it true, if it is still awaited then.
    LateConditions,
    /// A scope that an event subprocess has interrupted still listens to its boundary events.
    LastingBoundaries,
    /// An event subprocess also starts while only other event subprocesses keep its scope alive.
    LastingHandlers,
    /// An inclusive join waits for an activity from which only a boundary event leads to it.
    JoinsAwaitBoundaries,
    /// What a multi-instance child writes reaches the scopes around its activity.
    LoopWritesPropagate,
    /// What a called process writes reaches its caller only when it completes.
    CallsKeepWrites,
    /// A user task raises an incident if the form that it links to is not deployed.
    LinkedForms,
    /// A non-interrupting event subprocess also catches an escalation from inside itself.
    ReentrantHandlers,
    /// The variables of a boundary event's message or signal skip its activity's local variables.
    BoundariesSkipLocals,
    /// The variables of a job's error go to the event that catches it, not to the task's scopes.
    ErrorsCarryVariables,
}

impl crate::World {
    /// From now on, does as BPMN says where Zeebe does otherwise. This suits a file of plain BPMN.
    pub fn follow_the_standard(&mut self) {
        use Rule::{EqualWritePasses, LastTrueFlow, LateSubscriptions, ZeebeCatchLookup};
        self.waived |= LastTrueFlow | LateSubscriptions | EqualWritePasses | ZeebeCatchLookup;
    }
}

/// A set of rules. The default for the second parameter would crash Rust 1.95 in `all_or_nothing`.
pub(crate) type Rules = BitFlags<Rule, u32>;
