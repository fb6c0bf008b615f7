//! Activates elements in an ad-hoc subprocess for a client.

use crate::Key;
use crate::context::Context;
use crate::elements::{Element, ad_hoc};
use crate::records::{AdHocCommand, AdHocEvent, ElementType, Rejection};
use crate::state::Phase;

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &AdHocCommand,
) -> Result<(), Rejection> {
    let AdHocCommand::Activate(instruction) = command;
    let element = Element::load(context, key);
    let element =
        element.ok_or_else(|| Rejection::not_found("no element instance has this key"))?;
    let instance = context.state().instances.elements.get(&key);
    let Some(instance) = instance.filter(|instance| instance.phase == Phase::Activated) else {
        return Err(Rejection::invalid_state("the element is not activated"));
    };
    if !element.is(ElementType::AdHocSubProcess) {
        return Err(Rejection::invalid_argument("the element is no ad-hoc subprocess"));
    }
    let is_open = instance.is_open();
    let entries = ad_hoc::entries(&element, &instruction.elements).map_err(Rejection::not_found)?;
    if is_open {
        context.event(key, AdHocEvent::Activated(instruction.clone()));
        ad_hoc::start(context, &element, &entries);
    }
    Ok(())
}
