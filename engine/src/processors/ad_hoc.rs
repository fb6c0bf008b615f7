//! Activates elements in an ad-hoc subprocess for a client.

use crate::Key;
use crate::context::Context;
use crate::elements::{Element, ad_hoc};
use crate::records::{AdHocCommand, AdHocEvent, ElementType, Rejection};

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &AdHocCommand,
) -> Result<(), Rejection> {
    let AdHocCommand::Activate(instruction) = command;
    let element = Element::load(context, key);
    let element =
        element.ok_or_else(|| Rejection::not_found("no element instance has this key"))?;
    if !element.is(ElementType::AdHocSubProcess) {
        return Err(Rejection::invalid_argument("the element is no ad-hoc subprocess"));
    }
    if instruction.elements.is_empty() {
        return Err(Rejection::invalid_argument("there is no element to activate"));
    }
    let entries =
        ad_hoc::entries(&element, &instruction.elements).map_err(Rejection::invalid_argument)?;
    let instance = context.state().instances.elements.get(&key);
    if instance.is_none_or(|instance| !instance.is_open() || instance.is_done) {
        return Err(Rejection::invalid_state("the ad-hoc subprocess takes no more work"));
    }
    context.event(key, AdHocEvent::Activated(instruction.clone()));
    ad_hoc::start(context, &element, &entries);
    Ok(())
}
