//! A file's picture: where its shapes and lines are, and what each shows.

use crate::{ElementId, Text};

/// A position in pixels; `y` grows downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Point {
    /// From the left.
    pub x: f64,
    /// From the top.
    pub y: f64,
}

/// A rectangle in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Bounds {
    /// Its left side.
    pub x: f64,
    /// Its top side.
    pub y: f64,
    /// Its width.
    pub width: f64,
    /// Its height.
    pub height: f64,
}

/// One page of a diagram: a collaboration, a process, or the inside of a collapsed subprocess.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Plane {
    /// What it shows.
    pub element: ElementId,
    /// Its shapes, the largest first, so that drawing them in order hides none.
    pub shapes: Vec<Shape>,
    /// Its lines.
    pub edges: Vec<Edge>,
}

/// A flow node, pool, lane, data object, group or annotation.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Shape {
    /// The element's id.
    pub element: ElementId,
    /// The name of its XML element, such as `userTask` or `participant`.
    pub kind: Text,
    /// Its label, or an annotation's text.
    pub name: Option<Text>,
    /// Where it is.
    pub bounds: Bounds,
    /// Where its label is, if the file says.
    pub label: Option<Bounds>,
    /// An event's definitions, such as `timer`; an activity's `loop`, `parallel`, `sequential`,
    /// `compensate`, `adHoc` and `collapsed`.
    pub markers: Vec<Text>,
    /// Whether it is a non-interrupting event or an event subprocess.
    pub is_dashed: bool,
}

/// A sequence flow, message flow or association.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Edge {
    /// The element's id.
    pub element: ElementId,
    /// The name of its XML element, such as `sequenceFlow`.
    pub kind: Text,
    /// Its label.
    pub name: Option<Text>,
    /// Its corners, from source to target; at least two.
    pub waypoints: Vec<Point>,
    /// Where its label is, if the file says.
    pub label: Option<Bounds>,
    /// Whether it is its source's default flow.
    pub is_default: bool,
}

impl Bounds {
    /// Its right side.
    pub fn right(&self) -> f64 {
        self.x + self.width
    }

    /// Its bottom side.
    pub fn bottom(&self) -> f64 {
        self.y + self.height
    }
}
