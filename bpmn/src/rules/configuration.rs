//! Expressions, variable names, timers and listeners.

use super::{Check, repeats};
use crate::Expression;
use crate::model::{
    ListenerEvent, Message, Node, NodeKind, Output, Task, Thrown, TimerKind, Trigger,
};
use crate::time::Schedule;

const RESERVED_WORDS: [&str; 11] =
    ["null", "true", "false", "function", "if", "then", "else", "for", "between", "instance", "of"];

impl Check<'_> {
    pub(super) fn configuration(&mut self, node: &Node) {
        for mapping in node.inputs.iter().chain(&node.outputs) {
            if !is_path(&mapping.target) {
                let target = &mapping.target;
                self.refuse(
                    node,
                    format!("the mapping target \"{target}\" is not a path of ASCII names"),
                );
            }
        }
        for mapping in &node.outputs {
            self.require_feel(node, "output source", Some(&mapping.source));
        }
        if let Some(body) = &node.multi_instance {
            self.refuse_if(!node.is_activity(), node, "only an activity can be multi-instance");
            self.require_feel(node, "inputCollection", Some(&body.input_collection));
            self.collects(node, &body.output);
        }
        match &node.kind {
            NodeKind::Task(Task::Script { expression, .. }) => {
                self.require_feel(node, "script", Some(expression));
            }
            NodeKind::Task(Task::Receive(message)) => self.subscription(node, message),
            NodeKind::Task(Task::User(task)) => {
                for (attribute, value) in [
                    ("candidateUsers", &task.candidate_users),
                    ("candidateGroups", &task.candidate_groups),
                    ("dueDate", &task.due_date),
                    ("followUpDate", &task.follow_up_date),
                    ("priority", &task.priority),
                ] {
                    let text = value.as_ref().map_or("", Expression::source);
                    user_task_fault(attribute, text)
                        .into_iter()
                        .for_each(|it| self.refuse(node, it));
                }
            }
            NodeKind::AdHoc(ad_hoc) => {
                self.require_feel(
                    node,
                    "activeElementsCollection",
                    ad_hoc.active_elements.as_ref(),
                );
                self.collects(node, &ad_hoc.output);
                let condition = ad_hoc.completion_condition.as_ref();
                self.require_feel(node, "completionCondition", condition);
                let steers_itself = condition.is_some()
                    || ad_hoc.active_elements.is_some()
                    || !ad_hoc.cancel_remaining;
                let cause = "with a job, it cannot have a completionCondition, an \
                             activeElementsCollection or cancelRemainingInstances=\"false\"";
                self.refuse_if(ad_hoc.job.is_some() && steers_itself, node, cause);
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
            self.refuse(node, not_feel(what, text));
        }
    }

    fn collects(&mut self, node: &Node, output: &Option<Output>) {
        self.require_feel(node, "outputElement", output.as_ref().map(|output| &output.element));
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
        let starts_process = node.starts_process();
        if starts_process && self.is_camunda {
            self.constant_trigger(node, trigger);
        }
        match trigger {
            Trigger::Message(message) if !starts_process || message.correlation_key.is_some() => {
                self.subscription(node, message);
            }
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
        (ListenerEvent::Cancel, kind) => *kind == NodeKind::Process,
        (ListenerEvent::BeforeAll, _) => node.multi_instance.is_some(),
        (_, kind) => matches!(kind, NodeKind::Task(Task::User(task)) if task.is_native),
    }
}

/// The cause for which static text is refused where FEEL must stand.
pub(crate) fn not_feel(what: &str, text: &str) -> String {
    match text {
        "=" => format!("its {what} has nothing after the ="),
        _ => format!("its {what} \"{text}\" must be an expression, starting with ="),
    }
}

fn is_path(target: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    target.split('.').all(is_name) && !RESERVED_WORDS.contains(&target)
}

/// What is wrong with one of a user task's attributes, if it is static.
pub(crate) fn user_task_fault(attribute: &str, text: &str) -> Option<String> {
    let expected = match attribute {
        _ if text.starts_with('=') && text != "=" || text.is_empty() => return None,
        "candidateUsers" | "candidateGroups"
            if text.split(',').any(|name| name.trim().is_empty()) =>
        {
            "names with commas between them"
        }
        "dueDate" | "followUpDate" if Schedule::parse(TimerKind::Date, text).is_err() => {
            "a date and time with an offset"
        }
        "priority" if !matches!(text.trim().parse(), Ok(0..=100_u8)) => {
            "a whole number from 0 to 100"
        }
        _ => return None,
    };
    Some(format!("its {attribute} \"{text}\" must be {expected}"))
}
