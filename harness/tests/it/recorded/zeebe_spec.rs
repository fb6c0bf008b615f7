//! The cases of camunda-community-hub/zeebe-spec (Apache-2.0), which were written for Zeebe itself.

use std::fs;
use std::path::Path;

use twinrun_bpmn::{ElementId, Value, Variables};
use twinrun_generators::case::{Command, Model};
use twinrun_generators::observation::Active;
use yaml_rust2::{Yaml, YamlLoader};

use super::session::{Session, flatten};
use super::{Outcome, assert_only_excluded_differ, data, entries, same};

/// These fail on Zeebe too, and must fail here.
const FAILING: &[(&str, &str)] = &[
    ("core/demo-fail-verification.yaml 1", "it expects B to be completed, and never completes it"),
    ("junit-extension/demo.yaml 2", "it expects x to be 1, and sets it to 2"),
    ("junit-extension/demo2.yaml 1", "it expects an instance to be terminated, and cancels none"),
];

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn agrees_with_the_public_data() {
    let mut outcomes = Vec::new();
    for folder in ["core", "junit-extension"] {
        let path = data("zeebe-spec").join(folder);
        let read =
            |path: &Path| Model::read(file_name(path).into(), &fs::read(path).unwrap()).unwrap();
        let models: Vec<_> = entries(&path, ".bpmn").iter().map(|path| read(path)).collect();
        for file in entries(&path, ".yaml") {
            let spec =
                YamlLoader::load_from_str(&fs::read_to_string(&file).unwrap()).unwrap().remove(0);
            for (number, case) in (1..).zip(spec["testCases"].as_vec().unwrap()) {
                let name = format!("{folder}/{} {number}", file_name(&file));
                let outcome = Spec::new(&name, &models).follow(case);
                outcomes.push((name, outcome));
            }
        }
    }
    assert_only_excluded_differ(&outcomes, 20, FAILING);
}

fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn text<'a>(arguments: &'a Yaml, name: &str) -> &'a str {
    arguments[name].as_str().unwrap_or_else(|| panic!("no {name} in {arguments:?}"))
}

fn variables(arguments: &Yaml) -> Variables {
    serde_json::from_str(arguments["variables"].as_str().unwrap_or("{}")).unwrap()
}

struct Spec<'a> {
    session: Session,
    models: &'a [Model],
    /// The label and the process of the newest instance.
    newest: (&'a str, &'a str),
    /// The arguments of each standing worker. One with an error code throws it.
    workers: Vec<&'a Yaml>,
}

impl<'a> Spec<'a> {
    fn new(name: &str, models: &'a [Model]) -> Self {
        Spec {
            session: Session::new(name, models.to_vec()),
            models,
            newest: ("", ""),
            workers: Vec::new(),
        }
    }

    fn follow(mut self, case: &'a Yaml) -> Outcome {
        let lists = ["instructions", "actions", "verifications"].map(|list| case[list].as_vec());
        for instruction in lists.into_iter().flatten().flatten() {
            let arguments = &instruction["args"];
            match instruction["action"].as_str() {
                Some("create-instance") => {
                    let label = arguments["process_instance_alias"].as_str().unwrap_or("unnamed");
                    self.newest = (label, text(arguments, "bpmn_process_id"));
                    self.session.create(label, self.newest.1, variables(arguments));
                }
                Some("complete-task" | "throw-error") => self.workers.push(arguments),
                Some("publish-message") => {
                    let (name, key) =
                        (text(arguments, "message_name"), text(arguments, "correlation_key"));
                    self.session.publish(name, key, variables(arguments));
                }
                Some("await-element-instance-state") => {
                    self.verify("element-instance-state", arguments)?
                }
                Some(other) => panic!("unknown action {other}"),
                None => self.verify(text(instruction, "verification"), arguments)?,
            }
            while self.work() {}
        }
        Ok(())
    }

    /// Lets a worker do one job, if any can.
    fn work(&mut self) -> bool {
        let session = &mut self.session;
        if let Some(at) = session.job("external-worker") {
            let Value::Int(x) = session.variables(&at.instance.0).unwrap()["x"] else {
                panic!("no x")
            };
            session.complete(at, Variables::from([("x".into(), Value::Int(x + 1))]));
            return true;
        }
        let job = |&worker: &&'a Yaml| Some((worker, session.job(text(worker, "job_type"))?));
        let Some((worker, at)) = self.workers.iter().find_map(job) else { return false };
        match worker["error_code"].as_str() {
            Some(code) => session.take(Command::ThrowError {
                at,
                code: code.into(),
                variables: Variables::new(),
            }),
            None => session.complete(at, variables(worker)),
        }
        session.was_accepted()
    }

    /// The element that the arguments name, or else the process.
    fn element(&self, arguments: &Yaml) -> ElementId {
        let Some(name) = arguments["element_name"].as_str() else {
            return arguments["element_id"].as_str().unwrap_or(self.newest.1).into();
        };
        let mut processes = self.models.iter().flat_map(|model| &model.definitions().processes);
        let process = processes.find(|process| process.id().as_str() == self.newest.1).unwrap();
        let node = process
            .nodes
            .iter()
            .find(|node| node.name.as_deref().unwrap_or(node.id.as_str()) == name);
        node.expect(name).id.clone()
    }

    fn verify(&self, verification: &str, arguments: &Yaml) -> Outcome {
        let alias = arguments["process"].as_str().or(arguments["process-instance"].as_str());
        let (label, element) = (alias.unwrap_or(self.newest.0), self.element(arguments));
        let named = |instances| -> Option<&Active> {
            let mut all = flatten(instances).into_iter();
            all.find(|(other, active)| other.0 == label && active.element == element)
                .map(|(_, active)| active)
        };
        let live = named(self.session.instances());
        let ever: Vec<_> = self
            .session
            .run
            .observations()
            .filter_map(|(_, seen)| named(&seen.instances))
            .collect();
        match verification {
            "process-instance-state" | "element-instance-state" => {
                let state = match live {
                    Some(_) => "activated",
                    None if self.session.completions(Some(label)).contains_key(&element) => {
                        "completed"
                    }
                    None if ever.is_empty() => "never activated",
                    None => "terminated",
                };
                same(element.as_str(), text(arguments, "state"), state)
            }
            "process-instance-variable" => {
                let (name, value) = (text(arguments, "name"), text(arguments, "value"));
                let shown = self.session.variables(label).and_then(|variables| variables.get(name));
                same(name, Some(&serde_json::from_str(value).unwrap()), shown)
            }
            "no-process-instance-variable" => {
                let held: Vec<_> = ever
                    .iter()
                    .map(|active| active.variables.get(text(arguments, "name")))
                    .collect();
                same(
                    "the local variable, each time that it was seen",
                    vec![None; held.len().max(1)],
                    held,
                )
            }
            // Only the type is compared: the message is worded by each release anew.
            "incident-state" => {
                let incidents = live.iter().flat_map(|active| &active.incidents);
                let types: Vec<_> =
                    incidents.map(|incident| incident.error_type.to_string()).collect();
                same("incidents", text(arguments, "error_type"), &types.join(", "))
            }
            other => panic!("unknown verification {other}"),
        }
    }
}
