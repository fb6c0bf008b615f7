//! Publishing messages and broadcasting signals.

use twinrun_bpmn::model::{Message, NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Expression, Process, Text, Value, Variables};

use super::view::{LiveElement, View};
use super::walker::{MoveSteps, Walker, send};
use crate::Feature::*;
use crate::case::Command;
use twinrun_reference::observation::AwaitedEvent;

impl Walker<'_> {
    /// One of the open subscriptions that fit: its event, its holder and what it waits for.
    pub fn aim_at_event<'v>(
        &mut self,
        view: &View<'v>,
        fits: fn(&AwaitedEvent) -> bool,
    ) -> Option<(NodeIndex, LiveElement<'v>, &'v AwaitedEvent)> {
        self.aim_among(view.all.iter().flat_map(|&live| {
            let awaits = live.active.awaits.iter().filter(move |awaited| fits(&awaited.event));
            awaits.map(move |awaited| (live.event(awaited), live, &awaited.event))
        }))
    }

    pub fn publish_awaited(&mut self, view: &View<'_>) -> MoveSteps {
        let (event, live, awaited) =
            self.aim_at_event(view, |event| matches!(event, AwaitedEvent::Message { .. }))?;
        let AwaitedEvent::Message { name, key } = awaited else { return None };
        let key = if self.choices.uses(InvalidCommand, 3) { "other".into() } else { key.clone() };
        let variables = self.event_payload(name, live.process, event);
        // A message that one of several subscriptions refuses goes to the next, if it is buffered.
        let mut awaits =
            view.all.iter().flat_map(|live| &live.active.awaits).filter(|it| it.event == *awaited);
        let is_contested = self.is_racing || awaits.nth(1).is_some();
        self.publish(name.clone(), key, variables, if is_contested { 60 } else { 25 })
    }

    /// Publishes a message that some element may come to wait for.
    pub fn publish_early(&mut self, view: &View<'_>) -> MoveSteps {
        let nodes = self.processes().flat_map(|process| {
            let nodes = process.nodes.iter().zip(0..);
            nodes
                .filter_map(move |(node, index)| Some((process, NodeIndex(index), node.message()?)))
        });
        let (process, event, message) = self.choices.among(nodes)?;
        let known =
            match self.aim(view, |live| live.is_process() && live.process.id() == process.id()) {
                Some(instance) => instance.active.variables.clone(),
                None => self.values.first(self.choices, process),
            };
        let text = |expression: &Expression| match expression
            .evaluate(&|name| known.get(name).cloned(), 0)
        {
            Ok(Value::String(text)) => Some(text),
            Ok(Value::Int(number)) => Some(number.to_string().into()),
            _ => None,
        };
        let name = text(&message.name)?;
        let key = message.correlation_key.as_ref().and_then(text).unwrap_or("a".into());
        let variables = self.event_payload(&name, process, event);
        self.publish(name, key, variables, 95)
    }

    /// Sends a message, which is buffered in about `percent` of 100 cases that have buffers.
    pub fn publish(
        &mut self,
        name: Text,
        key: Text,
        variables: Variables,
        percent: usize,
    ) -> MoveSteps {
        let key = if self.choices.has_keys { key } else { Text::default() };
        if self.choices.uses(CorrelateMessage, (100 - percent) / 6) {
            return send(Command::CorrelateMessage { name, key, variables });
        }
        let time_to_live_ms = self.number_if(MessageBuffer, percent, [1_000, 120_000, 3_600_000]);
        if time_to_live_ms > 0 {
            self.message_deadlines_ms.push(self.world.now_ms() + time_to_live_ms);
        }
        let id = if self.choices.uses(MessageId, 35) {
            self.choices.one_of(["m1", "m1", "m2"])
        } else {
            ""
        };
        send(Command::PublishMessage { name, key, time_to_live_ms, id: id.into(), variables })
    }

    pub fn broadcast_awaited(&mut self, view: &View<'_>) -> MoveSteps {
        let (event, live, awaited) =
            self.aim_at_event(view, |event| matches!(event, AwaitedEvent::Signal { .. }))?;
        let AwaitedEvent::Signal { name } = awaited else { return None };
        let variables = self.event_payload(name, live.process, event);
        send(Command::BroadcastSignal { name: name.clone(), variables })
    }

    /// An event's payload. If the same name starts a process, it has what that process needs.
    fn event_payload(&mut self, name: &str, process: &Process, event: NodeIndex) -> Variables {
        let is_started = |process: &&Process| {
            process[NodeIndex::PROCESS].children.iter().any(|&child| match &process[child].kind {
                NodeKind::Start {
                    trigger: Trigger::Message(Message { name: start, .. }) | Trigger::Signal(start),
                    ..
                } => start.as_static() == Some(name),
                _ => false,
            })
        };
        match self.processes().find(is_started) {
            Some(started) => self.values.first(self.choices, started),
            None => self.payload(process, event),
        }
    }
}
