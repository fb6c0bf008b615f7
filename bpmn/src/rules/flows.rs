//! Where sequence flows may run, and which of them have conditions.

use super::Check;
use super::events::comes_from_outside;
use crate::model::{Flow, Node, NodeKind, Thrown, Trigger};

impl<'a> Check<'a> {
    pub(super) fn flow(&mut self, flow: &Flow) {
        let (source, target) = (&self.process[flow.source], &self.process[flow.target]);
        if source.parent != target.parent {
            self.refuse_flow(flow, "a sequence flow cannot cross the border of a subprocess");
        }
        let is_choice = source.takes_conditions();
        match &flow.condition {
            Some(_) if !is_choice => self.refuse_flow(
                flow,
                "only a flow that leaves an exclusive or inclusive gateway can have a condition",
            ),
            Some(condition) if let Some(text) = condition.as_static() => {
                self.refuse_flow(flow, super::not_feel("condition", text));
            }
            Some(condition)
                if let Some(error) = condition.camunda_error()
                    && self.is_camunda =>
            {
                self.refuse_flow(flow, format!("its condition is not valid FEEL: {error}"));
            }
            None if is_choice && source.outgoing.len() > 1 && !flow.is_default => {
                let cause =
                    format!("it needs a condition, or must be the default of {}", source.id);
                self.refuse_flow(flow, cause);
            }
            _ => {}
        }
    }

    pub(super) fn connections(&mut self, node: &'a Node) {
        let (what, takes_incoming, takes_outgoing) = match &node.kind {
            _ if node.is_for_compensation => ("a compensation handler", false, false),
            NodeKind::EventSubProcess => ("an event subprocess", false, false),
            NodeKind::Start { .. } => ("a start event", false, true),
            NodeKind::End(_) => ("an end event", true, false),
            NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. } => {
                ("a compensation boundary event", false, false)
            }
            NodeKind::Boundary { .. } => ("a boundary event", false, true),
            NodeKind::Catch(Trigger::Link(_)) => ("a link catch event", false, true),
            NodeKind::Throw(Thrown::Link(_)) => ("a link throw event", true, false),
            NodeKind::EventBasedGateway => return self.event_based_gateway(node),
            _ => return,
        };
        if !takes_incoming && !node.incoming.is_empty() {
            self.refuse(node, format!("{what} cannot have an incoming flow"));
        }
        if !takes_outgoing && !node.outgoing.is_empty() {
            self.refuse(node, format!("{what} cannot have an outgoing flow"));
        }
    }

    fn event_based_gateway(&mut self, node: &'a Node) {
        let process = self.process;
        let cause = "an event-based gateway needs at least two outgoing flows";
        self.refuse_if(node.outgoing.len() < 2, node, cause);
        let targets = node.outgoing.iter().map(|&flow| &process[process[flow].target]);
        for target in targets.clone() {
            let can_race = matches!(&target.kind, NodeKind::Catch(it) if comes_from_outside(it));
            let cause = "only a message, timer, signal or conditional catch event can follow an \
                         event-based gateway";
            self.refuse_if(!can_race, target, cause);
            let cause = "an event after an event-based gateway cannot have another incoming flow";
            self.refuse_if(can_race && target.incoming.len() > 1, target, cause);
        }
        self.distinct(targets.clone(), "after the same gateway");
        self.distinct_conditions(targets, "after the same gateway");
    }
}
