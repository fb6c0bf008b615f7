//! What labels say, and how much room they take.

use crate::diagram::Bounds;
use crate::model::{Flow, Node};

/// Modelers wrap a label at this width.
const MAX_WIDTH: f64 = 90.0;
const CHARACTER_WIDTH: f64 = 6.5;
const LINE_HEIGHT: f64 = 14.0;
/// The longest condition that stands in for a flow's label.
const MAX_CONDITION_BYTES: usize = 40;

/// Its name, or else its id, which is how steps and failures speak of it.
pub(crate) fn node_label(node: &Node) -> &str {
    node.name.as_deref().unwrap_or(node.id.as_str())
}

/// Its name, or else its condition if that is short. The flows of a gateway leave it as one line,
/// where the mark of the default flow would not tell them apart.
pub(crate) fn flow_label(flow: &Flow) -> Option<&str> {
    let condition = flow.condition.as_ref().map(|condition| condition.source());
    let condition = condition.filter(|text| text.len() <= MAX_CONDITION_BYTES);
    flow.name.as_deref().or(flow.is_default.then_some("(default)")).or(condition)
}

/// The room for a text, at the origin.
pub(super) fn room(text: &str) -> Bounds {
    let width = ((text.chars().count() + 1) as f64 * CHARACTER_WIDTH / 2.0).ceil() * 2.0;
    // Lines break between words, and so are seldom full.
    let lines = if width <= MAX_WIDTH { 1.0 } else { (width / (MAX_WIDTH * 0.85)).ceil() };
    Bounds { width: width.min(MAX_WIDTH), height: lines * LINE_HEIGHT, ..Bounds::default() }
}
