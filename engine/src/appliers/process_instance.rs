//! Applies the lifecycle of element instances.

use twinrun_bpmn::model::{NodeKind, Trigger};

use super::Applier;
use crate::records::{
    AdHocEvent, ElementType, MultiInstanceEvent, ProcessEventEvent, ProcessInstanceEvent,
    ProcessInstanceRecord,
};
use crate::state::{BodyProgress, ElementInstance, Interruption, Phase};
use crate::{Fault, Key, Release};

impl Applier<'_> {
    pub(super) fn process_instance(&mut self, key: Key, event: &ProcessInstanceEvent) {
        use ProcessInstanceEvent as Event;
        match event {
            Event::ElementActivating(value) => self.add_instance(key, value),
            Event::ElementActivated(_) => self.enter(key, Phase::Activated),
            Event::ElementCompleting(_) => self.enter(key, Phase::Completing),
            Event::ElementCompleted(value) => {
                self.count_completed_child(value.flow_scope_key);
                self.pass_compensations_on(key, value.flow_scope_key);
                self.state.instances.triggers.remove_prefix(key);
                self.remove_instance(key, value);
            }
            Event::ElementTerminating(_) => {
                self.enter(key, Phase::Terminating);
                self.drop_tokens_in_flight(key);
                self.drop_tokens_at_joins(key);
            }
            Event::ElementTerminated(value) => {
                let bodies = &mut self.state.instances.bodies;
                bodies.update(&value.flow_scope_key, |body| body.terminated += 1);
                if !self.fault(Fault::TerminationLeavesJobResult) {
                    self.state.instances.triggers.remove_prefix(key);
                }
                self.remove_instance(key, value);
            }
            Event::ElementMigrated(value) => self.migrate_instance(key, value),
            Event::SequenceFlowTaken(flow) => self.take_flow(flow),
            Event::ActivationQueued(token) => self.queue_token(key, token),
            Event::ScopeReopened(_) => {
                self.state.instances.elements.update(&key, |scope| scope.interruption = None);
            }
            Event::JoinsEmptied(_) => self.drop_tokens_at_joins(key),
            Event::ScopeInterrupted(_) => {
                let elements = &mut self.state.instances.elements;
                elements.update(&key, |scope| scope.interruption = Some(Interruption::Clearing));
                self.drop_tokens_of_interrupted(key);
            }
        }
    }

    pub(super) fn process_event(&mut self, key: Key, event: &ProcessEventEvent) {
        let triggers = &mut self.state.instances.triggers;
        match event {
            ProcessEventEvent::Triggering(trigger) => {
                triggers.insert((trigger.scope_key, key), trigger.clone());
            }
            ProcessEventEvent::Triggered(trigger) => {
                triggers.remove(&(trigger.scope_key, key));
            }
        }
    }

    pub(super) fn multi_instance(&mut self, key: Key, event: &MultiInstanceEvent) {
        let MultiInstanceEvent::InputCollectionEvaluated(body) = event;
        let (is_sequential, total) = (body.is_sequential, body.input_collection.len() as u32);
        let created = if is_sequential { total.min(1) } else { total };
        let progress = BodyProgress { is_sequential, total, created, ..BodyProgress::default() };
        self.state.instances.bodies.insert(key, progress);
        self.state.instances.input_collections.insert(key, body.input_collection.clone());
    }

    pub(super) fn ad_hoc(&mut self, key: Key, event: &AdHocEvent) {
        if let AdHocEvent::Completed = event {
            self.state.instances.elements.update(&key, |ad_hoc| ad_hoc.is_done = true);
        }
        if let AdHocEvent::Resumed = event {
            self.state.instances.elements.update(&key, |ad_hoc| ad_hoc.is_done = false);
        }
    }

    fn enter(&mut self, key: Key, phase: Phase) {
        self.state.instances.elements.update(&key, |instance| instance.phase = phase);
    }

    fn add_instance(&mut self, key: Key, value: &ProcessInstanceRecord) {
        self.use_tokens(key, value);
        let instances = &mut self.state.instances;
        let item_index = instances.bodies.update(&value.flow_scope_key, |body| {
            body.activated += 1;
            body.activated - 1
        });
        let mut call_depth = 0;
        if value.bpmn_element_type == ElementType::Process {
            instances.by_definition.insert((value.process_definition_key, key), ());
            let caller = instances.elements.get(&value.parent_process_instance_key);
            call_depth = caller.map_or(0, |caller| caller.call_depth + 1);
        }
        if let Some(parent_key) = value.parent_key() {
            instances.children.insert((parent_key, key), ());
        }
        let instance = ElementInstance {
            value: value.clone(),
            phase: Phase::Activating,
            interruption: None,
            item_index,
            call_depth,
            is_done: false,
        };
        instances.elements.insert(key, instance);
        self.list_interrupting_events(key, value);
    }

    fn migrate_instance(&mut self, key: Key, value: &ProcessInstanceRecord) {
        let instances = &mut self.state.instances;
        let old = instances.elements.update(&key, |instance| {
            std::mem::replace(&mut instance.value, value.clone()).process_definition_key
        });
        if let (Some(old_definition_key), ElementType::Process) = (old, value.bpmn_element_type) {
            instances.by_definition.remove(&(old_definition_key, key));
            instances.by_definition.insert((value.process_definition_key, key), ());
        }
        instances.interrupting_events.remove(&key);
        self.list_interrupting_events(key, value);
    }

    fn list_interrupting_events(&mut self, key: Key, value: &ProcessInstanceRecord) {
        let is_child_of_body = self.state.instances.bodies.contains(&value.flow_scope_key);
        if is_child_of_body || !value.bpmn_element_type.can_have_boundary_events() {
            return;
        }
        let Some(definition) = self.definition(value.process_definition_key) else { return };
        let process = &**definition;
        let Some(node) = process.find(&value.element_id) else { return };
        // The one rule by which releases read a model differently: the earlier one does not list
        // error events, which always interrupt. A model keeps the rules that it was deployed under.
        let release = definition.release;
        #[cfg(feature = "faults")]
        let release =
            if self.fault(Fault::ReleaseRereadsOldModels) { self.running_release } else { release };
        let is_listed = |kind: &NodeKind| match kind {
            NodeKind::Boundary { trigger: Trigger::Error(_), .. } => release > Release::Earlier,
            kind => matches!(kind, NodeKind::Boundary { interrupting: true, .. }),
        };
        let boundaries = process[node].boundaries.iter().map(|&boundary| &process[boundary]);
        let listed = boundaries.filter(|boundary| is_listed(&boundary.kind));
        let ids: Vec<_> = listed.map(|boundary| boundary.id.clone()).collect();
        if !ids.is_empty() {
            self.state.instances.interrupting_events.insert(key, ids);
        }
    }

    fn count_completed_child(&mut self, scope_key: Key) {
        self.state.instances.bodies.update(&scope_key, |body| {
            body.completed += 1;
            if body.is_sequential && body.created < body.total {
                body.created += 1;
            }
        });
    }

    fn remove_instance(&mut self, key: Key, value: &ProcessInstanceRecord) {
        self.state.variables.values.remove_prefix(key);
        let instances = &mut self.state.instances;
        instances.elements.remove(&key);
        instances.interrupting_events.remove(&key);
        if let Some(parent_key) = value.parent_key() {
            instances.children.remove(&(parent_key, key));
        }
        match value.bpmn_element_type {
            ElementType::Process => {
                instances.by_definition.remove(&(value.process_definition_key, key));
            }
            ElementType::MultiInstanceBody => {
                instances.bodies.remove(&key);
                instances.input_collections.remove(&key);
                self.state.variables.items.remove_prefix(key);
            }
            ElementType::AdHocSubProcess => {
                instances.ad_hoc_workers.remove(&key);
                self.state.variables.items.remove_prefix(key);
            }
            _ => {}
        }
        if self.fault(Fault::JoinReusesOldTokens) {
            self.drop_tokens_at_joins(key);
        }
    }
}
