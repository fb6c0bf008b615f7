//! Zeebe's bugs, which the reference model plays only when it is asked to.

mod playing;
mod suspecting;
mod waiting_triggers;

use enumflags2::{BitFlags, bitflags};

pub(crate) use suspecting::Mishaps;

/// A bug of Zeebe 8.10.0. Its known case is `corpus/zeebe-NAME`, or `zeebe-NAME-observed` where
/// the first is one that another check fails.
#[bitflags]
#[repr(u64)]
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumIter,
    strum::EnumMessage,
    strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Defect {
    /// An inclusive join waits for ever when the branch that it waits for takes another way
    /// (camunda/camunda#19460).
    InclusiveJoinHangs,
    /// An inclusive join that gets two tokens on one flow fires once, and the other token stays
    /// (camunda/camunda#19464).
    InclusiveJoinSurplusToken,
    /// A message that is published while an earlier one is on its way to the same subscription is
    /// lost, unless it is buffered (camunda/camunda#3012).
    LostMessage,
    /// A cycle that has missed a slot fires twice at once (camunda/camunda#63687).
    LateCycleFiresTwice,
    /// An output mapping that reads a multi-instance output list misses its own child's entry
    /// (camunda/camunda#23658).
    OutputListOneBehind,
    /// When another subscription of an element fails, a conditional one opens all the same, and
    /// once more each time that the incident is resolved.
    HalfSubscribed,
    /// A start instruction at an inclusive gateway is accepted, and the gateway never runs.
    StartAtInclusiveGateway,
    /// An element that starts without a flow takes the count of a token that waits at a join, so
    /// its scope can end with that token in it.
    JoinTokenUncounted,
    /// An escalation from an interrupting event subprocess hangs if an interrupting event
    /// subprocess of the same scope matches it.
    EscalationInHandlerHangs,
    /// A compensation throw waits for ever for a handler that was terminated.
    TerminatedHandlerBlocksThrow,
    /// When a modification ends an instance that a message started, or a migration takes it to
    /// another process, the next buffered message starts no instance.
    ModifySkipsBufferedMessage,
    /// An ad-hoc subprocess whose completion condition fails keeps the path's output, and collects
    /// it again when the incident is resolved.
    AdHocOutputTwice,
    /// An event subprocess inside an interrupting one is never triggered.
    NestedHandlerIgnored,
    /// An interrupting event subprocess inside another event subprocess terminates what runs there,
    /// and then never starts.
    NestedHandlerNeverStarts,
    /// An event subprocess ends without closing the subscriptions of those inside it.
    NestedHandlerLeaks,
    /// A backoff that is checked in the millisecond in which it ends goes on until another backoff
    /// ends, or for ever.
    BackoffNeverEnds,
    /// The result of an awaited instance is never sent if its leader has restarted.
    AwaitedResultLost,
    /// After a modification in an interrupted scope, an error or escalation that one of its event
    /// subprocesses matches is lost, and its thrower hangs.
    ReopenedScopeCatchesNothing,
    /// A listener's variables are dropped at a parallel gateway, and at an instance that has taken
    /// an interrupting trigger.
    ListenerVariablesDropped,
    /// When an incident other than a failed expression is resolved, only the first start listener
    /// runs again.
    RetrySkipsListeners,
    /// A buffered message that reaches a subscription just as it closes may count as delivered, so
    /// no other instance of the process gets it.
    ClosingSubscriptionKeepsMessage,
    /// When a version is deleted, a call that is bound to its version tag finds no other version
    /// with that tag.
    DeletionHidesTag,
    /// A valid process with 32 or more elements is refused if Zeebe fails to sort their ids, which
    /// it can when some are shorter than eight bytes.
    SortRefusesModel,
    /// A static job type that reads as a number, such as `123`, raises an incident.
    NumericTypeFails,
    /// An interrupting event subprocess that a migration gives another id never completes.
    MigrationStrandsHandler,
    /// When a migration subscribes an element to a signal that it already awaits for another event,
    /// the new subscription is lost.
    MigrationDropsSignal,
    /// An instance that has an incident on its process's activation never starts if that is
    /// resolved after its definition was deleted.
    DeletionStrandsInstance,

    // What follows from the rest depends on Zeebe's caches, keys and counters. The reference model
    // does not play them, and only knows the circumstances in which they show.
    /// A command that names the wrong kind of element is not refused. It throws an exception, or
    /// acts on that element.
    WrongElementNotRefused,
    /// A modification terminates an element of another process instance, or a called instance
    /// whose call activity then waits for ever.
    ModifyTerminatesStranger,
    /// A definition that was deleted while it had an instance comes back when Zeebe's cache of
    /// definitions is dropped.
    DeletedDefinitionReturns,
    /// A deployment or deletion that is rolled back leaves its mark in the cache of definitions.
    RollbackKeepsCache,
    /// After a completion condition or a terminate end event, a child that was queued still starts,
    /// and may outlive its scope.
    ChildOutlivesScope,
    /// A scope completes although it has just got a child that came by no flow.
    ScopeEndsBeforeActivation,
    /// A multi-instance activity in a multi-instance ad-hoc subprocess throws an exception.
    AdHocInMultiInstance,
    /// An ad-hoc subprocess that a modification or a start instruction has made has no output list,
    /// and throws an exception when a path ends (camunda/camunda#55243).
    AdHocWithoutOutputList,
    /// The start event of an event subprocess, and a scope that ends, take the oldest trigger that
    /// waits in the scope, whichever event that is for.
    HandlerTakesWrongTrigger,
    /// A modification loses a trigger that has interrupted a scope and has yet to start its event.
    ModifyLosesTrigger,
    /// A scope does not end when it is terminated while it runs another scope's compensation
    /// handler.
    CancelHangsAfterCompensation,
    /// A user task that is migrated during a transition goes on with the listeners of its old
    /// element.
    MigratedTaskKeepsElement,
    /// An interruption of a scope leaves the tokens at its joins on record, where a migration or a
    /// modification meets them.
    DroppedTokensStay,
    /// A correlation that is sent again is refused, which frees a buffered message that was taken.
    /// It then goes to a second subscription of the same process.
    MessageCorrelatesTwice,
    /// A broadcast that is delivered again triggers again (camunda/camunda#13943).
    SignalRepeats,
    /// An expression's whole number that does not fit in 64 bits is cut to its lowest 64
    /// (camunda/camunda#63708).
    BigNumberWraps,
    /// In a multi-instance subprocess, an interrupting event subprocess catches its own escalation,
    /// and starts again for ever.
    HandlerCatchesItself,
    /// A checker's command that does not fit in a batch is written again for ever.
    OversizedCommandRepeats,
    /// A command that is queued for an instance throws an exception if its definition is deleted
    /// before the instance has begun, or after it has ended.
    DeletionOvertakesCommand,
    /// A task listener that completes just as its user task goes throws an exception.
    ListenerOutlivesTask,
    /// When an incident is resolved that kept a multi-instance child or an ad-hoc path from
    /// completing, what completed in it is compensated twice.
    CompensatedTwice,
    /// A modification acts inside a scope that is not open. It leaves there a subprocess that can
    /// never end, or a token on each flow into a join.
    ModifyEntersClosedScope,
    /// A modification or a migration of an instance that is terminating is not refused, and can
    /// leave the instance or a part of it behind.
    OperatesOnTerminating,
    /// A migration leaves behind what an element was about to do, and which of its events
    /// interrupt. So a trigger, a token or a payload may be lost.
    MigrationKeepsOldEvents,
    /// A subscription that refuses a buffered message as it opens is offered it again at every
    /// resend. That happens in a nested event subprocess, and after a completing scope is migrated.
    RefusedMessageSpins,
    /// An element whose execution listener completes goes on although its scope is being
    /// terminated, which can then hang.
    ListenerOutrunsTermination,
    /// A non-interrupting boundary event that starts while its scope is being terminated stays, and
    /// the scope hangs.
    LateEventBlocksTermination,
    /// A repeated send opens a message subscription again after it was closed, and that takes a
    /// message from the live ones.
    RepeatedOpenLeaks,
    /// An inclusive join does not wait for a token that has left a link throw event, that a
    /// modification has queued, or that is in a listener of the join and can loop back to it.
    InclusiveJoinFiresEarly,
    /// A user task that is terminated a second time goes without its `canceling` listeners.
    SecondTerminationSkipsListeners,
    /// A signal is taken by an element that has just taken another trigger. That can throw an
    /// exception, or leave the instance without a token.
    SignalTakenTooLate,
    /// When an activity is interrupted just as its job or last child completes, it completes with
    /// the boundary event's variables. It may instead end and leave no token.
    CompletionTakesWrongTrigger,
    /// A message subscription that is closed while its opening is still queued opens all the same,
    /// and takes a message from the live ones.
    CloseOvertakesOpen,
    /// A migration keeps a completed subprocess compensable only if it keeps a task inside it so,
    /// whether or not the subprocess's own boundary event is mapped.
    MigrationIgnoresSubprocessHandler,
    /// When the newest version is deleted, each partition sets the start timers of the one before.
    DeletionMultipliesTimers,
    /// A migration subscribes a task that does not wait to its boundary events, and the task's
    /// completion does not close those subscriptions.
    MigrationLeaksSubscription,
}

/// A set of defects. See [`Rules`](crate::rule::Rules) for the second parameter.
pub(crate) type Defects = BitFlags<Defect, u64>;

impl Defect {
    /// Every defect.
    pub fn all() -> impl Iterator<Item = Defect> {
        <Defect as strum::IntoEnumIterator>::iter()
    }

    /// What goes wrong, in one sentence.
    pub fn description(self) -> String {
        let lines = strum::EnumMessage::get_documentation(&self).unwrap_or_default();
        lines.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
