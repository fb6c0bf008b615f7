//! The subscriptions through which the newest version of a process is started.

use std::sync::Arc;

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{ElementId, Expression, Text, Value, Variables};

use crate::context::Context;
use crate::definition_cache::Definition;
use crate::elements::{self, conditional_event, signal_event, timer_event};
use crate::records::{
    ConditionalEvaluation, ConditionalEvaluationEvent, MessageStartEvent, NameSubscriptionRecord,
    Owner, Rejection,
};
use crate::state::NameSubscriptions;
use crate::{Key, PartitionId};

/// Opens each start event of a definition that it can, and gives the reason if one is left out.
pub(super) fn open(context: &mut Context, key: Key) -> Result<Option<String>, Rejection> {
    let definition = context.definition(key)?;
    let mut reason = None;
    for &index in &definition[NodeIndex::PROCESS].children {
        let node = &definition[index];
        if let Err(cause) = open_one(context, &definition, node) {
            reason.get_or_insert(format!("{}: {cause}", node.id));
        }
    }
    Ok(reason)
}

fn open_one(context: &mut Context, definition: &Definition, node: &Node) -> Result<(), String> {
    let NodeKind::Start { trigger, .. } = &node.kind else { return Ok(()) };
    let (owner, now_ms) = (definition.owner(), context.now_ms());
    match trigger {
        Trigger::Message(message) => {
            let name = evaluate_name(&message.name, now_ms)?;
            let record = NameSubscriptionRecord { name, catch_event_id: node.id.clone(), owner };
            let key = context.next_key();
            context.event(key, MessageStartEvent::Created(Box::new(record)));
        }
        Trigger::Signal(name) => {
            signal_event::subscribe(context, owner, node.id.clone(), evaluate_name(name, now_ms)?);
        }
        Trigger::Timer(timer) if context.config.partition == PartitionId::FIRST => {
            let schedule = timer_event::schedule(timer, &|_| None, now_ms);
            let schedule = schedule.map_err(|failure| failure.message.to_string())?;
            timer_event::set(context, owner, &node.id, &schedule);
        }
        Trigger::Conditional { .. } => conditional_event::open(context, owner, &node.id),
        _ => {}
    }
    Ok(())
}

fn evaluate_name(name: &Expression, now_ms: i64) -> Result<Text, String> {
    match name.evaluate(&|_| None, now_ms).map_err(|error| error.to_string())? {
        Value::String(name) => Ok(name),
        other => Err(format!("the name {name} gives {other}, not a string")),
    }
}

/// Closes a definition's start events.
pub(super) fn close(context: &mut Context, definition_key: Key) {
    let starts = context.state().message_starts.of_owner(definition_key);
    for (key, record) in starts.map(|(key, record)| (key, record.clone())).collect::<Vec<_>>() {
        context.event(key, MessageStartEvent::Deleted(Box::new(record)));
    }
    elements::unsubscribe(context, definition_key, &|_| true);
}

/// Starts an instance at a start event, with that event's payload.
pub(super) fn start(
    context: &mut Context,
    instance_key: Key,
    subscription: &NameSubscriptionRecord,
    payload: &Variables,
) {
    if let Some((definition, start)) =
        find(context, &subscription.owner, &subscription.catch_event_id)
    {
        elements::start_instance(
            context,
            instance_key,
            &definition,
            start,
            &Variables::new(),
            payload,
        );
    }
}

pub(super) fn evaluate_conditions(
    context: &mut Context,
    ConditionalEvaluation { variables }: &ConditionalEvaluation,
) -> Result<(), Rejection> {
    let conditions = &context.state().conditions;
    let mut chosen = Vec::new();
    for (&(_, definition_key, key), _) in conditions.by_process_instance.prefix(Key::NONE) {
        let Some(record) = conditions.subscriptions.get(&(definition_key, key)) else { continue };
        if let Some((definition, start)) = find(context, &record.owner, &record.catch_event_id)
            && let Some(Trigger::Conditional { condition, .. }) = definition[start].trigger()
            && is_concerned(condition, variables)
            && condition.evaluate(&|name| variables.get(name).cloned(), context.now_ms())
                == Ok(Value::Bool(true))
        {
            chosen.push((definition, start));
        }
    }
    let key = context.next_key();
    let instance_keys: Vec<Key> = chosen.iter().map(|_| context.next_key()).collect();
    context.event(key, ConditionalEvaluationEvent::Evaluated(instance_keys.clone()));
    for ((definition, start), key) in chosen.iter().zip(instance_keys) {
        elements::start_instance(context, key, definition, *start, &Variables::new(), variables);
    }
    Ok(())
}

/// Whether a condition names one of the variables, or names none at all.
fn is_concerned(condition: &Expression, variables: &Variables) -> bool {
    let names = condition.variable_names();
    names.is_empty() || names.iter().any(|name| variables.contains_key(name))
}

fn find(context: &Context, owner: &Owner, id: &ElementId) -> Option<(Arc<Definition>, NodeIndex)> {
    let definition = context.definition(owner.process_definition_key).ok()?;
    definition.find(id).map(|start| (definition, start))
}
