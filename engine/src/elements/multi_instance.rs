//! Multi-instance activities: a body, and a child in it for each item.

use twinrun_bpmn::model::MultiInstance;
use twinrun_bpmn::{Text, Value, Variables};

use super::data::expressions::{Evaluator, wrong_type};
use super::data::variables::write_item;
use super::lifecycle::{completion, scope, subscriptions, tokens};
use super::{Element, Failure, write_local};
use crate::Fault;
use crate::context::Context;
use crate::records::ProcessInstanceEvent::{ElementActivated, ElementCompleted};
use crate::records::{
    MultiInstanceEvent, MultiInstanceRecord, ProcessInstanceBatchCommand,
    ProcessInstanceBatchRecord,
};
use crate::state::BodyProgress;

const LOOP_COUNTER: Text = Text::new_inline("loopCounter");

pub(super) fn activate(
    context: &mut Context,
    body: &Element,
    settings: &MultiInstance,
) -> Result<(), Failure> {
    let items = match Evaluator::new(context, body.key).value(&settings.input_collection)? {
        Value::List(items) => items,
        other => return Err(wrong_type(&settings.input_collection, "a list", &other)),
    };
    let (total, is_sequential) = (items.len(), settings.is_sequential);
    subscriptions::subscribe(context, body)?;
    if let Some(output) = &settings.output {
        let list = Value::from(vec![Value::Null; total]);
        write_local(context, body, &[(output.collection.clone(), list)].into());
    }
    let process_instance_key = body.value.process_instance_key;
    let record =
        MultiInstanceRecord { process_instance_key, input_collection: items, is_sequential };
    context.event(body.key, MultiInstanceEvent::InputCollectionEvaluated(record));
    body.write(context, ElementActivated);
    if total == 0 {
        completion::queue(context, body);
    } else if is_sequential {
        queue_child(context, body);
    } else {
        let chunk = ProcessInstanceBatchRecord { process_instance_key, index: 0 };
        context.command(body.key, ProcessInstanceBatchCommand::Activate(chunk));
    }
    Ok(())
}

/// Queues the activation of a child. The child has no token; the body's counts show that it is
/// still to come.
pub(crate) fn queue_child(context: &mut Context, body: &Element) {
    let child = body.child(context.next_key(), body.index);
    tokens::request_activation(context, child);
}

fn progress(context: &Context, child: &Element) -> BodyProgress {
    context.state().instances.bodies.get(&child.value.flow_scope_key).copied().unwrap_or_default()
}

fn item_index(context: &Context, child: &Element) -> u32 {
    let instance = context.state().instances.elements.get(&child.key);
    instance.and_then(|instance| instance.item_index).unwrap_or(0)
}

/// Gives an activating child its item and its counter.
pub(super) fn set_locals(context: &mut Context, child: &Element, settings: &MultiInstance) {
    let index = if context.fault(Fault::RetriedChildTakesWrongItem) {
        progress(context, child).activated - 1
    } else {
        item_index(context, child)
    };
    let mut locals = Variables::new();
    if let Some(name) = settings.output.as_ref().and_then(|output| output.element.root_name()) {
        locals.insert(name.clone(), Value::Null);
    }
    if let Some(name) = &settings.input_element {
        let items = context.state().instances.input_collections.get(&child.value.flow_scope_key);
        let item = items.and_then(|items| items.get(index as usize));
        locals.insert(name.clone(), item.cloned().unwrap_or_default());
    }
    locals.insert(LOOP_COUNTER, Value::Int(i64::from(index) + 1));
    write_local(context, child, &locals);
}

/// Stores a child's output early, so that a mapping that reads the list finds it there.
pub(super) fn before_output_mappings(
    context: &mut Context,
    child: &Element,
    settings: &MultiInstance,
) {
    let is_read = settings.output.iter().any(|output| {
        let mut sources = child.node().outputs.iter().map(|mapping| &mapping.source);
        sources.any(|source| source.variable_names().contains(&output.collection))
    });
    if is_read && !context.fault(Fault::OutputMappedBeforeCollected) {
        // An error is ignored here, because the mappings may still correct the output. If they do
        // not, storing it again after them raises the incident.
        store_output(context, child, settings).ok();
    }
}

fn store_output(
    context: &mut Context,
    child: &Element,
    settings: &MultiInstance,
) -> Result<(), Failure> {
    let Some(output) = &settings.output else { return Ok(()) };
    let value = Evaluator::new(context, child.key).value(&output.element)?;
    write_item(context, child, &output.collection, item_index(context, child), value)
}

pub(super) fn complete_child(
    context: &mut Context,
    child: &Element,
    settings: &MultiInstance,
) -> Result<(), Failure> {
    store_output(context, child, settings)?;
    let before = progress(context, child);
    let is_enough = match &settings.completion_condition {
        Some(condition) => {
            Evaluator::new(context, child.key).with(&counts(before)).boolean(condition)?
        }
        None => false,
    };
    child.write(context, ElementCompleted);
    let Some(body) = child.scope(context) else { return Ok(()) };
    if is_enough {
        scope::interrupt(context, &body);
    } else if before.created < before.total {
        queue_child(context, &body);
    } else if context.fault(Fault::BodyCompletesBeforeChildren)
        && !context.state().instances.has_children(body.key)
    {
        // The fault drops the queued children, or the body's completion would be rejected.
        scope::interrupt(context, &body);
    } else {
        scope::continue_if_idle(context, &body);
    }
    Ok(())
}

/// What a completion condition can read, with the completing child counted as completed.
fn counts(body: BodyProgress) -> Variables {
    let completed = body.completed + 1;
    let counts = [
        ("numberOfInstances", body.created),
        ("numberOfActiveInstances", body.created.saturating_sub(completed + body.terminated)),
        ("numberOfCompletedInstances", completed),
        ("numberOfTerminatedInstances", body.terminated),
    ];
    counts.map(|(name, count)| (Text::new_static(name), Value::Int(count.into()))).into()
}
