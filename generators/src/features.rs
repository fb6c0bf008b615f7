//! The parts of BPMN and of an engine's API that a case can use.

use enumflags2::{BitFlags, bitflags};
use serde::{Deserialize, Serialize};

/// Something that the generator can leave out: for swarm testing, because a subject lacks it, or
/// because a user switched it off. None start and end events and sequence flows are always on.
#[bitflags]
#[repr(u128)]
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
    strum::EnumMessage,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    // Tasks.
    /// Service tasks, completed as jobs.
    ServiceTask,
    /// Send tasks, completed as jobs.
    SendTask,
    /// Script tasks that a job worker does.
    ScriptJob,
    /// Business rule tasks that a job worker does.
    BusinessRuleJob,
    /// Script tasks with a FEEL script.
    ScriptTask,
    /// Business rule tasks that call a decision. Without [`Feature::Decision`] it is missing.
    DecisionTask,
    /// Native user tasks.
    UserTask,
    /// User tasks that are jobs.
    UserTaskJob,
    /// Receive tasks.
    ReceiveTask,
    /// Manual tasks, which pass straight through.
    ManualTask,
    /// Plain tasks, which pass straight through.
    UndefinedTask,

    // Gateways.
    /// Exclusive gateways, with plain conditions on variables that are always set.
    ExclusiveGateway,
    /// Parallel forks and joins.
    ParallelGateway,
    /// Inclusive forks and joins.
    InclusiveGateway,
    /// Event-based gateways.
    EventBasedGateway,

    // Scopes.
    /// Embedded subprocesses.
    SubProcess,
    /// Event subprocesses.
    EventSubProcess,
    /// Call activities.
    CallActivity,
    /// Calls bound to a deployment or a version tag, and calls that hold variables back.
    CallBinding,
    /// Ad-hoc subprocesses.
    AdHocSubProcess,
    /// Ad-hoc subprocesses that a job worker drives.
    AdHocWorker,
    /// Parallel multi-instance activities.
    ParallelMultiInstance,
    /// Sequential multi-instance activities.
    SequentialMultiInstance,
    /// Output collections of multi-instance activities and ad-hoc subprocesses.
    OutputCollection,
    /// Completion conditions of multi-instance activities and ad-hoc subprocesses.
    CompletionCondition,

    // Kinds of event.
    /// Events that wait for a message, and the command that publishes one.
    MessageEvent,
    /// Message throw and end events, which are jobs.
    MessageThrow,
    /// Timers with a duration, and moves of the clock.
    TimerEvent,
    /// Timers with a date.
    TimerDate,
    /// Timers with a repeating interval.
    TimerCycle,
    /// Timers with a cron expression.
    TimerCron,
    /// Events that wait for a signal, and the command that broadcasts one.
    SignalEvent,
    /// Signal throw and end events.
    SignalThrow,
    /// Error end events, and the events that catch errors.
    ErrorEvent,
    /// Escalation events.
    EscalationEvent,
    /// Error and escalation catches without a code.
    CatchAll,
    /// Link events.
    LinkEvent,
    /// Terminate end events.
    TerminateEvent,
    /// Compensation events and handlers.
    CompensationEvent,
    /// Conditional events.
    ConditionalEvent,
    /// Intermediate throw events that throw nothing.
    NoneThrow,

    // Positions of events.
    /// Processes that a message, timer, signal or condition starts.
    TypedStart,
    /// Intermediate catch events.
    CatchEvent,
    /// Boundary events.
    BoundaryEvent,
    /// Boundary events and event subprocesses that do not interrupt.
    NonInterrupting,

    // Structure.
    /// Flows that lead back.
    Loop,
    /// Several flows out of a node that is no gateway.
    ImplicitFork,
    /// Several flows into a node that is no gateway or end event.
    ImplicitMerge,
    /// Paths that stop without an end event.
    ImplicitEnd,
    /// Several tokens on one flow, as after a fork whose branches merge without a join.
    TwoTokens,
    /// Joins at which a token may wait for ever.
    StuckJoin,
    /// Flows from one branch into another, so that blocks do not nest.
    CrossingFlow,
    /// Exclusive gateways at which several conditions can be true at once.
    OverlappingConditions,
    /// In a few cases, dozens of blocks of one kind in a row.
    LongModel,

    // Data.
    /// Input mappings.
    InputMapping,
    /// Output mappings.
    OutputMapping,
    /// FEEL beyond plain conditions: lists, contexts, functions, missing variables.
    RichExpression,
    /// Expressions for job types, retries, names, codes, timers and process ids.
    ComputedAttribute,
    /// Models that raise incidents: failing expressions, no true condition, uncaught errors.
    Incident,
    /// Variables that come with a completion, an error, a message or a signal.
    ResultVariables,
    /// Values of any type, such as huge and decimal numbers, NUL and nested objects.
    AwkwardValue,
    /// Execution listeners.
    ExecutionListener,
    /// Task listeners.
    TaskListener,

    // Files.
    /// Processes that do not call each other.
    SeveralProcesses,
    /// Deployments after the first: new versions and duplicates.
    SeveralVersions,
    /// `.dmn` files: tables with every hit policy, literal expressions and required decisions.
    Decision,
    /// `.form` files, which are deployed beside the processes, and user tasks that link to them.
    Form,
    /// Deployments that break a rule.
    UndeployableFile,

    // Client operations.
    /// More than one instance.
    SeveralInstances,
    /// Deleting definitions.
    DeleteDefinition,
    /// Creating an instance at chosen elements.
    StartInstructions,
    /// Creating an instance and awaiting its result.
    AwaitResult,
    /// Canceling instances.
    Cancel,
    /// Activating jobs, which can then time out.
    ActivateJobs,
    /// Failing jobs.
    FailJob,
    /// Throwing errors from jobs.
    ThrowError,
    /// Updating a job's retries and time-out.
    UpdateJob,
    /// Resolving incidents.
    ResolveIncident,
    /// Setting variables.
    SetVariables,
    /// Messages with a time to live.
    MessageBuffer,
    /// Messages with an id.
    MessageId,
    /// The command that correlates a message or is rejected.
    CorrelateMessage,
    /// Assigning and claiming user tasks.
    AssignUserTask,
    /// Updating user tasks.
    UpdateUserTask,
    /// Modifying instances.
    Modify,
    /// Migrating instances.
    Migrate,
    /// Commands with bad arguments, or that the target's state does not allow.
    InvalidCommand,
    /// Commands for what has ended.
    EndedTarget,
    /// Commands for what never existed.
    UnknownTarget,
    /// Commands that are accepted and change nothing.
    NoEffect,
    /// In a few cases, steps that lead back to where they began are taken hundreds of times.
    LongPath,

    // Schedules.
    /// Steps that do not wait for the engine to go idle.
    Race,
    /// Small batch limits.
    BatchLimit,
    /// Several partitions.
    Partitions,
    /// Sweeps at chosen moments.
    Sweep,
    /// Sends between partitions that are lost.
    LostSend,
    /// Sends between partitions that arrive twice.
    RepeatedSend,
    /// Sends between partitions that overtake others.
    ReorderedSend,
    /// A follower that replays in chosen steps.
    LaggingReplay,
    /// Snapshots.
    Snapshot,
    /// Cutting the log after a snapshot.
    Compaction,
    /// Crashes and restarts.
    Restart,
    /// Promotions of a follower.
    Failover,
    /// Starting as an earlier release, and upgrading.
    Upgrade,
    /// Pausing and resuming a partition.
    Pause,
    /// Commands that fail half-way.
    InjectedError,
    /// Low limits on the bytes of a batch, with values that are large enough to meet them.
    BatchBytes,
    /// Commits that lag for several steps, across snapshots and crashes.
    LaggingCommit,
    /// Sweeps that stop half-way, while the engine processes commands.
    SplitSweep,
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(BitFlags<Feature, u128>);

impl Features {
    /// Every feature.
    pub fn all() -> Self {
        Features(BitFlags::all())
    }

    /// Every feature but the schedules, which need control over an engine's inner steps.
    pub fn without_schedules() -> Self {
        Features::all().iter().filter(|&feature| feature < Feature::Race).collect()
    }

    /// Whether the set has this feature.
    pub fn has(self, feature: Feature) -> bool {
        self.0.contains(feature)
    }

    /// The set with this feature.
    pub fn with(self, feature: Feature) -> Self {
        Features(self.0 | feature)
    }

    /// The features that both sets have.
    pub fn intersection(self, other: Features) -> Self {
        Features(self.0 & other.0)
    }

    /// The set without this feature.
    pub fn without(self, feature: Feature) -> Self {
        Features(self.0 & !feature)
    }

    /// Its features, in order.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        self.0.iter()
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        Features(features.into_iter().collect())
    }
}
