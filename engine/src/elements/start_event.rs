//! Start events, at which processes, subprocesses and event subprocesses begin.

use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Process, Variables};

use super::lifecycle::{activation, completion, subscriptions, triggers};
use super::{Element, Failure};
use crate::context::Context;
use crate::records::{Effect, ElementType};

/// Where a scope begins unless a trigger says otherwise: at its none start event, or at the only
/// one of an event subprocess.
pub(crate) fn of(process: &Process, scope: NodeIndex) -> Option<NodeIndex> {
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
            if scope.is(ElementType::Process) || payload.is_empty() {
                return activation::pass_triggered(context, &event, &payload);
            }
            // The start event of an event subprocess writes its payload only as it completes.
            activation::pass_triggered(context, &event, &Variables::new());
            triggers::hold(context, &event, event.index, Effect::Caught, &payload);
        }
        None => completion::queue(context, scope),
    }
}

/// Opens the subscriptions of the scope that a start event lies in, as the event completes.
pub(super) fn subscribe_scope(context: &mut Context, start: &Element) -> Result<(), Failure> {
    let Some(scope) = start.scope(context) else { return Ok(()) };
    // In a log from before scopes waited for their start events, the scope has some already.
    subscriptions::unsubscribe_all(context, &scope);
    subscriptions::subscribe(context, &scope)
}
