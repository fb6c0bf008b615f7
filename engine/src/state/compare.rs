//! Comparing two states.

use std::collections::BTreeMap;

use super::{Family, State, Table};
use crate::{Key, PartitionId, Position};

/// A row that two states disagree on.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Difference {
    /// The row's column family.
    pub family: &'static str,
    /// The row's key.
    pub key: serde_json::Value,
    /// The row's value in the first state, if it is there.
    pub left: Option<serde_json::Value>,
    /// The row's value in the second.
    pub right: Option<serde_json::Value>,
}

impl State {
    /// The families that are compared, with their names.
    pub(crate) fn tables(&self) -> Vec<(&'static str, &dyn Family)> {
        let mut families = Vec::new();
        self.each(|name, family| families.push((name, family)));
        families
    }

    /// The name of the family that is this table.
    #[cold]
    pub(crate) fn name_of<K, V>(&self, table: &Table<K, V>) -> &'static str {
        let found = self.tables().into_iter().find(|(_, family)| std::ptr::addr_eq(*family, table));
        found.expect("the table is part of this state").0
    }

    /// A number that is equal for equal states, whatever their transient families hold. Its cost
    /// does not grow with the state.
    pub fn digest(&self) -> u64 {
        // A different odd weight for each family tells apart equal rows in two of them.
        let (mut digest, mut weight) = (0_u64, 1_u64);
        self.each(|_, family| {
            digest = digest.wrapping_add(family.digest().wrapping_mul(weight));
            weight += 2;
        });
        digest
    }

    /// The rows in which the state differs from another, transient families aside.
    pub fn diff(&self, other: &State) -> Vec<Difference> {
        let mut differences = Vec::new();
        for ((family, left), (_, right)) in self.tables().into_iter().zip(other.tables()) {
            if left.digest() == right.digest() {
                continue;
            }
            let mut rows = BTreeMap::new();
            for (is_left, side) in [(true, left), (false, right)] {
                for row in side.rows() {
                    let both = rows.entry(row.key.to_string()).or_insert(Difference {
                        family,
                        key: row.key,
                        left: None,
                        right: None,
                    });
                    *(if is_left { &mut both.left } else { &mut both.right }) = Some(row.value);
                }
            }
            differences.extend(rows.into_values().filter(|both| both.left != both.right));
        }
        differences
    }

    /// The position of the last command whose effects it holds.
    pub fn last_processed(&self) -> Position {
        self.bookkeeping.last_processed.get(&()).copied().unwrap_or_default()
    }

    /// The highest key that the state's partition has allocated.
    pub(crate) fn highest_key(&self, partition: PartitionId) -> Key {
        self.bookkeeping.highest_key.get(&()).copied().unwrap_or(Key::base(partition))
    }
}
