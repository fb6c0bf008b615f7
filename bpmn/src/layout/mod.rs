//! Lays out a process from left to right, its subprocesses expanded.
//!
//! Each scope is drawn on its own, the innermost first. Its nodes stand in columns, and lines
//! turn only in the gaps between columns, so that no line crosses a shape.

mod cell;
mod columns;
mod label;
mod lines;
mod scope;

pub(crate) use label::{flow_label, node_label};

use crate::Process;
use crate::diagram::{Bounds, Point};
use crate::model::{FlowIndex, NodeIndex};

/// The shapes and lines of a scope, or of a part of one.
#[derive(Default)]
pub(crate) struct Layout {
    /// Each subprocess comes before what it holds, and each activity before its boundary events.
    pub(crate) shapes: Vec<Placed>,
    pub(crate) lines: Vec<Line>,
}

pub(crate) struct Placed {
    pub(crate) node: NodeIndex,
    pub(crate) bounds: Bounds,
    pub(crate) label: Option<Bounds>,
}

pub(crate) struct Line {
    pub(crate) link: Link,
    pub(crate) waypoints: Vec<Point>,
    pub(crate) label: Option<Bounds>,
}

/// What a line shows.
#[derive(Clone, Copy)]
pub(crate) enum Link {
    Flow(FlowIndex),
    /// From this compensation boundary event to its handler.
    Association(NodeIndex),
}

pub(crate) fn lay_out(process: &Process) -> Layout {
    /// Where a diagram begins, so that a modeler's palette does not cover it.
    const CORNER: Point = Point { x: 160.0, y: 80.0 };
    let mut page = Layout::default();
    page.insert(scope::lay_out(process, NodeIndex::PROCESS), CORNER);
    page
}

impl Layout {
    /// Adds another layout, with its origin at a point of this one.
    fn insert(&mut self, mut other: Layout, at: Point) {
        let shift = |bounds: &mut Bounds| (bounds.x, bounds.y) = (bounds.x + at.x, bounds.y + at.y);
        for shape in &mut other.shapes {
            shift(&mut shape.bounds);
            shape.label.iter_mut().for_each(shift);
        }
        for line in &mut other.lines {
            line.label.iter_mut().for_each(shift);
            for corner in &mut line.waypoints {
                *corner = Point { x: corner.x + at.x, y: corner.y + at.y };
            }
        }
        self.shapes.append(&mut other.shapes);
        self.lines.append(&mut other.lines);
    }

    /// The smallest rectangle around everything.
    fn extent(&self) -> Bounds {
        let of_shapes =
            self.shapes.iter().flat_map(|shape| shape.label.into_iter().chain([shape.bounds]));
        let of_lines = self.lines.iter().flat_map(|line| {
            let corners =
                line.waypoints.iter().map(|&Point { x, y }| Bounds { x, y, ..Bounds::default() });
            corners.chain(line.label)
        });
        let union = |a: Bounds, b: Bounds| {
            let (x, y) = (a.x.min(b.x), a.y.min(b.y));
            Bounds {
                x,
                y,
                width: a.right().max(b.right()) - x,
                height: a.bottom().max(b.bottom()) - y,
            }
        };
        of_shapes.chain(of_lines).reduce(union).unwrap_or_default()
    }
}
