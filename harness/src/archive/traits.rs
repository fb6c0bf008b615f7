//! What makes a case worth keeping in an archive.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use twinrun_generators::Case;

use super::{RecordedEntry, Recording, history};
use crate::subject::log_of;
use crate::{Halt, Subject};

/// In an entry with no more records than this, each may well be the one that changed a row.
const FEW_RECORDS: usize = 5;

/// Something that a case has, and that code of its own may replay.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trait {
    /// A kind of record, or for a subject that names none, of element or step.
    Kind(String),
    /// A change to a row of a family, perhaps with a kind of record in the same entry or its release.
    Rows(String, Change, Option<String>),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Added,
    Updated { field: Option<String> },
    Removed,
}

/// Runs a case, and gives its traits.
pub(super) fn traits(
    subject: &mut dyn Subject,
    case: &Case,
    reads_rows: bool,
) -> Result<BTreeSet<Trait>, Halt> {
    let history = history(subject, case)?;
    let log = log_of(subject)?;
    let kinds = history.logs.iter().flatten().flat_map(|entry| log.kinds(&entry.bytes));
    let mut traits: BTreeSet<_> = kinds.map(Trait::Kind).collect();
    if traits.is_empty() && !history.logs.is_empty() {
        traits.extend(
            twinrun_generators::case::kinds::all(case)
                .into_iter()
                .map(|kind| Trait::Kind(kind.into())),
        );
    }
    for (partition, entries) in (0..).zip(&history.logs).filter(|_| reads_rows) {
        let recording = Recording::of(log, partition, entries, &mut |_| false)?;
        let mut rows = BTreeMap::new();
        for (entry, logged) in recording.entries.iter().zip(entries) {
            let mut kinds = log.kinds(&entry.bytes);
            if kinds.len() > FEW_RECORDS {
                kinds.clear();
            }
            kinds.extend(logged.is_from_earlier_release.then(|| "earlier release".to_owned()));
            for (family, change) in changes(entry, &mut rows) {
                let beside = kinds.iter().cloned().map(Some).chain([None]);
                traits.extend(beside.map(|kind| Trait::Rows(family.into(), change.clone(), kind)));
            }
        }
    }
    Ok(traits)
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
