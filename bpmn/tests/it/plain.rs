//! What plain BPMN is lowered into.

use twinrun_bpmn::model::{NodeKind, Platform, Task, Thrown, TimerKind, Trigger};
use twinrun_bpmn::xml::{self, WriteOptions};
use twinrun_bpmn::{Expression, Process, Value, model::Node};

use crate::markup::{deploy, plain};

/// The lowered process, which must also survive being written and read.
fn lower(content: &str) -> Process {
    let mut definitions = deploy(plain(content)).unwrap();
    let again = deploy(xml::write(&definitions, WriteOptions::default())).unwrap();
    assert_eq!((definitions.platform, again.platform), (Platform::Plain, Platform::Plain));
    assert_eq!(again.processes[0].nodes.len(), definitions.processes[0].nodes.len());
    definitions.processes.remove(0)
}

fn node<'a>(process: &'a Process, id: &str) -> &'a Node {
    &process[process.find(&id.into()).expect(id)]
}

fn is_true(condition: &Expression, variables: &[(&str, Value)]) -> bool {
    let variable =
        |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, v)| v.clone());
    match condition.evaluate(&variable, 0) {
        Ok(Value::Bool(value)) => value,
        other => panic!("{condition} gave {other:?}"),
    }
}

/// The targets of the flows that a gateway takes.
fn taken<'a>(process: &'a Process, gateway: &str, variables: &[(&str, Value)]) -> Vec<&'a str> {
    let flows = node(process, gateway).outgoing.iter().map(|&flow| &process[flow]);
    let (default, others): (Vec<_>, Vec<_>) = flows.partition(|flow| flow.is_default);
    let chosen: Vec<_> = others
        .into_iter()
        .filter(|flow| is_true(flow.condition.as_ref().unwrap(), variables))
        .collect();
    let flows = if chosen.is_empty() { default } else { chosen };
    flows.iter().map(|flow| process[flow.target].id.as_str()).collect()
}

fn awaited_message<'a>(process: &'a Process, id: &str) -> &'a str {
    match node(process, id).trigger() {
        Some(Trigger::Message(message)) => message.name.source(),
        other => panic!("{id} waits for {other:?}"),
    }
}

const THREE_TASKS: &str = "<task id='a'/><userTask id='b'/><manualTask id='c'/>";

#[test]
fn tasks_and_empty_subprocesses_wait_as_jobs() {
    let process = lower(&format!("{THREE_TASKS}<subProcess id='d'/><callActivity id='e'/>"));
    for id in ["a", "b", "c", "d", "e"] {
        let NodeKind::Task(Task::Job(_, job)) = &node(&process, id).kind else { panic!("{id}") };
        assert_eq!(job.job_type.source(), id);
    }
    assert_eq!(node(&process, "p.start").outgoing.len(), 5);
    assert!(node(&process, "p.start").is_implied);
}

#[test]
fn an_exclusive_gateway_takes_the_flow_that_its_job_names() {
    let process = lower(&format!("<exclusiveGateway id='g'/>{THREE_TASKS}[g a $x > 1][g b][g c]"));
    assert_eq!(node(&process, "g").listeners[0].job.job_type.source(), "g");
    assert_eq!(taken(&process, "g", &[("flow", "g_b".into())]), ["b"]);
    assert_eq!(taken(&process, "g", &[]), ["c"]);
}

#[test]
fn an_inclusive_gateway_takes_any_flows_but_never_none() {
    let process = lower(&format!("<inclusiveGateway id='g'/>{THREE_TASKS}[g a][g b][g c]"));
    assert_eq!(taken(&process, "g", &[("take_1", true.into())]), ["a"]);
    assert_eq!(
        taken(&process, "g", &[("take_2", true.into()), ("take_3", true.into())]),
        ["b", "c"]
    );
    assert_eq!(taken(&process, "g", &[]), ["c"]);
}

#[test]
fn a_conditional_flow_out_of_a_task_may_be_left_out() {
    let process = lower(&format!("{THREE_TASKS}[a b][a c maybe]"));
    assert_eq!(node(&process, "a").outgoing.len(), 2);
    assert_eq!(taken(&process, "a.choice", &[("take_1", true.into())]), ["c"]);
    assert_eq!(taken(&process, "a.choice", &[]), ["a.otherwise"]);
}

#[test]
fn events_can_be_triggered() {
    let process = lower(
        "<startEvent id='first'/><startEvent id='second'/><task id='a'/>
         <boundaryEvent id='b' attachedToRef='a'><escalationEventDefinition/></boundaryEvent>
         <boundaryEvent id='c' attachedToRef='a'><conditionalEventDefinition/></boundaryEvent>
         <boundaryEvent id='d' attachedToRef='a'><errorEventDefinition/></boundaryEvent>
         <boundaryEvent id='e' attachedToRef='a'><errorEventDefinition/></boundaryEvent>
         <boundaryEvent id='f' attachedToRef='a'><timerEventDefinition/></boundaryEvent>",
    );
    for id in ["second", "b", "c"] {
        assert_eq!(awaited_message(&process, id), id);
    }
    assert_eq!(node(&process, "e").trigger(), Some(&Trigger::Error(Some("e".into()))));
    let Some(Trigger::Timer(timer)) = node(&process, "f").trigger() else { panic!() };
    assert_eq!((timer.kind, timer.value.source()), (TimerKind::Duration, "PT1H"));
}

#[test]
fn receive_tasks_race_after_an_event_based_gateway() {
    let process =
        lower("<eventBasedGateway id='g'/><receiveTask id='a'/><receiveTask id='b'/>[g a][g b]");
    assert_eq!(awaited_message(&process, "a.after.g_a"), "a");
    assert_eq!(node(&process, "a").kind, NodeKind::Task(Task::Undefined));
}

#[test]
fn ids_may_stray_from_xml_names() {
    let process =
        lower(r"<exclusiveGateway id='1:g'/><task id='a\'/><task id='b'/>[1:g a\][1:g tns:b]");
    assert_eq!(taken(&process, "1:g", &[("flow", r"1:g_a\".into())]), [r"a\"]);
    assert!(deploy(plain("<task id='=a'/>")).unwrap_err().to_string().contains("not a name"));
}

#[test]
fn a_loop_repeats_until_it_is_done() {
    let process = lower("<task id='a'><standardLoopCharacteristics/></task>");
    let body = node(&process, "a").multi_instance.as_ref().unwrap();
    let condition = body.completion_condition.as_ref().unwrap();
    assert!(
        body.is_sequential
            && is_true(condition, &[("done", true.into())])
            && !is_true(condition, &[])
    );
}

#[test]
fn canceling_a_transaction_compensates_and_throws() {
    let process = lower(
        "<transaction id='t'><task id='a'/><endEvent id='b'><cancelEventDefinition/></endEvent>[a b]</transaction>
         <boundaryEvent id='c' attachedToRef='t'><cancelEventDefinition/></boundaryEvent>",
    );
    let before = process[node(&process, "b").incoming[0]].source;
    assert_eq!(process[before].kind, NodeKind::Throw(Thrown::Compensation(None)));
    assert_eq!(
        node(&process, "c").trigger(),
        Some(&Trigger::Error(Some("transaction.cancel".into())))
    );
}
