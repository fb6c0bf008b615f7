//! The features that a node or a model asks of an engine.

use twinrun_bpmn::model::{Node, Process};
use twinrun_bpmn::node_kinds;

use crate::{Case, Feature};

/// The features for a node's kind, for what it carries and for its place among the flows.
pub fn of_node(process: &Process, node: &Node) -> impl Iterator<Item = Feature> {
    node_kinds::features(process, node).map(|name| name.parse().expect("the table names a feature"))
}

/// Whether two flows lead from one node to the same other.
pub fn has_twin_flows(case: &Case) -> bool {
    case.processes().any(|process| {
        let mut ends = std::collections::BTreeSet::new();
        process.flows.iter().any(|flow| !ends.insert((flow.source, flow.target)))
    })
}
