//! Sending tokens. The state holds one for every queued activation, so a scope knows what is
//! still to come, and an activation whose token was dropped does nothing.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind};

use crate::Key;
use crate::context::Context;
use crate::elements::{Element, inclusive_gateway, parallel_gateway};
use crate::records::{
    Arrival, ProcessInstanceCommand, ProcessInstanceEvent, SequenceFlowRecord, TokenRecord,
};

/// Sends a token along a flow that leaves a completed element.
pub(super) fn take_flow(context: &mut Context, source: &Element, flow: FlowIndex) {
    let flow = &source.process()[flow];
    let node = &source.process()[flow.target];
    let flow_key = context.next_key();
    let arrival = match node.kind {
        NodeKind::ParallelGateway if node.incoming.len() > 1 => Arrival::ParallelJoin,
        NodeKind::InclusiveGateway if node.incoming.len() > 1 => Arrival::InclusiveJoin,
        _ => Arrival::Activates(context.next_key()),
    };
    let record = SequenceFlowRecord {
        process_instance_key: source.value.process_instance_key,
        element_id: flow.id.clone(),
        flow_scope_key: source.value.flow_scope_key,
        target_element_id: node.id.clone(),
        arrival,
    };
    context.event(flow_key, ProcessInstanceEvent::SequenceFlowTaken(record));
    match arrival {
        Arrival::Activates(key) => request_activation(context, source.sibling(key, flow.target)),
        Arrival::ParallelJoin => parallel_gateway::arrive(context, source, flow.target),
        // Its scope tests it once all of this element's flows are taken.
        Arrival::InclusiveJoin => {}
    }
}

/// Queues the command that turns a token into this instance.
pub(crate) fn request_activation(context: &mut Context, element: Element) {
    context.command(element.key, ProcessInstanceCommand::ActivateElement(element.value));
}

/// Sends a token straight to a node in a scope. The node's instance starts with these locals.
pub(crate) fn queue_activation(
    context: &mut Context,
    scope: &Element,
    node: NodeIndex,
    locals: Variables,
) {
    let element = scope.child(context.next_key(), node);
    if locals.is_empty() {
        return send(context, element, locals);
    }
    queue_token(context, &element, locals);
    context.command(element.key, ProcessInstanceCommand::ActivateWithLocals(element.value));
}

/// Replaces the tokens at a scope's joins with one on each of these flows.
pub(crate) fn retake_flows(context: &mut Context, scope: &Element, flows: &[FlowIndex]) {
    scope.write(context, ProcessInstanceEvent::JoinsEmptied);
    for &flow in flows {
        take_flow(context, &scope.child(Key::NONE, scope.process()[flow].source), flow);
    }
    inclusive_gateway::test_joins(context, scope.key);
}

/// Sends the token for a future instance, by no flow.
pub(crate) fn send(context: &mut Context, element: Element, payload: Variables) {
    queue_token(context, &element, payload);
    request_activation(context, element);
}

fn queue_token(context: &mut Context, element: &Element, variables: Variables) {
    let token = TokenRecord {
        process_instance_key: element.value.process_instance_key,
        element_id: element.value.element_id.clone(),
        flow_scope_key: element.value.flow_scope_key,
        variables,
    };
    context.event(element.key, ProcessInstanceEvent::ActivationQueued(token));
}
