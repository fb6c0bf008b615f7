//! Writing variables.

use twinrun_bpmn::{Text, Value, Variables};

use crate::Key;
use crate::context::Context;
use crate::elements::conditional_event::{self, Change};
use crate::elements::{Element, Failure};
use crate::records::{
    ErrorType, ProcessInstanceRecord, VariableDocumentEvent, VariableDocumentRecord, VariableEvent,
    VariableItemRecord, VariableRecord,
};

/// Creates or updates variables in an instance's own scope.
pub(crate) fn write_local(context: &mut Context, element: &Element, variables: &Variables) {
    write_in(context, element, element.key, variables);
}

/// Creates or updates variables in one scope of the element's process instance.
pub(crate) fn write_in(
    context: &mut Context,
    element: &Element,
    scope_key: Key,
    variables: &Variables,
) {
    write(context, element, variables, &|_, _| scope_key);
}

/// Updates each variable in the nearest scope that has it with another value, from `scope_key`
/// outward, or else writes it at the root of the element's process instance.
pub(crate) fn propagate(
    context: &mut Context,
    element: &Element,
    scope_key: Key,
    variables: &Variables,
) {
    write(context, element, variables, &|context, name| {
        let state = context.state();
        let differs = |scope: &Key| {
            state.variables.local(*scope, name).is_some_and(|old| old != variables[name])
        };
        let holder = state.instances.scopes_from(scope_key).find(differs);
        holder.unwrap_or(element.value.process_instance_key)
    });
}

/// Sets the variables that a client has sent for an instance.
pub(crate) fn write_document(
    context: &mut Context,
    element: &Element,
    document: VariableDocumentRecord,
) {
    context.event(element.key, VariableDocumentEvent::Updated(document.clone()));
    if document.local {
        write_local(context, element, &document.variables);
    } else {
        propagate(context, element, element.key, &document.variables);
    }
}

fn write(
    context: &mut Context,
    element: &Element,
    variables: &Variables,
    scope_of: &dyn Fn(&Context, &Text) -> Key,
) {
    let process_instance_key = element.value.process_instance_key;
    let mut changes = Vec::new();
    for (name, value) in variables {
        let scope_key = scope_of(context, name);
        let store = &context.state().variables;
        if store.local(scope_key, name).as_ref() == Some(value) {
            continue;
        }
        let old_key = store.values.get(&(scope_key, name.clone())).map(|old| old.key);
        let record = VariableRecord {
            name: name.clone(),
            value: value.clone(),
            scope_key,
            process_instance_key,
        };
        match old_key {
            Some(key) => context.event(key, VariableEvent::Updated(record)),
            None => {
                let key = context.next_key();
                context.event(key, VariableEvent::Created(record));
            }
        }
        changes.push(Change { scope_key, name, is_new: old_key.is_none() });
    }
    conditional_event::after_write(context, &changes);
}

/// Writes one item of a list in the scope around an element, at a cost that does not grow with the
/// list.
pub(crate) fn write_item(
    context: &mut Context,
    element: &Element,
    name: &Text,
    index: u32,
    value: Value,
) -> Result<(), Failure> {
    let scope_key = element.value.flow_scope_key;
    let store = &context.state().variables;
    let variable = store.values.get(&(scope_key, name.clone()));
    let found = variable.and_then(|variable| match &variable.value {
        Value::List(list) => Some((variable.key, list.get(index as usize)?)),
        _ => None,
    });
    let Some((key, first_value)) = found else {
        let message =
            format!("the variable `{name}` is no longer a list with an item {}", index + 1);
        return Err(Failure::new(ErrorType::ExtractValueError, message));
    };
    if *store.items.get(&(scope_key, name.clone(), index)).unwrap_or(first_value) != value {
        let process_instance_key = element.value.process_instance_key;
        let item = VariableItemRecord {
            name: name.clone(),
            index,
            value,
            scope_key,
            process_instance_key,
        };
        context.event(key, VariableEvent::ItemUpdated(item));
        let change = Change { scope_key, name, is_new: false };
        conditional_event::after_write(context, &[change]);
    }
    Ok(())
}

/// Adds an item to a list in the scope around an element, at a cost that does not grow with the
/// list.
pub(crate) fn append_item(context: &mut Context, element: &Element, name: &Text, value: Value) {
    let ProcessInstanceRecord { flow_scope_key: scope_key, process_instance_key, .. } =
        element.value;
    let Some((key, index)) = context.state().variables.list(scope_key, name) else { return };
    let item =
        VariableItemRecord { name: name.clone(), index, value, scope_key, process_instance_key };
    context.event(key, VariableEvent::ItemAppended(item));
    conditional_event::after_write(context, &[Change { scope_key, name, is_new: false }]);
}

/// Propagates the list that an instance has collected, from its parent scope.
pub(crate) fn propagate_collection(context: &mut Context, element: &Element, name: &Text) {
    if let Some(list) = context.state().variables.local(element.key, name) {
        propagate(context, element, element.value.flow_scope_key, &[(name.clone(), list)].into());
    }
}
