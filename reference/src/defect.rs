//! Zeebe's bugs, which the reference model plays only when it is asked to.

use enumflags2::{BitFlags, bitflags};
use twinrun_bpmn::Value;

use crate::World;
use crate::observation::JobState;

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
    /// A cycle that has missed a slot fires twice at once.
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
    /// and throws an exception when a path ends.
    AdHocWithoutOutputList,
    /// The start event of an event subprocess takes the oldest trigger that waits in its scope,
    /// whichever event that is for.
    HandlerTakesWrongTrigger,
    /// A modification loses a trigger that has interrupted a scope and has yet to start its event.
    ModifyLosesTrigger,
    /// A scope does not end when it is terminated while it runs another scope's compensation
    /// handler.
    CancelHangsAfterCompensation,
    /// A user task that is migrated during a transition goes on with the listeners of its old
    /// element.
    MigratedTaskKeepsElement,
    /// An interrupting event subprocess leaves the tokens at joins on record, where a migration or a
    /// modification meets them.
    DroppedTokensStay,
    /// A correlation that is sent again is refused, which frees a buffered message that was taken.
    /// It then goes to a second subscription of the same process.
    MessageCorrelatesTwice,
    /// A broadcast that is delivered again triggers again (camunda/camunda#13943).
    SignalRepeats,
    /// An expression's whole number that does not fit in 64 bits is cut to its lowest 64.
    BigNumberWraps,
    /// In a multi-instance subprocess, an interrupting event subprocess catches its own escalation,
    /// and starts again for ever.
    HandlerCatchesItself,
    /// A checker's command that does not fit in a batch is written again for ever.
    OversizedCommandRepeats,
    /// A command that is queued for an instance throws an exception if the instance has ended and
    /// its definition has been deleted meanwhile.
    DeletionOvertakesCommand,
    /// A task listener that completes just as its user task goes throws an exception.
    ListenerOutlivesTask,
    /// When the incident of a multi-instance child's completion is resolved, what completed in the
    /// child is compensated twice.
    CompensatedTwice,
    /// A modification makes a subprocess inside a scope that is not open, where it can never end.
    ModifyEntersClosedScope,
    /// A modification or a migration of an instance that is terminating is not refused, and can
    /// leave the instance or a part of it behind.
    OperatesOnTerminating,
    /// A migration leaves behind what an element was about to do, and which of its events
    /// interrupt. So a trigger, a token or a payload may be lost.
    MigrationKeepsOldEvents,
    /// A buffered message is offered for ever to an event subprocess inside another, which
    /// refuses it.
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
    /// An inclusive join does not wait for a token that has left a link throw event, or that a
    /// modification has queued.
    InclusiveJoinFiresEarly,
    /// A user task that is terminated a second time goes without its `canceling` listeners.
    SecondTerminationSkipsListeners,
    /// A signal is taken by an element that has just taken another trigger. That can throw an
    /// exception, or leave the instance without a token.
    SignalTakenTooLate,
}

/// A set of defects. See [`Rules`](crate::rule::Rules) for the second parameter.
pub(crate) type Defects = BitFlags<Defect, u64>;

/// What happens at some point of a case, without which some defects cannot show.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mishaps {
    pub leader_crashes: bool,
    /// A command that changes definitions fails half-way.
    pub definitions_roll_back: bool,
    /// A signal has been broadcast, and so can be delivered again.
    pub has_broadcast: bool,
    /// A send may have been repeated while a buffered message was taken, which frees that message.
    pub has_freed_message: bool,
    pub has_closed_subscription: bool,
    /// A send may have been repeated since then, which opens that subscription again.
    pub has_reopened_subscription: bool,
    /// The defects that may have spoilt something which shows only later.
    pub lasting: Defects,
}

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

impl World {
    /// From now on, goes wrong as Zeebe does in these ways, and takes steps in Zeebe's order.
    ///
    /// The two defects of inclusive joins have one cause, so they take effect only together.
    pub fn play_defects(&mut self, defects: impl IntoIterator<Item = Defect>) {
        self.defects = defects.into_iter().collect();
        self.has_zeebes_order = true;
    }

    /// The defects that have made this world differ from a sound engine's.
    pub fn defects_played(&self) -> Vec<Defect> {
        self.defects_played.get().iter().collect()
    }

    pub(crate) fn has_defect(&self, defect: Defect) -> bool {
        self.defects.contains(defect)
    }

    pub(crate) fn has_played(&self, defect: Defect) -> bool {
        self.defects_played.get().contains(defect)
    }

    /// Notes that Zeebe may go wrong here, in a way that is not played.
    pub(crate) fn suspect(&self, defect: Defect) {
        self.suspects.set(self.suspects.get() | (self.defects & defect));
    }

    /// The same, if the harm may show at any later step.
    pub(crate) fn suspect_from_now_on(&mut self, defect: Defect) {
        self.mishaps.lasting |= self.defects & defect;
    }

    /// The same, for a late effect of a defect that has been played or noted.
    pub(crate) fn suspect_if_played(&self, defect: Defect) {
        self.suspects.set(self.suspects.get() | (self.defects_played.get() & defect));
    }

    /// Notes a step for an instance that is gone.
    pub(crate) fn suspect_stale_step(&self) {
        self.suspect_if_played(Defect::NestedHandlerLeaks);
        if self.catalogue.values().any(|versions| versions.has_deleted()) {
            self.suspect(Defect::DeletionOvertakesCommand);
        }
    }

    /// Notes what may have gone wrong because something was sent twice, now or earlier.
    pub(crate) fn suspect_repeats(&mut self, may_repeat_now: bool) {
        if may_repeat_now && self.mishaps.has_broadcast {
            self.suspect(Defect::SignalRepeats);
        }
        if may_repeat_now && self.settings.partitions > 1 && self.mishaps.has_closed_subscription {
            self.mishaps.has_reopened_subscription = true;
            self.suspect(Defect::RepeatedOpenLeaks);
        }
        if self.has_defect(Defect::MessageCorrelatesTwice) {
            self.mishaps.has_freed_message = (may_repeat_now || self.mishaps.has_freed_message)
                && self.mailboxes.values().any(|mailbox| mailbox.has_taken_message());
        }
        if self.mishaps.has_freed_message {
            self.suspect(Defect::MessageCorrelatesTwice);
        }
    }

    /// Notes a backoff that was missed, since a restart or another backoff may end it at any time.
    pub(crate) fn suspect_missed_backoff(&self) {
        let mut jobs = self.all_elements().filter_map(|element| element.job.as_ref());
        if self.has_played(Defect::BackoffNeverEnds)
            && jobs.any(|(_, job)| matches!(job.state, JobState::Backoff { until_ms } if until_ms <= self.now_ms))
        {
            self.suspect(Defect::BackoffNeverEnds);
        }
    }

    /// Notes an expression's result that Zeebe may have cut.
    pub(crate) fn suspect_big_number(&self, value: &Value) {
        fn is_big(value: &Value) -> bool {
            match value {
                Value::Float(number) => number.0.abs() >= i64::MAX as f64,
                Value::List(items) => items.iter().any(is_big),
                Value::Object(entries) => entries.values().any(is_big),
                _ => false,
            }
        }
        if self.has_defect(Defect::BigNumberWraps) && is_big(value) {
            self.suspect(Defect::BigNumberWraps);
        }
    }

    /// The same as [`World::plays`], for a defect that shows only sometimes.
    pub(crate) fn may_play(&mut self, defect: Defect) -> bool {
        self.has_defect(defect) && self.choose(2) == 1 && self.plays(defect)
    }

    /// Whether to go wrong in this way. Ask only where that makes a difference, as it is noted.
    pub(crate) fn plays(&self, defect: Defect) -> bool {
        self.defects_played.set(self.defects_played.get() | (self.defects & defect));
        self.has_defect(defect)
    }
}
