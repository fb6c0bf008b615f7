//! Expressions, variable names, timers and listeners.

use super::{Check, repeats};
use crate::Expression;
use crate::model::{
    ListenerEvent, Message, Node, NodeIndex, NodeKind, Output, Task, Thrown, Trigger,
};
use crate::time::Schedule;

const RESERVED_WORDS: [&str; 11] =
    ["null", "true", "false", "function", "if", "then", "else", "for", "between", "instance", "of"];

impl Check<'_> {
    pub(super) fn configuration(&mut self, node: &Node) {
        for mapping in node.inputs.iter().chain(&node.outputs) {
            if !mapping.target.split('.').all(is_variable_name) {
                let target = &mapping.target;
                self.refuse(
                    node,
                    format!("the mapping target \"{target}\" is not a name or a path"),
                );
            }
        }
        for mapping in &node.outputs {
            self.require_feel(node, "output source", Some(&mapping.source));
        }
        if let Some(body) = &node.multi_instance {
            self.refuse_if(!node.is_activity(), node, "only an activity can be multi-instance");
            self.require_feel(node, "inputCollection", Some(&body.input_collection));
            self.collects(node, &body.output, &body.completion_condition);
        }
        match &node.kind {
            NodeKind::Task(Task::Script { expression, .. }) => {
                self.require_feel(node, "script", Some(expression));
            }
            NodeKind::Task(Task::Receive(message)) => self.subscription(node, message),
            NodeKind::Task(Task::User(task)) => {
                let priority = task.priority.as_ref().and_then(Expression::as_static);
                let is_broken =
                    priority.is_some_and(|text| !matches!(text.trim().parse(), Ok(0..=100_u8)));
                self.refuse_if(
                    is_broken,
                    node,
                    "its priority must be a whole number from 0 to 100",
                );
            }
            NodeKind::AdHoc(ad_hoc) => {
                self.require_feel(
                    node,
                    "activeElementsCollection",
                    ad_hoc.active_elements.as_ref(),
                );
                self.collects(node, &ad_hoc.output, &ad_hoc.completion_condition);
            }
            _ => {}
        }
        if let Some(trigger) = node.trigger() {
            self.trigger(node, trigger);
        }
        if !node.listeners.is_empty() {
            self.listeners(node);
        }
    }

    fn require_feel(&mut self, node: &Node, what: &str, expression: Option<&Expression>) {
        if let Some(text) = expression.and_then(Expression::as_static) {
            self.refuse(
                node,
                format!("its {what} \"{text}\" must be an expression, starting with ="),
            );
        }
    }

    fn collects(&mut self, node: &Node, output: &Option<Output>, condition: &Option<Expression>) {
        self.require_feel(node, "outputElement", output.as_ref().map(|output| &output.element));
        self.require_feel(node, "completionCondition", condition.as_ref());
    }

    fn subscription(&mut self, node: &Node, message: &Message) {
        self.refuse_if(
            message.correlation_key.is_none(),
            node,
            "its message has no correlation key",
        );
        self.require_feel(node, "correlation key", message.correlation_key.as_ref());
    }

    fn trigger(&mut self, node: &Node, trigger: &Trigger) {
        let starts_process =
            node.parent == Some(NodeIndex::PROCESS) && matches!(node.kind, NodeKind::Start { .. });
        match trigger {
            Trigger::Message(message) if !starts_process => self.subscription(node, message),
            Trigger::Timer(timer) => {
                let schedule =
                    timer.value.as_static().map(|text| Schedule::parse(timer.kind, text));
                if let Some(Err(error)) = schedule {
                    self.refuse(node, format!("its timer is not valid: {error}"));
                }
            }
            Trigger::Error(Some(code)) | Trigger::Escalation(Some(code)) => {
                let cause = "the code that an event catches cannot be an expression";
                self.refuse_if(code.starts_with('='), node, cause);
            }
            Trigger::Conditional { condition, .. } => {
                self.require_feel(node, "condition", Some(condition))
            }
            _ => {}
        }
    }

    fn listeners(&mut self, node: &Node) {
        let mut jobs = Vec::new();
        for listener in &node.listeners {
            let event: &str = listener.event.into();
            if !takes_listener(node, listener.event) {
                self.refuse(node, format!("it cannot have a listener for \"{event}\""));
            }
            if !listener.event.is_for_user_task() {
                jobs.push(((event, listener.job.job_type.source()), ()));
            }
        }
        for ((event, job_type), ()) in repeats(jobs) {
            self.refuse(
                node,
                format!("two of its \"{event}\" listeners have the type \"{job_type}\""),
            );
        }
    }
}

fn takes_listener(node: &Node, event: ListenerEvent) -> bool {
    match (event, &node.kind) {
        (_, NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. }) => false,
        (ListenerEvent::Start, kind) => {
            !matches!(kind, NodeKind::Start { .. } | NodeKind::Boundary { .. })
        }
        (ListenerEvent::End, kind) => {
            !node.is_gateway() && !matches!(kind, NodeKind::End(Thrown::Error(_)))
        }
        (ListenerEvent::BeforeAll, _) => node.multi_instance.is_some(),
        (_, kind) => matches!(kind, NodeKind::Task(Task::User(task)) if task.is_native),
    }
}

fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || character == '_')
        && !RESERVED_WORDS.contains(&name)
}
