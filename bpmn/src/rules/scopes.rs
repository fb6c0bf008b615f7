//! What a process or subprocess must hold, and which of its events may compete.

use super::{Check, repeats};
use crate::model::{Node, NodeKind, Task, Trigger};

impl<'a> Check<'a> {
    pub(super) fn scope(&mut self, node: &'a Node) {
        let process = self.process;
        if node.boundaries.len()
            > usize::from(!matches!(node.kind, NodeKind::Task(Task::Receive(_))))
        {
            let boundaries = node.boundaries.iter().map(|&boundary| &process[boundary]);
            self.distinct(std::iter::once(node).chain(boundaries), "of the same activity");
        }
        if !node.is_scope() {
            return;
        }
        let children = |scope: &'a Node| scope.children.iter().map(|&child| &process[child]);
        let starts =
            |scope| children(scope).filter(|child| matches!(child.kind, NodeKind::Start { .. }));
        let count = starts(node).count();
        let none_count =
            starts(node).filter(|start| start.trigger() == Some(&Trigger::None)).count();
        match node.kind {
            NodeKind::Process => {
                self.refuse_if(count == 0, node, "the process has no start event");
                self.refuse_if(none_count > 1, node, "the process has several none start events");
                if count > 1 {
                    self.distinct(starts(node), "that starts the process");
                    self.distinct_conditions(starts(node), "that starts the process");
                }
            }
            NodeKind::SubProcess => {
                let cause = "a subprocess needs exactly one start event, with no event definition";
                self.refuse_if((count, none_count) != (1, 1), node, cause);
            }
            NodeKind::EventSubProcess => {
                let cause = "an event subprocess needs exactly one start event, with a definition";
                self.refuse_if((count, none_count) != (1, 0), node, cause);
            }
            _ => {
                let has_end = children(node).any(|child| matches!(child.kind, NodeKind::End(_)));
                let cause = "an ad-hoc subprocess cannot hold a start or end event";
                self.refuse_if(count > 0 || has_end, node, cause);
                let cause = "an ad-hoc subprocess needs at least one activity";
                self.refuse_if(node.children.is_empty(), node, cause);
            }
        }
        let handlers =
            children(node).filter(|child| matches!(child.kind, NodeKind::EventSubProcess));
        let place = "among the event subprocesses of its scope";
        self.distinct(handlers.clone().flat_map(starts), place);
        if node.kind == NodeKind::Process {
            self.distinct_conditions(handlers.flat_map(starts), place);
        }
    }

    /// Camunda asks this of conditions in fewer places than of messages.
    pub(super) fn distinct_conditions(
        &mut self,
        events: impl Iterator<Item = &'a Node>,
        place: &str,
    ) {
        let conditions = events.filter_map(|event| match event.trigger()? {
            Trigger::Conditional { condition, .. } if self.is_camunda => {
                Some((condition.source(), event))
            }
            _ => None,
        });
        for (condition, event) in repeats(conditions.collect()) {
            self.refuse(event, format!("another event {place} has the condition `{condition}`"));
        }
    }

    /// Events that wait together must not wait for the same thing.
    pub(super) fn distinct(&mut self, events: impl Iterator<Item = &'a Node>, place: &str) {
        let awaited = events.filter_map(|event| Some((awaited(event)?, event))).collect();
        for ((kind, name), event) in repeats(awaited) {
            match name {
                _ if !self.is_camunda && kind == "signal" => {}
                Some(name) => {
                    self.refuse(event, format!("another event {place} has the {kind} \"{name}\""))
                }
                None => self.refuse(event, format!("another event {place} catches every {kind}")),
            }
        }
    }
}

fn awaited(node: &Node) -> Option<(&'static str, Option<&str>)> {
    if let NodeKind::Task(Task::Receive(message)) = &node.kind {
        return Some(("message", Some(message.name.source())));
    }
    Some(match node.trigger()? {
        Trigger::Message(message) => ("message", Some(message.name.source())),
        Trigger::Signal(name) => ("signal", Some(name.source())),
        Trigger::Error(code) => ("error", code.as_deref()),
        Trigger::Escalation(code) => ("escalation", code.as_deref()),
        Trigger::Compensation { .. } => ("compensation", None),
        _ => return None,
    })
}
