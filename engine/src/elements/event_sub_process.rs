//! Event subprocesses.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{NodeIndex, NodeKind};

use super::lifecycle::triggers::{self, Impact};
use super::lifecycle::{scope, subscriptions, tokens};
use super::{Element, start_event};
use crate::context::Context;
use crate::records::Effect;

/// The start events of the event subprocesses directly in a scope.
pub(super) fn start_events(scope: &Element) -> impl Iterator<Item = NodeIndex> {
    let process = scope.process();
    let children = if scope.is_wrapper() { &[][..] } else { &scope.node().children };
    (children.iter())
        .filter(|&&child| matches!(process[child].kind, NodeKind::EventSubProcess))
        .filter_map(|&child| start_event::of(process, child))
}

/// Closes a scope's event subprocess subscriptions. Those of its boundary events stay.
pub(super) fn unsubscribe(context: &mut Context, scope: &Element) {
    let process = scope.process();
    subscriptions::unsubscribe(context, scope.key, &|id| {
        process.find(id).is_some_and(|event| matches!(process[event].kind, NodeKind::Start { .. }))
    });
}

pub(super) fn trigger(
    context: &mut Context,
    scope: &Element,
    start: NodeIndex,
    payload: &Variables,
) -> Impact {
    if let NodeKind::Start { interrupting: false, .. } = scope.process()[start].kind {
        send_token(context, scope, start, payload.clone());
        return Impact::Undisturbed;
    }
    triggers::hold(context, scope, start, Effect::EventSubProcess, payload);
    scope::interrupt(context, scope);
    Impact::Interrupted
}

/// Starts the event subprocess that interrupted a scope, now empty, and says if there was one.
pub(super) fn start_pending(context: &mut Context, scope: &Element) -> bool {
    let Some((start, payload)) = triggers::release(context, scope, Effect::EventSubProcess) else {
        return false;
    };
    send_token(context, scope, start, payload);
    true
}

fn send_token(context: &mut Context, scope: &Element, start: NodeIndex, payload: Variables) {
    if let Some(sub_process) = scope.process()[start].parent {
        let sub_process = scope.child(context.next_key(), sub_process);
        tokens::send(context, sub_process, payload);
    }
}
