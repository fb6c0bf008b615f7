//! Finding the event that catches an error or an escalation.

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{NodeIndex, Trigger};

use crate::Key;
use crate::context::Context;
use crate::elements::{Element, event_sub_process};
use crate::state::Phase;

/// The kinds of thing that are thrown with a code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Thrown {
    Error,
    Escalation,
}

/// The nearest instance with an event for a code, from the instance with this key outward. The
/// instance may no longer take a trigger.
pub(crate) fn find(
    context: &Context,
    mut key: Key,
    thrown: Thrown,
    code: &Text,
) -> Option<(Element, NodeIndex)> {
    let instances = &context.state().instances.elements;
    loop {
        let element = Element::load(context, key)?;
        let is_open = instances.get(&key)?.is_open();
        if (is_open || thrown == Thrown::Escalation)
            && let Some(event) = best(&element, thrown, code)
        {
            return Some((element, event));
        }
        key = match element.value.flow_scope_key.some().filter(|_| is_open) {
            Some(scope_key) => scope_key,
            // The scopes around one that is not open are passed over, up to its process's caller.
            None => {
                let caller_key = element.value.parent_element_instance_key;
                (instances.get(&caller_key)?.phase == Phase::Activated).then_some(caller_key)?
            }
        };
    }
}

/// The instance's event with the exact code, or else one that catches all. Among equals, an event
/// subprocess comes before a boundary event.
fn best(element: &Element, thrown: Thrown, code: &Text) -> Option<NodeIndex> {
    let mut catch_all = None;
    for event in
        event_sub_process::start_events(element).chain(element.boundaries().iter().copied())
    {
        match (thrown, element.process()[event].trigger()) {
            (Thrown::Error, Some(Trigger::Error(caught)))
            | (Thrown::Escalation, Some(Trigger::Escalation(caught))) => match caught {
                Some(caught) if caught == code => return Some(event),
                Some(_) => {}
                None => catch_all = catch_all.or(Some(event)),
            },
            _ => {}
        }
    }
    catch_all
}
