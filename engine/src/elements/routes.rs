//! Which of a join's incoming flows a token can still reach.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind, Thrown};

use super::link_event;

/// Beyond this many routes for each node, all are forgotten, so that many joins cannot fill the
/// memory.
const MAX_ROUTES_PER_NODE: usize = 8;

/// What searches of one process have found, by join and node: an incoming flow that the node leads
/// to, or that it leads to none. These are facts of the graph, so they never go out of date, and a
/// token on a long way does not have the rest of it searched again at each step.
#[derive(Debug, Default)]
pub(crate) struct Routes(Mutex<BTreeMap<(NodeIndex, NodeIndex), Option<FlowIndex>>>);

impl Routes {
    /// Whether a way leads from one of the positions to a wanted flow into the join, and not
    /// through the join.
    pub(super) fn reaches(
        &self,
        process: &Process,
        join: NodeIndex,
        positions: impl Iterator<Item = NodeIndex>,
        is_wanted: impl Fn(FlowIndex) -> bool,
    ) -> bool {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() > MAX_ROUTES_PER_NODE * process.nodes.len() {
            known.clear();
        }
        // The nodes from which this call has found only flows that are not wanted.
        let mut fruitless = BTreeSet::new();
        for position in positions {
            let mut came_from = BTreeMap::new();
            let mut to_visit = vec![(position, None)];
            let mut has_met_join = false;
            while let Some((index, before)) = to_visit.pop() {
                let route = known.get(&(join, index)).copied();
                if route == Some(None) || came_from.contains_key(&index) {
                    continue;
                }
                if fruitless.contains(&index) {
                    has_met_join = true;
                    continue;
                }
                came_from.insert(index, before);
                let node = &process[index];
                let inputs = node.outgoing.iter().copied().filter(|&it| process[it].target == join);
                let mut inputs = route.flatten().into_iter().chain(inputs).peekable();
                has_met_join |= inputs.peek().is_some();
                if let Some(flow) = inputs.find(|&flow| is_wanted(flow)) {
                    let way = std::iter::successors(Some(index), |index| came_from[index]);
                    known.extend(way.map(|index| ((join, index), Some(flow))));
                    return true;
                }
                let targets = node.outgoing.iter().map(|&flow| process[flow].target);
                let link = match &node.kind {
                    NodeKind::Throw(Thrown::Link(name)) => link_event::catch(process, node, name),
                    _ => None,
                };
                let next = targets.filter(|&it| it != join).chain(node.boundaries.iter().copied());
                to_visit.extend(next.chain(link).map(|next| (next, Some(index))));
            }
            if has_met_join {
                fruitless.extend(came_from.into_keys());
            } else {
                known.extend(came_from.into_keys().map(|index| ((join, index), None)));
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use twinrun_bpmn::model::{Flow, Node};

    use super::*;

    const NODES: u32 = 24;

    #[test]
    fn what_is_remembered_or_forgotten_changes_no_answer() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut any_node = || NodeIndex(random.u32(1..=NODES));
        let mut has_forgotten = false;
        for _ in 0..20 {
            let mut process = Process::new("p".into());
            for _ in 0..NODES {
                process.add_node(Node::new("n".into(), None, NodeKind::InclusiveGateway));
            }
            for _ in 0..NODES * 3 / 2 {
                process.add_flow(Flow::new("f".into(), any_node(), any_node()));
            }
            process.link();
            let routes = Routes::default();
            let remembered = || routes.0.lock().unwrap().len();
            for round in 0..300 {
                let (join, positions) = (any_node(), [any_node(), any_node()]);
                let is_wanted = |flow: FlowIndex| (flow.0 + round).is_multiple_of(3);
                let before = remembered();
                let afresh = positions.iter().any(|&position| {
                    Routes::default().reaches(&process, join, [position].into_iter(), is_wanted)
                });
                assert_eq!(
                    routes.reaches(&process, join, positions.into_iter(), is_wanted),
                    afresh
                );
                has_forgotten |= remembered() < before;
            }
        }
        assert!(has_forgotten);
    }
}
