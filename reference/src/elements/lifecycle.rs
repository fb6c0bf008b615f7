//! Activating and completing an element instance.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{
    FlowIndex, ListenerEvent, Node, NodeIndex, NodeKind, Task, Thrown, Trigger,
};

use crate::observation::ErrorType;
use crate::world::{Access, Element, Id, OrIncident, Phase, Resource, Role, Work, World};
use crate::{Defect, Rule};

fn applies_inputs(element: &Element) -> bool {
    match &element.node().kind {
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => {
            matches!(thrown, Thrown::Message(_) | Thrown::Signal(_))
        }
        NodeKind::Start { .. } | NodeKind::Catch(Trigger::Link(_)) => false,
        _ => applies_outputs(element),
    }
}

fn applies_outputs(element: &Element) -> bool {
    let ignores_them = match &element.node().kind {
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => {
            matches!(thrown, Thrown::Terminate | Thrown::Compensation(_))
        }
        NodeKind::Process | NodeKind::Task(Task::Undefined | Task::Manual) => true,
        _ => element.node().is_gateway(),
    };
    element.does_the_work() && !ignores_them
}

/// Whether it is an event that hands on its local variables if it has no output mappings.
fn passes_on_locals(element: &Element) -> bool {
    match &element.node().kind {
        NodeKind::Start { .. } => true,
        NodeKind::Boundary { trigger, .. } => !matches!(trigger, Trigger::Error(_)),
        _ => element.definition.follows_event_gateway(element.index),
    }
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
        let element = self.untraced(id);
        element.scope().is_none_or(|scope| self[scope].is_open_for(element.index))
    }

    pub(crate) fn raise(&mut self, id: Id, error_type: ErrorType) {
        // The null that stands in for such a value may be what failed.
        if self.has_oversized_value() {
            return;
        }
        self.rely_on(Rule::Incidents);
        self.meet_incident(id, error_type);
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
        if token.is_process() && self.has_defect(Defect::DeletionOvertakesCommand) {
            // The search must also try a deletion that comes just before this step.
            self.touch(Access::Read, Resource::Definitions);
        }
        let (phase, joins, may_hold) = (token.phase, token.node().is_join(), self.may_hold(token));
        match phase {
            Phase::Queued(Some(flow)) if joins => self.park(id, flow),
            Phase::Queued(Some(_)) if may_hold && self.choose(2) == 1 => {
                self.edit(id).is_held = true;
            }
            _ => self.enter(id),
        }
    }

    pub(crate) fn enter(&mut self, id: Id) {
        self.miscount_tokens(id);
        self.take_waiting_trigger(id);
        let element = self.edit(id);
        element.phase = Phase::Activating;
        element.definition.reach(element.index);
        if let (Role::Item(_), Some(body)) = (element.role, element.parent) {
            self.touch(Access::Add, Resource::Children(body));
        }
        self.attempt(id, World::begin_activation);
    }

    pub(crate) fn begin_activation(&mut self, id: Id) -> OrIncident {
        let (definition, index) = self.place(id);
        let node = &definition.process()[index];
        if let Role::Item(index) = self[id].role {
            self.set_item_variables(id, index);
        }
        if let (NodeKind::AdHoc(ad_hoc), true) = (&node.kind, self[id].does_the_work()) {
            self.set_ad_hoc_variables(id, ad_hoc);
        }
        if !node.inputs.is_empty() && applies_inputs(&self[id]) {
            let locals = self.map(id, &node.inputs, false)?;
            self.write_local(id, &locals);
        }
        self.continue_activation(id)
    }

    pub(super) fn continue_activation(&mut self, id: Id) -> OrIncident {
        let is_body = self[id].role == Role::Body;
        if is_body {
            self.suspect_nested_body(id);
        }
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
        let element = &self[id];
        let subscribes_late_or_never = match &element.node().kind {
            NodeKind::Task(task) => {
                !matches!(task, Task::Job(..) | Task::User(_) | Task::Receive(_))
            }
            kind => *kind == NodeKind::SubProcess,
        };
        let has_boundaries = || !element.node().boundaries.is_empty();
        let events = match element.role {
            Role::Plain
                if subscribes_late_or_never
                    && !self.waives_where(Rule::LateSubscriptions, has_boundaries) =>
            {
                Vec::new()
            }
            _ if matches!(element.node().kind, NodeKind::AdHoc(_)) => self.all_events(id),
            _ => self.own_events(id),
        };
        self.subscribe(id, &events)?;
        self.edit(id).phase = Phase::Active;
        Ok(())
    }

    pub(super) fn pass_through(&mut self, id: Id) -> OrIncident {
        self.become_active(id)?;
        self.push(Work::Complete(id));
        Ok(())
    }

    /// Activates an event that has already happened, with its payload as its local variables.
    pub(crate) fn enter_caught(&mut self, scope: Id, event: NodeIndex, payload: &Variables) -> Id {
        let caught = Element { phase: Phase::Active, ..self.child_of(scope, event) };
        caught.definition.reach(event);
        let id = self.insert(caught);
        self.write_local(id, payload);
        self.push(Work::Complete(id));
        id
    }

    pub(crate) fn complete(&mut self, id: Id) {
        let Some(element) = self.find(id) else { return };
        let process = element.definition.process();
        let is_interrupted = (element.taken.as_ref())
            .is_some_and(|(event, _)| matches!(process[*event].kind, NodeKind::Boundary { .. }));
        if is_interrupted
            && element.node().listeners.iter().any(|it| it.event == ListenerEvent::End)
        {
            self.suspect(Defect::CompletionTakesWrongTrigger);
        }
        if element.phase != Phase::Active || is_interrupted || !self.may_go_on(id) {
            return;
        }
        self.stop_working(id);
        self.edit(id).phase = Phase::Completing;
        self.attempt(id, World::begin_completion);
    }

    pub(crate) fn begin_completion(&mut self, id: Id) -> OrIncident {
        self.suspect_trigger_as_result(id);
        let (definition, index) = self.place(id);
        let node = &definition.process()[index];
        let element = self.edit(id);
        let (payload, role) = (std::mem::take(&mut element.payload), element.role);
        let has_outputs = !node.outputs.is_empty() && applies_outputs(element);
        self.propagate_output_list(id, node);
        if has_outputs {
            self.write_local(id, &payload);
            if let Role::Item(index) = role {
                self.store_output_for_mappings(id, index);
            }
            let results = self.map(id, &node.outputs, true)?;
            match role {
                Role::Item(_) => self.propagate(id, &results),
                _ => self.propagate_outward(id, &results),
            }
        } else if !payload.is_empty() {
            self.propagate(id, &payload);
        } else if passes_on_locals(&self[id]) {
            self.propagate_outward(id, &self.local_variables(id));
        }
        self.close_all_waits(id);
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
        if let Some(output) = output
            && let Some(list) = self.local_variables(id).remove_entry(&output.collection)
        {
            self.propagate_outward(id, &[list].into());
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
            (_, NodeKind::EventSubProcess)
                if let Some(parent) = node.parent
                    && let NodeKind::AdHoc(ad_hoc) = &definition.process()[parent].kind =>
            {
                return self.complete_inner(id, ad_hoc);
            }
            (_, NodeKind::Process) => self.complete_process(id),
            (_, NodeKind::EventBasedGateway) => self.pass_to_winner(id),
            (_, NodeKind::Throw(Thrown::Link(name))) => self.follow_link(id, name),
            (_, NodeKind::End(Thrown::Terminate)) => {
                let scope = self.remove_completed(id);
                let mut others = self.untraced(scope).children.ids();
                let has_twin = others.any(|&other| self.untraced(other).index == index);
                if !self.untraced(scope).children.is_empty() {
                    self.suspect_trigger_as_boundary(scope);
                }
                self.end_early(scope, has_twin);
            }
            (_, NodeKind::Start { .. }) => {
                self.subscribe_after_start(id)?;
                self.leave(id, &node.outgoing);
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
        self.comes_after(scope.emptied(), id);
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
            self.comes_after(token.id, id);
            self.take_flow(token, flow);
        }
        if flows.is_empty() {
            self.path_ended(scope);
        } else {
            self.recheck_joins(scope);
        }
    }
}
