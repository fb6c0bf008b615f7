//! What tells one failure from another.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Failure;

/// `check/rule/kind+kind`: the broken rule, and the kinds of element and step in the minimal case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Signature(String);

impl Signature {
    /// The signature of a failure whose minimal case has these kinds.
    pub fn new(failure: &Failure, kinds: &BTreeSet<&str>) -> Self {
        let kinds = kinds.iter().copied().collect::<Vec<_>>().join("+");
        Signature(format!("{}/{}/{kinds}", failure.check, failure.rule))
    }

    /// The signature of a failure whose shrinking has not ended.
    pub fn unshrunk(failure: &Failure) -> Self {
        Signature::new(failure, &BTreeSet::from(["unshrunk"]))
    }

    /// A name for its folder: the check, the rule and a short hash. It is safe as a file name, and
    /// differs between subjects, so that one's failure never takes the place of another's.
    pub fn folder_name(&self, subject: &str) -> String {
        let rule = self.0.rsplit_once('/').map_or(self.0.as_str(), |(rule, _)| rule);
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
