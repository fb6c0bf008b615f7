//! Creates process instances for clients.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::NodeIndex;

use super::modification::{self, ActivationPlan};
use crate::context::Context;
use crate::elements;
use crate::records::{Activation, Creation, CreationEvent, CreationRecord, Rejection};

pub(super) fn create(context: &mut Context, creation: &Creation) -> Result<(), Rejection> {
    let definition = context.select_definition(&creation.definition)?;
    let start = elements::start_event::of(&definition, NodeIndex::PROCESS);
    if start.is_none() && creation.start_instructions.is_empty() {
        return Err(Rejection::invalid_state(format!(
            "{} has no none start event",
            definition.id()
        )));
    }
    let key = context.next_key();
    let awaited_by = context.request().filter(|_| creation.await_result);
    #[cfg(feature = "faults")]
    let awaited_by =
        match (awaited_by, context.state_for_fault(crate::Fault::AwaitedResultHasNoEvent)) {
            (Some(request), Some(state)) => {
                state.definitions.awaited.insert(key, request);
                None
            }
            _ => awaited_by,
        };
    let record = CreationRecord { process_definition_key: definition.key, awaited_by };
    context.event(key, CreationEvent::Created(record));

    let variables = &creation.variables;
    if let Some(start) = start.filter(|_| creation.start_instructions.is_empty()) {
        elements::start_instance(context, key, &definition, start, variables, &Variables::new());
        return Ok(());
    }
    let root = elements::create_instance(context, key, &definition, variables)
        .map_err(modification::refused)?;
    for element_id in creation.start_instructions.iter().cloned() {
        let activation = Activation { element_id, ..Activation::default() };
        ActivationPlan::new(context, &root, &activation)?.carry_out(context, &root)?;
    }
    Ok(())
}
