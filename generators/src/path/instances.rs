//! Starting and canceling instances.

use smol_str::format_smolstr;
use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Process, Text, Value};

use super::view::View;
use super::walker::{MoveSteps, Walker, send};
use crate::Feature::*;
use crate::case::{Command, Label, Sweep, TargetKind};

/// The most live root instances that the walker adds another to.
const MAX_INSTANCES: usize = 4;

/// `a` to `z`, then `a1` to `z1`, and so on.
pub fn label(number: usize) -> Label {
    let letter = char::from(b'a' + (number % 26) as u8);
    Label(if number < 26 {
        format_smolstr!("{letter}")
    } else {
        format_smolstr!("{letter}{}", number / 26)
    })
}

impl<'a> Walker<'a> {
    /// Starts an instance at one of a process's start events.
    pub fn start_instance(&mut self, view: &View<'_>) -> MoveSteps {
        let is_another = self.created_count > 0;
        if view.root_count() >= MAX_INSTANCES + 2 * usize::from(self.wanted_instance_count > 0)
            || is_another && !self.choices.allows(SeveralInstances)
        {
            return None;
        }
        let process = self.process_to_start()?;
        let starts =
            process[NodeIndex::PROCESS].children.iter().filter_map(|&child| {
                match &process[child].kind {
                    NodeKind::Start { trigger, .. } => {
                        Some((self.values.appeal(process, child), trigger))
                    }
                    _ => None,
                }
            });
        let starts: Vec<_> = starts.collect();
        let trigger = self.choices.weighted(starts.into_iter())?;
        self.wanted_instance_count = self.wanted_instance_count.saturating_sub(1);
        self.created_count += 1;
        self.aimed_at = Some(Label::started_by_event(process.id()));
        let variables = self.values.first(self.choices, process);
        let text = |name: &twinrun_bpmn::Expression| match name.evaluate(&|_| None, 0) {
            Ok(Value::String(text)) => Some(text),
            _ => None,
        };
        let names_elements = self.choices.uses(StartInstructions, 10);
        match trigger {
            _ if names_elements || self.choices.uses(InvalidCommand, 2) => {}
            Trigger::Message(message) => {
                let own_key = variables.get("key").and_then(|key| match key {
                    Value::String(key) => Some(key.clone()),
                    _ => None,
                });
                let key: Text = own_key
                    .filter(|_| self.choices.chance(80))
                    .unwrap_or_else(|| self.choices.one_of(["", "a", "b"]).into());
                return self.publish(text(&message.name)?, key, variables, 50);
            }
            Trigger::Signal(name) => {
                return send(Command::BroadcastSignal { name: text(name)?, variables });
            }
            Trigger::Conditional { .. } => return send(Command::EvaluateConditions { variables }),
            Trigger::Timer(_) => {
                if let Some(due_ms) = self.world.next_due_ms() {
                    return self.reach(due_ms, Sweep::Timers);
                }
                // A timer that has fired for the last time leaves only a start instruction.
                if !self.choices.allows(StartInstructions) {
                    return None;
                }
            }
            _ => {}
        }
        let needs_elements = names_elements || matches!(trigger, Trigger::Timer(_));
        let tries = 0..if needs_elements { 1 + self.choices.small(2) } else { 0 };
        let start_at = tries
            .filter_map(|_| self.element_to_activate(process))
            .map(|node| process[node].id.clone())
            .collect();
        let instance = label(self.created_count - 1);
        self.aimed_at = Some(instance.clone());
        send(Command::Create {
            instance,
            process: process.id().clone(),
            version: self.version_of(process.id()),
            variables,
            start_at,
            await_result: self.choices.uses(AwaitResult, 25),
        })
    }

    /// Mostly a deployed process that no other calls. One that is called may throw what only its
    /// callers catch, and one that is not deployed is refused.
    fn process_to_start(&mut self) -> Option<&'a Process> {
        let is_called = |process: &Process| {
            self.processes().flat_map(|caller| &caller.nodes).any(|node| match &node.kind {
                NodeKind::Call(call) => call.process_id.source().contains(process.id().as_str()),
                _ => false,
            })
        };
        let refused_weight = usize::from(self.choices.allows(InvalidCommand));
        let called_weight = usize::from(self.choices.allows(Incident));
        let is_wanted = self.wanted_instance_count > 0;
        let weight = |process: &Process| {
            let usual = match self.world.newest(process.id()) {
                None => refused_weight,
                Some(_) if is_called(process) => called_weight * if is_wanted { 9 } else { 1 },
                Some(_) => 12,
            };
            usual * self.values.appeal(process, NodeIndex::PROCESS)
        };
        let weighted: Vec<_> = self.processes().map(|process| (weight(process), process)).collect();
        self.choices
            .weighted(weighted.into_iter())
            .or_else(|| self.processes().next().filter(|_| self.created_count == 0))
    }

    pub fn cancel(&mut self, view: &View<'_>) -> MoveSteps {
        let takes_any = self.makes_mistake();
        // Canceling finds the most bugs where much has to be cleaned up, such as at an incident.
        let has_incident = view.all.iter().any(|live| !live.active.incidents.is_empty());
        if !has_incident && !self.is_racing && self.choices.chance(50) {
            return None;
        }
        let live = self.aim(view, |live| takes_any || live.parent.is_none())?;
        send(Command::Cancel { at: view.target(&live, TargetKind::Element) })
    }
}
