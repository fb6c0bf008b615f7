//! Timer events.

use twinrun_bpmn::model::{Timer, TimerKind, Trigger};
use twinrun_bpmn::time::Schedule;
use twinrun_bpmn::{ElementId, Value};

use super::Failure;
use super::data::expressions::{Evaluator, as_text, evaluate};
use crate::context::Context;
use crate::records::{ErrorType, Owner, TimerEvent, TimerRecord};
use crate::{Fault, Key};

/// Evaluates a timer's date, duration or cycle.
pub(crate) fn schedule(
    timer: &Timer,
    variable: &dyn Fn(&str) -> Option<Value>,
    now_ms: i64,
) -> Result<Schedule, Failure> {
    let text = as_text(&timer.value, evaluate(&timer.value, variable, now_ms)?)?;
    Schedule::parse(timer.kind, &text).map_err(|error| {
        Failure::new(
            ErrorType::ExtractValueError,
            format!("`{}` is no timer: {error}", timer.value),
        )
    })
}

/// Sets a timer for an instance or a definition, unless it would never fire.
pub(crate) fn set(context: &mut Context, owner: Owner, event_id: &ElementId, schedule: &Schedule) {
    let (due_date, repetitions) = (schedule.first_due_ms(context.now_ms()), schedule.repetitions());
    create(
        context,
        TimerRecord { due_date, target_element_id: event_id.clone(), repetitions, owner },
    );
}

fn create(context: &mut Context, timer: TimerRecord) {
    if timer.repetitions != Some(0) {
        let key = context.next_key();
        context.event(key, TimerEvent::Created(Box::new(timer)));
    }
}

/// Sets the timer that follows one that has fired, if its expression still gives a cycle.
pub(crate) fn repeat(context: &mut Context, fired: &TimerRecord) -> Option<()> {
    let repetitions = fired.repetitions.map(|count| count.saturating_sub(1));
    if repetitions == Some(0) {
        return None;
    }
    let definition = context.definition(fired.owner.process_definition_key).ok()?;
    let event = &definition[definition.find(&fired.target_element_id)?];
    let Trigger::Timer(timer @ Timer { kind: TimerKind::Cycle, .. }) = event.trigger()? else {
        return None;
    };
    let (scope, now_ms) =
        (Evaluator::new(context, fired.owner.element_instance_key), context.now_ms());
    let cycle = schedule(timer, &|name| scope.variable(name), now_ms).ok()?;
    let after_ms =
        if context.fault(Fault::CycleFiresMissedPeriods) { fired.due_date } else { now_ms };
    let due_date = cycle.next_due_ms(fired.due_date, after_ms);
    create(context, TimerRecord { due_date, repetitions, ..fired.clone() });
    Some(())
}

pub(super) fn cancel(
    context: &mut Context,
    owner_key: Key,
    is_chosen: &dyn Fn(&ElementId) -> bool,
) {
    let set = context.state().timers.of_owner(owner_key);
    let chosen = set.filter(|(_, timer)| is_chosen(&timer.target_element_id));
    for (key, timer) in Vec::from_iter(chosen.map(|(key, timer)| (key, timer.clone()))) {
        context.event(key, TimerEvent::Canceled(Box::new(timer)));
    }
}
