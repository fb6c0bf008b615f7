//! Rewrites the events that Camunda 8 does not support as events that it does.

use std::collections::BTreeSet;

use super::{connect, imply, indexes, message, timer};
use crate::Process;
use crate::model::{NodeIndex, NodeKind, Task, Thrown, TimerKind, Trigger};

/// Where an event waits.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    ProcessStart,
    Flow,
    /// On the boundary of an activity, or at the start of an event subprocess.
    Handler {
        owner: NodeIndex,
        is_boundary: bool,
        interrupting: bool,
    },
}

pub(super) fn lower(process: &mut Process) {
    let mut has_none_start = false;
    let mut caught = BTreeSet::new();
    for index in indexes(process) {
        if let NodeKind::End(link @ Thrown::Link(_)) = &process[index].kind {
            process[index].kind = NodeKind::Throw(link.clone());
        }
        let node = &process[index];
        let (Some(trigger), Some(position)) = (node.trigger(), position(process, index)) else {
            continue;
        };
        let mut is_first = |owner, is_boundary, code| {
            caught.insert((owner, is_boundary, matches!(trigger, Trigger::Error(_)), code))
        };
        let from_outside = || Trigger::Message(message(node.id.as_str()));
        let lowered = match (trigger, position) {
            (Trigger::None, Position::ProcessStart) if !has_none_start => {
                has_none_start = true;
                continue;
            }
            (Trigger::Timer(written), _) => match (written.kind, position) {
                (TimerKind::Duration, Position::ProcessStart) => {
                    Trigger::Timer(timer(TimerKind::Cycle))
                }
                (
                    TimerKind::Cycle,
                    Position::Flow | Position::Handler { interrupting: true, .. },
                ) => Trigger::Timer(timer(TimerKind::Duration)),
                _ => continue,
            },
            // Diagrams often draw several errors on one activity, and name none of them.
            (Trigger::Error(code), Position::Handler { owner, is_boundary, .. }) => {
                let is_first = is_first(owner, is_boundary, code.clone());
                Trigger::Error(if is_first { code.clone() } else { Some(node.id.0.clone()) })
            }
            (Trigger::Escalation(code), Position::Handler { owner, is_boundary, .. })
                if !matches!(process[owner].kind, NodeKind::Task(_))
                    && is_first(owner, is_boundary, code.clone()) =>
            {
                continue;
            }
            (Trigger::Message(_) | Trigger::Signal(_), _)
            | (Trigger::Link(_), Position::Flow)
            | (Trigger::Compensation { .. }, Position::Handler { is_boundary: true, .. }) => {
                continue;
            }
            _ => from_outside(),
        };
        match &mut process[index].kind {
            NodeKind::Start { trigger, interrupting }
            | NodeKind::Boundary { trigger, interrupting, .. } => {
                *interrupting |= matches!(lowered, Trigger::Error(_));
                *trigger = lowered;
            }
            kind => *kind = NodeKind::Catch(lowered),
        }
    }
}

fn position(process: &Process, index: NodeIndex) -> Option<Position> {
    let scope = &process[process[index].parent?];
    match (&process[index].kind, &scope.kind) {
        (NodeKind::Start { .. }, NodeKind::Process) => Some(Position::ProcessStart),
        (&NodeKind::Start { interrupting, .. }, NodeKind::EventSubProcess) => {
            Some(Position::Handler { owner: scope.parent?, is_boundary: false, interrupting })
        }
        (&NodeKind::Boundary { attached_to: owner, interrupting, .. }, _) => {
            Some(Position::Handler { owner, is_boundary: true, interrupting })
        }
        (NodeKind::Catch(_), _) => Some(Position::Flow),
        _ => None,
    }
}

/// An event-based gateway can lead only to catch events that have no other incoming flow, so any
/// other target gets such an event before it.
pub(super) fn lower_races(process: &mut Process) {
    for gateway in indexes(process) {
        if process[gateway].kind != NodeKind::EventBasedGateway {
            continue;
        }
        if process[gateway].outgoing.len() < 2 {
            process[gateway].kind = NodeKind::ExclusiveGateway;
            continue;
        }
        for flow in process[gateway].outgoing.clone() {
            let index = process[flow].target;
            let target = &process[index];
            let name = match (&target.kind, target.incoming.len()) {
                (
                    NodeKind::Catch(Trigger::Message(_) | Trigger::Timer(_) | Trigger::Signal(_)),
                    1,
                ) => continue,
                (NodeKind::Task(Task::Receive(_)), 1) => {
                    process[index].kind = NodeKind::Task(Task::Undefined);
                    process[index].id.clone()
                }
                _ => process[flow].id.clone(),
            };
            let role = format!("after.{}", process[flow].id);
            let event = imply(
                process,
                index,
                &role,
                NodeKind::Catch(Trigger::Message(message(name.as_str()))),
            );
            process[flow].target = event;
            connect(process, event, index, &format!("{role}.out"));
        }
    }
}
