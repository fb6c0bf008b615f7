//! A table's rows, in key order.

use std::ops::{Bound, RangeBounds};

/// A page is split in two when it has this many rows. Tests use tiny pages, to meet their borders.
const MAX_PAGE_ROWS: usize = if cfg!(test) { 4 } else { 128 };

/// The rows that a table has room for at first.
const FIRST_PAGE_ROWS: usize = 12;

/// An ordered map in sorted pages.
///
/// Nearly every table holds a few rows and lives for one case. It is then one sorted vector, which
/// is much cheaper to fill, scan and drop than a `BTreeMap`.
#[derive(Clone, Debug)]
pub(super) struct Rows<K, V> {
    /// The pages before the last, of which none is empty.
    earlier: Vec<Vec<(K, V)>>,
    last: Vec<(K, V)>,
    len: usize,
}

/// Where a row is, or would be inserted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    page: usize,
    index: usize,
}

impl<K, V> Default for Rows<K, V> {
    fn default() -> Self {
        Rows { earlier: Vec::new(), last: Vec::new(), len: 0 }
    }
}

impl<K: Ord, V> Rows<K, V> {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        let Place { page, index } = self.find(key).ok()?;
        Some(&self.page(page)[index].1)
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let Place { page, index } = self.find(key).ok()?;
        Some(&mut self.page_mut(page)[index].1)
    }

    /// Adds or replaces a row, and gives the value that it had.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.find(&key) {
            Ok(Place { page, index }) => {
                Some(std::mem::replace(&mut self.page_mut(page)[index].1, value))
            }
            Err(Place { page, index }) => {
                if self.last.capacity() == 0 {
                    self.last.reserve_exact(FIRST_PAGE_ROWS);
                }
                self.len += 1;
                self.page_mut(page).insert(index, (key, value));
                if self.page(page).len() == MAX_PAGE_ROWS {
                    self.split(page);
                }
                None
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, key: &K) -> Option<(K, V)> {
        let Place { page, index } = self.find(key).ok()?;
        self.len -= 1;
        let row = self.page_mut(page).remove(index);
        if self.earlier.get(page).is_some_and(Vec::is_empty) {
            self.earlier.remove(page);
        }
        Some(row)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &(K, V)> {
        self.earlier.iter().flatten().chain(&self.last)
    }

    /// The rows from a key on.
    #[inline]
    pub fn from(&self, key: &K) -> impl Iterator<Item = &(K, V)> + use<'_, K, V> {
        let Place { mut page, index } = self.place_after(|other| other < key);
        let mut rows = self.page(page)[index..].iter();
        std::iter::from_fn(move || {
            if rows.len() == 0 && page < self.earlier.len() {
                page += 1;
                rows = self.page(page).iter();
            }
            rows.next()
        })
    }

    pub fn range(&self, range: impl RangeBounds<K>) -> impl DoubleEndedIterator<Item = &(K, V)> {
        let start = self.place_after(|key| !(range.start_bound(), Bound::Unbounded).contains(key));
        let end = self.place_after(|key| (Bound::Unbounded, range.end_bound()).contains(key));
        let end = end.max(start);
        (start.page..end.page + 1).flat_map(move |page| {
            let rows = self.page(page);
            let rows = if page == end.page { &rows[..end.index] } else { rows };
            if page == start.page { &rows[start.index..] } else { rows }
        })
    }

    fn page(&self, page: usize) -> &[(K, V)] {
        self.earlier.get(page).unwrap_or(&self.last)
    }

    fn page_mut(&mut self, page: usize) -> &mut Vec<(K, V)> {
        self.earlier.get_mut(page).unwrap_or(&mut self.last)
    }

    /// The place after the leading rows whose keys pass a test.
    #[inline]
    fn place_after(&self, passes: impl Fn(&K) -> bool) -> Place {
        // Keys rise and most work is on a table's newest row, so the end is tried before a search.
        let end = Place { page: self.earlier.len(), index: self.last.len() };
        match self.last.as_slice() {
            [] if self.len == 0 => end,
            [.., (last, _)] if passes(last) => end,
            [.., (last_but_one, _), _] if passes(last_but_one) => {
                Place { index: end.index - 1, ..end }
            }
            _ => self.search(passes),
        }
    }

    fn search(&self, passes: impl Fn(&K) -> bool) -> Place {
        let page = self.earlier.partition_point(|rows| passes(&rows[rows.len() - 1].0));
        Place { page, index: self.page(page).partition_point(|(key, _)| passes(key)) }
    }

    #[inline]
    fn find(&self, key: &K) -> Result<Place, Place> {
        let place = self.place_after(|other| other < key);
        let row = self.page(place.page).get(place.index);
        if row.is_some_and(|(other, _)| other == key) { Ok(place) } else { Err(place) }
    }

    #[cold]
    fn split(&mut self, page: usize) {
        let first_half = self.page_mut(page).drain(..MAX_PAGE_ROWS / 2).collect();
        self.earlier.insert(page, first_half);
    }
}
