//! The instances and tokens that lie directly in an element instance.

use std::collections::{VecDeque, vec_deque};

use super::Id;

/// Their ids, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Children(VecDeque<Id>);

impl Children {
    pub fn ids(&self) -> vec_deque::Iter<'_, Id> {
        self.0.iter()
    }

    pub fn to_vec(&self) -> Vec<Id> {
        self.ids().copied().collect()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn push(&mut self, id: Id) {
        self.0.push_back(id);
    }

    pub(super) fn remove(&mut self, id: Id) {
        // A child that goes is mostly among the oldest or the youngest, so look from both ends.
        let last = self.len() - 1;
        let mut places = (0..=last / 2).flat_map(|distance| [distance, last - distance]);
        let place = places.find(|&place| self.0[place] == id).expect("it is a child");
        self.0.remove(place);
    }
}
