//! Call activities.

use twinrun_bpmn::model::{Call, NodeIndex, NodeKind};
use twinrun_bpmn::{ElementId, Variables};

use super::data::expressions::Evaluator;
use super::lifecycle::{activation, completion, termination};
use super::{Element, Failure, process, start_event};
use crate::Fault;
use crate::context::Context;
use crate::records::ErrorType;
use crate::state::Phase;

/// The most call activities above a process instance.
const MAX_CALL_DEPTH: u32 = 1000;

pub(super) fn activate(
    context: &mut Context,
    caller: &Element,
    call: &Call,
) -> Result<(), Failure> {
    let id = ElementId(Evaluator::new(context, caller.key).text(&call.process_id)?);
    let refuse = |cause: &str| {
        Failure::new(ErrorType::CalledElementError, format!("the process `{id}` {cause}"))
    };
    let definition = context.called_definition(&id, &call.binding, &caller.definition);
    let definition = definition.ok_or_else(|| refuse("is not deployed"))?;
    let start = start_event::of(&definition, NodeIndex::PROCESS);
    let start = start.ok_or_else(|| refuse("has no none start event"))?;
    let own_instance = context.state().instances.elements.get(&caller.value.process_instance_key);
    if own_instance.is_some_and(|instance| instance.call_depth >= MAX_CALL_DEPTH) {
        return Err(refuse(&format!("would lie under more than {MAX_CALL_DEPTH} call activities")));
    }
    activation::enter(context, caller)?;
    let variables = if call.propagate_parent_variables {
        context.state().visible_variables(caller.key)
    } else if caller.node().inputs.is_empty() {
        Variables::new()
    } else {
        context.state().variables.locals(caller.key)
    };
    let mut callee = process::root(context.next_key(), &definition);
    callee.value.parent_process_instance_key = caller.value.process_instance_key;
    callee.value.parent_element_instance_key = caller.key;
    process::start(context, &callee, start, &variables, &Variables::new());
    Ok(())
}

/// Goes on after the called instance has completed with these root variables.
pub(super) fn callee_completed(context: &mut Context, caller: Element, variables: Variables) {
    let phase = context.state().instances.phase(caller.key);
    if phase == Some(Phase::Terminating) && !context.fault(Fault::ChildCompletesTerminatingCaller) {
        return termination::finish(context, caller);
    }
    let node = caller.node();
    let returns_all = matches!(&node.kind, NodeKind::Call(call) if call.propagate_child_variables);
    if returns_all || !node.outputs.is_empty() {
        completion::queue_with(context, &caller, &variables);
    } else {
        completion::queue(context, &caller);
    }
}
