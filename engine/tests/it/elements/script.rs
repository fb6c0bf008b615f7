//! Runs steps against a model that is written tersely.

use twinrun_bpmn::Variables;
use twinrun_engine::records::{
    Command, Creation, CreationCommand, IncidentCommand, JobCommand, JobCompletion, JobResult,
    Message, MessageCommand, ProcessInstanceCommand, Selector, VariableDocumentCommand,
    VariableDocumentRecord,
};
use twinrun_engine::state::State;
use twinrun_engine::{Config, Engine, Follower, Key, Log, Observer};

use super::log_text::LogText;

/// The families that count for a whole partition, and so belong to no instance.
const COUNTERS: [&str; 2] = ["MESSAGE_SUBSCRIPTION_FENCES", "PROCESS_SUBSCRIPTION_CLOSINGS"];

#[derive(Clone)]
pub enum Step {
    /// A command for the oldest instance of an element, or for its job, incident or user task.
    At(&'static str, Command),
    /// The same, but the next step comes before the engine has processed it.
    Racing(&'static str, Command),
    Advance(i64),
}

impl Step {
    pub fn racing(self) -> Step {
        let Step::At(element, command) = self else { panic!("only a command can race") };
        Step::Racing(element, command)
    }
}

pub fn at(element: &'static str, command: impl Into<Command>) -> Step {
    Step::At(element, command.into())
}

/// Variables from the entries of a JSON object.
pub fn variables(entries: &str) -> Variables {
    serde_json::from_str(&format!("{{{entries}}}")).unwrap()
}

pub fn create(entries: &str) -> Step {
    let definition = Selector::Newest("p".into());
    let creation = Creation { definition, variables: variables(entries), ..Creation::default() };
    at("", CreationCommand::Create(Box::new(creation)))
}

pub fn complete(element: &'static str, entries: &str) -> Step {
    at(element, JobCommand::Complete(JobCompletion { variables: variables(entries), result: None }))
}

pub fn decide(element: &'static str, result: JobResult) -> Step {
    let completion = JobCompletion { result: Some(Box::new(result)), ..JobCompletion::default() };
    at(element, JobCommand::Complete(completion))
}

pub fn set(entries: &str) -> Step {
    let document = VariableDocumentRecord { variables: variables(entries), local: false };
    at("p", VariableDocumentCommand::Update(document))
}

pub fn resolve(element: &'static str) -> Step {
    at(element, IncidentCommand::Resolve)
}

pub fn cancel() -> Step {
    at("p", ProcessInstanceCommand::Cancel)
}

pub fn publish(entries: &str) -> Step {
    let (name, correlation_key, variables) = ("m".into(), "k".into(), variables(entries));
    at(
        "",
        MessageCommand::Publish(Box::new(Message {
            name,
            correlation_key,
            variables,
            ..Message::default()
        })),
    )
}

/// The file for a model of the process `p`. A line `a -> b -> c` is a chain of flows, the last of
/// which may end in `if CONDITION`. A line `jobs a b` is service tasks, `<x>` holds extension
/// elements, and a line `process q` begins another process.
pub fn file(model: &str) -> String {
    let mut body = String::new();
    for line in model.lines().map(str::trim) {
        if let Some(id) = line.strip_prefix("process ") {
            body += &format!(r#"</process><process id="{id}" isExecutable="true">"#);
        } else if let Some(ids) = line.strip_prefix("jobs ") {
            let task = |id| format!(r#"<serviceTask id="{id}"><x><job/></x></serviceTask>"#);
            body.extend(ids.split(' ').map(task));
        } else if line.contains(" -> ") {
            body += &flows(line);
        } else {
            body += line;
        }
    }
    let body = (body.replace("<x>", "<extensionElements>").replace("</x>", "</extensionElements>"))
        .replace("<job/>", r#"<z:taskDefinition type="work"/>"#);
    format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:z="http://camunda.org/schema/zeebe/1.0">
        <process id="p" isExecutable="true">{body}</process>
        <message id="m" name="m"><extensionElements><z:subscription correlationKey='="k"'/></extensionElements></message>
        <signal id="s" name="s"/><error id="e" errorCode="e"/><escalation id="x" escalationCode="x"/></definitions>"#
    )
}

fn flows(line: &str) -> String {
    let (chain, condition) = line.split_once(" if ").map_or((line, None), |(a, b)| (a, Some(b)));
    let ids: Vec<_> = chain.split(" -> ").collect();
    let flow = |(place, ends): (usize, &[&str])| {
        let (from, to) = (ends[0], ends[1]);
        let condition = condition.filter(|_| place + 2 == ids.len());
        let inner =
            condition.map(|text| format!("<conditionExpression>={text}</conditionExpression>"));
        let inner = inner.unwrap_or_default();
        format!(
            r#"<sequenceFlow id="{from}_{to}" sourceRef="{from}" targetRef="{to}">{inner}</sequenceFlow>"#
        )
    };
    ids.windows(2).enumerate().map(flow).collect()
}

fn target(state: &State, element: &str, command: &Command) -> Key {
    let mut named = state.element_instances().filter(|it| it.record.element_id.as_str() == element);
    let key = named.find_map(|instance| match command {
        Command::Job(_) => instance.job().map(|(key, ..)| key),
        Command::Incident(_) => instance.incidents().next().map(|(key, _)| key),
        Command::UserTask(_) => instance.user_task().map(|(key, ..)| key),
        _ => Some(instance.key),
    });
    assert!(key.is_some() || element.is_empty(), "{} finds no `{element}`", command.intent());
    key.unwrap_or(Key::NONE)
}

/// Runs the steps, and makes sure that replay agrees and that an ended instance leaves nothing.
pub fn run<O: Observer>(model: &str, steps: &[Step], config: Config, observer: O) -> Engine<O> {
    let log = Log::in_memory();
    let mut engine = Engine::cluster(std::slice::from_ref(&log), config, observer).unwrap();
    engine.deploy("p.bpmn", file(model)).unwrap();
    let filled = |state: &State| {
        Vec::from_iter(state.families().filter(|it| it.row_count() > 0).map(|it| it.name))
    };
    let after_deployment = filled(engine.state());
    for step in steps {
        match step {
            Step::Advance(ms) => engine.set_clock(engine.now_ms() + ms),
            Step::At(element, command) | Step::Racing(element, command) => {
                engine.submit(target(engine.state(), element, command), command.clone()).unwrap();
            }
        }
        if !matches!(step, Step::Racing(..)) {
            engine.run_until_idle().unwrap();
        }
    }
    let mut follower = Follower::start(&log, config).unwrap();
    follower.catch_up().unwrap();
    assert!(engine.state().diff(follower.state()).is_empty(), "replay differs");
    if engine.state().element_instances().next().is_none() {
        let mut left = filled(engine.state());
        left.retain(|family| !after_deployment.contains(family) && !COUNTERS.contains(family));
        assert_eq!(left, [""; 0], "families that outlive the instances");
    }
    engine
}

/// The log that the steps leave when each command is a batch of its own, and what is then live.
/// Steps that do not race must leave the same when whole chains of commands share a batch.
pub fn check(model: &str, steps: &[Step]) -> String {
    let text_with = |batch_limit| {
        let config = Config { batch_limit, ..Config::default() };
        let mut engine = run(model, steps, config, LogText::default());
        let (log, leaders) = engine.observer();
        log.finish(leaders[0].state())
    };
    let text = text_with(1);
    if !steps.iter().any(|step| matches!(step, Step::Racing(..))) {
        assert_eq!(text, text_with(100), "the batch limit changes the log");
    }
    text
}
