//! Link events.

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Process, Text, Variables};

use super::Element;
use super::lifecycle::tokens;
use crate::context::Context;
use crate::records::ProcessInstanceEvent;

/// The catch event with this name in the scope of a throw event.
pub(super) fn catch(process: &Process, throw: &Node, name: &Text) -> Option<NodeIndex> {
    process[throw.parent?].children.iter().copied().find(|&child| {
        matches!(&process[child].kind, NodeKind::Catch(Trigger::Link(link)) if link == name)
    })
}

pub(super) fn complete(context: &mut Context, throw: &Element, name: &Text) {
    throw.write(context, ProcessInstanceEvent::ElementCompleted);
    if let Some(catch) = catch(throw.process(), throw.node(), name) {
        let catch = throw.sibling(context.next_key(), catch);
        tokens::send(context, catch, Variables::new());
    }
}
