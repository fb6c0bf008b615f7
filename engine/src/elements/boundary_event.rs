//! Boundary events.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{NodeIndex, Trigger};

use super::lifecycle::activation;
use super::lifecycle::triggers::{self, Impact};
use super::{Element, queue_termination};
use crate::context::Context;
use crate::records::Effect;

pub(super) fn trigger(
    context: &mut Context,
    activity: &Element,
    event: NodeIndex,
    payload: &Variables,
) -> Impact {
    let node = &activity.process()[event];
    let listed = context.state().instances.interrupting_events.get(&activity.key);
    let is_error = matches!(node.trigger(), Some(Trigger::Error(_)));
    if is_error || listed.is_some_and(|ids| ids.contains(&node.id)) {
        triggers::hold(context, activity, event, Effect::Boundary, payload);
        queue_termination(context, activity.key);
        Impact::Interrupted
    } else {
        activate(context, activity, event, payload);
        Impact::Undisturbed
    }
}

/// Starts the event's path, beside its activity.
pub(super) fn activate(
    context: &mut Context,
    activity: &Element,
    event: NodeIndex,
    payload: &Variables,
) {
    let event = activity.sibling(context.next_key(), event);
    activation::pass_triggered(context, &event, payload);
}
