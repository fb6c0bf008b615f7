//! Inclusive gateways.

use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind};

use super::lifecycle::{completion, tokens};
use super::{Element, Failure, exclusive_gateway};
use crate::Key;
use crate::context::Context;

pub(super) fn activate(context: &mut Context, gateway: &Element) -> Result<(), Failure> {
    let chosen = exclusive_gateway::choose(context, gateway, &gateway.node().outgoing, usize::MAX)?;
    completion::pass_gateway(context, gateway, &chosen);
    Ok(())
}

/// Whether an element that left by these flows can have changed what a join waits for. It cannot
/// have if its token took the only possible flow, and that flow does not end at an inclusive
/// gateway.
pub(super) fn can_be_freed_by(element: &Element, flows: &[FlowIndex]) -> bool {
    let (process, node) = (element.process(), element.node());
    let [flow] = flows else { return true };
    node.is_gateway()
        || !node.boundaries.is_empty()
        || matches!(process[process[*flow].target].kind, NodeKind::InclusiveGateway)
}

/// Queues the activation of each inclusive join in a scope that can fire.
pub(super) fn test_joins(context: &mut Context, scope_key: Key) {
    let waiting = context.state().instances.joins.prefix2(scope_key, true);
    let waiting: Vec<_> = waiting.map(|((_, _, id), _)| id.clone()).collect();
    if waiting.is_empty() {
        return;
    }
    let Some(scope) = Element::load(context, scope_key) else { return };
    for join in waiting.iter().filter_map(|id| scope.process().find(id)) {
        if can_fire(context, &scope, join) {
            let join = scope.child(context.next_key(), join);
            tokens::request_activation(context, join);
        }
    }
}

/// Whether a join holds a token, and nothing in its scope can reach an incoming flow that has none.
pub(super) fn can_fire(context: &Context, scope: &Element, join: NodeIndex) -> bool {
    let (instances, process) = (&context.state().instances, scope.process());
    let join_id = &process[join].id;
    match instances.joins.get(&(scope.key, true, join_id.clone())) {
        None => return false,
        Some(&filled) if filled as usize == process[join].incoming.len() => return true,
        Some(_) => {}
    }
    // A live instance of the join is a position like any other: a loop can bring its token back.
    let children = instances.children_of(scope.key).filter_map(|key| instances.elements.get(&key));
    let positions = (children.map(|child| &child.value.element_id))
        .chain(instances.tokens.prefix(scope.key).map(|(_, token)| &token.element_id))
        .chain(
            instances.joins.prefix(scope.key).map(|((_, _, id), _)| id).filter(|id| *id != join_id),
        );
    let is_empty = |flow: FlowIndex| {
        !instances.join_tokens.contains(&(scope.key, join_id.clone(), process[flow].id.clone()))
    };
    let positions = positions.filter_map(|id| process.find(id));
    !scope.definition.routes.reaches(process, join, positions, is_empty)
}
