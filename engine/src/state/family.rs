//! A column family, whatever its rows are.

use std::fmt::Debug;

use serde::Serialize;

use super::InWords;

/// What comparison, snapshots and rollback need of a [`Table`](super::Table).
pub(crate) trait Family {
    /// A number that is equal for equal rows, whatever the order of the writes. It is 0 for no
    /// rows, and may differ between builds.
    fn digest(&self) -> u64;
    /// The number of rows.
    fn row_count(&self) -> usize;
    /// The family's rows as JSON, in key order.
    fn rows(&self) -> Vec<Row>;
    /// The key of the family's first row, for a message.
    fn first_key(&self) -> Option<&dyn InWords>;
    /// Appends the family's rows in the binary encoding.
    fn encode(&self, bytes: &mut Vec<u8>);
    /// Adds the rows that [`Family::encode`] wrote.
    fn decode(&mut self, bytes: &[u8]) -> Result<(), postcard::Error>;
    /// Starts to record writes, so that they can be rolled back.
    fn start_journal(&mut self);
    /// Keeps the writes so far.
    fn commit(&mut self);
    /// Undoes the writes since the last commit.
    fn roll_back(&mut self);
}

/// One row, as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Row {
    /// The row's key.
    pub key: serde_json::Value,
    /// The row's value.
    pub value: serde_json::Value,
}

impl Row {
    pub(super) fn new(key: &(impl Serialize + Debug), value: &(impl Serialize + Debug)) -> Self {
        Row { key: json(key), value: json(value) }
    }
}

/// JSON has no form for a map whose keys are tuples, so such a cell is shown as text.
fn json(cell: &(impl Serialize + Debug)) -> serde_json::Value {
    serde_json::to_value(cell).unwrap_or_else(|_| format!("{cell:?}").into())
}

/// Declares a group of column families. Each is compared, put in snapshots and rolled back.
macro_rules! families {
    ($(#[$doc:meta])* pub(crate) struct $group:ident {
        $($(#[$field_doc:meta])* $name:ident $field:ident: Table<$key:ty, $value:ty>),* $(,)?
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub(crate) struct $group {
            $($(#[$field_doc])* pub $field: $crate::state::Table<$key, $value>,)*
        }

        impl $group {
            #[inline]
            pub(in $crate::state) fn each<'a>(
                &'a self,
                visit: &mut impl FnMut(&'static str, &'a dyn $crate::state::Family),
            ) {
                $(visit(stringify!($name), &self.$field);)*
            }

            #[inline]
            pub(in $crate::state) fn each_mut(
                &mut self,
                visit: &mut impl FnMut(&'static str, &mut dyn $crate::state::Family),
            ) {
                $(visit(stringify!($name), &mut self.$field);)*
            }
        }
    };
}

pub(crate) use families;
