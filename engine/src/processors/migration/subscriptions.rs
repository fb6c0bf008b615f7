//! Carries an element instance's subscriptions over to the target of a migration.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{NodeIndex, Trigger};

use super::plan::{MigrationPlan, cannot_migrate};
use crate::context::Context;
use crate::elements::message_event;
use crate::records::{
    CompensationSubscriptionEvent, ConditionalSubscriptionEvent, Event, Owner,
    ProcessMessageSubscriptionEvent, Rejection, SignalSubscriptionEvent, TimerEvent,
};
use crate::state::{NameSubscriptions, State};
use crate::{Key, elements};

/// Moves the subscriptions whose events are mapped, and closes the rest. Gives the target's events
/// that now have one.
pub(super) fn migrate(
    context: &mut Context,
    plan: &MigrationPlan,
    holder: NodeIndex,
    owner: &Owner,
) -> Result<BTreeSet<ElementId>, Rejection> {
    let key = owner.key();
    let (mut targets, mut kept) = (BTreeMap::new(), BTreeSet::new());
    for id in awaited_events(context.state(), key) {
        let Some(target) = plan.event(id, holder)? else { continue };
        if !kept.insert(target.clone()) {
            return Err(cannot_migrate(
                &plan.target[holder],
                "would be subscribed twice to one event",
            ));
        }
        targets.insert(id.clone(), target);
    }
    elements::unsubscribe(context, key, &|id| !targets.contains_key(id));

    let state = context.state();
    // Each record names its event in a field of its own.
    macro_rules! moved {
        ($group:ident, $event_id:ident, $event:ident) => {
            state.$group.of_owner(key).filter_map(|(key, record)| {
                let mut record = Box::new(record.clone());
                record.$event_id = targets.get(&record.$event_id)?.clone();
                record.owner = owner.clone();
                Some((key, $event::Migrated(record)))
            })
        };
    }
    let messages: Vec<_> =
        moved!(process_subscriptions, catch_event_id, ProcessMessageSubscriptionEvent).collect();
    let mut others: Vec<(Key, Event)> = Vec::new();
    others.extend(moved!(timers, target_element_id, TimerEvent).map(wrapped));
    others.extend(moved!(signals, catch_event_id, SignalSubscriptionEvent).map(wrapped));
    others.extend(moved!(conditions, catch_event_id, ConditionalSubscriptionEvent).map(wrapped));
    others.extend(compensations(state, plan, key).map(wrapped));
    for (key, event) in messages {
        message_event::change(context, key, event);
    }
    others.into_iter().for_each(|(key, event)| context.event(key, event));
    Ok(kept)
}

fn wrapped((key, event): (Key, impl Into<Event>)) -> (Key, Event) {
    (key, event.into())
}

fn awaited_events(state: &State, key: Key) -> impl Iterator<Item = &ElementId> {
    let messages = state.process_subscriptions.of_owner(key).map(|(_, it)| &it.catch_event_id);
    messages
        .chain(state.timers.of_owner(key).map(|(_, it)| &it.target_element_id))
        .chain(state.signals.of_owner(key).map(|(_, it)| &it.catch_event_id))
        .chain(state.conditions.of_owner(key).map(|(_, it)| &it.catch_event_id))
}

fn compensations(
    state: &State,
    plan: &MigrationPlan,
    scope_key: Key,
) -> impl Iterator<Item = (Key, CompensationSubscriptionEvent)> {
    state.compensations.of_scope(scope_key).map(|(key, record)| {
        let mut record = record.clone();
        match plan.mapped(&record.boundary_event_id) {
            Some(event) if matches!(event.trigger(), Some(Trigger::Compensation { .. })) => {
                record.boundary_event_id = event.id.clone();
                (key, CompensationSubscriptionEvent::Migrated(record))
            }
            _ => (key, CompensationSubscriptionEvent::Deleted(record)),
        }
    })
}
