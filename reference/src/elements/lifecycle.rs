//! Activating and completing an element instance.

use twinrun_bpmn::model::{
    FlowIndex, ListenerEvent, Node, NodeIndex, NodeKind, Task, Thrown, Trigger,
};

use super::is_join;
use crate::Rule;
use crate::observation::ErrorType;
use crate::world::{Element, Id, Interruption, OrIncident, Payload, Phase, Role, Work, World};

/// Undefined and manual tasks pass through without their mappings.
fn applies_mappings(element: &Element) -> bool {
    element.does_the_work()
        && !matches!(element.node().kind, NodeKind::Task(Task::Undefined | Task::Manual))
}

impl World {
    /// Puts a token in flight.
    pub(crate) fn queue_token(&mut self, token: Element) -> Id {
        let begins_scope = matches!(token.node().kind, NodeKind::Process | NodeKind::Start { .. });
        let id = self.insert(token);
        if begins_scope && !self.has_zeebes_order {
            self.push_first(Id::of((id, "begins")), Work::Activate(id));
        } else {
            self.push(Work::Activate(id));
        }
        id
    }

    /// Whether the scope around an instance lets it go on.
    pub(crate) fn may_go_on(&self, id: Id) -> bool {
        self.untraced(id).scope().is_none_or(|scope| {
            let scope = &self[scope];
            // Once an interrupting event subprocess runs, it is the only child.
            scope.phase == Phase::Active
                && matches!(scope.interruption, None | Some(Interruption::Running))
        })
    }

    pub(crate) fn raise(&mut self, id: Id, error_type: ErrorType) {
        self.rely_on(Rule::Incidents);
        let name = self.fresh_identity();
        self.edit(id).incident = Some((name, error_type));
    }

    /// Does part of an instance's work, and raises an incident on it if that fails.
    pub(crate) fn attempt(&mut self, id: Id, work: fn(&mut World, Id) -> OrIncident) {
        if let Err(error_type) = work(self, id) {
            self.raise(id, error_type);
        }
    }

    pub(crate) fn activate(&mut self, id: Id) {
        // A scope that stops being open drops its tokens, so one that is here may go on.
        let Some(token) = self.find(id) else { return };
        let (phase, joins, may_hold) = (token.phase, is_join(token.node()), self.may_hold(token));
        match phase {
            Phase::Queued(Some(flow)) if joins => self.park(id, flow),
            Phase::Queued(Some(_)) if may_hold && self.choose(2) == 1 => {
                self.edit(id).is_held = true;
            }
            _ => self.enter(id),
        }
    }

    pub(crate) fn enter(&mut self, id: Id) {
        let element = self.edit(id);
        element.phase = Phase::Activating;
        element.definition.reach(element.index);
        if let Role::Item(index) = element.role {
            self.set_item_variables(id, index);
        }
        self.attempt(id, World::begin_activation);
    }

    pub(crate) fn begin_activation(&mut self, id: Id) -> OrIncident {
        let (definition, index) = self.place(id);
        let node = &definition.process()[index];
        if let (NodeKind::AdHoc(ad_hoc), true) = (&node.kind, self[id].does_the_work()) {
            self.set_ad_hoc_variables(id, ad_hoc);
        }
        let is_start = matches!(node.kind, NodeKind::Start { .. });
        if !node.inputs.is_empty() && !is_start && applies_mappings(&self[id]) {
            let locals = self.map(id, &node.inputs, false)?;
            self.write_local(id, &locals);
        }
        self.continue_activation(id)
    }

    pub(super) fn continue_activation(&mut self, id: Id) -> OrIncident {
        let is_body = self[id].role == Role::Body;
        let event = if is_body { ListenerEvent::BeforeAll } else { ListenerEvent::Start };
        if self.call_listener(id, event)? {
            return Ok(());
        }
        let (definition, index) = self.place(id);
        let node = &definition.process()[index];
        if let (Some(multi_instance), true) = (&node.multi_instance, is_body) {
            return self.activate_body(id, multi_instance);
        }
        match &node.kind {
            NodeKind::Process | NodeKind::SubProcess | NodeKind::EventSubProcess => {
                self.activate_scope(id)
            }
            NodeKind::Task(task) => self.activate_task(id, task),
            NodeKind::AdHoc(ad_hoc) => self.activate_ad_hoc(id, ad_hoc),
            NodeKind::Call(call) => self.activate_call(id, call),
            NodeKind::ExclusiveGateway | NodeKind::InclusiveGateway | NodeKind::ParallelGateway => {
                self.pass_gateway(id, node)
            }
            NodeKind::Throw(thrown) | NodeKind::End(thrown) => self.throw(id, thrown),
            NodeKind::EventBasedGateway => self.become_active(id),
            NodeKind::Catch(Trigger::Link(_) | Trigger::None)
            | NodeKind::Start { .. }
            | NodeKind::Boundary { .. } => self.pass_through(id),
            NodeKind::Catch(_) => self.become_active(id),
        }
    }

    /// Opens an instance's subscriptions, all or none, and marks it activated.
    pub(crate) fn become_active(&mut self, id: Id) -> OrIncident {
        let waits = self.evaluate_waits(id, &self.own_events(id))?;
        self.edit(id).phase = Phase::Active;
        self.open_waits(id, waits);
        Ok(())
    }

    pub(super) fn pass_through(&mut self, id: Id) -> OrIncident {
        self.become_active(id)?;
        self.push(Work::Complete(id));
        Ok(())
    }

    /// Activates an event that has already happened.
    pub(crate) fn enter_caught(&mut self, scope: Id, event: NodeIndex, payload: Payload) {
        let caught = Element { phase: Phase::Active, payload, ..self.child_of(scope, event) };
        caught.definition.reach(event);
        let id = self.insert(caught);
        self.push(Work::Complete(id));
    }

    pub(crate) fn complete(&mut self, id: Id) {
        let Some(element) = self.find(id) else { return };
        let process = element.definition.process();
        let is_interrupted = (element.taken.as_ref())
            .is_some_and(|(event, _)| matches!(process[*event].kind, NodeKind::Boundary { .. }));
        if element.phase != Phase::Active || is_interrupted || !self.may_go_on(id) {
            return;
        }
        self.stop_waiting(id);
        self.edit(id).phase = Phase::Completing;
        self.attempt(id, World::begin_completion);
    }

    pub(crate) fn begin_completion(&mut self, id: Id) -> OrIncident {
        let (definition, index) = self.place(id);
        let node = &definition.process()[index];
        let element = &self[id];
        let (payload, scope, role) = (element.payload.clone(), element.scope(), element.role);
        let has_outputs = !node.outputs.is_empty() && applies_mappings(element);
        self.propagate_output_list(id, node);
        if has_outputs || payload.is_local {
            self.write_local(id, &payload.variables);
        } else {
            self.propagate(id, &payload.variables);
        }
        if has_outputs {
            if let Role::Item(index) = role {
                // The mappings may be what defines the output element, so it can fail here.
                self.store_output(id, index).ok();
            }
            let results = self.map(id, &node.outputs, true)?;
            self.propagate(scope.filter(|_| role == Role::Plain).unwrap_or(id), &results);
        }
        if let (NodeKind::Start { .. }, Some(scope)) = (&node.kind, scope) {
            self.subscribe_subprocesses(scope)?;
        }
        self.continue_completion(id)
    }

    /// Hands the list that a body or an ad-hoc subprocess has collected to the scopes around it.
    fn propagate_output_list(&mut self, id: Id, node: &Node) {
        let element = &self[id];
        let output = match (element.role, &node.multi_instance, &node.kind) {
            (Role::Body, Some(multi_instance), _) => &multi_instance.output,
            (Role::Plain | Role::Item(_), _, NodeKind::AdHoc(ad_hoc)) => &ad_hoc.output,
            _ => return,
        };
        if let (Some(output), Some(scope)) = (output, element.scope())
            && let Some(list) = self.local_variables(id).remove_entry(&output.collection)
        {
            self.propagate(scope, &[list].into());
        }
    }

    pub(super) fn continue_completion(&mut self, id: Id) -> OrIncident {
        if self[id].does_the_work() && self.call_listener(id, ListenerEvent::End)? {
            return Ok(());
        }
        let (definition, index) = self.place(id);
        let node = &definition.process()[index];
        match (self[id].role, &node.kind) {
            (Role::Item(index), _) => return self.complete_item(id, index),
            (Role::Inner, NodeKind::AdHoc(ad_hoc)) => return self.complete_inner(id, ad_hoc),
            (_, NodeKind::Process) => self.complete_process(id),
            (_, NodeKind::EventBasedGateway) => self.pass_to_winner(id),
            (_, NodeKind::Throw(Thrown::Link(name))) => self.follow_link(id, name),
            (_, NodeKind::End(Thrown::Terminate)) => {
                let scope = self.remove_completed(id);
                self.interrupt(scope, Interruption::Ending);
            }
            _ => self.leave(id, &node.outgoing),
        }
        Ok(())
    }

    /// Counts an instance as completed.
    pub(super) fn count_completed(&mut self, element: &Element) {
        let is_always_shown = match element.node().kind {
            NodeKind::Task(_) => element.does_the_work(),
            NodeKind::End(Thrown::None) => true,
            _ => element.parent.is_none(),
        };
        if element.role != Role::Inner {
            let id = element.node().id.clone();
            self.completed.push((element.label.clone(), id, is_always_shown));
        }
    }

    /// Removes a completed instance that lies in a scope, and gives that scope.
    pub(super) fn remove_completed(&mut self, id: Id) -> Id {
        let element = self.remove(id);
        let scope = element.parent.expect("only a process instance lies in no scope");
        self.count_completed(&element);
        self.keep_compensable(&element, scope);
        self.release_thrower(&element);
        scope
    }

    /// Removes a completed instance, and sends a token along each of these flows.
    pub(super) fn leave(&mut self, id: Id, flows: &[FlowIndex]) {
        let (definition, _) = self.place(id);
        let scope = self.remove_completed(id);
        for place in 0..flows.len() {
            let flow = flows[if self.has_zeebes_order { flows.len() - 1 - place } else { place }];
            let token = self.child_of(scope, definition.process()[flow].target);
            self.take_flow(token, flow);
        }
        if flows.is_empty() {
            self.path_ended(scope);
        } else {
            self.recheck_joins(scope);
        }
    }
}
