//! A second run of a case, without some of its steps, and how two runs differ.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::{Checked, Domain, Trial};
use crate::diff::side_by_side;
use crate::log::History;
use crate::{Failure, Halt, Text};

/// The most facts of each run that a failure shows.
const MAX_FACTS: usize = 3;

/// What a subject did with a case when some steps' actions were left out.
pub(super) struct Twin<D: Domain> {
    /// The steps that were left out.
    pub omitted: BTreeSet<usize>,
    run: D::Run,
}

impl<D: Domain> Twin<D> {
    pub fn drive(
        trial: &Trial<'_, D>,
        subject: &mut D::Subject,
        omitted: BTreeSet<usize>,
    ) -> Result<Self, Halt> {
        D::begin_twin(subject);
        let run = D::drive(subject, trial.case, &omitted, &mut |_, _, _| Ok(()))?;
        Ok(Twin { omitted, run })
    }

    /// Like [`Twin::drive`], with its history if the subject has a log.
    pub fn drive_with_history(
        trial: &Trial<'_, D>,
        subject: &mut D::Subject,
        omitted: BTreeSet<usize>,
    ) -> Result<(Self, History), Halt> {
        let twin = Twin::drive(trial, subject, omitted)?;
        let has_log = trial.capabilities.has_log;
        Ok((twin, if has_log { D::log_of(subject)?.history()? } else { History::default() }))
    }

    /// Fails if it differs from the trial's run because of what it left out. An engine that differs
    /// from itself, as one may that settles races by chance, proves nothing here.
    pub fn judge(
        &self,
        trial: &Trial<'_, D>,
        subject: &mut D::Subject,
        explain: impl FnOnce(RunDifference) -> Failure,
    ) -> Result<Checked, Halt> {
        let Some(difference) = D::difference(&trial.run, &self.run, &self.omitted) else {
            return Ok(Checked::Held);
        };
        let nothing = BTreeSet::new();
        let both = [(&self.omitted, &self.run), (&nothing, &trial.run)];
        for (omitted, run) in std::iter::repeat_n(both, D::CONFIRMATIONS).flatten() {
            let again = Twin::drive(trial, subject, omitted.clone())?;
            if D::difference(run, &again.run, &nothing).is_some() {
                return Ok(Checked::Abstained);
            }
        }
        Err(explain(difference).into())
    }
}

/// One thing that a run shows: its aspect, which is a fixed word, and the thing in words.
pub type Fact = (Text, String);

/// What each of two runs shows after a step, and the other does not.
pub struct RunDifference {
    step: usize,
    facts: [Vec<Fact>; 2],
}

impl RunDifference {
    /// Compares what two runs show after a step, in any order.
    pub fn between(step: usize, [mut left, mut right]: [Vec<Fact>; 2]) -> Option<Self> {
        left.sort_unstable();
        right.sort_unstable();
        let mut only = [Vec::new(), Vec::new()];
        while left.last().is_some() || right.last().is_some() {
            match left.last().cmp(&right.last()) {
                Ordering::Greater => only[0].extend(left.pop()),
                Ordering::Less => only[1].extend(right.pop()),
                Ordering::Equal => drop((left.pop(), right.pop())),
            }
        }
        only.iter_mut().for_each(|facts| facts.reverse());
        only.iter().any(|facts| !facts.is_empty()).then_some(RunDifference { step, facts: only })
    }

    pub(super) fn step(&self) -> usize {
        self.step
    }

    /// A failure whose rule is the first aspect that differs.
    pub(super) fn into_failure(self, check: &str, headline: String, labels: [&str; 2]) -> Failure {
        let aspect = self.facts.iter().flatten().map(|(aspect, _)| aspect.as_str()).min();
        let count = self.facts.iter().map(Vec::len).fold(0, usize::max).min(MAX_FACTS);
        let lines = (0..count).flat_map(|index| {
            let text = |side: usize| self.facts[side].get(index).map_or("-", |(_, text)| text);
            side_by_side(labels, [text(0), text(1)])
        });
        let failure = Failure::new(check, aspect.unwrap_or_default(), headline);
        failure.with_details(lines).after_step(self.step)
    }
}
