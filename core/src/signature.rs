//! What tells one failure from another.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::search::Kinds;

const UNSHRUNK: &str = "unshrunk";
const SEEN_ONCE: &str = "seen-once";

/// `check/rule/kind+kind`: the broken rule, and the kinds of element and step in the minimal case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Signature(String);

impl Signature {
    /// The signature of a failure whose minimal case has these kinds.
    pub fn new(failure: &Failure, kinds: &Kinds) -> Self {
        let kinds = kinds.iter().cloned().collect::<Vec<_>>().join("+");
        Signature(format!("{}/{}/{kinds}", failure.check, failure.rule))
    }

    /// The signature of a failure whose shrinking has not ended.
    pub fn unshrunk(failure: &Failure) -> Self {
        Signature::new(failure, &Kinds::from([UNSHRUNK.into()]))
    }

    /// The signature of a failure that never showed again, and so could not be shrunk.
    pub(crate) fn seen_once(failure: &Failure) -> Self {
        Signature::new(failure, &Kinds::from([SEEN_ONCE.into()]))
    }

    /// Whether both are of one check and rule.
    pub(crate) fn has_rule_of(&self, other: &Signature) -> bool {
        self.parts().0 == other.parts().0
    }

    /// Whether the other's minimal case has all of this one's kinds, and only light ones besides.
    /// A signature with no kinds says too little of its bug to stand for any that has some.
    pub(crate) fn has_kinds_within(&self, other: &Signature, is_weighty: fn(&str) -> bool) -> bool {
        let (kinds, other_kinds) = (self.parts().1, other.parts().1);
        let has = |kinds: &str, kind| kinds.split('+').any(|it| it == kind);
        kinds.split('+').all(|kind| has(other_kinds, kind))
            && other_kinds.split('+').all(|kind| has(kinds, kind) || !is_weighty(kind))
    }

    /// Whether it comes from a minimal case's kinds, and so can be worked out from that case again.
    pub(crate) fn is_of_minimal_case(&self) -> bool {
        let (_, kinds) = self.parts();
        ![UNSHRUNK, SEEN_ONCE].contains(&kinds) && !kinds.starts_with("case-")
    }

    /// The check with its rule, and the kinds.
    fn parts(&self) -> (&str, &str) {
        self.0.rsplit_once('/').unwrap_or((&self.0, ""))
    }

    /// A name for its folder: the check, the rule and a short hash. It is safe as a file name, and
    /// differs between subjects, so that one's failure never takes the place of another's.
    pub fn folder_name(&self, subject: &str) -> String {
        let (rule, _) = self.parts();
        let words = rule.split(|letter: char| !letter.is_ascii_alphanumeric());
        let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        name.make_ascii_lowercase();
        name.truncate(60);
        format!(
            "{name}-{:06x}",
            xxhash_rust::xxh3::xxh3_64(format!("{subject}/{self}").as_bytes()) >> 40
        )
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Signature;

    #[test]
    fn a_signature_covers_those_of_its_rule_with_more_kinds() {
        let covers = |a: &str, b: &str| {
            let (a, b) = (Signature(a.into()), Signature(b.into()));
            a.has_rule_of(&b) && a.has_kinds_within(&b, |kind| kind == "loop")
        };
        assert!(covers("a/r/timer", "a/r/timer"));
        assert!(covers("a/r/loop+timer", "a/r/boundary+loop+timer"));
        assert!(covers("a/r/", "a/r/"));
        assert!(!covers("a/r/loop+timer", "a/r/timer"));
        assert!(!covers("a/r/timer", "a/r/loop+timer"));
        assert!(!covers("a/r/message", "a/r/message-throw"));
        assert!(!covers("a/r/timer", "a/s/timer"));
        assert!(!covers("a/r/", "a/r/timer"));
    }
}
