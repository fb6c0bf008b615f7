//! Stopping a path with an incident, and taking it up again.

use twinrun_bpmn::Text;

use super::{activation, completion};
use crate::Key;
use crate::context::Context;
use crate::elements::{Element, user_task};
use crate::records::{ErrorType, IncidentEvent, IncidentRecord, Owner};
use crate::state::Phase;

/// Why an element cannot go on.
#[derive(Debug)]
pub(crate) struct Failure {
    pub error_type: ErrorType,
    pub message: Text,
}

impl Failure {
    pub fn new(error_type: ErrorType, message: impl Into<Text>) -> Self {
        Failure { error_type, message: message.into() }
    }

    /// The element's records would not fit in a batch.
    pub fn too_large() -> Self {
        Failure::new(ErrorType::MessageSizeExceeded, "its records would not fit in a batch")
    }

    pub fn of_type(self, error_type: ErrorType) -> Self {
        Failure { error_type, ..self }
    }
}

/// Raises an incident on an element instance, and on its job if that has a key.
pub(crate) fn raise(context: &mut Context, owner: Owner, job_key: Key, failure: Failure) {
    let Failure { error_type, message: error_message } = failure;
    let key = context.next_key();
    let incident = IncidentRecord { error_type, error_message, job_key, owner };
    context.event(key, IncidentEvent::Created(Box::new(incident)));
}

/// Raises an incident if a step of the element failed.
pub(crate) fn raise_on_failure(
    context: &mut Context,
    element: &Element,
    step: Result<(), Failure>,
) {
    if let Err(failure) = step {
        raise(context, element.owner(), Key::NONE, failure);
    }
}

/// Removes an instance's incidents, and tries nothing again.
pub(crate) fn dismiss(context: &mut Context, element_key: Key) {
    let open = context.state().incidents.of_element(element_key);
    let open: Vec<_> = open.map(|(key, incident)| (key, Box::new(incident.clone()))).collect();
    for (key, incident) in open {
        context.event(key, IncidentEvent::Resolved(incident));
    }
}

/// Runs the step that an incident stopped again, from its beginning.
pub(crate) fn retry(context: &mut Context, element: &Element) {
    match context.state().instances.phase(element.key) {
        Some(Phase::Activated | Phase::Terminating) => user_task::retry_listeners(context, element),
        _ if !element.is_in_open_scope(context) => {}
        Some(Phase::Activating) => activation::run(context, element),
        Some(Phase::Completing) => completion::run(context, element),
        None => {}
    }
}
