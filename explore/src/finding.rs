//! What is said of a model.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::Node;

use crate::user_models::graph::{Graph, Place};
use twinrun_generators::Case;

/// The ways in which a model can break.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// A token waits for ever.
    Stuck,
    /// Nothing catches an error.
    UncaughtError,
    /// An element cannot be reached.
    Unreachable,
    /// Tokens multiply by themselves.
    MultiplyingTokens,
    /// A loop has no way out.
    EndlessLoop,
    /// Pools wait for each other's messages.
    PoolDeadlock,
    /// A gateway may have no flow to take. It is always a note.
    NoFlowTaken,
    /// The model's own values raise an incident.
    Incident,
}

/// One thing that is wrong with a model, or that may be.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What is wrong.
    pub kind: Kind,
    /// Where.
    pub element: ElementId,
    /// The element's line in the file.
    pub line: u32,
    /// One sentence, in the labels of the diagram.
    pub message: String,
    /// Whether it depends on what the model does not say, and so fails nothing.
    pub is_note: bool,
    /// A shrunk run that shows it. Its last step expects the state that it ends in.
    pub case: Option<Case>,
}

/// The node itself, or for one that the reader added, the node that it was added for.
fn drawn(graph: &Graph, place: Place) -> &Node {
    let (process, node) = (graph.process(place.process), graph.node(place));
    let id = node.id.as_str();
    let origins = id.rmatch_indices('.').filter_map(|(at, _)| process.find(&id[..at].into()));
    let mut origins = origins.map(|origin| &process[origin]).filter(|origin| !origin.is_implied);
    origins.next().filter(|_| node.is_implied).unwrap_or(node)
}

/// A node as the diagram names it.
pub(super) fn label(graph: &Graph, place: Place) -> String {
    let node = drawn(graph, place);
    let words: Vec<_> = node.name.iter().flat_map(|name| name.split_whitespace()).collect();
    if words.is_empty() { node.id.to_string() } else { format!("\"{}\"", words.join(" ")) }
}

impl Finding {
    pub(super) fn new(graph: &Graph, kind: Kind, place: Place, message: String) -> Self {
        let Node { id, line, .. } = drawn(graph, place);
        Finding { kind, element: id.clone(), line: *line, message, is_note: false, case: None }
    }
}
