//! A file's own diagram.

use std::collections::BTreeMap;

use crate::diagram::{Bounds, Edge, Plane, Point, Shape};
use crate::xml::tree::{Element, Namespace, Tree};
use crate::xml::{WriteOptions, encoding, read, write};
use crate::{Refusal, Text};

type Elements<'a> = BTreeMap<&'a str, Element<'a>>;

/// Reads a file's diagram, or lays one out if it has none.
pub fn read_diagram(bytes: &[u8]) -> Result<Vec<Plane>, Refusal> {
    let own = planes(&encoding::decode(bytes)?)?;
    if !own.is_empty() {
        return Ok(own);
    }
    planes(&write(&read(bytes)?, WriteOptions { diagram: true, ..WriteOptions::default() }))
}

fn planes(text: &str) -> Result<Vec<Plane>, Refusal> {
    let tree = Tree::parse(text)?;
    let elements: Elements<'_> =
        tree.elements(Namespace::Bpmn).filter_map(|it| Some((it.attribute("id")?, it))).collect();
    let planes = tree.elements(Namespace::Diagram).filter(|element| element.name() == "BPMNPlane");
    Ok(planes.map(|it| plane(it, &elements)).filter(|plane| !plane.shapes.is_empty()).collect())
}

fn plane(source: Element<'_>, elements: &Elements<'_>) -> Plane {
    let element = source.reference("bpmnElement").unwrap_or_default().into();
    let mut plane = Plane { element, ..Plane::default() };
    for drawn in source.children(Namespace::Diagram) {
        let Some(&shown) = drawn.reference("bpmnElement").and_then(|id| elements.get(id)) else {
            continue;
        };
        match drawn.name() {
            "BPMNShape" => plane.shapes.extend(shape(drawn, shown)),
            "BPMNEdge" => plane.edges.extend(edge(drawn, shown, elements)),
            _ => {}
        }
    }
    let area = |shape: &Shape| shape.bounds.width * shape.bounds.height;
    plane.shapes.sort_by(|a, b| area(b).total_cmp(&area(a)));
    plane
}

fn shape(drawn: Element<'_>, shown: Element<'_>) -> Option<Shape> {
    let text = shown.child(Namespace::Bpmn, "text").and_then(Element::text);
    Some(Shape {
        element: shown.attribute("id")?.into(),
        kind: shown.name().into(),
        name: shown.attribute("name").or(text).map(Into::into),
        bounds: bounds(drawn)?,
        label: label(drawn),
        markers: markers(drawn, shown),
        is_dashed: !shown.interrupts() || shown.flag("triggeredByEvent", false),
    })
}

fn markers(drawn: Element<'_>, shown: Element<'_>) -> Vec<Text> {
    let of_children = shown.children(Namespace::Bpmn).filter_map(|child| match child.name() {
        "standardLoopCharacteristics" => Some("loop"),
        "multiInstanceLoopCharacteristics" if child.flag("isSequential", false) => {
            Some("sequential")
        }
        "multiInstanceLoopCharacteristics" => Some("parallel"),
        name => name.strip_suffix("EventDefinition"),
    });
    let can_collapse = super::process::is_scope(shown) || shown.name() == "callActivity";
    let own = [
        shown.flag("isForCompensation", false).then_some("compensate"),
        (shown.name() == "adHocSubProcess").then_some("adHoc"),
        (can_collapse && !drawn.flag("isExpanded", false)).then_some("collapsed"),
    ];
    of_children.chain(own.into_iter().flatten()).map(Text::from).collect()
}

fn edge(drawn: Element<'_>, shown: Element<'_>, elements: &Elements<'_>) -> Option<Edge> {
    let corners = drawn.children(Namespace::Diagram).filter(|child| child.name() == "waypoint");
    let waypoints: Vec<_> = corners.map(point).collect::<Option<_>>()?;
    let id = shown.attribute("id")?;
    let source = shown.reference("sourceRef").and_then(|source| elements.get(source));
    (waypoints.len() > 1).then(|| Edge {
        element: id.into(),
        kind: shown.name().into(),
        name: shown.attribute("name").map(Into::into),
        waypoints,
        label: label(drawn),
        is_default: source.is_some_and(|source| source.attribute("default") == Some(id)),
    })
}

fn label(drawn: Element<'_>) -> Option<Bounds> {
    bounds(drawn.child(Namespace::Diagram, "BPMNLabel")?).filter(|bounds| bounds.width > 0.0)
}

fn bounds(holder: Element<'_>) -> Option<Bounds> {
    let bounds = holder.child(Namespace::Diagram, "Bounds")?;
    let Point { x, y } = point(bounds)?;
    Some(Bounds { x, y, width: number(bounds, "width")?, height: number(bounds, "height")? })
}

fn point(element: Element<'_>) -> Option<Point> {
    Some(Point { x: number(element, "x")?, y: number(element, "y")? })
}

fn number(element: Element<'_>, name: &str) -> Option<f64> {
    element.attribute(name)?.trim().parse().ok().filter(|number: &f64| number.is_finite())
}
