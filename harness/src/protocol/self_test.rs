//! Small fixed cases that tell an adapter's author which reply is wrong, and why.

use serde_json::{Value as Json, json};
use twinrun_generators::case::{Model, Settings};
use twinrun_generators::{Case, Feature};

use super::Remote;
use crate::search::Search;
use crate::{Error, Failure, Harness, Tally};

/// How one question about an adapter came out.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Finding {
    /// What must hold.
    pub rule: &'static str,
    /// Whether the adapter declares what it needs.
    pub was_run: bool,
    /// How it was broken.
    pub failure: Option<Failure>,
    /// The request at which it was, and its reply.
    pub exchange: Vec<String>,
}

struct Probe {
    rule: &'static str,
    needs: &'static [Feature],
    /// What comes between the start event and the end event.
    nodes: &'static str,
    steps: Vec<Json>,
}

/// Tests the adapter that this command starts. It stops at the first rule that is broken, since
/// the later ones build on it.
pub fn self_test(command: &str) -> Result<Vec<Finding>, Error> {
    let command = command.to_owned();
    let harness =
        Harness::with_workers(move |worker| Ok(Box::new(Remote::start(&command, worker)?)));
    let mut worker = harness.worker(0)?;
    let features = harness.options().features;
    let mut findings = Vec::new();
    for probe in probes() {
        let was_run = probe.needs.iter().all(|&feature| features.has(feature));
        let mut finding =
            Finding { rule: probe.rule, was_run, failure: None, exchange: Vec::new() };
        // One more step at a time, so that the last reply is the wrong one.
        for length in (0..=probe.steps.len()).filter(|_| was_run) {
            let case = probe.case(length);
            finding.failure = harness.examine(
                &mut worker,
                &case,
                crate::search::Focus::ALL,
                &mut Tally::discarded(),
            )?;
            if let Some(failure) = &finding.failure {
                let transcript = failure.transcript.as_deref().unwrap_or_default();
                finding.exchange = last_exchange(transcript, &failure.check);
                findings.push(finding);
                return Ok(findings);
            }
        }
        findings.push(finding);
    }
    Ok(findings)
}

fn last_exchange(transcript: &str, check: &str) -> Vec<String> {
    let lines: Vec<_> = transcript.lines().filter(|line| !line.starts_with('!')).collect();
    // The reference model judges a `run`, but other checks may have asked more since.
    let start = if check == "reference" { r#"> {"run""# } else { ">" };
    let request = lines.iter().rposition(|line| line.starts_with(start)).unwrap_or(0);
    lines[request..].iter().take(2).map(|line| (*line).to_owned()).collect()
}

impl Probe {
    fn case(&self, length: usize) -> Case {
        let xml = format!(
            r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="probe"
                 xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" targetNamespace="probe">
               <process id="probe" isExecutable="true">
                 <startEvent id="start"/><sequenceFlow id="in" sourceRef="start" targetRef="first"/>
                 {}
                 <serviceTask id="task"><extensionElements><zeebe:taskDefinition type="work"/></extensionElements></serviceTask>
                 <sequenceFlow id="out" sourceRef="task" targetRef="end"/><endEvent id="end"/>
               </process></definitions>"#,
            self.nodes,
        );
        let xml = if self.nodes.is_empty() { xml.replace("\"first\"", "\"task\"") } else { xml };
        let definitions =
            twinrun_bpmn::xml::read(xml.as_bytes()).expect("a probe's model is valid");
        let steps = serde_json::from_value(self.steps[..length].into()).expect("so are its steps");
        let models = vec![Model::new("probe.bpmn".into(), definitions)];
        Case { models, settings: Settings::default(), steps }
    }
}

fn probes() -> Vec<Probe> {
    use Feature::*;
    let create = |label| json!({"do": "create", "instance": label, "process": "probe", "variables": {"x": 2}});
    let complete = |label, which| json!({"do": "complete_job", "at": {"instance": label, "element": "task", "which": which}});
    let advance = |ms| json!({"do": "advance", "ms": ms});
    let probe = |rule, needs, nodes, steps| Probe { rule, needs, nodes, steps };
    vec![
        probe("a deployment is accepted, under its ticket", &[ServiceTask], "", vec![]),
        probe(
            "a new instance shows under its label, with the waiting task and its job as a child",
            &[ServiceTask],
            "",
            vec![create("a")],
        ),
        probe("`reset` forgets every instance", &[ServiceTask], "", vec![]),
        probe(
            "`completed` lists the task, the end event and the process, once, and the instance is gone",
            &[ServiceTask],
            "",
            vec![create("a"), complete("a", "live"), advance(1)],
        ),
        probe(
            "two instances have their own handles",
            &[ServiceTask, SeveralInstances],
            "",
            vec![create("a"), create("b"), complete("b", "live"), complete("a", "live")],
        ),
        probe(
            "a command for an unknown handle is rejected",
            &[ServiceTask, UnknownTarget],
            "",
            vec![create("a"), complete("a", "unknown")],
        ),
        probe(
            "a condition, in the declared dialect, reads the instance's variables",
            &[ServiceTask, ExclusiveGateway],
            r#"<exclusiveGateway id="first" default="low"/>
               <sequenceFlow id="high" sourceRef="first" targetRef="task"><conditionExpression>=x > 1</conditionExpression></sequenceFlow>
               <sequenceFlow id="low" sourceRef="first" targetRef="end"/>"#,
            vec![create("a")],
        ),
        probe(
            "a timer fires when `now_ms` reaches its due time, and not before",
            &[ServiceTask, TimerEvent, CatchEvent],
            r#"<intermediateCatchEvent id="first"><timerEventDefinition><timeDuration>PT1M</timeDuration></timerEventDefinition></intermediateCatchEvent>
               <sequenceFlow id="on" sourceRef="first" targetRef="task"/>"#,
            vec![create("a"), advance(59_999), advance(1)],
        ),
        probe(
            "after a restart the task still waits, and can be completed",
            &[ServiceTask, Restart],
            "",
            vec![create("a"), json!({"do": "restart", "of": "leader"}), complete("a", "live")],
        ),
    ]
}
