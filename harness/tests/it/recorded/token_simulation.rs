//! The traces of bpmn-io/bpmn-js-token-simulation (MIT), on models that are read as plain BPMN.
//!
//! A trace holds no inputs, so they are inferred: where it leaves an element whose job waits, the
//! job is completed, and where it signals an event that waits, the event is triggered. Then the
//! number of times that each node completed, and whether all has ended, must be as in the trace.

use std::collections::BTreeMap;
use std::fs;

use twinrun_bpmn::model::{
    Flow, FlowIndex, Message, Node, NodeIndex, NodeKind, Task, Thrown, Trigger,
};
use twinrun_bpmn::{Definitions, Expression, Process, Variables, plain, xml};
use twinrun_generators::case::{Command, Model};
use twinrun_generators::observation::AwaitedEvent;

use super::session::Session;
use super::{Outcome, assert_only_excluded_differ, data, entries, read_json, same};

const IMPLICIT_START: &str = "beside a start event, Camunda 8 starts no node that no flow leads to";
const BROADCAST: &str = "in Camunda 8 a signal reaches every catch, not only the innermost";
const RETHROW: &str = "in Camunda 8 a throw in an interrupted scope misses its boundary events";

const EXCLUSIONS: &[(&str, &str)] = &[
    (
        "compensation-nested",
        "Camunda 8 has no compensation event subprocess beside a boundary event",
    ),
    ("error-no-catch", "in Camunda 8 an uncaught error is an incident"),
    ("error-rethrow", RETHROW),
    (
        "escalation-catch-all-inner-event-sub-none",
        "in Camunda 8 a boundary event with the code comes before a catch-all event subprocess",
    ),
    ("escalation-rethrow", RETHROW),
    ("event-sub-process-implicit-start", IMPLICIT_START),
    ("event-sub-process-nested-interrupting-non-interrupting-boundary", RETHROW),
    ("process-implicit-start-collaboration", IMPLICIT_START),
    ("process-implicit-start-none-event", IMPLICIT_START),
    ("process-implicit-start-trigger", IMPLICIT_START),
    ("signal-consume", BROADCAST),
    ("signal-rethrow", BROADCAST),
];

/// One `action:element:scope` of a trace.
struct Entry {
    action: String,
    element: String,
}

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn agrees_with_the_public_data() {
    let outcomes = entries(&data("token-simulation"), ".bpmn").into_iter().map(|path| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        // A few files name Camunda 8 as their platform, though they hold nothing of it.
        let file = fs::read_to_string(&path).unwrap().replace("Camunda Cloud", "");
        let outcome = follow(&name, &file, &trace(&name));
        (name, outcome)
    });
    assert_only_excluded_differ(&outcomes.collect::<Vec<_>>(), 82, EXCLUSIONS);
}

fn trace(name: &str) -> Vec<Entry> {
    let parts: &[&str] = match name {
        "loop" => &["-0", "-1"],
        "process-implicit-start-collaboration" => &["", "-message-trigger"],
        _ => &[""],
    };
    let part = |part| read_json(&data("token-simulation").join(format!("{name}{part}.json")));
    let lines = parts
        .iter()
        .flat_map(|&suffix| serde_json::from_value::<Vec<String>>(part(suffix)).unwrap());
    let entry = |line: String| {
        let mut words = line.split(':').map(str::to_owned);
        Entry { action: words.next().unwrap(), element: words.next().unwrap() }
    };
    lines.map(entry).collect()
}

/// Changes a node to what the simulator makes of it.
fn adapt(node: &mut Node, trace: &[Entry]) {
    let id = node.id.as_str();
    let is = |entry: &Entry, action: &str| entry.action == action && entry.element == id;
    match &mut node.kind {
        // It has no clock, and fires each timer by itself; here a message does that.
        NodeKind::Catch(trigger @ Trigger::Timer(_))
        | NodeKind::Start { trigger: trigger @ Trigger::Timer(_), .. }
        | NodeKind::Boundary { trigger: trigger @ Trigger::Timer(_), .. } => {
            let correlation_key =
                Expression::parse(&format!("=\"{}\"", plain::CORRELATION_KEY)).ok();
            *trigger = Trigger::Message(Message { name: Expression::text(id), correlation_key });
        }
        // Its signals without a name are all the same signal.
        NodeKind::Catch(Trigger::Signal(name))
        | NodeKind::Start { trigger: Trigger::Signal(name), .. }
        | NodeKind::Boundary { trigger: Trigger::Signal(name), .. }
        | NodeKind::Throw(Thrown::Signal(name))
        | NodeKind::End(Thrown::Signal(name))
            if name.source() == id =>
        {
            *name = Expression::text("unnamed")
        }
        // Most of its tasks finish at once.
        NodeKind::Task(task @ Task::Job(..)) => {
            let mut later = trace.iter().skip_while(|entry| !is(entry, "enter"));
            let next = later.find(|entry| entry.action == "signal" || is(entry, "exit"));
            if next.is_some_and(|entry| is(entry, "exit")) {
                *task = Task::Undefined;
            }
        }
        _ => {}
    }
}

fn follow(name: &str, file: &str, trace: &[Entry]) -> Outcome {
    let mut definitions = xml::read(file.as_bytes()).expect(name);
    let nodes = definitions.processes.iter_mut().flat_map(|process| &mut process.nodes);
    nodes.for_each(|node| adapt(node, trace));
    let mut session =
        Session::new(name, vec![Model::new("model.bpmn".into(), definitions.clone())]);
    // No trace shows a token leaving an event-based gateway.
    let is_race = |node: &Node| file.contains(&format!("eventBasedGateway id=\"{}\"", node.id));
    let is_counted = |node: &Node| !node.is_implied && !is_race(node) && shows_completion(node);
    let mut recorded = BTreeMap::new();
    for (place, entry) in trace.iter().enumerate() {
        let id = entry.element.as_str();
        let find = |process| Some((process, process_node(process, id)?));
        let Some((process, node)) = definitions.processes.iter().find_map(find) else { continue };
        match entry.action.as_str() {
            "signal" => trigger(&mut session, &definitions, process, node, place),
            "exit" => {
                let taken = flows_taken(process, node, &trace[place + 1..]);
                if let Some(job) = session.job(id) {
                    session.complete(job, choice(process, node, &taken));
                }
                if is_counted(node) && taken.is_empty() == node.outgoing.is_empty() {
                    *recorded.entry(id).or_default() += 1;
                }
            }
            _ => {}
        }
    }
    let counted = |id: &str| {
        definitions.processes.iter().any(|it| process_node(it, id).is_some_and(is_counted))
    };
    let mut shown: BTreeMap<_, _> =
        session.completions(None).into_iter().map(|(id, n)| (id.as_str(), n)).collect();
    shown.retain(|id, _| counted(id));
    for id in recorded.keys().chain(shown.keys()) {
        same(&format!("completions of {id}"), recorded.get(id), shown.get(id))?;
    }
    let count = |action: &str| trace.iter().filter(|entry| entry.action == action).count();
    same(
        "whether all has ended",
        count("createScope") == count("destroyScope"),
        session.instances().is_empty(),
    )
}

fn process_node<'a>(process: &'a Process, id: &str) -> Option<&'a Node> {
    process.find(&id.into()).map(|index| &process[index])
}

/// What is canceled gets an `exit` too, so of a scope or a throw only a taken flow shows completion.
fn shows_completion(node: &Node) -> bool {
    let is_plain_end = matches!(node.kind, NodeKind::End(Thrown::None | Thrown::Message(_)));
    is_plain_end
        || matches!(node.kind, NodeKind::Task(_))
        || node.is_gateway()
        || !node.outgoing.is_empty()
}

/// The node's flows whose scopes are created right after its exit.
fn flows_taken<'a>(process: &'a Process, node: &Node, rest: &[Entry]) -> Vec<&'a Flow> {
    let created = || rest.iter().take_while(|entry| entry.action == "createScope");
    let flows = node.outgoing.iter().map(|&flow| &process[flow]);
    flows.filter(|flow| created().any(|entry| entry.element == flow.id.as_str())).collect()
}

/// The variables that make a gateway take these flows.
fn choice(process: &Process, node: &Node, taken: &[&Flow]) -> Variables {
    let numbered = (1..).zip(&node.outgoing).filter(|&(_, &flow)| taken.contains(&&process[flow]));
    let variable = |(number, &flow): (usize, &FlowIndex)| match node.kind {
        NodeKind::ExclusiveGateway => {
            Some((plain::FLOW_VARIABLE.into(), process[flow].id.as_str().into()))
        }
        NodeKind::InclusiveGateway => Some((plain::take_variable(number), true.into())),
        _ => None,
    };
    numbered.filter_map(variable).collect()
}

/// Triggers an event, unless the model does that itself.
fn trigger(
    session: &mut Session,
    definitions: &Definitions,
    process: &Process,
    node: &Node,
    place: usize,
) {
    let starts_process =
        node.parent == Some(NodeIndex::PROCESS) && matches!(node.kind, NodeKind::Start { .. });
    let awaits = session.actives().into_iter().flat_map(|(_, active)| &active.awaits);
    let mut messages = awaits.filter_map(|awaited| match &awaited.event {
        AwaitedEvent::Message { name, .. } => Some(name),
        _ => None,
    });
    let is_awaited = messages.any(|name| *name == node.id.0);
    match node.trigger() {
        Some(Trigger::None) if starts_process => {
            session.create(&format!("at {place}"), process.id().as_str(), Variables::new());
        }
        Some(Trigger::Signal(name)) => {
            let throw = Thrown::Signal(name.clone());
            let throws = |node: &Node| matches!(&node.kind, NodeKind::Throw(it) | NodeKind::End(it) if *it == throw);
            if !definitions.processes.iter().flat_map(|process| &process.nodes).any(throws) {
                session.take(Command::BroadcastSignal {
                    name: name.source().into(),
                    variables: Variables::new(),
                });
            }
        }
        _ if starts_process => session.publish(node.id.as_str(), "", Variables::new()),
        _ if is_awaited => {
            session.publish(node.id.as_str(), plain::CORRELATION_KEY, Variables::new())
        }
        _ => {}
    }
}
