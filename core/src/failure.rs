//! A broken rule, and the two ways in which a case can end early.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::log::Place;
use crate::playback::Playback;

const EXCEPTION: &str = "exception";

/// A rule that a subject broke on one case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    /// The check that noticed.
    pub check: String,
    /// The broken rule or state family. It is a fixed word, with nothing of the case in it, since
    /// the shrinker holds it fixed and the signature includes it.
    pub rule: String,
    /// What broke, in one line.
    pub headline: String,
    /// The evidence, a few lines of at most about 100 columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// The step after which it showed, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// The log's entry at which two engines part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// Where two states differ, as `FAMILY` or `FAMILY.field`. It tells this bug from a known one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub differs_in: BTreeSet<String>,
    /// How often it showed, if not every time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
    /// What passed between the subject and the harness. It is stored in a file of its own.
    #[serde(skip)]
    pub transcript: Option<String>,
    /// The known failures that its case had to be followed past to show it.
    #[serde(skip)]
    pub past: Vec<Failure>,
    /// What the subject did with the shrunk case. It too has a file of its own.
    #[serde(skip)]
    pub playback: Option<Box<Playback>>,
}

/// How often a failure showed in a series of runs of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repeats {
    /// The runs that failed.
    pub failed: u32,
    /// All runs.
    pub of: u32,
}

impl Repeats {
    /// How many runs must pass before the failure counts as gone. It would have shown in at least
    /// 99 of 100 such series.
    pub(crate) fn runs_to_clear(self) -> u32 {
        self.of.saturating_mul(5).div_ceil(self.failed.max(1)).clamp(10, 200)
    }
}

impl Failure {
    /// A failure with no details.
    pub fn new(check: &str, rule: impl Into<String>, headline: impl Into<String>) -> Self {
        Failure {
            check: check.to_owned(),
            rule: rule.into(),
            headline: headline.into(),
            details: Vec::new(),
            step: None,
            differs_in: BTreeSet::new(),
            repeats: None,
            transcript: None,
            place: None,
            past: Vec::new(),
            playback: None,
        }
    }

    /// The same failure with more lines of evidence.
    #[must_use]
    pub fn with_details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(lines);
        self
    }

    /// The same failure, with the entry at which two engines part.
    #[must_use]
    pub fn at(self, place: Place) -> Self {
        Failure { place: Some(place), ..self }
    }

    /// The same failure, with the step after which it showed. Step 0 is in no list of steps.
    #[must_use]
    pub fn after_step(self, step: usize) -> Self {
        Failure { step: Some(step).filter(|&step| step > 0), ..self }
    }

    /// The headline and the evidence as one text.
    pub(crate) fn joined_by(&self, separator: &str) -> String {
        [std::slice::from_ref(&self.headline), &self.details].concat().join(separator)
    }

    /// Whether the case did not go as its author expects.
    pub(crate) fn is_of_expectation(&self) -> bool {
        self.check == "expect"
    }

    /// The failure of a subject that threw an exception. `kind` is its type, or `TYPE-in-FUNCTION`.
    pub(crate) fn of_exception(kind: Option<&str>, headline: String) -> Self {
        let rule = kind.map_or(EXCEPTION.to_owned(), |kind| format!("{EXCEPTION}-{kind}"));
        Failure::new("progress", rule, headline)
    }

    /// If the subject threw an exception: its type, and the function that threw it if that is known.
    pub(crate) fn exception(&self) -> Option<(&str, Option<&str>)> {
        let kind = self.rule.strip_prefix(EXCEPTION)?.strip_prefix('-')?;
        let parts = kind.split_once("-in-").map_or((kind, None), |(of, site)| (of, Some(site)));
        (self.check == "progress").then_some(parts)
    }

    /// Whether the subject never came to rest: it spent its budget or its time, or it threw what
    /// Java, Python or JavaScript throws at an endless recursion. Which comes first can be chance.
    pub fn is_endless(&self) -> bool {
        let overflows =
            |name| matches!(name, "StackOverflowError" | "RecursionError" | "RangeError");
        (self.check == "progress" && matches!(self.rule.as_str(), "idle" | "hang"))
            || self.exception().is_some_and(|(name, _)| overflows(name))
    }

    /// Whether both break the same rule of the same check.
    pub fn is_like(&self, other: &Failure) -> bool {
        self.check == other.check && self.rule == other.rule
    }
}

/// Something wrong that a subject found in itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Violation {
    /// The invariant or state family: a fixed word, with nothing of the case in it.
    pub rule: String,
    /// What is wrong, in one line.
    pub headline: String,
    /// The rows or records that show it.
    #[serde(default)]
    pub details: Vec<String>,
}

impl Violation {
    /// The failure of the check that asked the subject.
    pub fn into_failure(self, check: &str) -> Halt {
        Failure::new(check, self.rule, self.headline).with_details(self.details).into()
    }
}

/// Why a case ended early.
#[derive(Debug)]
pub enum Halt {
    /// The subject broke a rule. The run goes on with the next case.
    Failed(Box<Failure>),
    /// The run cannot go on.
    Error(Error),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Halt::Failed(Box::new(failure))
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Halt::Error(error)
    }
}
