//! Finding the event that catches an error or an escalation.

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{NodeIndex, Trigger};

use crate::Key;
use crate::context::Context;
use crate::elements::{Element, event_sub_process};

/// Gives a catch event's code if the event is of the kind that is thrown. An event with no code
/// catches every code.
pub(crate) type CodeOf = fn(&Trigger) -> Option<&Option<Text>>;

/// The nearest instance that catches a code, from the thrower outward, with its event.
pub(crate) fn find(
    context: &Context,
    thrower_key: Key,
    code_of: CodeOf,
    code: &Text,
) -> Option<(Element, NodeIndex)> {
    let mut key = thrower_key;
    loop {
        let element = Element::load(context, key)?;
        let instances = &context.state().instances;
        if instances.takes_trigger(key) {
            let is_open = instances.elements.get(&key)?.is_open();
            let starts = event_sub_process::start_events(&element).filter(|_| is_open);
            let boundaries = element.boundaries().iter().copied();
            let event = best(&element, starts, code_of, code)
                .or_else(|| best(&element, boundaries, code_of, code));
            if let Some(event) = event {
                return Some((element, event));
            }
        } else if key != thrower_key {
            return None;
        }
        key = element.value.parent_key()?;
    }
}

/// The event with the exact code, or else the one that catches all.
fn best(
    element: &Element,
    events: impl Iterator<Item = NodeIndex>,
    code_of: CodeOf,
    code: &Text,
) -> Option<NodeIndex> {
    let mut catch_all = None;
    for event in events {
        match element.process()[event].trigger().and_then(code_of) {
            Some(Some(caught)) if caught == code => return Some(event),
            Some(None) => catch_all = catch_all.or(Some(event)),
            _ => {}
        }
    }
    catch_all
}
