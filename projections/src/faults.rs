//! Real bugs of other projection libraries, as switches. They show that the checks can fail.

use strum::{Display, EnumIter, EnumMessage, EnumString};

/// A planted fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumMessage, EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Fault {
    /// The reader passes a position that is taken but not yet visible (JasperFx/marten#1629).
    P1,
    /// The reader gives a gap up after a fixed time, though its writer lives (JasperFx/marten#3122).
    P2,
    /// The reader passes a dead gap only if an event follows it (JasperFx/marten#2681).
    P3,
    /// A count keeps no record of what it has counted (camunda/camunda#51122).
    P4,
    /// A batch's rows and its checkpoint commit apart (camunda/camunda#55352).
    P5,
    /// A shared row is loaded, changed and saved with no lock (JasperFx/marten#3488).
    P6,
    /// What a handler cached for a dropped batch stays for the next (JasperFx/marten#4730).
    P7,
    /// Extending a claim does not test who owns it (AxonIQ/AxonFramework#422).
    P8,
    /// Unlocking matches on the lock's name alone (lukas-krecan/ShedLock#74).
    P9,
    /// An event that is routed to nobody is never acknowledged (commanded/commanded#185).
    /// There are no saga instances here, so it is an event that the handler does not want.
    P10,
}

impl Fault {
    /// What goes wrong, in one line.
    pub fn description(self) -> &'static str {
        self.get_documentation().and_then(|text| text.split(" (").next()).unwrap_or_default()
    }
}

/// The faults that are switched on. Without the cargo feature `faults` it is always empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults(u16);

impl Faults {
    /// Whether the fault is on.
    pub fn has(self, fault: Fault) -> bool {
        cfg!(feature = "faults") && self.0 & (1 << fault as u16) != 0
    }
}

#[cfg(feature = "faults")]
impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        Faults(faults.into_iter().fold(0, |bits, fault| bits | 1 << fault as u16))
    }
}
