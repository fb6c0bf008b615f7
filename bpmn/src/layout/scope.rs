//! One scope: its flow, and its event subprocesses below.

use std::collections::BTreeMap;

use super::cell::Cell;
use super::lines::{self, Connection};
use super::{Layout, Link, columns, label};
use crate::Process;
use crate::diagram::Point;
use crate::model::{NodeIndex, NodeKind, Trigger};

const EVENT_SUBPROCESS_SPACING: f64 = 40.0;

/// Draws what a scope holds, with its top left corner at the origin.
pub(super) fn lay_out(process: &Process, scope: NodeIndex) -> Layout {
    let (mut cells, mut aside) = (Vec::new(), Vec::new());
    for &child in &process[scope].children {
        match process[child].kind {
            NodeKind::Boundary { .. } => {}
            NodeKind::EventSubProcess => aside.push(Cell::new(process, child)),
            _ => cells.push(Cell::new(process, child)),
        }
    }
    let mut layout = Layout::default();
    let mut top = 0.0;
    if !cells.is_empty() {
        let flow = lay_out_flow(process, cells);
        let extent = flow.extent();
        layout.insert(flow, Point { x: -extent.x, y: -extent.y });
        top = extent.height + EVENT_SUBPROCESS_SPACING;
    }
    for cell in aside {
        layout.insert(cell.layout, Point { x: -cell.shape.x, y: top - cell.shape.y });
        top += cell.shape.height + EVENT_SUBPROCESS_SPACING;
    }
    layout
}

fn lay_out_flow(process: &Process, cells: Vec<Cell>) -> Layout {
    let connections = connections(process, &cells);
    let heights: Vec<_> = cells.iter().map(|cell| 2.0 * cell.reach.y).collect();
    let columns = columns::place(&heights, &connections);
    let (middles, lines) = lines::route(&cells, &columns, &connections);
    let mut layout = Layout { shapes: Vec::new(), lines };
    for (cell, (column, y)) in cells.into_iter().zip(columns.cells) {
        layout.insert(cell.layout, Point { x: middles[column], y });
    }
    layout
}

/// The flows and associations between cells. One that breaks a rule of deployment is left out.
fn connections(process: &Process, cells: &[Cell]) -> Vec<Connection> {
    let places: BTreeMap<_, _> = cells.iter().map(|cell| cell.exits[0].0).zip(0..).collect();
    let mut connections = Vec::new();
    for (from, cell) in cells.iter().enumerate() {
        for (exit, &(source, _)) in cell.exits.iter().enumerate() {
            let mut connect = |link, target, label| {
                connections.extend(places.get(&target).map(|&to| Connection {
                    link,
                    from,
                    exit,
                    to,
                    label,
                }));
            };
            for &flow in &process[source].outgoing {
                let room = label::flow_label(&process[flow]).map(label::room);
                connect(Link::Flow(flow), process[flow].target, room);
            }
            if let Some(&Trigger::Compensation { handler }) = process[source].trigger() {
                connect(Link::Association(source), handler, None);
            }
        }
    }
    connections
}
