//! Activates and terminates elements of a running process instance, in one step.

mod activation;

use std::collections::BTreeSet;

pub(super) use self::activation::ActivationPlan;
use crate::context::Context;
use crate::elements::lifecycle::termination;
use crate::elements::{Element, Failure};
use crate::records::{ElementType, Modification, ModificationEvent, Rejection, Response};
use crate::state::Instances;
use crate::{Fault, Key};

pub(super) fn modify(
    context: &mut Context,
    key: Key,
    modification: &Modification,
) -> Result<(), Rejection> {
    let root = process_instance(context, key)?;
    let plans = modification.activate.iter().map(|it| ActivationPlan::new(context, &root, it));
    let plans = plans.collect::<Result<Vec<_>, _>>()?;
    for &terminated in &modification.terminate {
        if !lies_in(&context.state().instances, terminated, key) {
            return Err(invalid(format!("{terminated} is not live in the process instance")));
        }
        if plans.iter().any(|plan| plan.needs(context, terminated))
            && !context.fault(Fault::ModificationAddsToTerminatedScope)
        {
            let element = Element::load(context, terminated).map(|it| it.value.element_id);
            let id = element.unwrap_or_default();
            return Err(invalid(format!("{id} is both terminated and added to")));
        }
    }
    let mut used = BTreeSet::new();
    for plan in plans {
        used.extend(plan.carry_out(context, &root)?);
    }
    for &terminated in &modification.terminate {
        terminate(context, terminated, &used)?;
    }
    context.event(key, ModificationEvent::Modified(modification.clone()));
    context.respond(Response::Accepted(key));
    Ok(())
}

/// Removes an instance, and each scope around it that is left empty and that no activation has used.
fn terminate(context: &mut Context, key: Key, used: &BTreeSet<Key>) -> Result<(), Rejection> {
    let mut next = Element::load(context, key);
    while let Some(element) = next.take() {
        if element.is(ElementType::Process) && element.value.parent_key().is_some() {
            return Err(invalid("a called process instance cannot be terminated".into()));
        }
        let scope = element.scope(context);
        termination::run_at_once(context, element);
        let Some(scope) = scope else { break };
        if context.state().instances.is_idle(scope.key) && !used.contains(&scope.key) {
            next = Some(scope);
        } else {
            termination::after_removal(context, scope);
        }
    }
    Ok(())
}

/// The process instance that a client names.
pub(super) fn process_instance(context: &Context, key: Key) -> Result<Element, Rejection> {
    let root = Element::load(context, key).filter(|root| root.value.process_instance_key == key);
    root.ok_or_else(|| Rejection::not_found(format!("{key} is not a live process instance")))
}

/// The rejection for a new scope whose subscriptions fail.
pub(super) fn refused(failure: Failure) -> Rejection {
    invalid(failure.message.to_string())
}

fn invalid(reason: String) -> Rejection {
    Rejection::invalid_argument(reason)
}

fn lies_in(instances: &Instances, key: Key, process_instance_key: Key) -> bool {
    let instance = instances.elements.get(&key);
    instance.is_some_and(|instance| instance.value.process_instance_key == process_instance_key)
}
