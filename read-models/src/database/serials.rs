//! Ids that come from sequences.
//!
//! A rollback uses an id up, and workers draw theirs in any order, so the numbers mean nothing.
//! What counts is which row refers to which. Before two sets of rows are compared, the ids of one
//! are therefore replaced by those of the matching rows in the other.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_postgres::{Connection, Sql};
use xxhash_rust::xxh3::xxh3_64;

use super::rows::{Row, Rows, Table, take_nearest_pairs, take_pairs_by};
use crate::SqlError;

/// Each column that a sequence fills, and each that a chain of foreign keys ties to one of those.
const FIND: &str = "
    WITH RECURSIVE filled (sequence, relation, number) AS (
        SELECT refobjid, adrelid, adnum::int FROM pg_attrdef JOIN pg_depend ON objid = pg_attrdef.oid
        WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
        UNION SELECT objid, refobjid, refobjsubid FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND deptype = 'i'
    ), holder (sequence, relation, name, is_filled) AS (
        SELECT sequence, coalesce(part.relid::oid, relation), attname, true
        FROM filled JOIN pg_sequence ON seqrelid = sequence
        JOIN pg_attribute ON (attrelid, attnum) = (relation, number)
        LEFT JOIN pg_partition_tree(relation) AS part ON true
        UNION
        SELECT sequence, conrelid, own.attname, false
        FROM holder JOIN pg_constraint ON contype = 'f' AND confrelid = relation
        JOIN pg_attribute AS target ON (target.attrelid, target.attname) = (relation, name)
        JOIN pg_attribute AS own
          ON (own.attrelid, own.attnum) = (conrelid, conkey[array_position(confkey, target.attnum)])
    )
    SELECT DISTINCT ON (relation, name) sequence, relation::regclass::text, name::text, is_filled
    FROM holder ORDER BY relation, name, is_filled, sequence";

/// How many foreign keys away a row may be, and still help to tell two others apart.
const MAX_DISTANCE: usize = 2;

#[derive(Clone, Copy)]
struct Serial {
    sequence: u32,
    /// Whether the column is filled by the sequence, as opposed to referring to one that is.
    is_filled: bool,
}

/// The columns that hold a sequence's values, by table and column.
#[derive(Clone, Default)]
pub(super) struct Serials(BTreeMap<String, BTreeMap<String, Serial>>);

/// The rows that hold each id: by sequence, id, and whether it is their own.
type Holders<'a> = BTreeMap<(u32, &'a str, bool), Vec<(&'a str, &'a Row)>>;

impl Serials {
    pub fn find(connection: &mut Connection) -> Result<Serials, SqlError> {
        let mut serials = Serials::default();
        for row in connection.query(FIND, &[])? {
            let serial = Serial { sequence: row.get(0), is_filled: row.get(3) };
            serials.0.entry(row.get(1)).or_default().insert(row.get(2), serial);
        }
        Ok(serials)
    }

    fn get(&self, table: &str, column: &str) -> Option<Serial> {
        self.0.get(table)?.get(column).copied()
    }

    pub fn is_filled(&self, table: &str, column: &str) -> bool {
        self.get(table, column).is_some_and(|serial| serial.is_filled)
    }

    /// Adds the columns that hold a sequence's values with no foreign key to say so. `shifted` are
    /// the same rows, made after each sequence had skipped another number of values.
    pub fn add_copies(&mut self, rows: &Rows, shifted: &Rows) {
        for (table, shifted_table) in rows.tables.iter().zip(&shifted.tables) {
            for column in table.rows.first().into_iter().flat_map(Row::keys) {
                let Some(shift) = shift_of(column, [table, shifted_table]) else { continue };
                let has_that_shift = |&(sequence, last): &(&u32, &i64)| {
                    shifted.drawn.get(sequence).copied() == last.checked_add(shift)
                };
                let Some((&sequence, _)) = rows.drawn.iter().find(has_that_shift) else { continue };
                // If handlers call `nextval` themselves, the first such column stands for the ids.
                let mut known = self.0.values().flat_map(BTreeMap::values);
                let is_filled = !known.any(|it| it.sequence == sequence && it.is_filled);
                let columns = self.0.entry(table.name.clone()).or_default();
                columns.entry(column.clone()).or_insert(Serial { sequence, is_filled });
            }
        }
    }

    /// These rows, with the ids that the matching rows of `model` have.
    pub fn renumber(&self, rows: &Rows, model: &Rows) -> Rows {
        // Where a sequence was never drawn from, the ids are the handlers' own, and are compared.
        let sequences = BTreeSet::from_iter(rows.drawn.keys().chain(model.drawn.keys()));
        let (mut rows, mut unsettled) = (rows.clone(), self.clone());
        unsettled.retain(|sequence| sequences.contains(&sequence));
        for &sequence in sequences {
            let new_ids = unsettled.match_ids(sequence, &rows, model);
            for table in &mut rows.tables {
                for (column, value) in table.rows.iter_mut().flatten() {
                    if self.get(&table.name, column).is_some_and(|it| it.sequence == sequence)
                        && let Some(new_id) = value.as_ref().and_then(|id| new_ids.get(id))
                    {
                        *value = Some(new_id.clone());
                    }
                }
                table.rows.sort();
            }
            // From here on these ids are values like any other, and help to match the next rows.
            unsettled.retain(|other| other != sequence);
        }
        rows
    }

    fn retain(&mut self, keeps: impl Fn(u32) -> bool) {
        self.0.values_mut().for_each(|columns| columns.retain(|_, it| keeps(it.sequence)));
    }

    /// For each of a sequence's ids in `rows`, the one that it becomes.
    fn match_ids(&self, sequence: u32, rows: &Rows, model: &Rows) -> BTreeMap<String, String> {
        let [mut ours, mut theirs] = [rows, model].map(|rows| self.facts_by_id(sequence, rows));
        let mut pairs = take_pairs_by(&mut ours, &mut theirs, |(_, facts)| facts.clone());
        pairs.extend(take_nearest_pairs(&mut ours, &mut theirs, |(_, one), (_, other)| {
            3 * one.intersection(other).count() as i64 - (one.len() + other.len()) as i64
        }));
        let matched = pairs.into_iter().map(|[(id, _), (new_id, _)]| (id.into(), new_id.into()));
        // An id that has no match must not be taken for one of the other side's.
        matched
            .chain(ours.into_iter().map(|(id, _)| (id.into(), format!("{id} (surplus)"))))
            .collect()
    }

    /// Each id, with a hash of each value in its row and in the rows that foreign keys join to it.
    fn facts_by_id<'a>(
        &self,
        sequence: u32,
        rows: &'a Rows,
    ) -> Vec<(&'a str, BTreeSet<(u64, usize)>)> {
        let mut holders = Holders::new();
        for table in &rows.tables {
            for row in &table.rows {
                for (column, value) in row {
                    if let Some((serial, id)) = self.get(&table.name, column).zip(value.as_ref()) {
                        let key = (serial.sequence, id.as_str(), serial.is_filled);
                        holders.entry(key).or_default().push((&table.name, row));
                    }
                }
            }
        }
        let own = holders.iter().filter(|((other, _, is_own), _)| *other == sequence && *is_own);
        own.map(|((_, id, _), rows)| {
            let mut counts = BTreeMap::new();
            for &holder in rows {
                self.count_facts(&holders, holder, ("", None, 0), &mut counts);
            }
            let facts =
                counts.into_iter().flat_map(|(fact, count)| (0..count).map(move |n| (fact, n)));
            (*id, facts.collect())
        })
        .collect()
    }

    /// Counts the values of a row that was reached along `path`, and last through `came_by`.
    fn count_facts(
        &self,
        holders: &Holders,
        (table, row): (&str, &Row),
        (path, came_by, distance): (&str, Option<(u32, &str)>, usize),
        counts: &mut BTreeMap<u64, usize>,
    ) {
        let mut count = |fact: String| *counts.entry(xxh3_64(fact.as_bytes())).or_default() += 1;
        let mut links = Vec::new();
        for (column, value) in row {
            let place = format!("{path}/{table}.{column}");
            match self.get(table, column).zip(value.as_deref()) {
                None => count(format!("{place}={value:?}")),
                Some((serial, id)) if came_by == Some((serial.sequence, id)) => count(place),
                Some((serial, id)) => links.push((place, serial, id)),
            }
        }
        for (place, serial, id) in links.into_iter().filter(|_| distance < MAX_DISTANCE) {
            let way = (place.as_str(), Some((serial.sequence, id)), distance + 1);
            for &other in
                holders.get(&(serial.sequence, id, !serial.is_filled)).into_iter().flatten()
            {
                self.count_facts(holders, other, way, counts);
            }
        }
    }
}

/// By how much a column's whole numbers are higher in the second table, if some are, and all of
/// those by the same amount.
fn shift_of(column: &str, tables: [&Table; 2]) -> Option<i64> {
    let [before, after] = tables.map(|table| {
        let values = table.rows.iter().filter_map(|row| row.get(column)?.as_ref());
        values.map(|value| value.parse().ok()).collect::<Option<BTreeSet<i64>>>()
    });
    let (before, after) = (before?, after?);
    let pairs = before.difference(&after).zip(after.difference(&before));
    let shifts = BTreeSet::from_iter(pairs.map(|(old, new)| new.checked_sub(*old)));
    shifts.first().copied().flatten().filter(|_| shifts.len() == 1 && before.len() == after.len())
}
