//! Gateways and conditional flows, which choose as their job says.

use super::{FLOW_VARIABLE, connect, feel, imply, indexes, job, take_variable};
use crate::model::{FlowIndex, Listener, ListenerEvent, NodeKind, Thrown};
use crate::{Process, Value};

/// Moves the conditional flows out of an activity to a new inclusive gateway after it.
pub(super) fn move_conditions_to_gateways(process: &mut Process) {
    for index in indexes(process) {
        let node = &process[index];
        if node.takes_conditions() {
            continue;
        }
        let outgoing = node.outgoing.clone();
        let (chosen, always): (Vec<FlowIndex>, Vec<_>) = outgoing
            .iter()
            .partition(|&&flow| process[flow].condition.is_some() || process[flow].is_default);
        let has_condition = chosen.iter().any(|&flow| !process[flow].is_default);
        if node.is_gateway() || outgoing.len() < 2 || !has_condition {
            chosen.into_iter().for_each(|flow| make_unconditional(process, flow));
            continue;
        }
        let gateway = imply(process, index, "choice", NodeKind::InclusiveGateway);
        connect(process, index, gateway, "in");
        chosen.iter().for_each(|&flow| process[flow].source = gateway);
        // If an unconditional flow carries on, it is no error that no condition is true.
        if !always.is_empty() && !chosen.iter().any(|&flow| process[flow].is_default) {
            let end = imply(process, index, "otherwise", NodeKind::End(Thrown::None));
            let flow = connect(process, gateway, end, "in");
            process[flow].is_default = true;
        }
    }
}

fn make_unconditional(process: &mut Process, flow: FlowIndex) {
    process[flow].condition = None;
    process[flow].is_default = false;
}

/// If the job sets no variable, some flow is still taken, so that the lowering itself never causes
/// an incident.
pub(super) fn lower(process: &mut Process) {
    for index in indexes(process) {
        let gateway = &process[index];
        if !gateway.takes_conditions() {
            continue;
        }
        let outgoing = gateway.outgoing.clone();
        let &[_, .., last] = outgoing.as_slice() else {
            outgoing.into_iter().for_each(|flow| make_unconditional(process, flow));
            continue;
        };
        let has_default = outgoing.iter().any(|&flow| process[flow].is_default);
        if gateway.kind == NodeKind::ExclusiveGateway {
            process[last].is_default |= !has_default;
            for flow in outgoing {
                let id = Value::from(process[flow].id.as_str());
                process[flow].condition = Some(feel(&format!("{FLOW_VARIABLE} = {id}")));
            }
        } else {
            let takes: Vec<_> =
                (1..=outgoing.len()).map(|n| format!("{} = true", take_variable(n))).collect();
            for (&flow, take) in outgoing.iter().zip(&takes) {
                process[flow].condition = match flow == last && !has_default {
                    true => Some(feel(&format!("{take} or not(any([{}]))", takes.join(", ")))),
                    false => (!process[flow].is_default).then(|| feel(take)),
                };
            }
        }
        let job = job(process[index].id.as_str());
        process[index].listeners.push(Listener { event: ListenerEvent::Start, job });
    }
}
