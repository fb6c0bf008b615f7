//! The flows that a gateway takes.

use twinrun_bpmn::model::{FlowIndex, Node, NodeKind};

use crate::observation::ErrorType;
use crate::reference::Rule;
use crate::reference::world::{Id, Outcome, World};

impl World {
    pub(super) fn pass_gateway(&mut self, id: Id, node: &Node) -> Outcome {
        if node.takes_conditions() && !node.outgoing.is_empty() {
            let flows = self.choose_flows(id, node)?;
            self.leave(id, &flows);
        } else {
            self.leave(id, &node.outgoing);
        }
        Ok(())
    }

    fn choose_flows(&mut self, id: Id, node: &Node) -> Outcome<Vec<FlowIndex>> {
        let (definition, _) = self.place(id);
        let process = definition.process();
        let is_exclusive = node.kind == NodeKind::ExclusiveGateway;
        let mut flows = Vec::new();
        for &flow in node.outgoing.iter().filter(|&&flow| !process[flow].is_default) {
            if process[flow].condition.as_ref().map_or(Ok(true), |it| self.truth(id, it))? {
                flows.push(flow);
                if is_exclusive && !self.waives(Rule::FirstTrueFlow) {
                    break;
                }
            }
        }
        if flows.is_empty() {
            let default = node.outgoing.iter().find(|&&flow| process[flow].is_default);
            flows.push(*default.ok_or(ErrorType::ConditionError)?);
        } else if is_exclusive && flows.len() > 1 {
            flows = vec![flows[self.choose(flows.len())]];
        }
        Ok(flows)
    }

    /// Completes an event-based gateway, and activates the event that triggered it.
    pub(super) fn pass_to_winner(&mut self, id: Id) {
        let winner = self.edit(id).taken.take();
        let scope = self.retire(id);
        if let Some((event, payload)) = winner {
            self.enter_caught(scope, event, payload);
        }
        self.recheck_joins(scope);
    }
}
