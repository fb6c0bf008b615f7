//! Publicly reported bugs of real engines, each of which can be planted in this one.

macro_rules! faults {
    ($($id:ident: $description:literal,)*) => {
        /// A bug that can be planted: `R` for replay and recovery, `S` for execution semantics.
        /// Planting takes the cargo feature `faults`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        #[strum(ascii_case_insensitive)]
        pub enum Fault {
            $(#[doc = concat!($description, ".")] $id,)*
        }

        impl Fault {
            /// Every fault.
            pub const ALL: &[Fault] = &[$(Fault::$id),*];

            /// What goes wrong, in one line.
            pub fn description(self) -> &'static str {
                match self {
                    $(Fault::$id => $description,)*
                }
            }
        }
    };
}

faults! {
    R1: "Replay commits after each event, so a snapshot can hold part of a batch",
    R2: "Replay stores the event's own position as last processed, not its command's",
    R3: "Replay does not raise the stored key counter",
    R4: "Replay moves the last processed position back while it skips what a snapshot holds",
    R5: "Replay raises the key counter from keys that clients chose",
    R6: "A job's deadline is worked out from the clock when its event is applied",
    R7: "A rejected deployment stays in the cache of definitions",
    R8: "A rolled-back close of a message subscription stays on the retry list",
    R9: "Cached version entries share the value that was read last",
    R10: "A deleted definition stays in the cache",
    R11: "A processor stores that a caller awaits a result, with no event",
    R12: "A new release changes what an old version of an event does to the job index",
    R13: "An event in an unknown version is passed over",
    R14: "A new release reads old models under its own parser rules",
    R15: "An exclusive gateway tries its flows in the order of a hash map",
    S1: "A parallel join counts tokens, whichever flow they came by",
    S2: "Tokens of an earlier pass count again at a join",
    S3: "A join is tested when a flow is taken, not when its tokens are consumed",
    S4: "An inclusive join consumes surplus tokens without counting them",
    S5: "An interrupting event subprocess leaves tokens parked at a join",
    S6: "A terminate end event does not mark its scope as interrupted",
    S7: "A finishing child asks its terminating call activity to complete",
    S8: "A terminated boundary event does not start the event subprocess that waits for it",
    S9: "A boundary event that cannot proceed keeps its terminating scope waiting",
    S10: "A message that starts an instance can correlate to it again",
    S11: "A new subscription takes an expired message",
    S12: "A resent correlation triggers its event again",
    S13: "Each timer sweep queues another trigger for a due timer",
    S14: "A multi-instance body completes while activations of its children are queued",
    S15: "A retried multi-instance child takes its index from the body's counter",
    S16: "A multi-instance child's output mappings run before its output is collected",
    S17: "An error that a called process caught is caught again by the caller",
    S18: "A terminated element leaves its job's result behind",
    S19: "A job that fails with a backoff stays in the index of available jobs",
    S20: "A timer cycle fires once for every missed period",
    S21: "A modification activates an element in a scope that it terminates",
    S22: "A migrated instance keeps its message start lock under the old process id",
    S23: "A terminated compensation throw event leaves its subscriptions behind",
}

/// A set of faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults(u64);

impl Faults {
    /// Whether this build can plant faults.
    const ARE_BUILT: bool = cfg!(feature = "faults");

    /// Whether the fault is planted. It never is without the cargo feature `faults`.
    #[inline]
    pub fn has(self, fault: Fault) -> bool {
        Self::ARE_BUILT && self.0 & (1 << fault as u32) != 0
    }
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        Faults(faults.into_iter().fold(0, |bits, fault| bits | (1 << fault as u32)))
    }
}
