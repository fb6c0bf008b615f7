//! Exclusive gateways, and the choice among flows that inclusive ones share.

use std::borrow::Cow;

use twinrun_bpmn::model::FlowIndex;

use super::data::expressions::Evaluator;
use super::lifecycle::completion;
use super::{Element, Failure};
use crate::Fault;
use crate::context::Context;
use crate::records::ErrorType;

pub(super) fn activate(context: &mut Context, gateway: &Element) -> Result<(), Failure> {
    let mut flows = Cow::from(&gateway.node().outgoing);
    if context.fault(Fault::R15) {
        let seed = context.config.hash_seed;
        let hash = |flow: &FlowIndex| gateway.process()[*flow].id.as_str().as_bytes();
        flows.to_mut().sort_by_key(|flow| xxhash_rust::xxh3::xxh3_64_with_seed(hash(flow), seed));
    }
    let chosen = choose(context, gateway, &flows, 1)?;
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
