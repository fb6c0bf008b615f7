//! The live element instances of a world, by id.
//!
//! Nearly every line of a step looks one up, so this is a hash table with linear probing. Its order
//! is the same in every run, but depends on the world's history, so no outcome may depend on it.

use std::rc::Rc;

use super::{Element, Id};

const MIN_SLOTS: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct ElementTable {
    /// Their number is a power of two, and at least half of them are empty.
    slots: Vec<Option<(Id, Rc<Element>)>>,
    len: usize,
}

impl ElementTable {
    pub fn new() -> Self {
        ElementTable { slots: vec![None; MIN_SLOTS], len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = &Element> {
        self.slots.iter().flatten().map(|(_, element)| &**element)
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&Element> {
        self.slots[self.slot_of(id)].as_ref().map(|(_, element)| &**element)
    }

    #[inline]
    pub fn get_mut(&mut self, id: Id) -> Option<&mut Rc<Element>> {
        let slot = self.slot_of(id);
        self.slots[slot].as_mut().map(|(_, element)| element)
    }

    pub fn insert(&mut self, element: Rc<Element>) {
        if 2 * self.len >= self.slots.len() {
            self.resize(2 * self.slots.len());
        }
        let slot = self.slot_of(element.id);
        self.len += usize::from(self.slots[slot].replace((element.id, element)).is_none());
    }

    pub fn remove(&mut self, id: Id) -> Option<Rc<Element>> {
        let mut slot = self.slot_of(id);
        let (_, element) = self.slots[slot].take()?;
        self.len -= 1;
        // The gap would hide the entries that once had to pass this slot, so place them anew.
        loop {
            slot = self.slot_after(slot);
            let Some(entry) = self.slots[slot].take() else { break };
            self.place(entry);
        }
        if self.slots.len() > MIN_SLOTS && 8 * self.len < self.slots.len() {
            self.resize(self.slots.len() / 2);
        }
        Some(element)
    }

    fn resize(&mut self, slot_count: usize) {
        let old = std::mem::replace(&mut self.slots, vec![None; slot_count]);
        old.into_iter().flatten().for_each(|entry| self.place(entry));
    }

    fn place(&mut self, entry: (Id, Rc<Element>)) {
        let slot = self.slot_of(entry.0);
        self.slots[slot] = Some(entry);
    }

    /// The slot that holds this id, or else the empty one where it belongs.
    #[inline]
    fn slot_of(&self, id: Id) -> usize {
        // The ids of one step are consecutive. Multiplying by the golden ratio spreads them.
        let hash = id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (hash >> (u64::BITS - self.slots.len().trailing_zeros())) as usize;
        while self.slots[slot].as_ref().is_some_and(|(other, _)| *other != id) {
            slot = self.slot_after(slot);
        }
        slot
    }

    fn slot_after(&self, slot: usize) -> usize {
        (slot + 1) & (self.slots.len() - 1)
    }
}
