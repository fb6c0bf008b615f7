//! Fires timers.

use twinrun_bpmn::Variables;

use crate::Key;
use crate::context::Context;
use crate::elements::{can_trigger, start_instance, timer_event, trigger};
use crate::records::{Rejection, TimerEvent};

pub(super) fn fire(context: &mut Context, key: Key) -> Result<(), Rejection> {
    let timer = context.state().timers.timers.get(&key).cloned();
    let timer = timer.ok_or_else(|| Rejection::not_found("the timer is no longer set"))?;
    if timer.due_date > context.now_ms() {
        return Err(Rejection::invalid_state("the timer is not due"));
    }
    let (event_id, no_variables) = (&timer.target_element_id, &Variables::new());
    let element_key = timer.owner.element_instance_key.some();
    if element_key.is_some_and(|element_key| !can_trigger(context, element_key, event_id)) {
        return Err(Rejection::invalid_state("its element takes no trigger"));
    }
    context.event(key, TimerEvent::Triggered(timer.clone()));
    if let Some(element_key) = element_key {
        trigger(context, element_key, event_id, no_variables);
    } else if let Ok(definition) = context.definition(timer.owner.process_definition_key)
        && let Some(start) = definition.find(event_id)
    {
        let instance_key = context.next_key();
        start_instance(context, instance_key, &definition, start, no_variables, no_variables);
    }
    timer_event::repeat(context, &timer);
    Ok(())
}
