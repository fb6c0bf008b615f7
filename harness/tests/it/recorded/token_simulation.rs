//! The traces of bpmn-io/bpmn-js-token-simulation (MIT), on models that are read as plain BPMN.
//!
//! A trace holds no inputs, so they are inferred: where it leaves an element whose job waits, the
//! job is completed, and where it signals an event that waits, the event is triggered. Then the
//! number of times that each node completed, and of instances left, must be the trace's.

use std::collections::BTreeMap;
use std::fs;

use twinrun_bpmn::model::{Flow, FlowIndex, Message, Node, NodeIndex, NodeKind, Thrown, Trigger};
use twinrun_bpmn::{Definitions, Expression, Process, Variables, plain, rules, xml};
use twinrun_generators::case::{Command, Model};
use twinrun_generators::observation::AwaitedEvent;

use super::session::Session;
use super::{Outcome, assert_only_excluded_differ, data, entries, read_json, same};

const EXCLUSIONS: &[(&str, &str)] = &[];

/// One `action:element:scope` of a trace.
struct Entry {
    action: String,
    element: String,
}

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn token_simulation() {
    let outcomes = entries(&data("token-simulation"), ".bpmn").into_iter().map(|path| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        // A few files name Camunda 8 as their platform, though they hold nothing of it.
        let file = fs::read_to_string(&path).unwrap().replace("Camunda Cloud", "");
        let outcome =
            read(&file).and_then(|definitions| follow(&name, &definitions, &trace(&name)));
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

/// The simulator has no clock, and fires each timer by itself; here a message does that.
fn read(file: &str) -> Result<Definitions, String> {
    let mut definitions = xml::read(file.as_bytes()).map_err(|refusal| refusal.to_string())?;
    rules::check(&definitions).map_err(|refusal| refusal.to_string())?;
    let key = Expression::parse(&format!("=\"{}\"", plain::CORRELATION_KEY)).ok();
    for node in definitions.processes.iter_mut().flat_map(|process| &mut process.nodes) {
        if let NodeKind::Start { trigger, .. }
        | NodeKind::Catch(trigger)
        | NodeKind::Boundary { trigger, .. } = &mut node.kind
            && matches!(trigger, Trigger::Timer(_))
        {
            let name = Expression::text(node.id.as_str());
            *trigger = Trigger::Message(Message { name, correlation_key: key.clone() });
        }
    }
    Ok(definitions)
}

fn follow(name: &str, definitions: &Definitions, trace: &[Entry]) -> Outcome {
    let mut session =
        Session::new(name, vec![Model::new("model.bpmn".into(), definitions.clone())]);
    let mut recorded = BTreeMap::new();
    for (place, entry) in trace.iter().enumerate() {
        let id = entry.element.as_str();
        let find = |process| Some((process, process_node(process, id)?));
        let Some((process, node)) = definitions.processes.iter().find_map(find) else { continue };
        match entry.action.as_str() {
            "signal" => trigger(&mut session, definitions, process, node, place),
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

/// Whether a trace shows that it completed. What is canceled gets an `exit` too, so for a scope or
/// a throw only a flow that is taken shows that; and no flow leaves an event-based gateway there.
fn is_counted(node: &Node) -> bool {
    match node.kind {
        _ if node.is_implied => false,
        NodeKind::EventBasedGateway => false,
        NodeKind::End(Thrown::None | Thrown::Message(_)) | NodeKind::Task(_) => true,
        _ => node.is_gateway() || !node.outgoing.is_empty(),
    }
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
