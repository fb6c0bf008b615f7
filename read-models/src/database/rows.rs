//! A read model's rows, and how two sets of them differ.

use std::collections::{BTreeMap, BTreeSet};

/// A row's values as text, by column.
type Row = BTreeMap<String, Option<String>>;

const MAX_ROWS_SHOWN: usize = 2;

#[derive(Clone, Debug, PartialEq)]
struct Table {
    name: String,
    key: Vec<String>,
    /// Each row, and how often it occurs.
    rows: BTreeMap<Row, usize>,
}

/// The rows of every table that is compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows(Vec<Table>);

/// The first table in which two sets of rows differ.
pub struct Difference {
    pub table: String,
    pub lines: Vec<String>,
}

impl Rows {
    /// Takes each table's name and primary key.
    pub(super) fn empty(tables: impl Iterator<Item = (String, Vec<String>)>) -> Rows {
        Rows(tables.map(|(name, key)| Table { name, key, rows: BTreeMap::new() }).collect())
    }

    pub(super) fn insert(&mut self, table: usize, row: Row) {
        *self.0[table].rows.entry(row).or_default() += 1;
    }

    /// These rows without the columns in which `one` and `other` differ.
    pub fn without_differences(&self, one: &Rows, other: &Rows) -> Rows {
        let mut rest = Rows::empty(self.0.iter().map(|it| (it.name.clone(), it.key.clone())));
        for (index, table) in self.0.iter().enumerate() {
            let columns = table.rows.keys().next().into_iter().flat_map(Row::keys);
            let differs =
                |column: &&String| one.0[index].column(column) != other.0[index].column(column);
            let unsteady: BTreeSet<_> = columns.filter(differs).collect();
            for row in table.each_row() {
                let mut row = row.clone();
                row.retain(|column, _| !unsteady.contains(column));
                rest.insert(index, row);
            }
        }
        rest
    }

    /// How they differ from others, with a label for each side.
    pub fn difference(&self, other: &Rows, labels: [&str; 2]) -> Option<Difference> {
        let (left, right) = self.0.iter().zip(&other.0).find(|(left, right)| left != right)?;
        let (ours, mut theirs) = (left.surplus_over(right), right.surplus_over(left));
        let mut pairs = Vec::new();
        for row in ours {
            let shared = |other: &Row| {
                row.iter().filter(|&(name, value)| other.get(name) == Some(value)).count()
            };
            let has_key =
                |other: &Row| left.key.iter().all(|name| other.get(name) == row.get(name));
            let nearest =
                (0..theirs.len()).max_by_key(|&it| (has_key(theirs[it]), shared(theirs[it])));
            pairs.push([Some(row), nearest.map(|index| theirs.remove(index))]);
        }
        pairs.extend(theirs.into_iter().map(|row| [None, Some(row)]));
        let shown = pairs.iter().take(MAX_ROWS_SHOWN);
        let mut lines: Vec<_> = shown.flat_map(|pair| left.describe(*pair, labels)).collect();
        if pairs.len() > MAX_ROWS_SHOWN {
            lines.push(format!("and {} more rows", pairs.len() - MAX_ROWS_SHOWN));
        }
        Some(Difference { table: left.name.clone(), lines })
    }
}

impl Table {
    fn each_row(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().flat_map(|(row, &count)| std::iter::repeat_n(row, count))
    }

    fn column(&self, name: &str) -> Vec<Option<&Option<String>>> {
        let mut values: Vec<_> = self.each_row().map(|row| row.get(name)).collect();
        values.sort_unstable();
        values
    }

    fn surplus_over(&self, other: &Table) -> Vec<&Row> {
        let surplus = self.rows.iter().flat_map(|(row, count)| {
            std::iter::repeat_n(row, count.saturating_sub(*other.rows.get(row).unwrap_or(&0)))
        });
        surplus.collect()
    }

    fn describe(&self, pair: [Option<&Row>; 2], labels: [&str; 2]) -> Vec<String> {
        let show = |row: &Row, wanted: &dyn Fn(&String) -> bool| {
            let values = row.iter().filter(|(name, _)| wanted(name));
            let values = values
                .map(|(name, value)| format!("{name} {}", value.as_deref().unwrap_or("NULL")));
            values.collect::<Vec<_>>().join(", ")
        };
        let differs =
            |name: &String| pair[0].map(|row| row.get(name)) != pair[1].map(|row| row.get(name));
        let key = pair[0].or(pair[1]).map(|row| show(row, &|name| self.key.contains(name)));
        let sides = pair.iter().zip(labels).map(|(row, label)| {
            format!("  {label:<12} {}", row.map_or("no row".into(), |row| show(row, &differs)))
        });
        std::iter::once(format!("{}  {}", self.name, key.unwrap_or_default()))
            .chain(sides)
            .collect()
    }
}
