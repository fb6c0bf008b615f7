//! Paths that are split and then merged without a join, so that what follows runs once for each.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{FlowIndex, NodeIndex};

use crate::concurrency::{Branch, Concurrency, Region};
use crate::finding::{Finding, Kind, label};
use crate::user_models::graph::{Graph, Place};

/// The first node that sequence flows lead to from two flows that the fork can take together.
fn merge(
    graph: &Graph,
    fork: Place,
    concurrency: &Concurrency,
    region: &Region,
) -> Option<NodeIndex> {
    let process = graph.process(fork.process);
    let mut arrivals = BTreeMap::<NodeIndex, BTreeSet<FlowIndex>>::new();
    for &first in &process[fork.node].outgoing {
        let mut pending = vec![process[first].target];
        while let Some(node) = pending.pop() {
            let goes_on = region.branches.get(&node) == Some(&Branch::One(first));
            if node != fork.node && arrivals.entry(node).or_default().insert(first) && goes_on {
                pending.extend(process[node].outgoing.iter().map(|&flow| process[flow].target));
            }
        }
    }
    let merges = arrivals.into_iter().filter(|(node, flows)| {
        let mut pairs =
            flows.iter().flat_map(|&one| flows.range(..one).map(move |&other| [one, other]));
        !process[*node].is_join() && pairs.any(|pair| graph.takes_together(fork, pair))
    });
    merges.map(|(node, _)| node).min_by_key(|&node| concurrency.rank(node, false))
}

/// The first activity at or after a node. Two tokens that only end do no harm.
fn next_activity(process: &Process, first: NodeIndex) -> Option<NodeIndex> {
    let (mut pending, mut seen) = (vec![first], BTreeSet::new());
    while let Some(node) = pending.pop() {
        if process[node].is_activity() {
            return Some(node);
        } else if seen.insert(node) && !process[node].is_join() {
            pending.extend(process[node].outgoing.iter().map(|&flow| process[flow].target));
        }
    }
    None
}

/// A note for each fork whose paths merge in this way. It is valid BPMN, and may be meant.
pub(super) fn notes(
    graph: &Graph,
    concurrency: &[Concurrency],
    live: &BTreeSet<Place>,
) -> Vec<Finding> {
    let mut notes = Vec::new();
    for (process, concurrency) in concurrency.iter().enumerate() {
        for region in &concurrency.regions {
            let fork = Place { process, node: region.fork };
            if graph.is_own(fork)
                && live.contains(&fork)
                && let Some(merge) = merge(graph, fork, concurrency, region)
                && let Some(activity) = next_activity(graph.process(process), merge)
            {
                let [name, fork, merge] =
                    [activity, fork.node, merge].map(|it| label(graph, fork.beside(it)));
                let message = format!(
                    "{name} can run twice: {fork} splits the path, and the paths meet at {merge} without waiting for each other"
                );
                notes.push(Finding::note(
                    graph,
                    Kind::RunsTwice,
                    Place { process, node: activity },
                    message,
                ));
            }
        }
    }
    notes
}
