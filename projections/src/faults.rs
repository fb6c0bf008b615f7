//! Real bugs of other projection libraries, as switches. They show that the checks can fail.

use strum::{Display, EnumIter, EnumMessage, EnumString};

/// A planted fault. It is printed and parsed as its id, such as `P3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumMessage, EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Fault {
    /// The reader passes a position that is taken but not yet visible (JasperFx/marten#1629).
    #[strum(serialize = "P1")]
    ReaderSkipsUncommittedEvent,
    /// The reader gives a gap up after a fixed time, though its writer lives (JasperFx/marten#3122).
    #[strum(serialize = "P2")]
    ReaderGivesUpOnGap,
    /// The reader passes a dead gap only if an event follows it (JasperFx/marten#2681).
    #[strum(serialize = "P3")]
    ReaderStallsAtLastGap,
    /// A count keeps no record of what it has counted (camunda/camunda#51122).
    #[strum(serialize = "P4")]
    CountIgnoresLedger,
    /// A batch's rows and its checkpoint commit apart (camunda/camunda#55352).
    #[strum(serialize = "P5")]
    CheckpointCommitsApart,
    /// A shared row is loaded, changed and saved with no lock (JasperFx/marten#3488).
    #[strum(serialize = "P6")]
    SharedRowSavedWithoutLock,
    /// What a handler cached for a dropped batch stays for the next (JasperFx/marten#4730).
    #[strum(serialize = "P7")]
    DroppedBatchStaysCached,
    /// Extending a claim does not test who owns it (AxonIQ/AxonFramework#422).
    #[strum(serialize = "P8")]
    ClaimIgnoresOwner,
    /// Unlocking matches on the lock's name alone (lukas-krecan/ShedLock#74).
    #[strum(serialize = "P9")]
    UnlockIgnoresOwner,
    /// An event that is routed to nobody is never acknowledged (commanded/commanded#185).
    /// There are no saga instances here, so it is an event that the handler does not want.
    #[strum(serialize = "P10")]
    UnwantedEventNeverAcknowledged,
    /// The checkpoint passes an event that waits in memory for its retry (kurrent-io/KurrentDB#1301).
    #[strum(serialize = "P11")]
    CheckpointOverlooksRetryQueue,
}

impl Fault {
    /// What goes wrong, in one line.
    pub fn description(self) -> &'static str {
        self.get_documentation().and_then(|text| text.split(" (").next()).unwrap_or_default()
    }
}

/// The faults that are switched on. Without the cargo feature `faults` it is always empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    #[cfg(feature = "faults")]
    planted: u16,
}

impl Faults {
    /// Whether the fault is on.
    #[cfg(feature = "faults")]
    pub fn has(self, fault: Fault) -> bool {
        self.planted & (1 << fault as u16) != 0
    }

    /// Whether the fault is on, which it never is in this build.
    #[cfg(not(feature = "faults"))]
    pub fn has(self, _: Fault) -> bool {
        false
    }
}

#[cfg(feature = "faults")]
impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        Faults { planted: faults.into_iter().fold(0, |bits, fault| bits | 1 << fault as u16) }
    }
}
