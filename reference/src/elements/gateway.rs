//! The flows that a gateway takes.

use twinrun_bpmn::model::{FlowIndex, Node, NodeKind};
use twinrun_bpmn::{Expression, Variables};

use crate::Rule;
use crate::observation::ErrorType;
use crate::world::{Id, OrIncident, World};

impl World {
    pub(super) fn pass_gateway(&mut self, id: Id, node: &Node) -> OrIncident {
        if node.takes_conditions() && !node.outgoing.is_empty() {
            let flows = self.choose_flows(id, node)?;
            self.meet_choice(id, &flows);
            self.leave(id, &flows);
        } else {
            self.leave(id, &node.outgoing);
        }
        Ok(())
    }

    fn choose_flows(&mut self, id: Id, node: &Node) -> OrIncident<Vec<FlowIndex>> {
        let process = self[id].definition.process();
        let conditions = node.outgoing.iter().flat_map(|&flow| &process[flow].condition);
        let mut outcomes = Vec::new();
        for view in self.views(id, conditions.flat_map(Expression::variable_names)) {
            let outcome = self.true_flows(id, node, &view);
            if !outcomes.contains(&outcome) {
                outcomes.push(outcome);
            }
        }
        let flows = match outcomes.len() {
            0 => self.true_flows(id, node, &Variables::new())?,
            count => outcomes.swap_remove(self.choose(count))?,
        };
        if node.kind == NodeKind::ExclusiveGateway && flows.len() > 1 {
            return Ok(vec![flows[self.choose(flows.len())]]);
        }
        Ok(flows)
    }

    /// The flows that the gateway may take, for a path that sees these values.
    fn true_flows(&self, id: Id, node: &Node, view: &Variables) -> OrIncident<Vec<FlowIndex>> {
        let process = self[id].definition.process();
        let mut flows = Vec::new();
        let is_exclusive = node.kind == NodeKind::ExclusiveGateway;
        let takes_last = is_exclusive && !self.waives(Rule::LastTrueFlow);
        let count = node.outgoing.len();
        let in_order =
            (0..count).map(|at| node.outgoing[if takes_last { count - 1 - at } else { at }]);
        for flow in in_order.filter(|&flow| !process[flow].is_default) {
            let condition = process[flow].condition.as_ref();
            if condition.map_or(Ok(true), |it| self.truth_in(view, id, it))? {
                flows.push(flow);
                if takes_last || is_exclusive && !self.waives(Rule::FirstTrueFlow) {
                    break;
                }
            }
        }
        if flows.is_empty() {
            let default = node.outgoing.iter().find(|&&flow| process[flow].is_default);
            flows.push(*default.ok_or(ErrorType::ConditionError)?);
        }
        Ok(flows)
    }

    /// Completes an event-based gateway, and activates the event that triggered it.
    pub(super) fn pass_to_winner(&mut self, id: Id) {
        let winner = self.edit(id).taken.take();
        let scope = self.remove_completed(id);
        if let Some((event, payload)) = winner {
            let caught = self.enter_caught(scope, event, &payload);
            self.comes_after(caught, id);
        }
        self.recheck_joins(scope);
    }
}
