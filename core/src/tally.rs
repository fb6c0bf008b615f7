//! What a run's cases checked and executed.

use std::collections::BTreeMap;

use crate::Text;

const MAX_CAUSES: usize = 32;

/// Counts over cases. Its size does not grow with their number.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// The cases on which each check had something to check.
    pub checks: BTreeMap<&'static str, u64>,
    /// The cases that executed each feature.
    pub coverage: BTreeMap<Text, u64>,
    /// The distinct flow nodes that each case executed.
    pub elements: Histogram,
    /// The steps that took effect in each case.
    pub steps: Histogram,
    /// The steps that had no target, or nothing to do.
    pub no_op_steps: u64,
    /// The cases on which each check made a comparison that settled nothing.
    pub abstained: BTreeMap<&'static str, u64>,
    /// The cases in which a known bug kept a check from judging.
    pub ended_at_known_bugs: u64,
    /// The cases that the subject does not support, by cause.
    pub unsupported: BTreeMap<String, u64>,
    /// How often each kind of error was followed by another try.
    pub retried_errors: BTreeMap<String, u64>,
    /// Whether nobody will read it, as while shrinking, so that counting may be left out.
    pub is_discarded: bool,
}

impl Tally {
    /// A tally that nobody will read.
    pub fn discarded() -> Self {
        Tally { is_discarded: true, ..Tally::default() }
    }

    /// Counts one case for a check.
    pub fn count_check(&mut self, check: &'static str) {
        *self.checks.entry(check).or_default() += 1;
    }

    /// Counts one case on which a check could not decide.
    pub fn count_abstention(&mut self, check: &'static str) {
        *self.abstained.entry(check).or_default() += 1;
    }

    /// Counts cases that the subject does not support. An adapter may give each its own cause, so
    /// only the first few causes are told apart.
    pub fn count_unsupported(&mut self, cause: String, cases: u64) {
        let has_room = self.unsupported.len() < MAX_CAUSES || self.unsupported.contains_key(&cause);
        let cause = if has_room { cause } else { "other causes".to_owned() };
        *self.unsupported.entry(cause).or_default() += cases;
    }

    /// Counts one case for a feature.
    pub fn count_feature(&mut self, feature: Text) {
        *self.coverage.entry(feature).or_default() += 1;
    }

    /// Adds another's counts.
    pub fn merge(&mut self, other: Tally) {
        add(&mut self.checks, other.checks);
        add(&mut self.coverage, other.coverage);
        self.elements.merge(other.elements);
        self.steps.merge(other.steps);
        self.no_op_steps += other.no_op_steps;
        add(&mut self.abstained, other.abstained);
        add(&mut self.retried_errors, other.retried_errors);
        self.ended_at_known_bugs += other.ended_at_known_bugs;
        for (cause, cases) in other.unsupported {
            self.count_unsupported(cause, cases);
        }
    }
}

pub(crate) fn add<K: Ord>(sum: &mut BTreeMap<K, u64>, counts: BTreeMap<K, u64>) {
    for (key, count) in counts {
        *sum.entry(key).or_default() += count;
    }
}

/// How often each value was seen.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Histogram(BTreeMap<usize, u64>);

impl Histogram {
    /// Counts a value.
    pub fn count(&mut self, value: usize) {
        *self.0.entry(value).or_default() += 1;
    }

    /// Adds another's counts.
    pub fn merge(&mut self, other: Histogram) {
        add(&mut self.0, other.0);
    }

    /// The median, the lower of two; 0 if nothing was counted.
    pub fn median(&self) -> usize {
        let total: u64 = self.0.values().sum();
        let mut seen = 0;
        let middle = self.0.iter().find(|(_, count)| {
            seen += **count;
            2 * seen >= total
        });
        middle.map_or(0, |(value, _)| *value)
    }
}
