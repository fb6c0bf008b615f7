//! Tells a known bug from a new one.
//!
//! A known bug has a *symptom*, which is what goes wrong, and a *trigger*, which is the kinds of
//! element and step without which its case passes. A failure is that bug only if it has the symptom
//! and goes away when the trigger is taken out. Shrinking is what takes things out, so the second
//! half reads: its minimal case still has the whole trigger.

use crate::search::{CaseKind, Kinds};
use crate::{Failure, Text};

/// A known case that still fails as it records.
pub(super) struct KnownBug<C> {
    pub case: C,
    pub failure: Failure,
    pub trigger: Kinds,
}

impl<C: CaseKind> KnownBug<C> {
    /// A second bug may show in the same case today, so only the places that were accepted count.
    pub fn new(case: C, mut failure: Failure, recorded: Option<&Failure>) -> Self {
        match recorded {
            Some(recorded) if !recorded.differs_in.is_empty() => {
                failure.differs_in.clone_from(&recorded.differs_in);
            }
            // Version 0.1.0 recorded the places only in the lines that it showed.
            Some(recorded) if !recorded.details.iter().any(|line| line.ends_with("more rows")) => {
                let words = recorded.details.iter().flat_map(|line| words_of(line));
                let is_shown = |name: &str| {
                    words_of(name).all(|word| words.clone().any(|shown| shown == word))
                };
                failure.differs_in.retain(|place| is_shown(place.as_str()));
            }
            _ => {}
        }
        KnownBug { trigger: case.kinds(&failure), case, failure }
    }
}

fn words_of(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|it| !it.is_empty())
}

/// The known bugs of a run's subject.
pub(super) struct KnownBugs<C>(pub Vec<KnownBug<C>>);

/// Whether two failures are the same thing going wrong, whatever led to it.
pub(super) fn have_same_symptom<C: CaseKind>(one: &Failure, other: &Failure) -> bool {
    if one.differs_in.is_empty() || other.differs_in.is_empty() {
        C::symptom(one) == C::symptom(other)
    } else {
        !one.differs_in.is_disjoint(&other.differs_in)
    }
}

impl<C: CaseKind> KnownBugs<C> {
    /// The known bugs with this failure's symptom, each with its place in the list.
    pub fn with_symptom_of(
        &self,
        failure: &Failure,
    ) -> impl Iterator<Item = (usize, &KnownBug<C>)> {
        self.0.iter().enumerate().filter(|(_, bug)| have_same_symptom::<C>(&bug.failure, failure))
    }

    /// Whether a failure whose case could not be shrunk to the end may be a known bug: the case
    /// could still shrink to one with the whole trigger of a bug with its symptom.
    pub fn may_explain(&self, needs: &Needs, failure: &Failure) -> bool {
        let simpler = needs.with_means.iter().filter_map(|kind| C::simpler_kind(kind));
        let kinds = simpler.map(Text::new_static).chain(needs.with_means.clone()).collect();
        self.triggers_of(failure).any(|trigger| trigger.is_subset(&kinds))
    }

    /// Whether the failure of a minimal case is a known bug, or several at once. It is not if it
    /// also needs a weighty kind that is in none of their triggers.
    pub fn explain(&self, needs: &Needs, failure: &Failure) -> bool {
        needs.are_met_by::<C>(self.triggers_of(failure))
    }

    /// The triggers that are known to lead to this failure's symptom.
    ///
    /// One bug often spoils the data on which other code trips. So in a function that is known to
    /// throw this exception, every trigger counts. If only other functions are known to throw its
    /// type, the triggers count of the bugs that leave a wrong state behind and throw nothing.
    fn triggers_of(&self, failure: &Failure) -> impl Iterator<Item = &Kinds> {
        let thrown = failure.exception().filter(|(_, site)| site.is_some());
        let known = || self.0.iter().filter_map(|bug| bug.failure.exception());
        let is_known_site = known().any(|it| Some(it) == thrown);
        let is_known_type = known().any(|(name, _)| thrown.is_some_and(|it| it.0 == name));
        let leads_there = move |bug: &&KnownBug<C>| {
            is_known_site
                || (is_known_type && bug.failure.exception().is_none())
                || have_same_symptom::<C>(&bug.failure, failure)
        };
        self.0.iter().filter(leads_there).map(|bug| &bug.trigger)
    }
}

/// The kinds that a shrunk case needs in order to fail.
pub(super) struct Needs {
    pub kinds: Kinds,
    with_means: Kinds,
}

impl Needs {
    pub fn of<C: CaseKind>(case: &C, failure: &Failure) -> Self {
        Needs { kinds: case.kinds(failure), with_means: case.kinds_with_means(failure) }
    }

    /// Whether these triggers account for them.
    pub fn are_met_by<'a, C: CaseKind>(&self, triggers: impl Iterator<Item = &'a Kinds>) -> bool {
        // An empty trigger cannot be taken out, so it says nothing of a case that needs more.
        let held: Vec<_> = triggers
            .filter(|it| it.is_subset(&self.with_means) && it.is_empty() == self.kinds.is_empty())
            .collect();
        let mut weighty = self.kinds.iter().filter(|kind| C::is_weighty(kind));
        !held.is_empty() && weighty.all(|kind| held.iter().any(|trigger| trigger.contains(kind)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{KnownBug, KnownBugs, Needs};
    use crate::Failure;
    use crate::system::SystemCase;

    #[test]
    fn a_known_exception_is_known_behind_any_known_bug() {
        let case = |command: &str| -> SystemCase<Value> {
            let step = serde_json::from_value(json!({"do": command})).unwrap();
            SystemCase { settings: Default::default(), steps: vec![step] }
        };
        let thrown = |rule: &str| Failure::new("progress", rule, "");
        let bugs = KnownBugs(vec![
            KnownBug::new(case("open"), thrown("exception-KeyError-in-load"), None),
            KnownBug::new(case("open"), thrown("exception-KeyError"), None),
            KnownBug::new(case("close"), Failure::new("invariants", "balance", ""), None),
        ]);
        let is_known = |command: &str, rule: &str| {
            bugs.explain(&Needs::of(&case(command), &thrown(rule)), &thrown(rule))
        };
        assert!(is_known("close", "exception-KeyError-in-load"));
        assert!(!is_known("deposit", "exception-KeyError-in-load"));
        assert!(is_known("close", "exception-KeyError-in-save"));
        assert!(!is_known("open", "exception-KeyError-in-save"));
        assert!(!is_known("close", "exception-ValueError-in-load"));
        assert!(!is_known("close", "exception-KeyError"));
    }
}
