//! Opening, closing and triggering the subscriptions of an element instance.

use twinrun_bpmn::model::{Message, Node, NodeIndex, NodeKind, Task, Trigger};
use twinrun_bpmn::{Text, Value, Variables};

use crate::observation::{AwaitedEvent, ErrorType};
use crate::world::{
    Access, Element, Id, Interruption, OrIncident, Phase, Resource, Wait, Work, World,
};
use crate::{Defect, Rule};

/// Whether a trigger of this event is the last that its subscription takes.
pub(crate) fn is_interrupting(event: &Node) -> bool {
    use NodeKind::{Boundary, Start};
    !matches!(event.kind, Boundary { interrupting: false, .. } | Start { interrupting: false, .. })
}

impl World {
    /// The events that an instance waits for once it is activated, event subprocesses aside.
    pub(crate) fn own_events(&self, id: Id) -> Vec<NodeIndex> {
        let element = &self[id];
        let (process, node) = (element.definition.process(), element.node());
        let mut events = match node.kind {
            NodeKind::EventBasedGateway => {
                node.outgoing.iter().map(|&flow| process[flow].target).collect()
            }
            NodeKind::Catch(_) | NodeKind::Task(Task::Receive(_)) if element.does_the_work() => {
                vec![element.index]
            }
            _ => Vec::new(),
        };
        events.extend(node.boundaries.iter().filter(|_| element.is_outermost()));
        if self.has_zeebes_order {
            events.reverse();
        }
        events
    }

    /// The start events of an instance's event subprocesses.
    pub(crate) fn subprocess_events(&self, id: Id) -> Vec<NodeIndex> {
        let element = &self[id];
        let starts = element.definition.subprocess_starts(element.index);
        if element.does_the_work() { starts.to_vec() } else { Vec::new() }
    }

    pub(crate) fn all_events(&self, id: Id) -> Vec<NodeIndex> {
        let mut events = self.subprocess_events(id);
        events.append(&mut self.own_events(id));
        events
    }

    /// Opens the subscriptions of a scope whose start event is about to leave.
    pub(crate) fn subscribe_after_start(&mut self, start: Id) -> OrIncident {
        let Some(scope) = self[start].scope() else { return Ok(()) };
        let has_boundaries = || !self.untraced(scope).node().boundaries.is_empty();
        let events = if self.waives_where(Rule::LateSubscriptions, has_boundaries) {
            self.subprocess_events(scope)
        } else {
            self.all_events(scope)
        };
        self.subscribe(scope, &events)
    }

    /// Opens the subscriptions to these events, all or none.
    pub(crate) fn subscribe(&mut self, id: Id, events: &[NodeIndex]) -> OrIncident {
        match self.evaluate_waits(id, events) {
            Ok(waits) => self.open_waits(id, waits),
            Err(error_type) => {
                let (definition, _) = self.place(id);
                for &event in events {
                    let trigger = definition.process()[event].trigger();
                    if matches!(trigger, Some(Trigger::Conditional { .. }))
                        && self.plays(Defect::HalfSubscribed)
                    {
                        self.subscribe(id, &[event])?;
                    }
                }
                return Err(error_type);
            }
        }
        Ok(())
    }

    /// The subscriptions that these events need, which are not open yet.
    pub(crate) fn evaluate_waits(&self, id: Id, events: &[NodeIndex]) -> OrIncident<Vec<Wait>> {
        let mut waits = Vec::new();
        for &event in events {
            let node = &self[id].definition.process()[event];
            let mut firings_left = None;
            let awaited = match (&node.kind, node.trigger()) {
                (NodeKind::Task(Task::Receive(message)), _)
                | (_, Some(Trigger::Message(message))) => self.awaited_message(id, message)?,
                (_, Some(Trigger::Signal(name))) => {
                    AwaitedEvent::Signal { name: self.text(id, name)? }
                }
                (_, Some(Trigger::Conditional { .. })) => AwaitedEvent::Condition,
                (_, Some(Trigger::Timer(timer))) => {
                    let schedule = self.schedule(Some(id), timer);
                    let schedule = schedule.ok_or(ErrorType::ExtractValueError)?;
                    firings_left = schedule.repetitions();
                    AwaitedEvent::Timer { due_ms: schedule.first_due_ms(self.now_ms) }
                }
                _ => continue,
            };
            if firings_left != Some(0) {
                let origin = (self[id].definition.clone(), event);
                waits.push(Wait { id: Id::NONE, event, awaited, firings_left, origin });
            }
        }
        Ok(waits)
    }

    fn awaited_message(&self, id: Id, message: &Message) -> OrIncident<AwaitedEvent> {
        let name = self.text(id, &message.name)?;
        let key = message.correlation_key.as_ref().map(|key| self.evaluate(id, key));
        let key = match key.transpose()? {
            None => Text::default(),
            Some(Value::String(key)) => key,
            Some(Value::Int(key)) => key.to_string().into(),
            Some(Value::Float(key)) => (key.0 as i64).to_string().into(),
            Some(_) => return Err(ErrorType::ExtractValueError),
        };
        Ok(AwaitedEvent::Message { name, key })
    }

    pub(crate) fn open_waits(&mut self, id: Id, waits: Vec<Wait>) {
        for wait in waits {
            let wait = Wait { id: self.fresh_id(), ..wait };
            match &wait.awaited {
                AwaitedEvent::Timer { due_ms } => {
                    self.queue_if_due(*due_ms, Work::Timer { owner: id, wait: wait.id });
                }
                AwaitedEvent::Message { .. } => self.subscribe_to_message(id, &wait),
                AwaitedEvent::Signal { name } => {
                    self.touch(Access::Add, Resource::Signal(name));
                    self.signal_waits.insert((name.clone(), wait.id), id);
                }
                AwaitedEvent::Condition => _ = self.check_condition(id, &wait),
            }
            self.edit(id).waits.push(wait);
        }
    }

    /// Closes the subscriptions of an instance that completes or terminates.
    pub(crate) fn close_all_waits(&mut self, id: Id) {
        if !self.leaks_waits(id) {
            self.close_waits(id, |_| true);
        }
    }

    pub(crate) fn leaks_waits(&self, id: Id) -> bool {
        self[id].node().kind == NodeKind::EventSubProcess
            && !self[id].waits.is_empty()
            && self.plays(Defect::NestedHandlerLeaks)
    }

    pub(crate) fn close_waits(&mut self, id: Id, closes: impl Fn(NodeIndex) -> bool) {
        if !self[id].waits.iter().any(|wait| closes(wait.event)) {
            return;
        }
        let closed: Vec<_> =
            self.edit(id).waits.extract_if(.., |wait| closes(wait.event)).collect();
        // Closing a subscription races with its event, so the search must see what the event
        // touches.
        for wait in closed {
            match &wait.awaited {
                AwaitedEvent::Timer { .. } => self.touch(Access::Read, Resource::Clock),
                AwaitedEvent::Message { .. } => self.unsubscribe_from_message(&wait),
                AwaitedEvent::Signal { name } => {
                    self.touch(Access::Add, Resource::Signal(name));
                    self.signal_waits.remove(&(name.clone(), wait.id));
                }
                AwaitedEvent::Condition => self.watch_condition(id, &wait),
            }
        }
    }

    pub(crate) fn takes_trigger(&self, id: Id) -> bool {
        let element = &self[id];
        let interrupts = || element.scope().is_some_and(|it| self[it].interruption.is_some());
        element.phase == Phase::Active
            && element.taken.is_none()
            && self.may_go_on(id)
            && !(interrupts() && self.plays(Defect::NestedHandlerIgnored))
    }

    /// Triggers a subscription, if it is open and its instance takes it. Gives its event.
    pub(crate) fn trigger_wait(
        &mut self,
        owner: Id,
        wait: Id,
        payload: &Variables,
    ) -> Option<NodeIndex> {
        let wait = self.find(owner)?.waits.iter().find(|open| open.id == wait)?;
        let event = wait.event;
        self.suspect_late_trigger(owner, wait);
        let is_used_up = is_interrupting(&self[owner].definition.process()[event])
            && matches!(wait.awaited, AwaitedEvent::Message { .. } | AwaitedEvent::Condition);
        let is_ending = self[owner].interruption == Some(Interruption::Ending)
            && self[owner].node().kind == NodeKind::EventSubProcess;
        (self.takes_trigger(owner) && !is_ending).then(|| {
            self.close_waits(owner, |other| is_used_up && other == event);
            self.trigger(owner, event, payload.clone());
            event
        })
    }

    /// Notes a trigger that Zeebe may take although the instance is past taking it.
    fn suspect_late_trigger(&self, id: Id, wait: &Wait) {
        let owner = self.untraced(id);
        let is_ending = |it: &Element| it.taken.is_some() || it.phase == Phase::Terminating;
        if !is_interrupting(&owner.definition.process()[wait.event])
            && self.scopes(id).skip(1).any(is_ending)
        {
            self.suspect(Defect::LateEventBlocksTermination);
        }
        if owner.taken.is_some() && matches!(wait.awaited, AwaitedEvent::Signal { .. }) {
            self.suspect(Defect::SignalTakenTooLate);
        }
    }

    /// Whether a scope has an event subprocess whose start event is yet to be activated.
    fn has_starting_subprocess(&self, id: Id) -> bool {
        let children = |id| self.untraced(id).children.ids().map(|&child| self.untraced(child));
        children(id).filter(|it| it.node().kind == NodeKind::EventSubProcess).any(|it| {
            matches!(it.phase, Phase::Queued(_) | Phase::Activating)
                || children(it.id).any(|it| it.is_token() && it.node().trigger().is_some())
        })
    }

    /// BPMN lets a scope stop listening once it is interrupted, or once its own paths have ended.
    fn note_late_trigger(&self, id: Id, event: &Node) {
        let scope = &self[id];
        let is_thrown = matches!(event.trigger(), Some(Trigger::Error(_) | Trigger::Escalation(_)));
        let is_handler =
            |&child: &Id| self.untraced(child).node().kind == NodeKind::EventSubProcess;
        match (&event.kind, &scope.interruption) {
            (
                NodeKind::Boundary { .. },
                Some(Interruption::Starting(..) | Interruption::Running(_)),
            ) if !is_thrown => self.rely_on(Rule::LastingBoundaries),
            (NodeKind::Start { .. }, _) if self.waives(Rule::LastingHandlers) => {
                self.touch(Access::Read, Resource::Children(id));
                let has_only_handlers =
                    scope.parked.is_empty() && scope.children.ids().all(is_handler);
                if has_only_handlers && !scope.children.is_empty() {
                    self.rely_on(Rule::LastingHandlers);
                }
            }
            _ => {}
        }
    }

    /// Triggers an event of an instance that takes it.
    pub(crate) fn trigger(&mut self, id: Id, event: NodeIndex, payload: Variables) {
        self.meet_trigger(id, event);
        let (definition, index) = self.place(id);
        if self.has_defect(Defect::HandlerTakesWrongTrigger)
            && (self.has_starting_subprocess(id) || !self.untraced(id).waiting_triggers.is_empty())
        {
            self.suspect_from_now_on(Defect::HandlerTakesWrongTrigger);
        }
        if matches!(self.untraced(id).interruption, Some(Interruption::Starting(..))) {
            self.suspect(Defect::HandlerTakesWrongTrigger);
        }
        if self.untraced(id).was_interrupted {
            self.suspect(Defect::ReopenedScopeCatchesNothing);
        }
        self.note_late_trigger(id, &definition.process()[event]);
        self.note_skipped_locals(id, &definition.process()[event], &payload);
        match definition.process()[event].kind {
            NodeKind::Start { .. } if self[id].interruption == Some(Interruption::Ending) => {
                self.suspect(Defect::ChildOutlivesScope);
            }
            NodeKind::Start { interrupting: true, .. } => {
                self.interrupt(id, Interruption::Starting(event, payload));
            }
            NodeKind::Start { .. } => {
                self.reopen(id);
                self.queue_subprocess(id, event, payload);
            }
            NodeKind::Boundary { interrupting: true, .. } => {
                let activity = self.untraced(id);
                let is_task = matches!(activity.node().kind, NodeKind::Task(_));
                if activity.is_empty() && !(is_task && activity.does_the_work()) {
                    self.suspect(Defect::CompletionTakesWrongTrigger);
                }
                self.edit(id).taken = Some((event, payload));
                self.push(Work::Terminate(id));
            }
            NodeKind::Boundary { .. } => {
                if let Some(scope) = self[id].scope() {
                    let caught = self.enter_caught(scope, event, &payload);
                    self.comes_after_start_of(caught, id);
                }
            }
            _ => {
                let element = self.edit(id);
                if event == index {
                    element.payload = payload;
                    element.taken = Some((event, Variables::new()));
                } else {
                    element.taken = Some((event, payload));
                }
                self.push(Work::Complete(id));
            }
        }
    }
}
