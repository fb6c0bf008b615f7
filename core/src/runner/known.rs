//! Tells a known bug from a new one.
//!
//! A known bug has a *symptom*, which is what goes wrong, and a *trigger*, which is the kinds of
//! element and step without which its case passes. A failure is that bug only if it has the symptom
//! and goes away when the trigger is taken out. Shrinking is what takes things out, so the second
//! half reads: its minimal case still has the whole trigger.

use crate::Failure;
use crate::search::{CaseKind, Kinds};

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
    /// still has the whole trigger of one with its symptom.
    pub fn may_explain(&self, case: &C, failure: &Failure) -> bool {
        let kinds = case.kinds_with_means(failure);
        self.triggers_of(failure).any(|trigger| trigger.is_subset(&kinds))
    }

    /// Whether the failure of this minimal case is a known bug, or several at once. It is not if
    /// it also needs a weighty kind that is in none of their triggers.
    pub fn explain(&self, minimal: &C, failure: &Failure) -> bool {
        let triggers = self.triggers_of(failure);
        are_enough::<C>(triggers, &minimal.kinds(failure), &minimal.kinds_with_means(failure))
    }

    /// The triggers that are known to lead to this failure's symptom. Code that is known to throw
    /// does so whichever bug has spoilt its data, so for such an exception every trigger counts.
    fn triggers_of(&self, failure: &Failure) -> impl Iterator<Item = &Kinds> {
        let is_known_site =
            failure.is_exception_at_a_site() && self.with_symptom_of(failure).next().is_some();
        let leads_there = move |bug: &&KnownBug<C>| {
            is_known_site || have_same_symptom::<C>(&bug.failure, failure)
        };
        self.0.iter().filter(leads_there).map(|bug| &bug.trigger)
    }
}

/// Whether these triggers account for a minimal case with these kinds.
pub(super) fn are_enough<'a, C: CaseKind>(
    triggers: impl Iterator<Item = &'a Kinds>,
    kinds: &Kinds,
    with_means: &Kinds,
) -> bool {
    // An empty trigger cannot be taken out, so it says nothing of a case that needs more.
    let held: Vec<_> = triggers
        .filter(|trigger| trigger.is_subset(with_means) && trigger.is_empty() == kinds.is_empty())
        .collect();
    let mut weighty = kinds.iter().filter(|kind| C::is_weighty(kind));
    !held.is_empty() && weighty.all(|kind| held.iter().any(|trigger| trigger.contains(kind)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{KnownBug, KnownBugs};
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
        assert!(bugs.explain(&case("close"), &thrown("exception-KeyError-in-load")));
        assert!(!bugs.explain(&case("deposit"), &thrown("exception-KeyError-in-load")));
        assert!(!bugs.explain(&case("close"), &thrown("exception-KeyError-in-save")));
        assert!(!bugs.explain(&case("close"), &thrown("exception-KeyError")));
    }
}
