//! Variants with simpler expressions.

use twinrun_bpmn::model::{
    JobDefinition, Message, Node, NodeIndex, NodeKind, Process, Task, Thrown, Trigger,
};
use twinrun_bpmn::{Expression, Value, Variables};

use super::offers::{EditSite, Offers};
use crate::case::START_MS;

/// What an expression is for, which says what could stand in for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Condition,
    Collection,
    Key,
    /// Anything else that has to be FEEL.
    Value,
    /// An attribute that may be static text.
    Text,
}

type Slots<'a> = Vec<(Role, &'a mut Expression)>;

/// The most simpler forms that one expression has.
const MAX_FORMS: usize = 6;

impl Role {
    /// Its simplest expressions, simplest first.
    fn constants(self) -> &'static [&'static str] {
        match self {
            Role::Condition => &["=true", "=false"],
            Role::Collection => &["=[]", "=[1]", "=[1, 2]", "=[1, 2, 3]"],
            Role::Key => &["=\"a\"", "=\"b\"", "=1", "=2"],
            Role::Value => &["=1"],
            Role::Text => &[],
        }
    }
}

/// The expressions of a node, and the conditions of its outgoing flows.
pub(super) fn slots(process: &mut Process, index: NodeIndex) -> Slots<'_> {
    let Node { kind, inputs, outputs, listeners, multi_instance, .. } =
        &mut process.nodes[index.0 as usize];
    let conditions = process.flows.iter_mut().filter(|flow| flow.source == index);
    let mut slots: Slots<'_> =
        conditions.filter_map(|flow| Some((Role::Condition, flow.condition.as_mut()?))).collect();
    slots
        .extend(inputs.iter_mut().chain(outputs).map(|mapping| (Role::Value, &mut mapping.source)));
    listeners.iter_mut().for_each(|listener| job_slots(&mut listener.job, &mut slots));
    if let Some(marker) = multi_instance {
        slots.push((Role::Collection, &mut marker.input_collection));
        slots.extend(marker.output.iter_mut().map(|output| (Role::Value, &mut output.element)));
        slots.extend(marker.completion_condition.iter_mut().map(|it| (Role::Condition, it)));
    }
    kind_slots(kind, &mut slots);
    slots
}

fn job_slots<'a>(job: &'a mut JobDefinition, slots: &mut Slots<'a>) {
    slots
        .extend([&mut job.job_type].into_iter().chain(&mut job.retries).map(|it| (Role::Text, it)));
}

fn message_slots<'a>(message: &'a mut Message, slots: &mut Slots<'a>) {
    slots.push((Role::Text, &mut message.name));
    slots.extend(message.correlation_key.iter_mut().map(|key| (Role::Key, key)));
}

fn kind_slots<'a>(kind: &'a mut NodeKind, slots: &mut Slots<'a>) {
    match kind {
        NodeKind::Task(Task::Job(_, job)) => job_slots(job, slots),
        NodeKind::Task(Task::Script { expression, .. }) => slots.push((Role::Value, expression)),
        NodeKind::Task(Task::Decision { decision_id, .. }) => slots.push((Role::Text, decision_id)),
        NodeKind::Task(Task::Receive(message)) => message_slots(message, slots),
        NodeKind::Task(Task::User(task)) => {
            let people =
                [&mut task.assignee, &mut task.candidate_users, &mut task.candidate_groups];
            let rest = [&mut task.due_date, &mut task.follow_up_date, &mut task.priority];
            slots.extend(people.into_iter().chain(rest).flatten().map(|it| (Role::Text, it)));
        }
        NodeKind::Call(call) => slots.push((Role::Text, &mut call.process_id)),
        NodeKind::AdHoc(ad_hoc) => {
            slots.extend(ad_hoc.active_elements.iter_mut().map(|it| (Role::Value, it)));
            slots.extend(ad_hoc.completion_condition.iter_mut().map(|it| (Role::Condition, it)));
            slots.extend(ad_hoc.output.iter_mut().map(|output| (Role::Value, &mut output.element)));
            ad_hoc.job.iter_mut().for_each(|job| job_slots(job, slots));
        }
        NodeKind::Start { trigger, .. }
        | NodeKind::Catch(trigger)
        | NodeKind::Boundary { trigger, .. } => match trigger {
            Trigger::Message(message) => message_slots(message, slots),
            Trigger::Timer(timer) => slots.push((Role::Text, &mut timer.value)),
            Trigger::Signal(name) => slots.push((Role::Text, name)),
            Trigger::Conditional { condition, .. } => slots.push((Role::Condition, condition)),
            _ => {}
        },
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => match thrown {
            Thrown::Message(job) => job_slots(job, slots),
            Thrown::Signal(name) | Thrown::Error(name) | Thrown::Escalation(name) => {
                slots.push((Role::Text, name))
            }
            _ => {}
        },
        _ => {}
    }
}

/// The simpler forms of an expression: constants, the value that it has for the case's
/// variables, and itself without an assertion.
fn forms(role: Role, expression: &Expression, variables: &Variables) -> Vec<Expression> {
    let source = expression.source();
    let constants = role.constants();
    let mut sources: Vec<_> =
        constants.iter().take_while(|&&it| it != source).map(|&it| it.to_owned()).collect();
    if expression.as_static().is_some() {
        return Vec::new();
    }
    if role == Role::Text || !expression.variable_names().is_empty() {
        match expression.evaluate(&|name| variables.get(name).cloned(), START_MS) {
            Ok(Value::String(text)) if role == Role::Text && !text.starts_with('=') => {
                sources.push(text.into())
            }
            Ok(Value::Int(number)) if role == Role::Text => sources.push(number.to_string()),
            Ok(value) if role != Role::Text => sources.push(format!("={value}")),
            _ => {}
        }
    }
    let asserted = source.strip_prefix("=assert(").and_then(|rest| rest.rsplit_once(", "));
    sources.extend(asserted.map(|(value, _)| format!("={value}")));
    sources.iter().filter_map(|source| Expression::parse(source).ok()).collect()
}

pub(super) fn simplify(offers: &mut Offers<'_>) {
    // The first value that each variable is given.
    let mut variables = Variables::new();
    for step in offers.case.steps.iter().rev() {
        variables.extend(step.action.clone().variables_mut().cloned().unwrap_or_default());
    }
    let ways = |process: &Process, node: &Node| {
        let mut alone = Process::new(node.id.clone());
        alone.nodes[0] = node.clone();
        let conditions = node.outgoing.iter().filter(|&&flow| process[flow].condition.is_some());
        let own = slots(&mut alone, NodeIndex::PROCESS)
            .into_iter()
            .filter(|(_, it)| it.as_static().is_none());
        (conditions.count() + own.count()) * MAX_FORMS
    };
    offers.each_node(ways, |EditSite { process, node, way, .. }| {
        let mut computed =
            slots(process, node).into_iter().filter(|(_, it)| it.as_static().is_none());
        let (role, expression) = computed.nth(way / MAX_FORMS)?;
        *expression = forms(role, expression, &variables).into_iter().nth(way % MAX_FORMS)?;
        Some(())
    });
}
