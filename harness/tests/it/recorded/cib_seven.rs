//! Runs of CIB seven, a fork of Camunda 7, recorded by mbackschat/bpmn-lean-experiment (MIT).
//!
//! The models are read as plain BPMN, so each task is a job and each message is named by its catch.

use std::fs;
use std::path::Path;

use serde_json::Value as Json;
use twinrun_bpmn::model::Mapping;
use twinrun_bpmn::{Expression, Variables, plain, xml};
use twinrun_generators::case::{Action, Command, Label, Liveness, Model, START_MS, Target};

use super::session::Session;
use super::{Outcome, assert_only_excluded_differ, data, entries, read_json, same};

const EXCLUSIONS: &[(&str, &str)] = &[(
    "mapped-boundary-error-service-task/scenario.json",
    "Camunda 7 applies the output mappings of a task that throws an error, and Camunda 8 does not",
)];

const LABEL: &str = "a";

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn agrees_with_the_public_data() {
    let root = data("cib-seven");
    let folders = entries(&root, "").into_iter().filter(|path| path.is_dir());
    let scenarios = folders.flat_map(|folder| entries(&folder, "scenario.json"));
    let outcomes = scenarios.map(|path| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        let outcome = follow(&root, &name);
        (name, outcome)
    });
    assert_only_excluded_differ(&outcomes.collect::<Vec<_>>(), 25, EXCLUSIONS);
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn variables(json: &Json) -> Variables {
    list(json)
        .iter()
        .map(|it| (text(&it["name"]).into(), it["value"]["value"].clone().into()))
        .collect()
}

/// The model, with Camunda 7's output parameter, the only one in these files, as an output mapping.
fn model(path: &Path) -> Model {
    let file = fs::read_to_string(path).unwrap();
    let mut definitions = xml::read(file.as_bytes()).unwrap();
    if file.contains(r#"outputParameter name="resultValue">${result}<"#) {
        let task =
            definitions.processes[0].nodes.iter_mut().find(|node| node.is_activity()).unwrap();
        task.outputs.push(Mapping {
            source: Expression::parse("=result").unwrap(),
            target: "resultValue".into(),
        });
    }
    Model::new("process.bpmn".into(), definitions)
}

fn follow(root: &Path, name: &str) -> Outcome {
    let scenario = read_json(&root.join(name));
    let evidence = read_json(&root.join(name.replace("scenario.json", "cibseven-evidence.json")));
    let trace = list(&evidence["result"]["trace"]);
    let file = text(&scenario["bpmn"]["relativePath"]).trim_start_matches("scenarios/");
    let mut session = Session::new(name, vec![model(&root.join(file))]);
    let place =
        |stimulus: &Json| trace.iter().position(|it| it["commandId"] == stimulus["commandId"]);
    // A service task that ran within the command before it has no command and state of its own.
    for stimuli in list(&scenario["stimuli"]).chunk_by(|_, next| place(next).is_none()) {
        let [command, state, ..] = &trace[place(&stimuli[0]).unwrap()..] else {
            panic!("no state")
        };
        for stimulus in stimuli {
            same("accepted", command["outcome"] == "committed", stimulate(&mut session, stimulus))?;
        }
        compare(&session, text(&scenario["stimuli"][0]["processId"]), state)?;
    }
    Ok(())
}

/// Sends a stimulus, and says whether it was accepted.
fn stimulate(session: &mut Session, stimulus: &Json) -> bool {
    let instance = Target { instance: Label(LABEL.into()), ..Target::default() };
    let job = |id: &Json| {
        let element = text(&id["elementId"]);
        let which = match session.job(element) {
            _ if id["activation"] != 1 => Liveness::Unknown,
            Some(_) => Liveness::Live,
            None => Liveness::Ended,
        };
        Target { element: Some(element.into()), which, ..instance.clone() }
    };
    let result = &stimulus["result"];
    match text(&stimulus["kind"]) {
        "startProcess" => {
            session.create(
                LABEL,
                text(&stimulus["processId"]),
                variables(&stimulus["initialVariables"]),
            );
        }
        "completeUserTaskInstance" => {
            session.complete(job(&stimulus["taskId"]), variables(&stimulus["submittedValues"]));
        }
        "completeEffect" => {
            let (at, variables) = (job(&stimulus["effectId"]), variables(&result["localPatch"]));
            match result["code"].as_str() {
                Some(code) => {
                    session.take(Command::ThrowError { at, code: code.into(), variables })
                }
                None => session.complete(at, variables),
            }
        }
        "reportEffectFailure" => {
            let at = job(&stimulus["effectId"]);
            session.take(Command::FailJob {
                at,
                retries: 0,
                backoff_ms: 0,
                variables: Variables::new(),
            });
        }
        "retryIncident" => {
            let at = job(&stimulus["incidentId"]["effectId"]);
            session.take(Command::UpdateJob { at: at.clone(), retries: Some(1), timeout_ms: None });
            session.take(Command::ResolveIncident { at });
        }
        "cancelIncidentProcess" => session.take(Command::Cancel { at: instance }),
        "deliverMessage" => {
            let name = text(&stimulus["subscriptionId"]["elementId"]);
            session.publish(name, plain::CORRELATION_KEY, Variables::new());
        }
        "fireTimer" => {
            let ms = START_MS + stimulus["logicalTimeMs"].as_i64().unwrap() - session.run.now_ms;
            session.take(Action::Advance { ms });
        }
        other => panic!("unknown stimulus {other}"),
    }
    session.was_accepted()
}

fn compare(session: &Session, process: &str, state: &Json) -> Outcome {
    let status = match session.instances() {
        [_, ..] => "running",
        [] if session.completions(None).contains_key(&&process.into()) => "completed",
        [] => "cancelled",
    };
    same("status", text(&state["status"]), status)?;
    let recorded = list(&state["activeWaits"]).iter().flat_map(|wait| {
        let multiplicity = wait["multiplicity"].as_u64().unwrap() as usize;
        std::iter::repeat_n((text(&wait["elementId"]), wait["kind"] == "incident"), multiplicity)
    });
    let leaves = session.actives().into_iter().filter(|(_, active)| active.children.is_empty());
    let mut shown: Vec<_> =
        leaves.map(|(_, it)| (it.element.as_str(), !it.incidents.is_empty())).collect();
    shown.sort();
    same("waits, and whether each is an incident", recorded.collect(), shown)?;
    // Camunda 7 keeps the variables of a canceled instance in its history; an engine shows none.
    let kept = (status != "cancelled").then(|| variables(&state["variables"]));
    same("variables", kept.as_ref(), session.variables(LABEL))
}
