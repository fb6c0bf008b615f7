//! Messages that wait for a busy subscription.
//!
//! A subscription has one delivery on its way at a time. A message that is published meanwhile
//! would pass it by, and be lost if its time to live ended before the answer came.

use twinrun_bpmn::Variables;

use crate::context::Context;
use crate::records::{HeldMessageRecord, Message, MessageEvent, Recipient};
use crate::{Fault, Key};

/// Holds a new message for each process that has not had it, and has a busy subscription to it.
pub(super) fn hold(context: &mut Context, key: Key, message: &Message) {
    if context.fault(Fault::BusySubscriptionMissesMessage) {
        return;
    }
    let state = context.state();
    let busy = state.message_subscriptions.busy_for(message);
    let passed_by = busy.filter(|it| !state.messages.has_reached(key, &it.bpmn_process_id));
    for recipient in passed_by.cloned().collect::<Vec<_>>() {
        let record = HeldMessageRecord { recipient, variables: message.variables.clone() };
        context.event(key, MessageEvent::Held(Box::new(record)));
    }
}

/// The key and the payload of the oldest message that is held for these subscriptions.
pub(super) fn oldest<'a>(
    context: &'a Context,
    recipient: &Recipient,
) -> Option<(Key, &'a Variables)> {
    let (&(_, key), variables) = context.state().messages.held.prefix(recipient.clone()).next()?;
    Some((key, variables))
}

/// Ends the hold on a message, if it has one, as the process gets it now.
pub(super) fn release(context: &mut Context, key: Key, recipient: Recipient) {
    let entry = (recipient, key);
    if context.state().messages.held.contains(&entry) {
        context.event(key, MessageEvent::Released(Box::new(entry.0)));
    }
}

/// Ends every hold for these subscriptions, once none of them is busy.
pub(super) fn release_if_unwanted(context: &mut Context, recipient: &Recipient) {
    if !context.state().message_subscriptions.is_busy(recipient) {
        while let Some((key, _)) = oldest(context, recipient) {
            release(context, key, recipient.clone());
        }
    }
}
