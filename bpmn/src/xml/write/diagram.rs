//! The diagram of a written file: one page for each process.

use super::markup::Markup;
use super::node::association_id;
use crate::diagram::{Bounds, Point};
use crate::layout::{self, Link};
use crate::model::NodeKind;
use crate::{ElementId, Process};

pub(super) fn write(xml: &mut Markup, process: &Process) {
    let layout = layout::lay_out(process);
    xml.open("bpmndi:BPMNDiagram").attribute("id", &format!("{}.diagram", process.id()));
    open(xml, "bpmndi:BPMNPlane", process.id());
    for shape in &layout.shapes {
        let node = &process[shape.node];
        open(xml, "bpmndi:BPMNShape", &node.id).flag("isExpanded", node.is_scope(), false);
        xml.flag("isMarkerVisible", node.kind == NodeKind::ExclusiveGateway, false);
        bounds(xml, shape.bounds);
        label(xml, shape.label).close();
    }
    for line in &layout.lines {
        let id = match line.link {
            Link::Flow(flow) => process[flow].id.clone(),
            Link::Association(boundary) => association_id(&process[boundary]).as_str().into(),
        };
        open(xml, "bpmndi:BPMNEdge", &id);
        for &corner in &line.waypoints {
            point(xml.open("di:waypoint"), corner).close();
        }
        label(xml, line.label).close();
    }
    xml.close().close();
}

fn open<'x>(xml: &'x mut Markup, name: &'static str, element: &ElementId) -> &'x mut Markup {
    xml.open(name)
        .attribute("id", &format!("{element}.di"))
        .attribute("bpmnElement", element.as_str())
}

fn label(xml: &mut Markup, label: Option<Bounds>) -> &mut Markup {
    if let Some(label) = label {
        bounds(xml.open("bpmndi:BPMNLabel"), label).close();
    }
    xml
}

fn bounds(xml: &mut Markup, Bounds { x, y, width, height }: Bounds) -> &mut Markup {
    point(xml.open("dc:Bounds"), Point { x, y });
    xml.attribute("width", &pixels(width)).attribute("height", &pixels(height)).close()
}

fn point(xml: &mut Markup, Point { x, y }: Point) -> &mut Markup {
    xml.attribute("x", &pixels(x)).attribute("y", &pixels(y))
}

fn pixels(length: f64) -> String {
    length.round().to_string()
}
