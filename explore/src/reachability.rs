//! What leads to what among the states of a search.

use super::search::Search;
use super::state::{Edge, State};

impl Search<'_> {
    /// Whether the whole search has shown that no run ends without an incident.
    pub fn never_ends_well(&self) -> bool {
        let may_end_well = |state: &State| {
            state.incident.is_none() && (state.tokens.is_empty() || state.is_open_ended())
        };
        self.is_complete && !self.states.iter().any(may_end_well)
    }

    /// For each state, whether such edges lead from it to a goal.
    pub fn can_reach(
        &self,
        is_goal: &dyn Fn(usize, &State) -> bool,
        is_usable: &dyn Fn(&State, &Edge) -> bool,
    ) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.states.len()];
        for (from, state) in self.states.iter().enumerate() {
            state
                .edges
                .iter()
                .filter(|edge| is_usable(state, edge))
                .for_each(|edge| sources[edge.to].push(from));
        }
        let mut reaches = vec![false; self.states.len()];
        let mut pending: Vec<_> =
            (0..self.states.len()).filter(|&at| is_goal(at, &self.states[at])).collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut reaches[at], true) {
                pending.extend(&sources[at]);
            }
        }
        reaches
    }

    /// A state, then those by which it was first found, back to the first.
    pub fn ancestry(&self, state: usize) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self.states[state]), |state| {
            Some(&self.states[state.origin.as_ref()?.0])
        })
    }
}
