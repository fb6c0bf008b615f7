//! Ad-hoc subprocesses, whose elements each run in an inner scope of their own.

use std::sync::Arc;

use twinrun_bpmn::model::{AdHoc, Node, NodeIndex, NodeKind, Output};
use twinrun_bpmn::{ElementId, Expression, Text, Value, Variables};

use super::data::expressions::{Evaluator, as_text, wrong_type};
use super::data::variables::{append_item, propagate};
use super::lifecycle::{activation, jobs, scope};
use super::{Element, Failure, queue_activation, task, write_local};
use crate::context::Context;
use crate::records::ProcessInstanceEvent::{ElementActivated, ElementActivating, ElementCompleted};
use crate::records::{AdHocEvent, AdHocResult, ElementType, ErrorType, JobKind, Rejection};

/// The elements with these ids, or what is wrong with one of them.
pub(crate) fn entries(ad_hoc: &Element, ids: &[ElementId]) -> Result<Vec<NodeIndex>, String> {
    let process = ad_hoc.process();
    let is_own = |&node: &NodeIndex| {
        process[node].parent == Some(ad_hoc.index) && process[node].is_ad_hoc_entry()
    };
    let wrong = |id| format!("`{id}` cannot be activated in `{}`", ad_hoc.node().id);
    ids.iter().map(|id| process.find(id).filter(is_own).ok_or_else(|| wrong(id))).collect()
}

/// Sets the list of its elements, and its empty output list.
pub(super) fn set_locals(context: &mut Context, ad_hoc: &Element, settings: &AdHoc) {
    let describe = |node: &Node| {
        let id = ("elementId".into(), node.id.0.clone().into());
        let name = ("elementName".into(), node.name.clone().unwrap_or_default().into());
        Value::from(Variables::from([id, name]))
    };
    let children = ad_hoc.node().children.iter().map(|&child| &ad_hoc.process()[child]);
    let elements: Vec<_> = children.filter(|node| node.is_ad_hoc_entry()).map(describe).collect();
    let mut locals =
        Variables::from([(Text::new_static("adHocSubProcessElements"), elements.into())]);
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
    for &element in elements {
        let mut inner = ad_hoc.child(context.next_key(), ad_hoc.index);
        inner.value.bpmn_element_type = ElementType::AdHocSubProcessInnerInstance;
        inner.write(context, ElementActivating);
        inner.write(context, ElementActivated);
        queue_activation(context, &inner, element);
    }
}

pub(super) fn complete_inner_scope(
    context: &mut Context,
    inner: &Element,
    settings: &AdHoc,
) -> Result<(), Failure> {
    let ad_hoc_key = inner.value.flow_scope_key;
    let scope = Evaluator::new(context, inner.key);
    let condition = settings.completion_condition.as_ref().filter(|_| settings.job.is_none());
    let store = &context.state().variables;
    let (mut collected, mut appended) = (None, Variables::new());
    if let Some(Output { collection, element }) = &settings.output {
        let item = scope.value(element)?;
        if store.list(ad_hoc_key, collection).is_none() {
            let message = format!("the variable `{collection}` is no longer a list");
            return Err(Failure::new(ErrorType::ExtractValueError, message));
        }
        // Only a condition that reads the list needs a copy with the item, ahead of the write.
        if condition.is_some_and(|holds| holds.variable_names().contains(collection))
            && let Some(Value::List(mut list)) = store.local(ad_hoc_key, collection)
        {
            Arc::make_mut(&mut list).push(item.clone());
            appended.insert(collection.clone(), Value::List(list));
        }
        collected = Some((collection, item));
    }
    let is_fulfilled = condition.map_or(Ok(false), |holds| scope.with(&appended).boolean(holds))?;
    if let Some((collection, item)) = collected {
        append_item(context, inner, collection, item);
    }
    inner.write(context, ElementCompleted);
    let Some(ad_hoc) = inner.scope(context) else { return Ok(()) };
    if is_fulfilled {
        finish(context, &ad_hoc, settings.cancel_remaining);
    } else {
        renew_job(context, &ad_hoc, settings);
        scope::continue_if_idle(context, &ad_hoc);
    }
    Ok(())
}

fn is_done(context: &Context, ad_hoc: &Element) -> bool {
    context.state().instances.elements.get(&ad_hoc.key).is_some_and(|ad_hoc| ad_hoc.is_done)
}

/// Replaces the worker's job, because a path has ended since that job was created.
fn renew_job(context: &mut Context, ad_hoc: &Element, settings: &AdHoc) {
    let first = context.state().instances.ad_hoc_workers.get(&ad_hoc.key).cloned();
    if let (Some((job_type, retries)), Some(definition)) = (first, &settings.job)
        && !is_done(context, ad_hoc)
    {
        jobs::cancel(context, ad_hoc.key);
        let mut job = jobs::of_type(ad_hoc, job_type);
        (job.job_kind, job.retries) = (JobKind::AdHocSubProcess, retries);
        job.custom_headers = definition.headers.clone();
        jobs::create(context, job);
    }
}

fn finish(context: &mut Context, ad_hoc: &Element, cancels_remaining: bool) {
    if cancels_remaining {
        return scope::interrupt(context, ad_hoc);
    }
    if !is_done(context, ad_hoc) {
        context.event(ad_hoc.key, AdHocEvent::Completed);
    }
    scope::continue_if_idle(context, ad_hoc);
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
    if decision.complete && !decision.activate.is_empty() {
        return Err(Rejection::invalid_argument("a result cannot both activate and complete"));
    }
    entries(ad_hoc, &decision.activate).map_err(Rejection::invalid_argument)
}

/// Does what the worker has decided.
pub(crate) fn job_completed(
    context: &mut Context,
    ad_hoc: &Element,
    variables: &Variables,
    decision: Option<&AdHocResult>,
) -> Result<(), Rejection> {
    propagate(context, ad_hoc, ad_hoc.key, variables);
    if let Some(decision) = decision {
        let elements = check_decision(ad_hoc, decision)?;
        start(context, ad_hoc, &elements);
        if decision.complete {
            finish(context, ad_hoc, decision.cancel_remaining);
        }
    }
    Ok(())
}
