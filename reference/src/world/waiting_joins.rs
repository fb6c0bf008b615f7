//! Shows which joins hold tokens.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;

use super::World;

impl World {
    /// Of the flows into joins that hold a token: those that have one, and those that have none.
    pub fn flows_of_waiting_joins(&self) -> (Vec<ElementId>, Vec<ElementId>) {
        let (mut filled, mut awaited) = (BTreeSet::new(), BTreeSet::new());
        for scope in self.all_elements() {
            let process = scope.definition.process();
            let with_token: BTreeSet<_> = scope.parked.iter().map(|&(_, flow, _)| flow).collect();
            let joins: BTreeSet<_> = scope.parked.iter().map(|&(join, ..)| join).collect();
            for flow in joins.into_iter().flat_map(|join| &process[join].incoming) {
                let flows = if with_token.contains(flow) { &mut filled } else { &mut awaited };
                flows.insert(process[*flow].id.clone());
            }
        }
        (Vec::from_iter(filled), Vec::from_iter(awaited))
    }
}
