//! One node with its label, its boundary events and whatever it holds.

use super::{Layout, Placed, label, scope};
use crate::Process;
use crate::diagram::{Bounds, Point};
use crate::model::NodeIndex;

const EVENT_SIZE: f64 = 36.0;
const GATEWAY_SIZE: f64 = 50.0;
const TASK_WIDTH: f64 = 100.0;
const TASK_HEIGHT: f64 = 80.0;
/// The room between a subprocess's border and what it holds; its label and markers are in it.
const PADDING: f64 = 40.0;
/// The distance between two lines that run side by side.
pub(super) const LINE_SPACING: f64 = 14.0;

/// A node's drawing, with the middle of its shape at the origin.
pub(super) struct Cell {
    pub(super) layout: Layout,
    pub(super) shape: Bounds,
    /// How far it reaches from the origin, in any of the two directions of each axis.
    pub(super) reach: Point,
    /// For the node and each boundary event, how a line leaves it, up to where it heads right.
    pub(super) exits: Vec<(NodeIndex, Vec<Point>)>,
}

fn centred(x: f64, y: f64, width: f64, height: f64) -> Bounds {
    Bounds { x: x - width / 2.0, y: y - height / 2.0, width, height }
}

impl Cell {
    pub(super) fn new(process: &Process, index: NodeIndex) -> Self {
        let node = &process[index];
        let room = |index| label::room(label::node_label(&process[index]));
        let inside = node.is_scope().then(|| scope::lay_out(process, index));
        let held = inside.as_ref().map(Layout::extent);
        let (width, height) = match held {
            Some(held) => (held.width + 2.0 * PADDING, held.height + 2.0 * PADDING),
            None if node.is_activity() => (TASK_WIDTH, TASK_HEIGHT),
            None if node.is_gateway() => (GATEWAY_SIZE, GATEWAY_SIZE),
            None => (EVENT_SIZE, EVENT_SIZE),
        };
        // The first boundary event is the rightmost, and its label may hang out on the left.
        let slot = |&event: &NodeIndex| room(event).width.max(EVENT_SIZE) + LINE_SPACING;
        let slots: f64 = node.boundaries.iter().rev().skip(1).map(slot).sum();
        let even = |length: f64| (length / 2.0).ceil() * 2.0;
        let width = if slots > 0.0 { width.max(slots + 2.0 * EVENT_SIZE) } else { width };
        let shape = centred(0.0, 0.0, even(width), even(height));
        let label = (!node.is_activity() && !node.is_scope()).then(|| Bounds {
            x: -room(index).width / 2.0,
            y: shape.bottom() + 6.0,
            ..room(index)
        });
        let mut layout = Layout::default();
        layout.shapes.push(Placed { node: index, bounds: shape, label });
        if let Some((inside, held)) = inside.zip(held) {
            layout.insert(inside, Point { x: shape.x + PADDING, y: -(held.height / 2.0).round() });
        }

        let mut exits = vec![(index, vec![Point { x: shape.right(), y: 0.0 }])];
        let below = shape.bottom() + EVENT_SIZE / 2.0;
        let tallest = node.boundaries.iter().map(|&event| room(event).height).fold(0.0, f64::max);
        let mut turn = Point { x: shape.right() - EVENT_SIZE / 2.0 - 12.0, y: below + tallest };
        for event in &node.boundaries {
            let bounds = centred(turn.x, shape.bottom(), EVENT_SIZE, EVENT_SIZE);
            let label =
                Bounds { x: turn.x - room(*event).width - 5.0, y: below + 2.0, ..room(*event) };
            layout.shapes.push(Placed { node: *event, bounds, label: Some(label) });
            turn.y += LINE_SPACING;
            exits.push((*event, vec![Point { x: turn.x, y: below }, turn]));
            turn.x -= slot(event);
        }
        let extent = layout.extent();
        let lowest = if node.boundaries.is_empty() { extent.bottom() } else { turn.y };
        Cell { layout, shape, reach: Point { x: extent.right().max(-extent.x), y: lowest }, exits }
    }
}
