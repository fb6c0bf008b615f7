//! A read model's rows, and how two sets of them differ.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use twinrun_core::diff::Difference;
use twinrun_core::log::{Explanation, State};

/// A row's values as text, by column.
pub(super) type Row = BTreeMap<String, Option<String>>;

/// What is not compared: `table.column` for a column, and `table` for whether a row is there at all.
pub(crate) type Places = BTreeSet<String>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Table {
    pub name: String,
    /// The columns of its primary key.
    pub key: Vec<String>,
    /// Sorted.
    pub rows: Vec<Row>,
}

/// The rows of every table that is compared.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub(super) tables: Vec<Table>,
    /// The last value of each sequence that has been drawn from since the schema was made, by its id.
    pub(super) drawn: BTreeMap<u32, i64>,
}

impl PartialEq for Rows {
    fn eq(&self, other: &Rows) -> bool {
        self.tables == other.tables
    }
}

impl Rows {
    /// Whether a sequence has given any of their values.
    pub fn has_serial_ids(&self) -> bool {
        !self.drawn.is_empty()
    }

    /// How they differ from others outside these places, with a label for each side.
    pub(super) fn difference(
        &self,
        other: &Rows,
        labels: [&str; 2],
        left_out: &Places,
    ) -> Option<Difference> {
        // The diff compares rows that have one key, so each pair of rows is given a number as its key.
        let (mut states, mut subjects) = ([State::default(), State::default()], Vec::new());
        for (left, right) in self.tables.iter().zip(&other.tables).filter(|(a, b)| a != b) {
            for pair in left.without(left_out).unequal_pairs(&right.without(left_out)) {
                for (state, row) in states.iter_mut().zip(&pair) {
                    if let Some(row) = row {
                        state.insert(&left.name, format!("{:09}", subjects.len()), as_json(row));
                    }
                }
                subjects.push(pair.iter().flatten().next().map(|row| left.key_in_words(row)));
            }
        }
        let difference =
            Difference::between(labels, [&states[0], &states[1]], left_out, &mut |_, key| {
                let subject = key.parse().ok().and_then(|number: usize| subjects[number].clone());
                Explanation { subject, ..Explanation::default() }
            })?;
        // A stored case's rule is the first table in the server's order, which depends on its locale.
        let differs = |name: &&String| {
            let columns = format!("{name}.");
            difference.places.iter().any(|place| place == *name || place.starts_with(&columns))
        };
        let family = self.tables.iter().map(|table| &table.name).find(differs)?.clone();
        Some(Difference { family, ..difference })
    }
}

impl Table {
    fn without(&self, left_out: &Places) -> Table {
        let mut table = self.clone();
        for row in &mut table.rows {
            row.retain(|column, _| !left_out.contains(&format!("{}.{column}", self.name)));
        }
        table
    }

    /// The rows that have no equal in the other table, each beside its likeliest counterpart there.
    fn unequal_pairs(self, other: &Table) -> Vec<[Option<Row>; 2]> {
        let (mut ours, mut theirs) = (self.rows.iter().collect(), other.rows.iter().collect());
        take_pairs_by(&mut ours, &mut theirs, |row| *row);
        let mut pairs = Vec::new();
        let has_key = |row: &&Row| self.key.iter().all(|column| row.contains_key(column));
        if !self.key.is_empty() && ours.iter().all(has_key) {
            let key_of =
                |row: &&Row| Vec::from_iter(self.key.iter().map(|it| row.get(it).cloned()));
            pairs = take_pairs_by(&mut ours, &mut theirs, key_of);
        }
        pairs.extend(take_nearest_pairs(&mut ours, &mut theirs, |one, other| {
            one.values().zip(other.values()).filter(|(one, other)| one == other).count() as i64
        }));
        let pairs = pairs.into_iter().map(|pair| pair.map(Some));
        let pairs = pairs.chain(ours.into_iter().map(|row| [Some(row), None]));
        let pairs = pairs.chain(theirs.into_iter().map(|row| [None, Some(row)]));
        pairs.map(|pair| pair.map(Option::<&Row>::cloned)).collect()
    }

    fn key_in_words(&self, row: &Row) -> String {
        let values =
            self.key.iter().filter_map(|column| Some((column, row.get(column)?.as_ref()?)));
        values.map(|(column, value)| format!("{column} {value}")).collect::<Vec<_>>().join(", ")
    }
}

/// Small whole numbers become numbers, so that they are shown without quotes. Others stay text,
/// which loses no digit.
fn as_json(row: &Row) -> Value {
    let value = |text: &String| match text.parse::<i32>() {
        Ok(number) if number.to_string() == *text => Value::from(number),
        _ => Value::from(text.as_str()),
    };
    let columns =
        row.iter().map(|(name, text)| (name.clone(), text.as_ref().map_or(Value::Null, value)));
    Value::Object(columns.collect())
}

/// Takes those that have equal keys out of two lists, in pairs.
pub(super) fn take_pairs_by<T, K: Ord>(
    ours: &mut Vec<T>,
    theirs: &mut Vec<T>,
    key_of: impl Fn(&T) -> K,
) -> Vec<[T; 2]> {
    let mut by_key = BTreeMap::<K, Vec<T>>::new();
    for item in theirs.drain(..).rev() {
        by_key.entry(key_of(&item)).or_default().push(item);
    }
    let mut pairs = Vec::new();
    for item in std::mem::take(ours) {
        match by_key.get_mut(&key_of(&item)).and_then(Vec::pop) {
            Some(other) => pairs.push([item, other]),
            None => ours.push(item),
        }
    }
    theirs.extend(by_key.into_values().flatten());
    pairs
}

/// Takes pairs out of two lists until one is empty. Those with the closest match choose first.
pub(super) fn take_nearest_pairs<T>(
    ours: &mut Vec<T>,
    theirs: &mut Vec<T>,
    likeness: impl Fn(&T, &T) -> i64,
) -> Vec<[T; 2]> {
    ours.sort_by_cached_key(|item| Reverse(theirs.iter().map(|other| likeness(item, other)).max()));
    let mut pairs = Vec::new();
    for item in std::mem::take(ours) {
        match (0..theirs.len()).min_by_key(|&index| Reverse(likeness(&item, &theirs[index]))) {
            Some(nearest) => pairs.push([item, theirs.remove(nearest)]),
            None => ours.push(item),
        }
    }
    pairs
}
