//! Ad-hoc subprocesses, whose elements each run in an inner scope of their own.

use std::sync::Arc;

use twinrun_bpmn::model::{AdHoc, Node, NodeIndex, NodeKind, Output};
use twinrun_bpmn::{ElementId, Expression, Text, Value, Variables};

use super::data::expressions::{Evaluator, as_text, wrong_type};
use super::data::variables::{append_item, propagate};
use super::lifecycle::{activation, jobs, scope};
use super::{
    Element, Failure, compensation_event, queue_activation, queue_termination, task, write_local,
};
use crate::context::Context;
use crate::records::ProcessInstanceEvent::{ElementActivated, ElementActivating, ElementCompleted};
use crate::records::{AdHocEvent, AdHocResult, ElementType, ErrorType, JobKind, Rejection};

const ELEMENT_LIST: Text = Text::new_static("adHocSubProcessElements");

/// Whether a child of an ad-hoc subprocess can be activated. A compensation handler can.
fn is_entry(node: &Node) -> bool {
    node.is_ad_hoc_entry() || node.is_for_compensation
}

/// The elements with these ids, or what is wrong with one of them.
pub(crate) fn entries(ad_hoc: &Element, ids: &[ElementId]) -> Result<Vec<NodeIndex>, String> {
    let process = ad_hoc.process();
    let is_own =
        |&node: &NodeIndex| process[node].parent == Some(ad_hoc.index) && is_entry(&process[node]);
    let wrong = |id| format!("`{id}` cannot be activated in `{}`", ad_hoc.node().id);
    ids.iter().map(|id| process.find(id).filter(is_own).ok_or_else(|| wrong(id))).collect()
}

/// The variable that lists its elements.
fn element_list(ad_hoc: &Element) -> Variables {
    let describe = |node: &Node| {
        let id = ("elementId".into(), node.id.0.clone().into());
        let name = node.name.clone().filter(|name| !name.is_empty());
        let name = name.map(|name| ("elementName".into(), name.into()));
        Value::from(Variables::from_iter([id].into_iter().chain(name)))
    };
    let children = ad_hoc.node().children.iter().map(|&child| &ad_hoc.process()[child]);
    let elements: Vec<_> = children.filter(|node| is_entry(node)).map(describe).collect();
    Variables::from([(ELEMENT_LIST, elements.into())])
}

/// Lists the elements of the definition that it has migrated to, if it has listed any.
pub(crate) fn renew_element_list(context: &mut Context, ad_hoc: &Element) {
    if context.state().variables.values.contains(&(ad_hoc.key, ELEMENT_LIST)) {
        write_local(context, ad_hoc, &element_list(ad_hoc));
    }
}

/// Sets the list of its elements, and its empty output list.
pub(super) fn set_locals(context: &mut Context, ad_hoc: &Element, settings: &AdHoc) {
    let mut locals = element_list(ad_hoc);
    if let Some(output) = &settings.output {
        locals.insert(output.collection.clone(), Vec::new().into());
    }
    write_local(context, ad_hoc, &locals);
}

pub(super) fn activate(
    context: &mut Context,
    ad_hoc: &Element,
    settings: &AdHoc,
) -> Result<(), Failure> {
    if let Some(definition) = &settings.job {
        let job = jobs::evaluate(context, ad_hoc, definition, JobKind::AdHocSubProcess)?;
        return task::wait_for(context, ad_hoc, job);
    }
    let listed = settings.active_elements.as_ref().map(|list| evaluate_list(context, ad_hoc, list));
    let listed = listed.transpose()?.unwrap_or_default();
    activation::enter(context, ad_hoc)?;
    start(context, ad_hoc, &listed);
    Ok(())
}

fn evaluate_list(
    context: &Context,
    ad_hoc: &Element,
    list: &Expression,
) -> Result<Vec<NodeIndex>, Failure> {
    let ids = match Evaluator::new(context, ad_hoc.key).value(list)? {
        Value::List(ids) => ids,
        other => return Err(wrong_type(list, "a list of element ids", &other)),
    };
    let ids = ids.iter().map(|id| as_text(list, id.clone()).map(ElementId));
    entries(ad_hoc, &ids.collect::<Result<Vec<_>, _>>()?)
        .map_err(|cause| Failure::new(ErrorType::ExtractValueError, cause))
}

/// Queues each element in a new inner scope.
pub(crate) fn start(context: &mut Context, ad_hoc: &Element, elements: &[NodeIndex]) {
    let NodeKind::AdHoc(settings) = &ad_hoc.node().kind else { return };
    let output_name = settings.output.iter().filter_map(|output| output.element.root_name());
    let locals: Variables = output_name.map(|name| (name.clone(), Value::Null)).collect();
    for &element in elements {
        let mut inner = ad_hoc.child(context.next_key(), ad_hoc.index);
        inner.value.bpmn_element_type = ElementType::AdHocSubProcessInnerInstance;
        inner.write(context, ElementActivating);
        inner.write(context, ElementActivated);
        write_local(context, &inner, &locals);
        queue_activation(context, &inner, element, Variables::new());
    }
}

/// The ad-hoc subprocess in which an instance is one path: an inner scope, or an event subprocess.
pub(super) fn around_path(context: &Context, element: &Element) -> Option<Element> {
    let is_path = element.is(ElementType::AdHocSubProcessInnerInstance)
        || element.is(ElementType::EventSubProcess);
    is_path.then(|| element.scope(context))?.filter(|scope| scope.is(ElementType::AdHocSubProcess))
}

pub(super) fn complete_path(
    context: &mut Context,
    inner: &Element,
    ad_hoc: Element,
) -> Result<(), Failure> {
    let NodeKind::AdHoc(settings) = &ad_hoc.node().kind else { return Ok(()) };
    let condition = settings.completion_condition.as_ref().filter(|_| settings.job.is_none());
    let state = context.state();
    let (mut item, mut whole) = (None, Variables::new());
    if let Some(Output { collection, element }) = &settings.output {
        let value = Evaluator::new(context, inner.key).value(element)?;
        // Only a condition that reads the list needs a copy with the item, ahead of the write. So
        // does a subprocess that a modification made, which has no list of its own.
        let is_own = state.variables.list(ad_hoc.key, collection).is_some();
        if !is_own || condition.is_some_and(|holds| holds.variable_names().contains(collection)) {
            let Some(Value::List(mut list)) = state.variable(ad_hoc.key, collection) else {
                let message = format!("the variable `{collection}` is no longer a list");
                return Err(Failure::new(ErrorType::ExtractValueError, message));
            };
            Arc::make_mut(&mut list).push(value.clone());
            whole.insert(collection.clone(), Value::List(list));
        }
        item = is_own.then_some((collection, value));
    }
    let was_done = is_done(context, &ad_hoc);
    let around = Evaluator::new(context, ad_hoc.key).with(&whole);
    let is_over = condition.map_or(Ok(was_done), |holds| around.boolean(holds))?;
    match item {
        Some((collection, item)) => append_item(context, inner, collection, item),
        None => write_local(context, &ad_hoc, &whole),
    }
    compensation_event::before_completed(context, inner);
    inner.write(context, ElementCompleted);
    if is_over != was_done {
        context
            .event(ad_hoc.key, if is_over { AdHocEvent::Completed } else { AdHocEvent::Resumed });
    }
    let is_open = context.state().instances.is_open(ad_hoc.key);
    if let Some(definition) = settings.job.as_ref().filter(|_| is_open) {
        // A worker decides anew after each path.
        jobs::cancel(context, ad_hoc.key);
        let job = jobs::evaluate(context, &ad_hoc, definition, JobKind::AdHocSubProcess);
        job.into_iter().filter(|_| !is_over).for_each(|job| jobs::create(context, job));
    }
    if is_over && settings.cancel_remaining {
        scope::interrupt(context, &ad_hoc);
    } else {
        scope::continue_if_idle(context, &ad_hoc);
    }
    Ok(())
}

fn is_done(context: &Context, ad_hoc: &Element) -> bool {
    context.state().instances.elements.get(&ad_hoc.key).is_some_and(|ad_hoc| ad_hoc.is_done)
}

/// Whether a scope is an ad-hoc subprocess that stays although nothing runs in it.
pub(super) fn waits_for_more(context: &Context, scope: &Element) -> bool {
    let NodeKind::AdHoc(settings) = &scope.node().kind else { return false };
    let instance = context.state().instances.elements.get(&scope.key);
    scope.is(ElementType::AdHocSubProcess)
        && (settings.completion_condition.is_some() || settings.job.is_some())
        && instance.is_some_and(|instance| instance.is_open() && !instance.is_done)
}

/// The elements that a worker's decision activates, if the decision is valid.
pub(crate) fn check_decision(
    ad_hoc: &Element,
    decision: &AdHocResult,
) -> Result<Vec<NodeIndex>, Rejection> {
    let elements = entries(ad_hoc, &decision.activate).map_err(Rejection::not_found)?;
    if decision.complete && !elements.is_empty() {
        return Err(Rejection::invalid_argument("a result cannot both activate and complete"));
    }
    Ok(elements)
}

/// Does what the worker has decided.
pub(crate) fn job_completed(
    context: &mut Context,
    ad_hoc: &Element,
    variables: &Variables,
    decision: Option<&AdHocResult>,
) -> Result<(), Rejection> {
    propagate(context, ad_hoc, ad_hoc.key, variables);
    let Some(decision) = decision else { return Ok(()) };
    let elements = check_decision(ad_hoc, decision)?;
    if decision.cancel_remaining && !elements.is_empty() {
        let children: Vec<_> = context.state().instances.children_of(ad_hoc.key).collect();
        children.into_iter().for_each(|child| queue_termination(context, child));
    }
    start(context, ad_hoc, &elements);
    if decision.complete {
        context.event(ad_hoc.key, AdHocEvent::Completed);
        if decision.cancel_remaining {
            scope::interrupt(context, ad_hoc);
        } else {
            scope::continue_if_idle(context, ad_hoc);
        }
    }
    Ok(())
}
