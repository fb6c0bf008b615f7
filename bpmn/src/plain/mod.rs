//! Plain BPMN, lowered into a graph with Camunda 8's meaning.
//!
//! A plain model says what can happen but not why, so every decision becomes the outside's:
//!
//! - A task, a message throw and a splitting gateway wait as a job whose type is their id.
//! - An exclusive gateway takes the flow whose id its job gives as [`FLOW_VARIABLE`].
//! - An inclusive gateway takes its nth flow if its job sets [`take_variable(n)`](take_variable).
//! - An event waits for the message named by its id, with the key [`CORRELATION_KEY`].
//! - A loop ends early when a job in it sets the variable `done`.

mod choices;
mod compensation;
mod events;
mod starts;

use smol_str::format_smolstr;

use crate::model::{
    Flow, FlowIndex, JobDefinition, Message, MultiInstance, Node, NodeIndex, NodeKind, Timer,
    TimerKind,
};
use crate::{ElementId, Expression, Process, Text};

/// The variable that names the flow that an exclusive gateway takes.
pub const FLOW_VARIABLE: &str = "flow";
/// The variable that ends a loop when it is true.
const DONE_VARIABLE: &str = "done";
/// The correlation key of every message.
pub const CORRELATION_KEY: &str = "plain";
/// The error that stands for the cancellation of a transaction.
pub(crate) const CANCEL_CODE: &str = "transaction.cancel";
/// What a compensation event has for a handler until it is lowered, if nothing is tied to it.
pub(crate) const NO_HANDLER: NodeIndex = NodeIndex::PROCESS;

/// The variable that makes an inclusive gateway take an outgoing flow, counted from 1.
pub fn take_variable(number: usize) -> Text {
    format_smolstr!("take_{number}")
}

/// Rewrites a linked process whose nodes were each read on their own.
pub(crate) fn lower(process: &mut Process) {
    let passes = [
        compensation::lower,
        starts::lower,
        events::lower,
        events::lower_races,
        choices::move_conditions_to_gateways,
        choices::lower,
    ];
    for pass in passes {
        pass(process);
        process.link();
    }
}

pub(crate) fn job(id: &str) -> JobDefinition {
    JobDefinition::new(Expression::text(id))
}

pub(crate) fn message(id: &str) -> Message {
    let correlation_key = Some(feel(&format!("\"{CORRELATION_KEY}\"")));
    Message { name: Expression::text(id), correlation_key }
}

/// A timer that fires once, after an hour.
pub(crate) fn timer(kind: TimerKind) -> Timer {
    let value = if kind == TimerKind::Cycle { "R1/PT1H" } else { "PT1H" };
    Timer { kind, value: Expression::text(value) }
}

/// Two runs of an activity, or up to three if it can end early.
pub(crate) fn repetition(is_sequential: bool, can_end_early: bool) -> Box<MultiInstance> {
    // As the input element, the variable is local to one run, and false again in the next.
    Box::new(MultiInstance {
        is_sequential,
        input_collection: feel(if can_end_early { "[false, false, false]" } else { "[1, 2]" }),
        input_element: can_end_early.then(|| DONE_VARIABLE.into()),
        output: None,
        completion_condition: can_end_early.then(|| feel(&format!("{DONE_VARIABLE} = true"))),
    })
}

/// Marks a flow as conditional, until its real condition is made.
pub(crate) fn unknown_condition() -> Expression {
    feel("true")
}

fn feel(text: &str) -> Expression {
    Expression::parse(&format!("={text}")).expect("the lowering writes valid FEEL")
}

fn indexes(process: &Process) -> impl Iterator<Item = NodeIndex> + use<> {
    (0..process.nodes.len() as u32).map(NodeIndex)
}

fn implied_id(origin: &ElementId, role: &str) -> ElementId {
    ElementId(format_smolstr!("{origin}.{role}"))
}

/// Adds a node that the file does not have, beside the one that gives rise to it.
fn imply(process: &mut Process, origin: NodeIndex, role: &str, kind: NodeKind) -> NodeIndex {
    let origin = &process[origin];
    let node = Node::new(implied_id(&origin.id, role), origin.parent, kind);
    process.add_node(Node { line: origin.line, is_implied: true, ..node })
}

/// Adds a flow that the file does not have. Its id is `<target>.<role>`.
fn connect(process: &mut Process, source: NodeIndex, target: NodeIndex, role: &str) -> FlowIndex {
    let flow = Flow::new(implied_id(&process[target].id, role), source, target);
    process.add_flow(Flow { line: process[target].line, ..flow })
}
