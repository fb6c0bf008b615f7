//! Event-based gateways. A gateway subscribes for the events after it, and takes the first trigger.

use super::lifecycle::{activation, triggers};
use super::{Element, inclusive_gateway};
use crate::context::Context;
use crate::records::{Effect, ProcessInstanceEvent};

/// Goes on at the event that won, with no token on the flow to it.
pub(super) fn complete(context: &mut Context, gateway: &Element) {
    let winner = triggers::release(context, gateway, Effect::Caught);
    gateway.write(context, ProcessInstanceEvent::ElementCompleted);
    if let Some((event, payload)) = winner {
        let event = gateway.sibling(context.next_key(), event);
        activation::pass_triggered(context, &event, &payload);
    }
    inclusive_gateway::test_joins(context, gateway.value.flow_scope_key);
}
