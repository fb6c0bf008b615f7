//! Small fixed cases that tell an adapter's author which reply is wrong, and why.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use twinrun_core::protocol::AdapterCommand;
use twinrun_core::protocol::self_test::{
    HISTORY, REPLAY, RERUN, Report, SNAPSHOT, failure_of, judge_history,
};
use twinrun_generators::case::{Model, Settings};
use twinrun_generators::{Case, Feature, Features};

use super::feature_trials::{FeaturesToTry, try_features};
use super::{Hello, Remote};
use crate::driver::Run;
use crate::search::{Focus, Search};
use crate::subject::log_of;
use crate::{Error, Failure, Halt, Harness, Subject, Tally, Worker};

/// The checks that need no log. They come first, so that a wrong log is blamed on its own rule.
const OF_BEHAVIOUR: [&str; 7] =
    ["invariants", "failover", "progress", "reference", "guarantees", "rejection", "cleanup"];

struct Probe {
    rule: &'static str,
    needs: &'static [Feature],
    /// What comes between the start event and the end event.
    nodes: &'static str,
    steps: Vec<Json>,
}

/// Tests an adapter, of a BPMN engine or of a system with commands of its own.
pub fn self_test(command: AdapterCommand, to_try: FeaturesToTry) -> Result<Report, Error> {
    if command.declares_commands() {
        return twinrun_core::system::self_test(command);
    }
    let hello: Hello = command.hello()?;
    let command = Arc::new(command);
    let harness = || Remote::harness(Arc::clone(&command));
    let mut report = Report::default();
    let of_behaviour = harness().only_checks(OF_BEHAVIOUR);
    let mut worker = of_behaviour.worker(0)?;
    let features = of_behaviour.features();
    test_behaviour(&of_behaviour, &mut worker, &mut report)?;
    if !report.is_broken() && features.has(features.waiting_task()) {
        report.features = try_features(&of_behaviour, &mut worker, to_try)?;
    }
    // The next worker has the same number, and with it the same ports and schemas.
    drop(worker);
    test_log(&harness(), &hello, features, &mut report)?;
    report.note_gaps(&hello, features.has(Feature::Restart));
    if !hello.domain.leftovers {
        report.notes.push("`leftovers` is not declared, so `cleanup` does not run".to_owned());
    }
    Ok(report)
}

/// What an engine lacks of these features, and of the task that waits in every probe.
fn undeclared(needs: &[Feature], features: Features) -> Vec<String> {
    let needs = [features.waiting_task()].into_iter().chain(needs.iter().copied());
    needs.filter(|&feature| !features.has(feature)).map(|it| it.to_string()).collect()
}

fn test_behaviour(
    harness: &Harness,
    worker: &mut Worker,
    report: &mut Report,
) -> Result<(), Error> {
    for probe in probes(harness.restrictions().clock_resolution_ms.max(1).into()) {
        report.test(probe.rule, undeclared(probe.needs, harness.features()), || {
            // One more step at a time, so that the last reply is the wrong one.
            for length in 0..=probe.steps.len() {
                let mut tally = Tally::discarded();
                let case = probe.case(length, harness.features());
                let failure = harness.examine(worker, &case, Focus::ALL, &mut tally)?;
                let refusal = tally.unsupported.pop_first().map(|(cause, _)| {
                    Failure::new("progress", "unsupported", format!("it is declared, but {cause}"))
                });
                if let Some(failure) = failure.or(refusal) {
                    return Ok(Some(failure));
                }
            }
            Ok(None)
        })?;
    }
    Ok(())
}

fn test_log(
    harness: &Harness,
    hello: &Hello,
    features: Features,
    report: &mut Report,
) -> Result<(), Error> {
    let lacks = |needs| {
        let log = (!hello.log).then(|| "log".to_owned());
        log.into_iter().chain(undeclared(needs, features)).collect::<Vec<_>>()
    };
    let case_of = |steps: Vec<Json>| {
        let length = steps.len();
        Probe { rule: "", needs: &[], nodes: "", steps }.case(length, features)
    };
    let plain = case_of(vec![create("a"), complete("a", "live"), create("b")]);
    let snapshot = json!({"do": "snapshot", "of": "leader"});
    let with_snapshot = case_of(vec![create("a"), snapshot, complete("a", "live")]);
    let mut worker = (hello.log && !report.is_broken()).then(|| harness.worker(0)).transpose()?;
    report.test(HISTORY, lacks(&[]), || {
        let subject = worker.as_mut().expect("a rule that runs has a worker").subject();
        failure_of(test_history(subject, &plain), subject.transcript())
    })?;
    for (rule, needs, case) in [
        (REPLAY, &[][..], &plain),
        (RERUN, &[], &plain),
        (SNAPSHOT, &[Feature::Snapshot], &with_snapshot),
    ] {
        report.test(rule.rule, lacks(needs), || {
            let worker = worker.as_mut().expect("a rule that runs has a worker");
            rule.find_failure(harness, worker, [case.clone()])
        })?;
    }
    Ok(())
}

fn test_history(subject: &mut dyn Subject, case: &Case) -> Result<(), Halt> {
    Run::drive(subject, case, &mut |_, _, _| Ok(()))?;
    judge_history(&log_of(subject)?.history()?).map_or(Ok(()), |failure| Err(failure.into()))
}

impl Probe {
    fn case(&self, length: usize, features: Features) -> Case {
        let (tag, extension, completion) = match features.waiting_task() {
            Feature::UserTask => ("userTask", "userTask", "complete_user_task"),
            _ => ("serviceTask", r#"taskDefinition type="work""#, "complete_job"),
        };
        let xml = format!(
            r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="probe"
                 xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" targetNamespace="probe">
               <process id="probe" isExecutable="true">
                 <startEvent id="start"/><sequenceFlow id="in" sourceRef="start" targetRef="first"/>
                 {}
                 <{tag} id="task"><extensionElements><zeebe:{extension}/></extensionElements></{tag}>
                 <sequenceFlow id="out" sourceRef="task" targetRef="end"/><endEvent id="end"/>
               </process></definitions>"#,
            self.nodes,
        );
        let xml = if self.nodes.is_empty() { xml.replace("\"first\"", "\"task\"") } else { xml };
        let definitions =
            twinrun_bpmn::xml::read(xml.as_bytes()).expect("a probe's model is valid");
        let mut steps = self.steps[..length].to_vec();
        for step in steps.iter_mut().filter(|step| step["do"] == "complete_job") {
            step["do"] = completion.into();
        }
        let steps = serde_json::from_value(steps.into()).expect("so are its steps");
        let models = vec![Model::new("probe.bpmn".into(), definitions)];
        Case { models, settings: Settings::default(), steps }
    }
}

fn create(label: &str) -> Json {
    json!({"do": "create", "instance": label, "process": "probe", "variables": {"x": 2}})
}

fn complete(label: &str, which: &str) -> Json {
    json!({"do": "complete_job", "at": {"instance": label, "element": "task", "which": which}})
}

fn probes(tick_ms: u64) -> Vec<Probe> {
    use Feature::*;
    let advance = |ms: u64| json!({"do": "advance", "ms": ms});
    let probe = |rule, needs, nodes, steps| Probe { rule, needs, nodes, steps };
    vec![
        probe("a deployment is accepted, under its ticket", &[], "", vec![]),
        probe(
            "a new instance shows under its label, with the waiting task and its job as a child",
            &[],
            "",
            vec![create("a")],
        ),
        probe("`reset` forgets every instance", &[], "", vec![]),
        probe(
            "`completed` lists the task, the end event and the process, once, and the instance is gone",
            &[],
            "",
            vec![create("a"), complete("a", "live"), advance(tick_ms)],
        ),
        probe(
            "two instances have their own handles",
            &[SeveralInstances],
            "",
            vec![create("a"), create("b"), complete("b", "live"), complete("a", "live")],
        ),
        probe(
            "a command for an unknown handle is rejected",
            &[UnknownTarget],
            "",
            vec![create("a"), complete("a", "unknown")],
        ),
        probe(
            "a condition, in the declared dialect, reads the instance's variables",
            &[ExclusiveGateway],
            r#"<exclusiveGateway id="first" default="low"/>
               <sequenceFlow id="high" sourceRef="first" targetRef="task"><conditionExpression>=x > 1</conditionExpression></sequenceFlow>
               <sequenceFlow id="low" sourceRef="first" targetRef="end"/>"#,
            vec![create("a")],
        ),
        probe(
            "a timer fires when `now_ms` reaches its due time, and not before",
            &[TimerEvent, CatchEvent],
            r#"<intermediateCatchEvent id="first"><timerEventDefinition><timeDuration>PT1M</timeDuration></timerEventDefinition></intermediateCatchEvent>
               <sequenceFlow id="on" sourceRef="first" targetRef="task"/>"#,
            vec![create("a"), advance(59_999 / tick_ms * tick_ms), advance(tick_ms)],
        ),
        probe(
            "after a restart the task still waits, and can be completed",
            &[Restart],
            "",
            vec![create("a"), json!({"do": "restart", "of": "leader"}), complete("a", "live")],
        ),
    ]
}
