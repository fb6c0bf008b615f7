//! Files that break a deployment rule.

use twinrun_bpmn::model::{Flow, Node, NodeIndex, NodeKind, Process, Task, Thrown};

use super::expressions::feel;
use crate::Choices;
use crate::edit::{NONE_START, numbered_id};

/// A file with a broken process, which may follow a valid one that must then not be deployed.
pub(super) fn from(choices: &mut Choices, processes: &[Process]) -> Option<Vec<Process>> {
    let mut broken = Process::new("broken_1".into());
    let mut add =
        |id: &str, kind| broken.add_node(Node::new(id.into(), Some(NodeIndex::PROCESS), kind));
    let start = add("start_9001", NONE_START);
    let defect = choices.below(5);
    let kind = match defect {
        0 => NONE_START,
        1 => NodeKind::EventBasedGateway,
        2 => NodeKind::Throw(Thrown::Link("nowhere".into())),
        3 => NodeKind::SubProcess,
        _ => NodeKind::Task(Task::Undefined),
    };
    let node = add("node_9002", kind);
    if defect > 0 {
        let flow = Flow::new("flow_9003".into(), start, node);
        broken.add_flow(Flow { condition: (defect == 4).then(|| feel("=ok")), ..flow });
    }
    broken.link();
    if choices.chance(40) {
        return Some(vec![broken]);
    }
    let mut valid = processes.last()?.clone();
    valid[NodeIndex::PROCESS].name = Some("never deployed".into());
    if choices.chance(30) {
        valid[NodeIndex::PROCESS].id = numbered_id("process", processes.len() + 1);
        valid.link();
    }
    Some(vec![valid, broken])
}
