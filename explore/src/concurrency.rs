//! Which nodes of a process can be active at once, as far as its graph shows.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{Edge, FlowIndex, NodeIndex, NodeKind, Thrown};

/// A fork that no join closes reaches to the end of its scope, so the sum of regions has a bound.
const MAX_REGION_NODES: usize = 200_000;

/// Which of a fork's flows lead to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Branch {
    One(FlowIndex),
    Several,
}

/// The nodes between a fork and the join at which all its tokens meet, in the fork's own scope.
pub(crate) struct Region {
    pub fork: NodeIndex,
    pub branches: BTreeMap<NodeIndex, Branch>,
}

pub(crate) struct Concurrency {
    /// For each node's entry and then its exit, a place in an order in which causes come first.
    ranks: Vec<usize>,
    pub regions: Vec<Region>,
    /// Whether each fork has its region.
    pub is_complete: bool,
}

fn moment(node: NodeIndex, is_exit: bool) -> usize {
    2 * node.0 as usize + usize::from(is_exit)
}

/// The reverse postorder of the entries and exits. What nothing leads to comes last.
fn ranks(process: &Process) -> Vec<usize> {
    let following = |at: usize| -> Vec<usize> {
        let node = NodeIndex((at / 2) as u32);
        if at == moment(node, true) {
            let next = process.after_completing(node);
            return next.map(|(edge, next)| moment(next, edge == Edge::Leave)).collect();
        }
        let inner = process.while_active(node).map(|(_, next)| moment(next, false));
        inner.chain([moment(node, true)]).collect()
    };
    let count = 2 * process.nodes.len();
    let (mut ranks, mut is_seen) = (vec![count; count], vec![false; count]);
    let (mut stack, mut next_rank) = (vec![(0, following(0))], count);
    while let Some((at, rest)) = stack.last_mut() {
        match rest.pop() {
            Some(next) if !std::mem::replace(&mut is_seen[next], true) => {
                stack.push((next, following(next)))
            }
            Some(_) => {}
            None => {
                next_rank -= 1;
                ranks[*at] = next_rank;
                stack.pop();
            }
        }
    }
    ranks
}

impl Concurrency {
    pub fn of(process: &Process) -> Self {
        let mut concurrency =
            Concurrency { ranks: ranks(process), regions: Vec::new(), is_complete: true };
        let mut size = 0;
        for (fork, _) in process.indexed_nodes().filter(|(_, node)| node.forks()) {
            if size > MAX_REGION_NODES {
                concurrency.is_complete = false;
                break;
            }
            let region = concurrency.region(process, fork);
            size += region.branches.len();
            concurrency.regions.push(region);
        }
        concurrency
    }

    pub fn rank(&self, node: NodeIndex, is_exit: bool) -> usize {
        self.ranks[moment(node, is_exit)]
    }

    fn region(&self, process: &Process, fork: NodeIndex) -> Region {
        let mut branches = BTreeMap::new();
        // Joins come last, so that a join is passed only once all else has come as far as it can.
        let mut pending = BTreeSet::new();
        let mut arrivals = Vec::from_iter(
            process[fork].outgoing.iter().map(|&flow| (process[flow].target, Branch::One(flow))),
        );
        let mut has_open_end = false;
        loop {
            for (node, branch) in arrivals.drain(..) {
                let before = branches.get(&node).copied();
                let now =
                    if before.is_none_or(|it| it == branch) { branch } else { Branch::Several };
                if before != Some(now) {
                    branches.insert(node, now);
                    pending.insert((process[node].is_join(), self.rank(node, false), node));
                }
            }
            let Some((joins, _, node)) = pending.pop_first() else { break };
            let branch = branches[&node];
            if joins && branch == Branch::Several && pending.is_empty() && !has_open_end {
                branches.remove(&node);
                break;
            }
            let ends_scope =
                matches!(process[node].kind, NodeKind::End(Thrown::Terminate | Thrown::Error(_)));
            let leaves = process.after_completing(node).any(|(edge, _)| edge == Edge::Leave);
            has_open_end |= leaves && !ends_scope && !process[node].is_for_compensation;
            arrivals.extend(process.next_in_scope(node).map(|next| (next, branch)));
        }
        Region { fork, branches }
    }
}

impl Region {
    /// The branch that a node lies on, or that a scope around it does.
    pub fn branch_of(&self, process: &Process, node: NodeIndex) -> Option<Branch> {
        process.outward(node).find_map(|node| self.branches.get(&node).copied())
    }
}
