//! Exclusive gateways, and the choice among flows that inclusive ones share.

use twinrun_bpmn::model::FlowIndex;

use super::data::expressions::Evaluator;
use super::lifecycle::completion;
use super::{Element, Failure};
use crate::context::Context;
use crate::records::ErrorType;

pub(super) fn activate(context: &mut Context, gateway: &Element) -> Result<(), Failure> {
    // Zeebe tests the flows from the last in the file to the first.
    let flows = &Vec::from_iter(gateway.node().outgoing.iter().rev().copied());
    #[cfg(feature = "faults")]
    let flows = &in_faulty_order(context, gateway, flows);
    let chosen = choose(context, gateway, flows, 1)?;
    completion::pass_gateway(context, gateway, &chosen);
    Ok(())
}

/// The first flows whose conditions hold, at most `limit` of them, or else the default flow.
pub(super) fn choose(
    context: &Context,
    gateway: &Element,
    flows: &[FlowIndex],
    limit: usize,
) -> Result<Vec<FlowIndex>, Failure> {
    let (process, scope) = (gateway.process(), Evaluator::new(context, gateway.key));
    let mut chosen = Vec::new();
    for &flow in flows.iter().filter(|&&flow| !process[flow].is_default) {
        if process[flow].condition.as_ref().map_or(Ok(true), |holds| scope.boolean(holds))? {
            chosen.push(flow);
        }
        if chosen.len() == limit {
            break;
        }
    }
    if chosen.is_empty() && !flows.is_empty() {
        let default = flows.iter().find(|&&flow| process[flow].is_default);
        let message = "no condition is true, and there is no default flow";
        chosen.push(*default.ok_or_else(|| Failure::new(ErrorType::ConditionError, message))?);
    }
    Ok(chosen)
}

#[cfg(feature = "faults")]
fn in_faulty_order<'a>(
    context: &Context,
    gateway: &Element,
    flows: &'a [FlowIndex],
) -> std::borrow::Cow<'a, [FlowIndex]> {
    let mut flows = std::borrow::Cow::from(flows);
    if context.fault(crate::Fault::GatewayUsesHashOrder) {
        let seed = context.config.faults.hash_seed;
        let id = |flow: &FlowIndex| gateway.process()[*flow].id.as_str().as_bytes();
        flows.to_mut().sort_by_key(|flow| xxhash_rust::xxh3::xxh3_64_with_seed(id(flow), seed));
    }
    flows
}
