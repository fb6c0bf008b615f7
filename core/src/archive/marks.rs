//! What makes a log worth keeping in an archive.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Played;
use super::recording::{RecordedEntry, Recording};
use crate::Text;
use crate::log::Entry;

/// In an entry with no more records than this, each may well be the one that changed a row.
const FEW_RECORDS: usize = 5;

/// A log that names no kinds of record hides which branches of an applier it takes. So each kind
/// of step is kept in this many cases, and each other kind in half as many.
const CASES_A_STEP: usize = 8;

/// What the logs that were kept so far have. Each of these may have code of its own to replay it.
#[derive(Default)]
pub(super) struct Marks {
    /// In how many cases each kind of step, or other kind, was kept.
    steps: BTreeMap<Text, usize>,
    other_kinds: BTreeMap<Text, usize>,
    records: BTreeSet<String>,
    /// Each change to a family's rows, with the kinds of record that it was seen beside.
    changes: BTreeMap<(String, Change), BTreeSet<String>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Added,
    Updated { field: Option<String> },
    Removed,
}

impl Marks {
    /// Says whether the case's logs are wanted whole, since nothing tells which entry a step wrote.
    pub fn note_case(&mut self, played: &Played, names_kinds: bool) -> bool {
        let note = |counts: &mut BTreeMap<Text, usize>, kinds: &BTreeSet<Text>, enough: usize| {
            kinds.iter().fold(false, |is_wanted, kind| {
                let count = counts.entry(kind.clone()).or_default();
                *count += 1;
                is_wanted || *count <= enough
            })
        };
        if names_kinds {
            return note(&mut self.steps, &played.steps, 1);
        }
        note(&mut self.steps, &played.steps, CASES_A_STEP)
            | note(&mut self.other_kinds, &played.other_kinds, CASES_A_STEP / 2)
    }

    /// Takes each entry's kinds of record, and says how many entries reach the last new one.
    pub fn note_kinds(&mut self, kinds: &[Vec<String>]) -> usize {
        let mut length = 0;
        for (count, kinds) in (1..).zip(kinds) {
            if add_all(&mut self.records, kinds) {
                length = count;
            }
        }
        length
    }

    /// Says how many entries reach the last new way in which rows change.
    pub fn note_rows(
        &mut self,
        recording: &Recording,
        logged: &[Entry],
        kinds: &[Vec<String>],
    ) -> usize {
        let (mut rows, mut length) = (BTreeMap::new(), 0);
        for (index, entry) in recording.entries.iter().enumerate() {
            let mut beside = vec!["anything".to_owned()];
            if kinds[index].len() <= FEW_RECORDS {
                beside.extend_from_slice(&kinds[index]);
            }
            if logged[index].is_from_earlier_release {
                beside.push("the earlier release".to_owned());
            }
            for (family, change) in changes(entry, &mut rows) {
                if add_all(self.changes.entry((family.to_owned(), change)).or_default(), &beside) {
                    length = index + 1;
                }
            }
        }
        length
    }
}

/// Says whether any of the words was new.
fn add_all(seen: &mut BTreeSet<String>, words: &[String]) -> bool {
    let has_new = words.iter().any(|word| !seen.contains(word));
    if has_new {
        seen.extend(words.iter().cloned());
    }
    has_new
}

/// Applies an entry to the rows before it, and says how it changes each family.
fn changes<'a>(
    entry: &'a RecordedEntry,
    rows: &mut BTreeMap<(&'a str, &'a str), &'a Value>,
) -> BTreeSet<(&'a str, Change)> {
    let mut changes = BTreeSet::new();
    for (family, key, value) in &entry.written {
        let updated = |field| (family.as_str(), Change::Updated { field });
        match (rows.insert((family, key), value), value) {
            (None, _) => changes.extend([(family.as_str(), Change::Added)]),
            (Some(old), Value::Object(fields)) => {
                let differing = fields.iter().filter(|&(name, new)| old.get(name) != Some(new));
                changes.extend(differing.map(|(name, _)| updated(Some(name.clone()))));
            }
            (Some(_), _) => changes.extend([updated(None)]),
        }
    }
    for (family, key) in &entry.removed {
        rows.remove(&(family, key));
        changes.insert((family, Change::Removed));
    }
    changes
}
