//! Timer definitions. Their dates lie around the start of a case, 2025-01-01T00:00:00Z.

use twinrun_bpmn::model::{Timer, TimerKind};

use super::builder::Builder;
use crate::Feature::{self, *};

const DURATIONS: [&str; 6] = ["PT1M", "PT5M", "PT5M", "PT10M", "PT1H", "P1D"];

const DATES: [&str; 4] = [
    "2025-01-01T00:10:00Z",
    "2025-01-01T02:00:00+01:00",
    "2025-01-02T01:00:00+01:00[Europe/Berlin]",
    "2024-12-31T00:00:00Z",
];

const CYCLES: [&str; 6] = [
    "R2/PT5M",
    "R3/PT1M",
    "R/PT10M",
    "R1/PT5M",
    "R3/2025-01-01T00:05:00Z/PT5M",
    "R/2025-01-01T00:02:00Z/PT1H",
];

const CRONS: [&str; 3] = ["0 0/15 * * * *", "0 0 * * * *", "0 30 9 * * MON-FRI"];

impl Builder<'_> {
    /// A timer of the form that a feature stands for.
    pub fn timer(&mut self, form: Feature, has_variables: bool) -> Timer {
        let (kind, text) = match form {
            TimerDate => (TimerKind::Date, self.choices.one_of(DATES)),
            TimerCycle => (TimerKind::Cycle, self.choices.one_of(CYCLES)),
            TimerCron => (TimerKind::Cycle, self.choices.one_of(CRONS)),
            _ if self.choices.chance(6) => (TimerKind::Duration, "PT0S"),
            _ => (TimerKind::Duration, self.choices.one_of(DURATIONS)),
        };
        let value = match kind {
            _ if !has_variables => twinrun_bpmn::Expression::text(text),
            TimerKind::Duration if self.choices.uses(ComputedAttribute, 6) => {
                self.fallible("=if ok then duration(\"PT2M\") else duration(\"PT7M\")")
            }
            TimerKind::Date if self.choices.uses(ComputedAttribute, 10) => {
                self.fallible("=now() + duration(\"PT3M\")")
            }
            _ => self.text(text),
        };
        Timer { kind, value }
    }
}
