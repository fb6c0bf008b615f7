//! The one kind of storage that every column family uses.

mod rows;

use std::fmt::Debug;
use std::hash::{BuildHasher, Hash};
use std::ops::RangeBounds;

use serde::Serialize;
use serde::de::DeserializeOwned;
use twinrun_bpmn::{ElementId, Text};

use self::rows::Rows;
use super::InWords;
use super::family::{Family, Row};
use crate::{Key, PartitionId};

/// What a table's keys and values must be.
pub(crate) trait Cell: Clone + Eq + Hash + Debug + Serialize + DeserializeOwned {}

impl<T: Clone + Eq + Hash + Debug + Serialize + DeserializeOwned> Cell for T {}

/// An ordered map that can undo its writes and keeps a digest of its rows.
#[derive(Clone, Debug)]
pub(crate) struct Table<K, V> {
    /// Each value with the hash of its row, so that a write hashes only the new row.
    rows: Rows<K, (V, u64)>,
    /// The wrapping sum of the rows' hashes, which the order of writes does not change.
    digest: u64,
    /// What each write since the last commit replaced. A replaying engine keeps none.
    journal: Option<Journal<K, V>>,
}

type Journal<K, V> = Vec<(K, Option<(V, u64)>)>;

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Table { rows: Rows::default(), digest: 0, journal: None }
    }
}

fn hash_row(key: &impl Hash, value: &impl Hash) -> u64 {
    foldhash::quality::FixedState::with_seed(1).hash_one((key, value))
}

impl<K: Cell + Ord, V: Cell> Table<K, V> {
    /// The value under a key.
    pub fn get(&self, key: &K) -> Option<&V> {
        self.rows.get(key).map(|(value, _)| value)
    }

    /// Whether there is a row with this key.
    pub fn contains(&self, key: &K) -> bool {
        self.rows.get(key).is_some()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether the table has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every row, in key order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&K, &V)> {
        self.rows.iter().map(|(key, (value, _))| (key, value))
    }

    /// The rows in a range of keys, in order.
    pub fn range(&self, range: impl RangeBounds<K>) -> impl DoubleEndedIterator<Item = (&K, &V)> {
        self.rows.range(range).map(|(key, (value, _))| (key, value))
    }

    /// The rows whose key, a tuple, begins with this field.
    pub fn prefix<A>(&self, first: A) -> impl Iterator<Item = (&K, &V)>
    where
        K: Prefixed<A>,
    {
        let rows = self.rows.from(&K::lowest_with(&first)).map(|(key, (value, _))| (key, value));
        rows.take_while(move |(key, _)| key.begins_with(&first))
    }

    /// The rows whose key, a tuple, begins with these two fields.
    pub fn prefix2<A, B>(&self, first: A, second: B) -> impl Iterator<Item = (&K, &V)>
    where
        K: Prefixed<TwoFields<A, B>>,
    {
        self.prefix(TwoFields(first, second))
    }

    /// Adds or replaces a row.
    pub(crate) fn insert(&mut self, key: K, value: V) {
        let hash = hash_row(&key, &value);
        let old = match &mut self.journal {
            None => self.rows.insert(key, (value, hash)).map(|(_, old_hash)| old_hash),
            Some(journal) => {
                let old = self.rows.insert(key.clone(), (value, hash));
                let old_hash = old.as_ref().map(|(_, old_hash)| *old_hash);
                journal.push((key, old));
                old_hash
            }
        };
        self.digest = self.digest.wrapping_add(hash).wrapping_sub(old.unwrap_or(0));
    }

    /// Changes a row, if it exists. It costs a copy and a hash of the row, so keep rows small.
    pub(crate) fn update<R>(&mut self, key: &K, change: impl FnOnce(&mut V) -> R) -> Option<R> {
        let row = self.rows.get_mut(key)?;
        if let Some(journal) = &mut self.journal {
            journal.push((key.clone(), Some(row.clone())));
        }
        let result = change(&mut row.0);
        let old_hash = row.1;
        row.1 = hash_row(key, &row.0);
        self.digest = self.digest.wrapping_add(row.1).wrapping_sub(old_hash);
        Some(result)
    }

    /// Removes a row, and says whether there was one.
    pub(crate) fn remove(&mut self, key: &K) -> bool {
        let Some((key, row)) = self.rows.remove(key) else { return false };
        self.digest = self.digest.wrapping_sub(row.1);
        if let Some(journal) = &mut self.journal {
            journal.push((key, Some(row)));
        }
        true
    }

    /// Removes a row, and gives a copy of its value.
    pub(crate) fn take(&mut self, key: &K) -> Option<V> {
        let value = self.get(key)?.clone();
        self.remove(key);
        Some(value)
    }

    /// Removes the rows whose key begins with this field.
    pub(crate) fn remove_prefix<A: Clone>(&mut self, first: A)
    where
        K: Prefixed<A>,
    {
        let next = |table: &Self| table.prefix(first.clone()).next().map(|(key, _)| key.clone());
        while let Some(key) = next(self) {
            self.remove(&key);
        }
    }
}

impl<K: Cell + Ord + InWords, V: Cell> Family for Table<K, V> {
    #[inline]
    fn digest(&self) -> u64 {
        self.digest
    }

    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn rows(&self) -> Vec<Row> {
        self.iter().map(|(key, value)| Row::new(key, value)).collect()
    }

    fn first_key(&self) -> Option<&dyn InWords> {
        self.iter().next().map(|(key, _)| key as &dyn InWords)
    }

    fn encode(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|row| crate::encoding::append(bytes, &row));
    }

    fn decode(&mut self, mut bytes: &[u8]) -> Result<(), postcard::Error> {
        while !bytes.is_empty() {
            let (key, value);
            ((key, value), bytes) = postcard::take_from_bytes(bytes)?;
            self.insert(key, value);
        }
        Ok(())
    }

    #[inline]
    fn start_journal(&mut self) {
        self.journal = Some(Vec::new());
    }

    #[inline]
    fn commit(&mut self) {
        if let Some(journal) = self.journal.as_mut().filter(|journal| !journal.is_empty()) {
            journal.clear();
        }
    }

    fn roll_back(&mut self) {
        while let Some((key, old)) = self.journal.as_mut().and_then(Vec::pop) {
            self.digest = self.digest.wrapping_add(old.as_ref().map_or(0, |(_, hash)| *hash));
            let undone = match old {
                Some(old) => self.rows.insert(key, old),
                None => self.rows.remove(&key).map(|(_, row)| row),
            };
            self.digest = self.digest.wrapping_sub(undone.map_or(0, |(_, hash)| hash));
        }
    }
}

/// A type with a lowest value, from which a prefix scan starts.
pub(crate) trait Lowest {
    /// The lowest value of the type.
    fn lowest() -> Self;
}

macro_rules! lowest {
    ($($type:ty => $value:expr,)*) => {
        $(impl Lowest for $type {
            fn lowest() -> Self {
                $value
            }
        })*
    };
}

lowest! {
    Key => Key(i64::MIN),
    PartitionId => PartitionId(0),
    i64 => i64::MIN,
    u32 => 0,
    bool => false,
    Text => Text::default(),
    ElementId => ElementId::default(),
}

/// A key that can be scanned by its leading fields `P`.
pub(crate) trait Prefixed<P> {
    /// The lowest key that begins with the prefix.
    fn lowest_with(prefix: &P) -> Self;
    /// Whether the key begins with the prefix.
    fn begins_with(&self, prefix: &P) -> bool;
}

/// Two leading fields of a key.
#[derive(Clone, Debug)]
pub(crate) struct TwoFields<A, B>(pub(crate) A, pub(crate) B);

macro_rules! prefixed {
    ($($rest:ident)*) => {
        impl<A: Clone + Eq, B: Lowest, $($rest: Lowest),*> Prefixed<A> for (A, B, $($rest),*) {
            fn lowest_with(first: &A) -> Self {
                (first.clone(), B::lowest(), $($rest::lowest()),*)
            }

            fn begins_with(&self, first: &A) -> bool {
                self.0 == *first
            }
        }

        impl<A: Clone + Eq, B: Clone + Eq, $($rest: Lowest),*> Prefixed<TwoFields<A, B>>
            for (A, B, $($rest),*)
        {
            fn lowest_with(TwoFields(first, second): &TwoFields<A, B>) -> Self {
                (first.clone(), second.clone(), $($rest::lowest()),*)
            }

            fn begins_with(&self, TwoFields(first, second): &TwoFields<A, B>) -> bool {
                self.0 == *first && self.1 == *second
            }
        }
    };
}

prefixed!();
prefixed!(C);
prefixed!(C D);

#[cfg(test)]
mod tests;
