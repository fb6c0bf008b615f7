//! Carries an element instance's subscriptions over to the target of a migration.

use std::collections::BTreeSet;

use twinrun_bpmn::model::Trigger;
use twinrun_bpmn::{Expression, Text};

use super::plan::{MigrationPlan, cannot_migrate};
use crate::context::Context;
use crate::elements::lifecycle::triggers::is_interrupting;
use crate::elements::{Element, message_event};
use crate::records::{
    CompensationSubscriptionEvent, CompensationSubscriptionRecord, Condition,
    ConditionalSubscriptionEvent, Event, KeptConditionRecord, ProcessMessageSubscriptionEvent,
    Rejection, SignalSubscriptionEvent, TimerEvent,
};
use crate::state::{NameSubscriptions, Phase, State};
use crate::{Key, elements};

/// The names of the messages that an instance is subscribed to.
pub(super) fn message_names(context: &Context, key: Key) -> BTreeSet<Text> {
    let open = context.state().process_subscriptions.of_owner(key);
    open.map(|(_, subscription)| subscription.message_name.clone()).collect()
}

/// Subscribes a migrated instance to the events that no mapping leads to. None of them may wait for
/// a message that the instance waited for before.
pub(super) fn add_new(
    context: &mut Context,
    plan: &MigrationPlan,
    element: &Element,
    earlier_names: &BTreeSet<Text>,
) -> Result<(), Rejection> {
    let instance = context.state().instances.elements.get(&element.key);
    if instance.is_none_or(|it| it.phase == Phase::Activating || it.interruption.is_some()) {
        return Ok(());
    }
    elements::subscribe_missing(context, element, &|id| plan.leads_to(id))
        .map_err(|failure| Rejection::invalid_state(failure.message.to_string()))?;
    let mut open = context.state().process_subscriptions.of_owner(element.key).map(|(_, it)| it);
    if open.any(|it| !plan.leads_to(&it.catch_event_id) && earlier_names.contains(&it.message_name))
    {
        return Err(cannot_migrate(
            element.node(),
            "waits for a message whose event is not mapped",
        ));
    }
    Ok(())
}

/// Moves the subscriptions whose events are mapped, and closes the rest.
pub(super) fn migrate(
    context: &mut Context,
    plan: &MigrationPlan,
    before: &Element,
    after: &Element,
) -> Result<(), Rejection> {
    let (key, owner, targets) = (before.key, after.owner(), plan.events(before, after)?);
    elements::unsubscribe(context, key, &|id| !targets.contains_key(id));

    let state = context.state();
    // Each record names its event in a field of its own.
    macro_rules! moved {
        ($group:ident, $event_id:ident, $event:ident $(, $interrupting:ident)?) => {
            state.$group.of_owner(key).filter_map(|(key, record)| {
                let mut record = Box::new(record.clone());
                let target = targets.get(&record.$event_id)?;
                record.$event_id = target.id.clone();
                $(record.$interrupting = is_interrupting(target);)?
                record.owner = owner.clone();
                Some((key, $event::Migrated(record)))
            })
        };
    }
    let messages: Vec<_> = moved!(
        process_subscriptions,
        catch_event_id,
        ProcessMessageSubscriptionEvent,
        interrupting
    )
    .collect();
    let mut others: Vec<(Key, Event)> = Vec::new();
    others.extend(moved!(timers, target_element_id, TimerEvent).map(wrapped));
    others.extend(moved!(signals, catch_event_id, SignalSubscriptionEvent).map(wrapped));
    others.extend(moved!(conditions, catch_event_id, ConditionalSubscriptionEvent).map(wrapped));
    others.extend(kept_conditions(state, plan, key).map(wrapped));
    others.extend(compensations(state, plan, key)?.into_iter().map(wrapped));
    for (key, event) in messages {
        message_event::change(context, key, event);
    }
    others.into_iter().for_each(|(key, event)| context.event(key, event));
    Ok(())
}

fn wrapped((key, event): (Key, impl Into<Event>)) -> (Key, Event) {
    (key, event.into())
}

/// A subscription keeps its condition. An event records that, unless the new element has the same.
fn kept_conditions(
    state: &State,
    plan: &MigrationPlan,
    element_instance_key: Key,
) -> impl Iterator<Item = (Key, ConditionalSubscriptionEvent)> {
    state.conditions.of_owner(element_instance_key).filter_map(move |(key, subscription)| {
        let id = &subscription.catch_event_id;
        let target = Condition::of(plan.mapped(id)?)?;
        let condition = match state.conditions.kept.get(&(element_instance_key, key)) {
            Some(kept) => kept.clone(),
            None => {
                Condition::of(&plan.source[plan.source.find(id)?]).filter(|it| *it != target)?
            }
        };
        let variable_names = Expression::parse(&condition.source).ok()?.variable_names().to_vec();
        let record = KeptConditionRecord { condition, variable_names, element_instance_key };
        Some((key, ConditionalSubscriptionEvent::ConditionKept(Box::new(record))))
    })
}

fn compensations(
    state: &State,
    plan: &MigrationPlan,
    scope_key: Key,
) -> Result<Vec<(Key, CompensationSubscriptionEvent)>, Rejection> {
    let migrate = |(key, record): (Key, &CompensationSubscriptionRecord)| {
        let mut record = record.clone();
        let Some(event) = plan.mapped(&record.boundary_event_id) else {
            return Ok((key, CompensationSubscriptionEvent::Deleted(record)));
        };
        // A record that a throw has used up is no longer one to keep, so its mapping is not judged.
        let is_used_up = record.throw_event_instance_key != Key::NONE;
        if !is_used_up && !matches!(event.trigger(), Some(Trigger::Compensation { .. })) {
            let reason = format!("{} is no compensation boundary event", event.id);
            return Err(Rejection::invalid_argument(reason));
        }
        record.boundary_event_id = event.id.clone();
        Ok((key, CompensationSubscriptionEvent::Migrated(record)))
    };
    state.compensations.of_scope(scope_key).map(migrate).collect()
}
