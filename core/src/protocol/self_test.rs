//! Questions about an adapter, whose answers tell its author which reply is wrong, and why.

use serde::Serialize;

use super::Hello;
use crate::log::{Fingerprint, History};
use crate::search::{Focus, Search};
use crate::{Error, Failure, Halt, Tally};

/// What `twinrun adapter check` found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The rules in order, up to the first that is broken, since the later ones build on it.
    pub rules: Vec<Finding>,
    /// What a run will not check, and what to declare so that it does.
    pub notes: Vec<String>,
    /// How each feature of a BPMN engine did, in small cases that have little else.
    pub features: Vec<FeatureTrial>,
}

/// How one feature did.
#[derive(Clone, Debug, Serialize)]
pub struct FeatureTrial {
    /// Its name.
    pub name: String,
    /// Whether the adapter declares it.
    pub is_declared: bool,
    /// What came of it.
    pub outcome: FeatureOutcome,
    /// Why, unless it works.
    pub cause: Option<String>,
}

/// What came of trying a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FeatureOutcome {
    /// A case was judged, and none failed.
    Works,
    /// A case failed. That is a mistake of the adapter or a bug of the engine.
    Fails,
    /// No case could be judged.
    Untried,
}

/// How one question about an adapter came out.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What must hold.
    pub rule: &'static str,
    /// Whether the adapter declares what it needs.
    pub was_run: bool,
    /// What it would have to declare, if not.
    pub undeclared: Vec<String>,
    /// How it was broken.
    pub failure: Option<Failure>,
    /// The request at which it was, and its reply.
    pub exchange: Vec<String>,
}

/// A rule that holds if one check has something to compare, and finds no difference.
#[derive(Clone, Copy)]
pub struct CheckedRule {
    /// What must hold.
    pub rule: &'static str,
    check: &'static str,
    /// What is wrong if the check has nothing to compare.
    if_idle: &'static str,
}

/// The rule that [`judge_history`] tests.
pub const HISTORY: &str = "`history` has entries at rising positions, with states that change";

/// What a log is for.
pub const REPLAY: CheckedRule = CheckedRule {
    rule: "a replica in another process takes every entry, and reaches the same states",
    check: "replay",
    if_idle: "no state of the replica could be compared",
};

/// What a log must be for two of them to be compared.
pub const RERUN: CheckedRule = CheckedRule {
    rule: "a second run, in another process, writes the same entries",
    check: "rerun",
    if_idle: "no log of a second run could be compared",
};

/// What a snapshot is for.
pub const SNAPSHOT: CheckedRule = CheckedRule {
    rule: "`history` lists a snapshot, and a replica that starts from it reaches the same states",
    check: "snapshot",
    if_idle: "after a step that asks for a snapshot, `history` has none in `snapshots`",
};

/// What a restart is for.
pub const FAILOVER: CheckedRule = CheckedRule {
    rule: "after a restart it goes on as a twin that never stopped",
    check: "failover",
    if_idle: "no restart was carried out",
};

/// The failure with which a test of a rule ended, if it did, with the transcript that shows it.
pub fn failure_of(
    outcome: Result<(), Halt>,
    transcript: Option<String>,
) -> Result<Option<Failure>, Error> {
    match outcome {
        Ok(()) => Ok(None),
        Err(Halt::Failed(failure)) => Ok(Some(Failure { transcript, ..*failure })),
        Err(Halt::Error(error)) => Err(error),
    }
}

impl Report {
    /// Whether a rule is broken.
    pub fn is_broken(&self) -> bool {
        self.rules.iter().any(|finding| finding.failure.is_some())
    }

    /// Tests a rule, unless an earlier one is broken or something that it needs is undeclared.
    pub fn test(
        &mut self,
        rule: &'static str,
        undeclared: Vec<String>,
        find_failure: impl FnOnce() -> Result<Option<Failure>, Error>,
    ) -> Result<(), Error> {
        if !self.is_broken() {
            let was_run = undeclared.is_empty();
            let failure = if was_run { find_failure()? } else { None };
            let exchange = failure.as_ref().map(last_exchange).unwrap_or_default();
            self.rules.push(Finding { rule, was_run, undeclared, failure, exchange });
        }
        Ok(())
    }

    /// Adds the notes that any kind of system can get.
    pub fn note_gaps<D>(&mut self, hello: &Hello<D>, restarts: bool) {
        let mut note = |text: &str| self.notes.push(text.to_owned());
        if restarts && !hello.hands_over && !hello.survives_kill {
            note(
                "restarts stay in one process, so what only that process remembers survives them \
                 and hides bugs; declare `hands_over` or `survives_kill`",
            );
        }
        if !hello.log {
            note(
                "`log` is not declared, so `replay`, `snapshot`, `upgrade` and `rerun` do not run",
            );
        }
        if !hello.audits {
            note("`audits` is not declared, so `invariants` does not run");
        }
    }
}

impl CheckedRule {
    /// The first failure of the check in these cases, or else that it had nothing to compare.
    pub fn find_failure<S: Search>(
        self,
        search: &S,
        worker: &mut S::Worker,
        cases: impl IntoIterator<Item = S::Case>,
    ) -> Result<Option<Failure>, Error> {
        let mut tally = Tally::default();
        for case in cases {
            let failure = search.examine(worker, &case, Focus::ALL.on(self.check), &mut tally)?;
            if failure.is_some() {
                return Ok(failure);
            }
        }
        let has_compared = tally.checks.get(self.check).is_some_and(|&count| count > 0);
        Ok((!has_compared).then(|| Failure::new(self.check, "nothing-compared", self.if_idle)))
    }
}

/// Judges the history of a case in which commands were accepted. With any of these faults, the
/// checks of a log would pass whatever the system does.
pub fn judge_history(history: &History) -> Option<Failure> {
    let entries = || history.logs.iter().flatten();
    let digest = |state: &Fingerprint| match state {
        Fingerprint::Whole(state) => state.digest(),
        Fingerprint::Digest(digest) => *digest,
    };
    let digests: Vec<_> = entries().filter_map(|entry| entry.state.as_ref().map(digest)).collect();
    let empty = crate::log::State::default().digest();
    let headline = if entries().next().is_none() {
        "commands were accepted, but `history` has no entry"
    } else if history.logs.iter().any(|log| !log.is_sorted_by(|a, b| a.position < b.position)) {
        "the positions of a log's entries do not rise"
    } else if digests.is_empty() {
        "no entry has a `state` or a `digest`, so a replica has nothing to be compared with"
    } else if digests.iter().all(|&it| it == empty || (digests.len() > 1 && it == digests[0])) {
        "the `state` is the same after every entry, so no replica could differ from it"
    } else {
        return None;
    };
    Some(Failure::new("replay", "history", headline))
}

fn last_exchange(failure: &Failure) -> Vec<String> {
    let transcript = failure.transcript.as_deref().unwrap_or_default();
    let lines: Vec<_> = transcript.lines().filter(|line| line.starts_with(['>', '<'])).collect();
    let is_wanted = |line: &&str| match failure.check.as_str() {
        // The reference model judges a `run`, but other checks may have asked more since.
        "reference" => line.starts_with(r#"> {"run""#),
        _ => line.starts_with('>') && !line.starts_with(r#"> {"explain""#),
    };
    let request = lines.iter().rposition(is_wanted).unwrap_or(0);
    lines[request..].iter().take(2).map(|line| super::one_line(line)).collect()
}
