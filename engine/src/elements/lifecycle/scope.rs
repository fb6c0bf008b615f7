//! What a scope does as its children come and go.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::NodeIndex;

use super::{activation, completion, jobs, termination};
use crate::context::Context;
use crate::elements::{Element, Failure, ad_hoc, event_sub_process, write_local};
use crate::records::ElementType;
use crate::records::ProcessInstanceEvent::{ElementActivating, ScopeInterrupted};

/// Stops everything in a scope. When nothing is left, the scope carries on.
pub(crate) fn interrupt(context: &mut Context, scope: &Element) {
    scope.write(context, ScopeInterrupted);
    event_sub_process::unsubscribe(context, scope);
    jobs::cancel(context, scope.key);
    if !termination::clear(context, scope) {
        continue_if_idle(context, scope);
    }
}

/// If a scope holds nothing, starts the event subprocess that waited for that, or completes it.
pub(crate) fn continue_if_idle(context: &mut Context, scope: &Element) {
    if context.state().instances.is_idle(scope.key)
        && !event_sub_process::start_pending(context, scope)
        && !ad_hoc::waits_for_more(context, scope)
    {
        completion::queue(context, scope);
    }
}

/// Makes an activated scope that has no child, for a modification to add to.
pub(crate) fn create_scope(
    context: &mut Context,
    parent: &Element,
    node: NodeIndex,
    element_type: ElementType,
    locals: &Variables,
) -> Result<Element, Failure> {
    let mut scope = parent.child(context.next_key(), node);
    scope.value.bpmn_element_type = element_type;
    open_without_start(context, scope, locals)
}

/// Activates a scope with its subscriptions, but no mappings, listeners or start event.
pub(crate) fn open_without_start(
    context: &mut Context,
    scope: Element,
    locals: &Variables,
) -> Result<Element, Failure> {
    scope.write(context, ElementActivating);
    write_local(context, &scope, locals);
    activation::enter(context, &scope)?;
    Ok(scope)
}
