//! Start events, at which processes, subprocesses and event subprocesses begin.

use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Process, Variables};

use super::Element;
use super::lifecycle::{activation, completion, triggers};
use crate::context::Context;
use crate::records::Effect;

/// Where a scope begins unless a trigger says otherwise: at its none start event, or at the only
/// one of an event subprocess.
pub(super) fn of(process: &Process, scope: NodeIndex) -> Option<NodeIndex> {
    let takes_any = process[scope].kind == NodeKind::EventSubProcess;
    process[scope].children.iter().copied().find(|&child| match &process[child].kind {
        NodeKind::Start { trigger, .. } => takes_any || *trigger == Trigger::None,
        _ => false,
    })
}

/// Begins the first path of a scope that has just been activated.
pub(super) fn start(context: &mut Context, scope: &Element) {
    let triggered = triggers::release(context, scope, Effect::Start);
    match triggered.or_else(|| Some((of(scope.process(), scope.index)?, Variables::new()))) {
        Some((event, payload)) => {
            let event = scope.child(context.next_key(), event);
            activation::pass_triggered(context, &event, &payload);
        }
        None => completion::queue(context, scope),
    }
}
