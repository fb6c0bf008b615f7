//! Decides which failures are shrunk. Each rule takes its failures in the order of their cases, one
//! at a time, which makes the outcome the same for any number of threads.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::known::Needs;
use crate::Failure;
use crate::search::{CaseKind, Kinds};

/// A rule has so many shrinks for cases that are too unlike its minimal ones to shrink to one.
const UNLIKE_SHRINKS: u64 = 16;
/// It has these for the other cases, which may hold another bug or a smaller shape, once a run has
/// got this far. So a slow subject spends its time on what is surely new.
const LIKE_SHRINKS_FROM: [u64; 3] = [200, 400, 600];
/// It gets one more of each for every so many cases.
const CASES_A_SHRINK: u64 = 1_000;
/// A rule that a known bug breaks gets them sooner, since nothing else would fail the run.
const CASES_A_SHRINK_IF_KNOWN: u64 = 250;
/// Each new shape after a rule's first earns it so many more for those other cases. So a rule that
/// many bugs break is shrunk until it yields nothing new, and the next seed finds little left.
const SHRINKS_A_NEW_SHAPE: u64 = 12;
/// It may spend those on one case in so many, which leaves time to find the rare failures.
const CASES_AN_EARNED_SHRINK: u64 = 4;

/// A generated case that failed.
pub(super) struct Failed<C> {
    pub number: u64,
    /// Its place among this shard's cases, from 0.
    pub index: u64,
    pub case: C,
    pub failure: Failure,
    pub after_seconds: f64,
    /// Whether it has the symptom of a known bug.
    pub may_be_known: bool,
}

/// The failures that wait to be shrunk, by check and rule. Those with a known bug's symptom are
/// kept apart, so that they never use up the shrinks of one that is surely new.
pub(super) struct Sample<C> {
    rules: BTreeMap<(String, String, bool), Rule<C>>,
}

struct Rule<C> {
    waiting: VecDeque<(Failed<C>, Kinds)>,
    is_busy: bool,
    like_shrinks: u64,
    unlike_shrinks: u64,
    minimal: BTreeSet<Kinds>,
    /// How many of its minimal cases neither an earlier one nor a known bug accounted for.
    new_shapes: u64,
}

impl<C: CaseKind> Sample<C> {
    pub fn new() -> Self {
        Sample { rules: BTreeMap::new() }
    }

    /// Takes the failure of the next case.
    pub fn offer(&mut self, failed: Failed<C>) {
        let kinds = failed.case.kinds_with_means(&failed.failure);
        let rule = self.rule(&failed);
        // A minimal case that is still to come can make this one a like one, but never unlike.
        let may_earn_room = rule.is_busy || !rule.waiting.is_empty();
        if may_earn_room
            || rule.has_room(true, &failed)
            || rule.has_room(rule.is_like(&kinds), &failed)
        {
            rule.waiting.push_back((failed, kinds));
        }
    }

    /// The next failure to shrink, of the idle rule that has had the fewest. Its rule is busy until
    /// [`Sample::finish`].
    pub fn take(&mut self, is_late: bool) -> Option<Failed<C>> {
        let mut idle: Vec<_> = self.rules.values_mut().filter(|rule| !rule.is_busy).collect();
        idle.sort_by_key(|rule| rule.like_shrinks + rule.unlike_shrinks);
        idle.into_iter().find_map(|rule| rule.take(is_late))
    }

    /// Ends the shrinking of this failure, which gave a case with these needs.
    pub fn finish(&mut self, failed: &Failed<C>, needs: Needs, is_known: bool) {
        let rule = self.rule(failed);
        rule.is_busy = false;
        if !is_known && !needs.are_met_by::<C>(rule.minimal.iter()) {
            rule.new_shapes += 1;
        }
        rule.minimal.insert(needs.kinds);
    }

    pub fn waiting_count(&self) -> usize {
        self.rules.values().map(|rule| rule.waiting.len()).sum()
    }

    fn rule(&mut self, Failed { failure, may_be_known, .. }: &Failed<C>) -> &mut Rule<C> {
        let key = (failure.check.clone(), failure.rule.clone(), *may_be_known);
        self.rules.entry(key).or_insert_with(|| Rule {
            waiting: VecDeque::new(),
            is_busy: false,
            like_shrinks: 0,
            unlike_shrinks: 0,
            minimal: BTreeSet::new(),
            new_shapes: 0,
        })
    }
}

impl<C> Rule<C> {
    fn take(&mut self, is_late: bool) -> Option<Failed<C>> {
        while let Some((failed, kinds)) = self.waiting.pop_front() {
            let is_like = self.is_like(&kinds);
            if self.has_room(is_like, &failed) && !(is_like && is_late) {
                *if is_like { &mut self.like_shrinks } else { &mut self.unlike_shrinks } += 1;
                self.is_busy = true;
                return Some(failed);
            }
        }
        None
    }

    fn is_like(&self, kinds: &Kinds) -> bool {
        self.minimal.iter().any(|minimal| minimal.is_subset(kinds))
    }

    fn has_room(&self, is_like: bool, &Failed { index, may_be_known, .. }: &Failed<C>) -> bool {
        let earned = index / if may_be_known { CASES_A_SHRINK_IF_KNOWN } else { CASES_A_SHRINK };
        if is_like {
            let first = LIKE_SHRINKS_FROM.iter().filter(|&&from| from <= index).count();
            let for_new_shapes = self.new_shapes.saturating_sub(1) * SHRINKS_A_NEW_SHAPE;
            let for_new_shapes = for_new_shapes.min(index / CASES_AN_EARNED_SHRINK);
            self.like_shrinks < first as u64 + earned + for_new_shapes
        } else {
            self.unlike_shrinks < UNLIKE_SHRINKS + earned
        }
    }
}
