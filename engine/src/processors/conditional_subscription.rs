//! Triggers conditional events.

use twinrun_bpmn::Variables;

use crate::Key;
use crate::context::Context;
use crate::elements::{can_trigger, trigger};
use crate::records::{ConditionalSubscriptionCommand, ConditionalSubscriptionEvent, Rejection};

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &ConditionalSubscriptionCommand,
) -> Result<(), Rejection> {
    let ConditionalSubscriptionCommand::Trigger(queued) = command;
    let element_key = queued.owner.element_instance_key;
    let open = context.state().conditions.subscriptions.get(&(element_key, key)).cloned();
    let open = open.ok_or_else(|| Rejection::not_found("the subscription is closed"))?;
    if !can_trigger(context, element_key, &open.catch_event_id) {
        return Err(Rejection::invalid_state("its element takes no trigger"));
    }
    context.event(key, ConditionalSubscriptionEvent::Triggered(open.clone()));
    trigger(context, element_key, &open.catch_event_id, &Variables::new());
    Ok(())
}
