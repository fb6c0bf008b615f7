//! Variants in which an event has a simpler trigger. A process gets a none start event, and any
//! other event catches a message.

use twinrun_bpmn::Expression;
use twinrun_bpmn::model::{
    Message, Node, NodeKind, Process, Task, Thrown, Timer, TimerKind, Trigger,
};
use twinrun_bpmn::xml::NO_KEY;

use super::graph::add_end;
use super::kinds::{replace_step, service_task, step_ways};
use super::offers::{EditSite, Offers};
use crate::case::{Action, Command, Label, Step};
use crate::edit::NONE_START;

const MESSAGE_NAMES: [&str; 2] = ["paid", "sent"];

pub(super) fn simpler_triggers(offers: &mut Offers<'_>) {
    let step_ways = step_ways(offers);
    let ways = |_: &Process, node: &Node| {
        if node.starts_process() && node.kind != NONE_START { step_ways } else { 0 }
    };
    offers.each_node(ways, |EditSite { process, node, steps, way }| {
        process[node].kind = NONE_START;
        let id = process.id().clone();
        // The instance keeps the label that later steps know it by.
        replace_step(steps, way, |_, variables| Command::Create {
            instance: Label::started_by_event(&id),
            process: id,
            version: None,
            variables,
            start_at: Vec::new(),
            await_result: false,
        })
    });

    catch_messages(offers);
    throw_errors(offers);

    offers.each_node(
        |_, node| if node.trigger().is_some() { 2 } else { 0 },
        |EditSite { process, node, way, .. }| {
            match (way, &mut process[node].kind) {
                (
                    0,
                    NodeKind::Start { interrupting, .. } | NodeKind::Boundary { interrupting, .. },
                ) => *interrupting = true,
                _ => match trigger_mut(&mut process[node])? {
                    Trigger::Timer(timer) => {
                        *timer =
                            Timer { kind: TimerKind::Duration, value: Expression::text("PT1M") }
                    }
                    Trigger::Conditional { on_create, on_update, .. } => {
                        (*on_create, *on_update) = (true, true)
                    }
                    _ => return None,
                },
            }
            Some(())
        },
    );

    // A receive task without boundary events is a catch event by another name.
    let ways = |_: &Process, node: &Node| {
        usize::from(matches!(node.kind, NodeKind::Task(Task::Receive(_))))
    };
    offers.each_node(ways, |EditSite { process, node, .. }| {
        let NodeKind::Task(Task::Receive(message)) = &process[node].kind else { return None };
        process[node].kind = NodeKind::Catch(Trigger::Message(message.clone()));
        Some(())
    });
}

/// Lets an event catch a message, whatever it caught before. A step publishes that message.
fn catch_messages(offers: &mut Offers<'_>) {
    let (key, key_source) = if offers.has_keys { ("a", "=\"a\"") } else { ("", NO_KEY) };
    // Once more than there are ways to place one step: each step that set the event off is replaced.
    let step_ways = step_ways(offers) + 1;
    let ways = |_: &Process, node: &Node| match node.trigger() {
        None
        | Some(
            Trigger::None | Trigger::Message(_) | Trigger::Link(_) | Trigger::Compensation { .. },
        ) => 0,
        _ => step_ways * MESSAGE_NAMES.len(),
    };
    offers.each_node(ways, |EditSite { process, node, steps, way }| {
        let name = MESSAGE_NAMES[way % MESSAGE_NAMES.len()];
        let correlation_key =
            Expression::parse(key_source).ok().filter(|_| !process[node].starts_process());
        let message = Trigger::Message(Message { name: Expression::text(name), correlation_key });
        let old = std::mem::replace(trigger_mut(&mut process[node])?, message);
        let_throwers_wait(process, &old, steps);
        let publish = |variables| Command::PublishMessage {
            name: name.into(),
            key: key.into(),
            time_to_live_ms: 0,
            id: "".into(),
            variables,
        };
        let Some(way) = (way / MESSAGE_NAMES.len()).checked_sub(1) else {
            for step in steps.iter_mut().filter(|step| sets_off(&step.action, &old)) {
                let variables = step.action.variables_mut().cloned().unwrap_or_default();
                step.action = Action::Client(publish(variables));
            }
            return Some(());
        };
        replace_step(steps, way, |_, variables| publish(variables))
    });
}

/// Turns all of a process's escalations into errors, which engines mostly handle in the same code.
fn throw_errors(offers: &mut Offers<'_>) {
    let ways = |_: &Process, node: &Node| usize::from(node.kind == NodeKind::Process);
    offers.each_node(ways, |EditSite { process, .. }| {
        for node in &mut process.nodes {
            match &mut node.kind {
                NodeKind::Throw(Thrown::Escalation(code))
                | NodeKind::End(Thrown::Escalation(code)) => {
                    node.kind = NodeKind::End(Thrown::Error(code.clone()));
                }
                NodeKind::Start { trigger, interrupting }
                | NodeKind::Boundary { trigger, interrupting, .. } => {
                    if let Trigger::Escalation(code) = trigger {
                        (*trigger, *interrupting) = (Trigger::Error(code.clone()), true);
                    }
                }
                _ => {}
            }
        }
        let nodes = &process.nodes;
        process.flows.retain(|it| !matches!(nodes[it.source.0 as usize].kind, NodeKind::End(_)));
        Some(())
    });
}

fn sets_off(action: &Action, trigger: &Trigger) -> bool {
    match (action, trigger) {
        (Action::Client(Command::BroadcastSignal { name, .. }), Trigger::Signal(caught)) => {
            caught.as_static() == Some(name.as_str())
        }
        (Action::Advance { .. }, Trigger::Timer(_)) => true,
        _ => false,
    }
}

/// Puts a service task in the place of each event that throws an error or an escalation for this
/// trigger, so that its scope is still there when a message comes instead.
fn let_throwers_wait(process: &mut Process, trigger: &Trigger, steps: &[Step]) {
    let throws_it = |node: &Node| {
        let (NodeKind::Throw(thrown) | NodeKind::End(thrown)) = &node.kind else { return false };
        let ((Thrown::Error(code), Trigger::Error(caught))
        | (Thrown::Escalation(code), Trigger::Escalation(caught))) = (thrown, trigger)
        else {
            return false;
        };
        caught.as_ref().is_none_or(|caught| code.as_static() == Some(caught.as_str()))
    };
    let throwers = process.indexed_nodes().filter(|(_, node)| throws_it(node));
    for thrower in throwers.map(|(index, _)| index).collect::<Vec<_>>() {
        let old = std::mem::replace(&mut process[thrower].kind, service_task(steps));
        if matches!(old, NodeKind::End(_)) {
            add_end(process, thrower);
        }
    }
}

pub(super) fn trigger_mut(node: &mut Node) -> Option<&mut Trigger> {
    match &mut node.kind {
        NodeKind::Start { trigger, .. }
        | NodeKind::Catch(trigger)
        | NodeKind::Boundary { trigger, .. } => Some(trigger),
        _ => None,
    }
}
