//! How a broken rule is reported.

use std::fmt::Display;

/// Ids and names come from a user's model, so a line of a report is cut at this length.
const MAX_LINE_CHARS: usize = 160;

/// A rule of the engine that does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The rule's name, which holds nothing of the case.
    pub rule: String,
    /// What is wrong, in one line.
    pub headline: String,
    /// What breaks the rule, what was expected of it, and what was found.
    pub details: Vec<String>,
}

/// The outcome of testing a rule. The violation is boxed, since nearly every test passes.
pub(super) type Verdict = Result<(), Box<Violation>>;

/// What breaks a rule, what was expected of it and what was found, as the lines of a report.
pub(super) fn evidence(
    subject: impl Display,
    expected: impl Display,
    actual: impl Display,
) -> Vec<String> {
    let lines =
        [subject.to_string(), format!("  expected   {expected}"), format!("  actual     {actual}")];
    lines.into_iter().map(shortened).collect()
}

fn shortened(line: String) -> String {
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

/// Demands that a rule holds. The evidence is put in words only if it does not.
#[inline]
pub(super) fn ensure(
    holds: bool,
    rule: &str,
    headline: &str,
    evidence: impl FnOnce() -> Vec<String>,
) -> Verdict {
    if holds { Ok(()) } else { broken(rule, headline, evidence()) }
}

/// Reports a rule as broken.
#[cold]
pub(super) fn broken(rule: impl Display, headline: impl Display, details: Vec<String>) -> Verdict {
    Err(Box::new(Violation { rule: rule.to_string(), headline: headline.to_string(), details }))
}
