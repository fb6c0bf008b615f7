//! Gathers the defects of a skeleton, each with a few states that show it.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::Kind;
use super::search::Search;
use crate::user_models::graph::{Place, Vertex};

/// How many states of one defect are kept, for the real model to try.
const MAX_WITNESSES: usize = 6;

/// A defect of the skeleton, at a node of the group's own file.
pub(super) struct Defect {
    pub kind: Kind,
    pub place: Place,
    pub witnesses: Vec<Witness>,
}

pub(super) struct Witness {
    pub state: usize,
    /// How many of the last moves to that state can be repeated.
    pub lap: usize,
    /// The other node that the finding names.
    pub other: Option<Place>,
    /// The event on a scope around it that alone can end the wait or the loop.
    pub until: Option<Place>,
}

impl Witness {
    pub fn at(state: usize) -> Self {
        Witness { state, lap: 0, other: None, until: None }
    }
}

pub(super) struct Collector<'a> {
    pub search: &'a Search<'a>,
    pub found: BTreeMap<(Kind, Place), Vec<Witness>>,
    /// What each node leads to, as far as it was asked.
    after: BTreeMap<Place, BTreeSet<Vertex>>,
}

impl<'a> Collector<'a> {
    pub fn new(search: &'a Search<'a>) -> Self {
        Collector { search, found: BTreeMap::new(), after: BTreeMap::new() }
    }

    pub fn add(&mut self, kind: Kind, place: Place, witness: Witness) {
        if self.search.graph.is_own(place) {
            let witnesses = self.found.entry((kind, place)).or_default();
            if witnesses.len() < MAX_WITNESSES {
                witnesses.push(witness);
            }
        }
    }

    pub fn leads_to(&mut self, from: Place, to: Place) -> bool {
        let after = self
            .after
            .entry(from)
            .or_insert_with(|| self.search.graph.after([Vertex::Entry(from)]));
        after.contains(&Vertex::Entry(to))
    }

    pub fn into_defects(self) -> Vec<Defect> {
        let defect = |((kind, place), witnesses)| Defect { kind, place, witnesses };
        self.found.into_iter().map(defect).collect()
    }
}
