//! Publicly reported bugs of real engines, each of which can be planted in this one.

use std::fmt;
use std::str::FromStr;

#[cfg(feature = "faults")]
pub(crate) mod closing_notes;
#[cfg(feature = "faults")]
pub(crate) mod version_cache;

macro_rules! faults {
    ($($id:ident $name:ident: $description:literal,)*) => {
        /// A bug that can be planted, if the cargo feature `faults` is on.
        ///
        /// A fault is printed and parsed as its id, such as `S9`. An id begins with `R` for replay
        /// and recovery, or with `S` for execution semantics.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Fault {
            $(#[doc = concat!(stringify!($id), ": ", $description, ".")] $name,)*
        }

        impl Fault {
            /// Every fault.
            pub const ALL: &[Fault] = &[$(Fault::$name),*];

            /// What goes wrong, in one line.
            pub fn description(self) -> &'static str {
                match self {
                    $(Fault::$name => $description,)*
                }
            }

            fn id(self) -> &'static str {
                match self {
                    $(Fault::$name => stringify!($id),)*
                }
            }
        }
    };
}

faults! {
    R1 ReplayCommitsEachEvent:
        "Replay commits after each event, so a snapshot can hold part of a batch",
    R2 ReplayStoresEventPosition:
        "Replay stores the event's own position as last processed, not its command's",
    R3 ReplayForgetsKeyCounter:
        "Replay does not raise the stored key counter",
    R4 ReplayRewindsLastProcessed:
        "Replay moves the last processed position back while it skips what a snapshot holds",
    R5 ReplayTrustsClientKeys:
        "Replay raises the key counter from keys that clients chose",
    R6 DeadlineFromApplierClock:
        "A job's deadline is worked out from the clock when its event is applied",
    R7 RejectedDeploymentStaysCached:
        "A rejected deployment stays in the cache of definitions",
    R8 RolledBackCloseIsResent:
        "A rolled-back close of a message subscription stays on the retry list",
    R9 CachedVersionsShareValue:
        "Cached version entries share the value that was read last",
    R10 DeletedDefinitionStaysCached:
        "A deleted definition stays in the cache",
    R11 AwaitedResultHasNoEvent:
        "A processor stores that a caller awaits a result, with no event",
    R12 ReleaseChangesOldApplier:
        "A new release changes what an old version of an event does to the job index",
    R13 UnknownEventVersionSkipped:
        "An event in an unknown version is passed over",
    R14 ReleaseRereadsOldModels:
        "A new release reads old models under its own parser rules",
    R15 GatewayUsesHashOrder:
        "An exclusive gateway tries its flows in the order of a hash map",
    R16 SnapshotOvertakesCommit:
        "After a command that wrote no event, a snapshot does not wait for what it holds to commit",
    R17 CommandLeavesNoRecord:
        "An update that changes nothing in a job leaves no record, so recovery processes it again",
    S1 JoinCountsTokensOfAnyFlow:
        "A parallel join counts tokens, whichever flow they came by",
    S2 JoinReusesOldTokens:
        "Tokens of an earlier pass count again at a join",
    S3 JoinTestedOnArrival:
        "A join is tested when a flow is taken, not when its tokens are consumed",
    S4 InclusiveJoinLosesSurplus:
        "An inclusive join consumes surplus tokens without counting them",
    S5 InterruptionLeavesJoinTokens:
        "An interrupting event subprocess leaves tokens parked at a join",
    S6 TerminateEndDoesNotInterrupt:
        "A terminate end event does not mark its scope as interrupted",
    S7 ChildCompletesTerminatingCaller:
        "A finishing child asks its terminating call activity to complete",
    S8 BoundaryBlocksEventSubProcess:
        "A terminated boundary event does not start the event subprocess that waits for it",
    S9 BoundaryKeepsScopeWaiting:
        "A boundary event that cannot proceed keeps its terminating scope waiting",
    S10 StartMessageCorrelatesAgain:
        "A message that starts an instance can correlate to it again",
    S11 ExpiredMessageCorrelates:
        "A new subscription takes an expired message",
    S12 ResentMessageTriggersAgain:
        "A resent correlation triggers its event again",
    S13 TimerSweepQueuesDuplicates:
        "Each timer sweep queues another trigger for a due timer",
    S14 BodyCompletesBeforeChildren:
        "A multi-instance body completes while activations of its children are queued",
    S15 RetriedChildTakesWrongItem:
        "A retried multi-instance child takes its index from the body's counter",
    S16 OutputMappedBeforeCollected:
        "A multi-instance child's output mappings run before its output is collected",
    S17 CaughtErrorReachesCaller:
        "An error that a called process caught is caught again by the caller",
    S18 TerminationLeavesJobResult:
        "A terminated element leaves its job's result behind",
    S19 BackoffJobStaysActivatable:
        "A job that fails with a backoff stays in the index of available jobs",
    S20 CycleFiresMissedPeriods:
        "A timer cycle fires once for every missed period",
    S21 ModificationAddsToTerminatedScope:
        "A modification activates an element in a scope that it terminates",
    S22 MigrationKeepsOldStartLock:
        "A migrated instance keeps its message start lock under the old process id",
    S23 CompensationLeavesSubscriptions:
        "A terminated compensation throw event leaves its subscriptions behind",
    S24 SweepMarksAfterWriting:
        "A sweep marks its command as in flight after the processor may have cleared the mark",
    S25 BusySubscriptionMissesMessage:
        "A message passes by a subscription that has yet to confirm the one before",
    S26 HandlerCompletesOtherThrow:
        "A compensation handler that ends completes the throw event of another scope",
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl FromStr for Fault {
    type Err = strum::ParseError;

    fn from_str(id: &str) -> Result<Self, Self::Err> {
        let found = Fault::ALL.iter().find(|fault| fault.id().eq_ignore_ascii_case(id));
        found.copied().ok_or(strum::ParseError::VariantNotFound)
    }
}

/// The faults that are planted in an engine. Without the cargo feature `faults` it is always empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    #[cfg(feature = "faults")]
    planted: u64,
    /// Stands in for the order of a hash map, which differs between processes.
    #[cfg(feature = "faults")]
    pub(crate) hash_seed: u64,
}

#[cfg(feature = "faults")]
impl Faults {
    #[inline]
    pub(crate) fn has(self, fault: Fault) -> bool {
        self.planted & (1 << fault as u32) != 0
    }

    pub(crate) fn with_other_hash_order(self) -> Self {
        Faults { hash_seed: self.hash_seed + 1, ..self }
    }

    fn with(self, fault: Fault) -> Self {
        Faults { planted: self.planted | (1 << fault as u32), ..self }
    }
}

#[cfg(not(feature = "faults"))]
impl Faults {
    #[inline]
    pub(crate) fn has(self, _: Fault) -> bool {
        false
    }

    fn with(self, _: Fault) -> Self {
        self
    }
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        faults.into_iter().fold(Faults::default(), Faults::with)
    }
}
