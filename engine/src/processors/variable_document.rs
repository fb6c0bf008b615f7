//! Sets variables for a client.

use crate::Key;
use crate::context::Context;
use crate::elements::data::variables::propagate;
use crate::elements::{Element, write_local};
use crate::records::{Rejection, VariableDocumentCommand, VariableDocumentEvent};

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &VariableDocumentCommand,
) -> Result<(), Rejection> {
    let VariableDocumentCommand::Update(document) = command;
    let element = Element::load(context, key);
    let element =
        element.ok_or_else(|| Rejection::not_found("no element instance has this key"))?;
    context.event(key, VariableDocumentEvent::Updated(document.clone()));
    if document.local {
        write_local(context, &element, &document.variables);
    } else {
        propagate(context, &element, key, &document.variables);
    }
    Ok(())
}
