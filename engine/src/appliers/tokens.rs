//! Applies what happens to tokens: they are sent, used up or dropped.

use twinrun_bpmn::{ElementId, Variables};

use super::Applier;
use crate::records::{
    Arrival, Effect, ElementType, ProcessInstanceRecord, SequenceFlowRecord, TokenRecord,
};
use crate::state::{Interruption, Token};
use crate::{Fault, Key};

impl Applier<'_> {
    pub(super) fn take_flow(&mut self, flow: &SequenceFlowRecord) {
        let instances = &mut self.state.instances;
        let (scope_key, target) = (flow.flow_scope_key, flow.target_element_id.clone());
        if let Arrival::Activates(key) = flow.arrival {
            let token = Token { element_id: target, variables: Variables::new() };
            return instances.tokens.insert((scope_key, key), token);
        }
        // Count per incoming flow: two tokens on one flow must not stand in for another flow's.
        let input = (scope_key, target.clone(), flow.element_id.clone());
        let waiting = instances.join_tokens.get(&input).copied().unwrap_or(0);
        instances.join_tokens.insert(input, waiting + 1);
        if waiting == 0 {
            let join = (scope_key, flow.arrival == Arrival::InclusiveJoin, target);
            let filled = instances.joins.get(&join).copied().unwrap_or(0);
            instances.joins.insert(join, filled + 1);
        }
    }

    pub(super) fn queue_token(&mut self, key: Key, token: &TokenRecord) {
        let instances = &mut self.state.instances;
        let TokenRecord { flow_scope_key, element_id, variables, .. } = token.clone();
        instances.tokens.insert((flow_scope_key, key), Token { element_id, variables });
        // The only token that an interrupted scope gets is that of its event subprocess.
        if instances.elements.get(&flow_scope_key).is_some_and(|scope| !scope.is_open()) {
            let interruption = Some(Interruption::By(key));
            instances.elements.update(&flow_scope_key, |scope| scope.interruption = interruption);
        }
    }

    /// Uses up what a new instance came from: its token in flight, or one token of each flow.
    pub(super) fn use_tokens(&mut self, key: Key, value: &ProcessInstanceRecord) {
        let scope_key = value.flow_scope_key;
        if self.state.instances.tokens.remove(&(scope_key, key)) {
            return;
        }
        match value.bpmn_element_type {
            ElementType::ParallelGateway => self.fire_join(scope_key, false, &value.element_id),
            ElementType::InclusiveGateway => self.fire_join(scope_key, true, &value.element_id),
            _ => {}
        }
    }

    fn fire_join(&mut self, scope_key: Key, is_inclusive: bool, join: &ElementId) {
        let keeps_used_tokens = self.fault(Fault::JoinReusesOldTokens) && !is_inclusive;
        let loses_surplus = self.fault(Fault::InclusiveJoinLosesSurplus) && is_inclusive;
        let instances = &mut self.state.instances;
        let inputs = instances.join_tokens.prefix2(scope_key, join.clone());
        let inputs: Vec<_> = inputs.map(|(input, &waiting)| (input.clone(), waiting)).collect();
        let mut filled = 0;
        for (input, waiting) in inputs {
            if waiting > 1 && loses_surplus {
                // This engine's scopes keep no count of tokens to get wrong, so the fault leaves a
                // token that nothing will activate.
                let token = Token { element_id: join.clone(), variables: Variables::new() };
                instances.tokens.insert((scope_key, Key::NONE), token);
                instances.join_tokens.remove(&input);
            } else if waiting > 1 {
                instances.join_tokens.insert(input, waiting - 1);
                filled += 1;
            } else if keeps_used_tokens {
                instances.join_tokens.insert(input, 0);
            } else {
                instances.join_tokens.remove(&input);
            }
        }
        let join = (scope_key, is_inclusive, join.clone());
        if filled == 0 {
            instances.joins.remove(&join);
        } else {
            instances.joins.insert(join, filled);
        }
    }

    pub(super) fn drop_tokens_of_interrupted(&mut self, scope_key: Key) {
        self.drop_tokens_in_flight(scope_key);
        let instances = &self.state.instances;
        if !self.fault(Fault::InterruptionLeavesJoinTokens)
            || instances.trigger(scope_key, Effect::EventSubProcess).is_none()
        {
            self.drop_tokens_at_joins(scope_key);
        }
    }

    pub(super) fn drop_tokens_in_flight(&mut self, scope_key: Key) {
        self.state.instances.tokens.remove_prefix(scope_key);
        self.state.instances.bodies.update(&scope_key, |body| body.created = body.activated);
    }

    pub(super) fn drop_tokens_at_joins(&mut self, scope_key: Key) {
        self.state.instances.join_tokens.remove_prefix(scope_key);
        self.state.instances.joins.remove_prefix(scope_key);
    }
}
