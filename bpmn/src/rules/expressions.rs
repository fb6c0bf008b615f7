//! Expressions that Camunda cannot parse, or that it evaluates at deployment.

use super::Check;
use crate::model::{JobDefinition, Node, NodeKind, Output, Task, Thrown, Trigger};
use crate::time::Schedule;
use crate::{Expression, Value};

impl Check<'_> {
    pub(super) fn syntax(&mut self, node: &Node) {
        for_each_expression(node, &mut |expression| {
            if let Some(error) = expression.camunda_error() {
                self.refuse(node, format!("`{expression}` is not valid FEEL: {error}"));
            }
        });
    }

    /// A process's start event has no variables, so its name or timer is evaluated at once.
    pub(super) fn constant_trigger(&mut self, node: &Node, trigger: &Trigger) {
        let (what, expression) = match trigger {
            Trigger::Message(message) => ("message name", &message.name),
            Trigger::Signal(name) => ("signal name", name),
            Trigger::Timer(timer) if timer.value.syntax().is_some() => ("timer", &timer.value),
            _ => return,
        };
        let is_other_literal = |text: &str| {
            matches!(text, "null" | "true" | "false") || text.parse().is_ok_and(f64::is_finite)
        };
        match (expression.evaluate(&|_| None, 0), trigger) {
            (Ok(Value::String(text)), Trigger::Timer(timer)) => {
                if let Err(error) = Schedule::parse(timer.kind, &text) {
                    self.refuse(node, format!("its timer is not valid: {error}"));
                }
            }
            (Ok(Value::String(_)), _) if !expression.as_static().is_some_and(is_other_literal) => {}
            _ => self.refuse(
                node,
                format!("its {what} `{expression}` must give a text, and has no variables to read"),
            ),
        }
    }
}

/// Visits the expressions that Zeebe parses at deployment.
fn for_each_expression(node: &Node, visit: &mut dyn FnMut(&Expression)) {
    fn of_job(job: &JobDefinition) -> [Option<&Expression>; 2] {
        [Some(&job.job_type), job.retries.as_ref()]
    }
    fn of_output(output: &Option<Output>) -> Option<&Expression> {
        output.as_ref().map(|output| &output.element)
    }
    let mut all = |some: &[Option<&Expression>]| some.iter().flatten().for_each(|it| visit(it));
    node.inputs.iter().chain(&node.outputs).for_each(|mapping| all(&[Some(&mapping.source)]));
    if let Some(body) = &node.multi_instance {
        let (input, condition) = (&body.input_collection, body.completion_condition.as_ref());
        all(&[Some(input), of_output(&body.output), condition]);
    }
    match &node.kind {
        NodeKind::Task(Task::Job(_, job))
        | NodeKind::Throw(Thrown::Message(job))
        | NodeKind::End(Thrown::Message(job)) => all(&of_job(job)),
        NodeKind::Task(Task::Script { expression: only, .. })
        | NodeKind::Task(Task::Decision { decision_id: only, .. })
        | NodeKind::Throw(Thrown::Signal(only))
        | NodeKind::End(Thrown::Signal(only)) => all(&[Some(only)]),
        NodeKind::Task(Task::Receive(message)) => {
            all(&[Some(&message.name), message.correlation_key.as_ref()]);
        }
        NodeKind::Task(Task::User(task)) => {
            all(&[&task.assignee, &task.candidate_users, &task.candidate_groups]
                .map(Option::as_ref));
            all(&[&task.due_date, &task.follow_up_date, &task.priority].map(Option::as_ref));
        }
        NodeKind::Call(call) => all(&[Some(&call.process_id)]),
        NodeKind::AdHoc(ad_hoc) => {
            all(&[&ad_hoc.active_elements, &ad_hoc.completion_condition].map(Option::as_ref));
            all(&[of_output(&ad_hoc.output)]);
            ad_hoc.job.iter().for_each(|job| all(&of_job(job)));
        }
        _ => {}
    }
    match node.trigger() {
        Some(Trigger::Message(message)) => {
            all(&[Some(&message.name), message.correlation_key.as_ref()]);
        }
        Some(Trigger::Timer(timer)) => all(&[Some(&timer.value)]),
        Some(Trigger::Signal(only) | Trigger::Conditional { condition: only, .. }) => {
            all(&[Some(only)]);
        }
        _ => {}
    }
}
