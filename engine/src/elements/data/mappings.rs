//! Input and output mappings, and the payloads that output mappings filter.

use std::sync::Arc;

use twinrun_bpmn::model::Mapping;
use twinrun_bpmn::{Text, Value, Variables};

use super::expressions::Evaluator;
use super::variables::{propagate, write_local};
use crate::context::Context;
use crate::elements::{Element, Failure, multi_instance};
use crate::records::{ElementType, ErrorType, EventType};

/// Whether the mappings of the element's node are for this instance.
fn has_mappings(element: &Element) -> bool {
    !element.is_wrapper() && !element.is(ElementType::Task) && !element.is(ElementType::ManualTask)
}

/// Writes the element's input mappings as local variables. If one fails, none is written.
pub(crate) fn apply_inputs(context: &mut Context, element: &Element) -> Result<(), Failure> {
    let inputs = &element.node().inputs;
    if !inputs.is_empty() && has_mappings(element) {
        let locals = evaluate(Evaluator::new(context, element.key), inputs, false)?;
        write_local(context, element, &locals);
    }
    Ok(())
}

/// Writes a completing element's payload, through its output mappings if it has any.
pub(crate) fn apply_outputs(
    context: &mut Context,
    element: &Element,
    payload: &Variables,
) -> Result<(), Failure> {
    let outputs = &element.node().outputs;
    if outputs.is_empty() || !has_mappings(element) {
        match element.value.bpmn_event_type {
            EventType::Error => write_local(context, element, payload),
            _ => propagate(context, element, element.key, payload),
        }
        return Ok(());
    }
    write_local(context, element, payload);
    let mut scope_key = element.value.flow_scope_key;
    if let Some(settings) = element.as_child_of_body() {
        multi_instance::before_output_mappings(context, element, settings);
        scope_key = element.key;
    }
    let results = evaluate(Evaluator::new(context, element.key), outputs, true)?;
    propagate(context, element, scope_key, &results);
    Ok(())
}

/// The results by root name. With `merges`, a dotted target starts from the visible variable.
fn evaluate(scope: Evaluator, mappings: &[Mapping], merges: bool) -> Result<Variables, Failure> {
    let mut results = Variables::new();
    for Mapping { source, target } in mappings {
        let value = scope.with(&results).value(source);
        let value = value.map_err(|failure| failure.of_type(ErrorType::IoMappingError))?;
        let (root, path) = match target.split_once('.') {
            Some((root, path)) => (Text::new(root), Some(path)),
            None => (target.clone(), None),
        };
        let visible = |root: &Text| (merges && path.is_some()).then(|| scope.variable(root))?;
        let slot = results.entry(root).or_insert_with_key(|root| visible(root).unwrap_or_default());
        *path.into_iter().flat_map(|path| path.split('.')).fold(slot, entry) = value;
    }
    Ok(results)
}

/// An object's entry with this name. A value that is not an object is replaced by an empty one
/// first.
fn entry<'a>(value: &'a mut Value, name: &str) -> &'a mut Value {
    match value {
        Value::Object(entries) => Arc::make_mut(entries).entry(name.into()).or_default(),
        other => {
            *other = Variables::new().into();
            entry(other, name)
        }
    }
}
