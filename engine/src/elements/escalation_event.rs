//! Escalation events.

use twinrun_bpmn::model::{NodeIndex, NodeKind};
use twinrun_bpmn::{Expression, Variables};

use super::data::expressions::Evaluator;
use super::lifecycle::triggers::{self, Impact};
use super::lifecycle::{activation, catching, completion};
use super::{Element, Failure};
use crate::context::Context;
use crate::records::{EscalationEvent, EscalationRecord};

/// Activates a throw event, which goes on unless an interrupting event catches its escalation.
pub(super) fn throw(
    context: &mut Context,
    event: &Element,
    code: &Expression,
) -> Result<(), Failure> {
    let code = Evaluator::new(context, event.key).text(code)?;
    let catcher =
        catching::find(context, event.value.flow_scope_key, catching::Thrown::Escalation, &code);
    let catcher = catcher.filter(|(instance, catch)| !is_spent(context, instance, *catch));
    // An instance that takes no trigger is about to be terminated or emptied. Its interrupting
    // event stops the thrower all the same.
    let is_stopped = (catcher.as_ref())
        .is_some_and(|(instance, catch)| triggers::is_interrupting(&instance.process()[*catch]));
    let catcher = catcher.filter(|(instance, catch)| {
        triggers::can_trigger(context, instance.key, &instance.process()[*catch].id)
    });
    activation::enter(context, event)?;
    let mut record = EscalationRecord {
        process_instance_key: event.value.process_instance_key,
        escalation_code: code,
        throw_element_id: event.value.element_id.clone(),
        catch_element_id: None,
    };
    let impact = if let Some((instance, catch)) = catcher {
        record.catch_element_id = Some(instance.process()[catch].id.clone());
        context.event(event.key, EscalationEvent::Escalated(record));
        triggers::fire(context, &instance, catch, &Variables::new())
    } else {
        context.event(event.key, EscalationEvent::NotEscalated(record));
        if is_stopped { Impact::Interrupted } else { Impact::Undisturbed }
    };
    if impact == Impact::Undisturbed {
        completion::queue(context, event);
    }
    Ok(())
}

/// Whether the event starts an event subprocess in a scope where an interrupting one already runs.
fn is_spent(context: &Context, scope: &Element, event: NodeIndex) -> bool {
    let instance = context.state().instances.elements.get(&scope.key);
    matches!(scope.process()[event].kind, NodeKind::Start { .. })
        && instance.is_some_and(|it| it.is_taken_over())
}
