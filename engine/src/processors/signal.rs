//! Broadcasts signals.

use twinrun_bpmn::ElementId;

use super::{distribution, start_events};
use crate::context::Context;
use crate::records::{
    Distributed, NameSubscriptionRecord, Owner, Rejection, SignalEvent, SignalRecord,
};
use crate::state::NameSubscriptions;
use crate::{Key, elements};

pub(super) fn broadcast(context: &mut Context, signal: &SignalRecord) -> Result<(), Rejection> {
    let key = context.next_key();
    deliver(context, key, signal);
    distribution::start(context, key, || Distributed::Signal(signal.clone()));
    Ok(())
}

/// Triggers what waits on this partition. Only a signal's own partition starts instances.
pub(super) fn deliver(context: &mut Context, key: Key, signal: &SignalRecord) {
    context.event(key, SignalEvent::Broadcasted(signal.clone()));
    let is_origin = key.partition() == context.config.partition;
    let open = context.state().signals.named(signal.signal_name.clone());
    for record in open.map(|(_, record)| record.clone()).collect::<Vec<_>>() {
        let NameSubscriptionRecord { owner, catch_event_id, .. } = &record;
        let is_start_event = owner.element_instance_key == Key::NONE;
        if is_start_event && is_origin {
            let instance_key = context.next_key();
            start_events::start(context, instance_key, &record, &signal.variables);
        } else if !is_start_event && can_trigger(context, owner, catch_event_id) {
            elements::trigger(context, owner.key(), catch_event_id, &signal.variables);
        }
    }
}

/// Whether an event of an element instance can be triggered now. One that cannot never will be.
pub(super) fn can_trigger(context: &Context, owner: &Owner, event_id: &ElementId) -> bool {
    !context.state().bookkeeping.banned.contains(&owner.process_instance_key)
        && elements::can_trigger(context, owner.key(), event_id)
}
