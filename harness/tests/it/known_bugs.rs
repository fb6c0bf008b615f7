//! A known bug is recognised in another shape, and hides no other.

use std::collections::BTreeSet;

use twinrun::builtin::BuiltIn;
use twinrun::checks::{Check, Trial};
use twinrun::{Failure, Halt, Harness, Subject};
use twinrun_core::corpus::{Corpus, Status, Stored};
use twinrun_core::runner::{Plan, is_known, reproduce, run};
use twinrun_core::search::{CaseKind, Search};
use twinrun_generators::{Case, Feature};

/// Breaks one rule in a case that creates one instance, and another in one that creates more.
struct Creations(&'static str);

impl Check for Creations {
    fn name(&self) -> &'static str {
        self.0
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut dyn Subject) -> Result<bool, Halt> {
        let rule = match trial.case.steps.iter().filter(|it| it.action.name() == "create").count() {
            0 => return Ok(true),
            1 => "one",
            _ => "many",
        };
        Err(Failure::new(self.0, rule, "an instance was created").into())
    }
}

#[test]
fn a_known_rule_does_not_swallow_its_neighbour() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = Corpus::new(folder.path());
    let harness = Harness::new(BuiltIn::new).check(|| Creations("own")).only_checks(["own"]);
    let harness = harness.without(Feature::UndeployableFile).candidates(1);
    let plan = Plan {
        cases: Some(20),
        time: None,
        corpus: Some(Corpus::new(folder.path())),
        ..Plan::new(1)
    };
    let signatures = || {
        let failures = run(&harness, &plan).unwrap().failures;
        failures.iter().map(|found| found.signature.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(
        BTreeSet::from_iter(signatures()),
        ["own/many/", "own/one/"].map(String::from).into()
    );

    let [many, one] = &corpus.pending().unwrap()[..] else { panic!("two cases are pending") };
    corpus.reject(many).unwrap();
    corpus.accept(one, Status::Known, None).unwrap();
    assert_eq!(signatures(), ["own/many/"]);
}

#[test]
fn a_case_that_another_run_takes_away_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = Corpus::new(folder.path());
    let plan = Plan { cases: Some(1), time: None, corpus: Some(corpus.clone()), ..Plan::new(1) };
    run(&Harness::new(BuiltIn::new).check(|| Creations("own")), &plan).unwrap();

    // A run makes its subjects after it has listed the corpus.
    let name = corpus.pending().unwrap()[0].file_name().unwrap().to_str().unwrap().to_owned();
    let harness = Harness::new(move || {
        corpus.discard(&name).unwrap();
        BuiltIn::new()
    });
    assert_eq!(run(&harness, &plan).unwrap().corpus_cases, 0);
}

#[test]
fn a_check_cannot_take_the_name_of_another() {
    let harness = Harness::new(BuiltIn::new).check(|| Creations("reference"));
    let error = run(&harness, &Plan::new(1)).err().unwrap();
    assert!(error.to_string().contains("two checks are named"), "{error}");
}

/// Writes a case in which two tokens reach one input of a join while its other input waits for a task.
fn early_join(folder: &std::path::Path, after_join: &str, status: &str) -> Stored<Case> {
    let flows = [
        "start fork",
        "fork twice",
        "fork twice",
        "fork waits",
        "twice join",
        "waits join",
        "join last",
    ];
    let nodes = "<parallelGateway id='fork'/><task id='twice'/><parallelGateway id='join'/>
        <serviceTask id='waits'>JOB</serviceTask>";
    write_case(folder, &format!("{nodes}{after_join}"), &flows, status)
}

/// Writes a case that creates one instance of a process with a start event and these nodes and flows.
fn write_case(folder: &std::path::Path, nodes: &str, flows: &[&str], status: &str) -> Stored<Case> {
    let job = "<extensionElements><zeebe:taskDefinition type='work'/></extensionElements>";
    let flows = (0..).zip(flows).map(|(number, ends)| {
        let (source, target) = ends.split_once(' ').unwrap();
        format!("<sequenceFlow id='flow_{number}' sourceRef='{source}' targetRef='{target}'/>")
    });
    let model = format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' id='d' targetNamespace='d'
           xmlns:zeebe='http://camunda.org/schema/zeebe/1.0'><process id='p' isExecutable='true'>
           <startEvent id='start'/>{}{}
         </process></definitions>",
        nodes.replace("JOB", job),
        flows.collect::<String>(),
    );
    let steps = r#"[{"do": "create", "instance": "a", "process": "p"}]"#;
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("p.bpmn"), model).unwrap();
    let case = format!(r#"{{"version": 1, "status": "{status}", "steps": {steps}}}"#);
    std::fs::write(folder.join("case.json"), case).unwrap();
    Stored::read(folder).unwrap()
}

#[test]
fn a_known_bug_is_the_same_bug_with_a_task_in_the_place_of_its_end_event() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = Corpus::new(folder.path().join("corpus"));
    let harness = Harness::new(|| BuiltIn::new().with_faults(["S1".parse().unwrap()]));
    let worker = &mut harness.worker(0).unwrap();
    let known = early_join(&corpus.root().join("known"), "<endEvent id='last'/>", "known");
    let other = early_join(
        &folder.path().join("other"),
        "<serviceTask id='last'>JOB</serviceTask>",
        "pending",
    );
    let [first, second] = [&known, &other]
        .map(|case| reproduce(&harness, worker, case, &mut Default::default()).unwrap().unwrap());
    assert_eq!([first.check.as_str(), second.check.as_str()], ["reference"; 2]);
    assert!(is_known(&harness, worker, &corpus, &other.case, &second).unwrap());

    // An engine that shows less has the same bug break another rule.
    for (rule, is_same) in [("active", true), ("variables", false)] {
        let failure = Failure { rule: rule.to_owned(), ..second.clone() };
        assert_eq!(is_known(&harness, worker, &corpus, &other.case, &failure).unwrap(), is_same);
    }

    // The same symptom without the trigger is another bug.
    let without_join = Case { models: Vec::new(), ..other.case };
    assert!(!is_known(&harness, worker, &corpus, &without_join, &second).unwrap());
}

#[test]
fn a_second_token_is_one_kind_whatever_sends_it() {
    let folder = tempfile::tempdir().unwrap();
    let failure = Failure::new("reference", "completed", "");
    let kinds = |name: &str, nodes: &str, flows: &[&str]| {
        let nodes =
            format!("<manualTask id='twice'/><serviceTask id='last'>JOB</serviceTask>{nodes}");
        let flows = &[flows, &["start last"]].concat();
        let case = write_case(&folder.path().join(name), &nodes, flows, "pending").case;
        Vec::from_iter(case.kinds(&failure)).join("+")
    };
    let fork = "<parallelGateway id='fork'/><task id='other'/>";
    let flows = ["start fork", "fork twice", "fork other", "other twice"];
    assert_eq!(kinds("fork", fork, &flows), "manual-task+twice");
    assert_eq!(kinds("once", fork, &flows[..3]), "fork+manual-task+parallel-gateway");

    let timer = "<intermediateCatchEvent id='timer'><timerEventDefinition>
        <timeDate>2000-01-01T00:00:00Z</timeDate></timerEventDefinition></intermediateCatchEvent>";
    let flows = ["start twice", "twice timer", "timer twice"];
    assert_eq!(kinds("loop", timer, &flows), "advance+manual-task+timer+twice");
}

/// The kinds of a case with these nodes and flows, which takes these steps after its `create`.
fn kinds_after(nodes: &str, flows: &[&str], steps: serde_json::Value) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut case = write_case(folder.path(), nodes, flows, "pending").case;
    case.steps.extend(serde_json::from_value::<Vec<_>>(steps).unwrap());
    Vec::from_iter(case.kinds(&Failure::new("reference", "completed", ""))).join("+")
}

#[test]
fn an_event_that_fires_twice_is_no_mere_source_of_a_second_token() {
    let nodes = "<serviceTask id='host'>JOB</serviceTask><endEvent id='end'/>
        <boundaryEvent id='event' attachedToRef='host' cancelActivity='false'>
        <timerEventDefinition><timeCycle>R/PT1S</timeCycle></timerEventDefinition></boundaryEvent>";
    let flows = ["start host", "host end", "event end"];
    let second = serde_json::json!({"do": "advance", "ms": 1000});
    let completion =
        serde_json::json!({"do": "complete_job", "at": {"instance": "a", "element": "host"}});
    assert_eq!(kinds_after(nodes, &flows, serde_json::json!([second, completion])), "twice");
    assert_eq!(
        kinds_after(nodes, &flows, serde_json::json!([second, second])),
        "advance+boundary+cycle+non-interrupting+timer+twice"
    );
}

#[test]
fn a_node_that_only_brings_a_written_value_to_light_is_a_means() {
    let nodes = "<parallelGateway id='join'/><serviceTask id='writes'>JOB</serviceTask>
        <task id='reads'><multiInstanceLoopCharacteristics><extensionElements>
        <zeebe:loopCharacteristics inputCollection='=items'/>
        </extensionElements></multiInstanceLoopCharacteristics></task>";
    let flows = ["start writes", "start join", "writes join", "join reads"];
    let writing = |name: &str| {
        let at = serde_json::json!({"instance": "a", "element": "writes"});
        serde_json::json!([{"do": "complete_job", "at": at, "variables": {name: [1]}}])
    };
    assert_eq!(kinds_after(nodes, &flows, writing("items")), "late-write+parallel-join");
    assert_eq!(kinds_after(nodes, &flows, writing("other")), "multi-instance+parallel-join");
}

/// Breaks one rule in every case that creates at least so many instances.
struct AtLeast(usize);

impl Check for AtLeast {
    fn name(&self) -> &'static str {
        "own"
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut dyn Subject) -> Result<bool, Halt> {
        match trial.case.steps.iter().filter(|it| it.action.name() == "create").nth(self.0 - 1) {
            Some(_) => Err(Failure::new("own", "many", "too many instances").into()),
            None => Ok(true),
        }
    }
}

#[test]
fn a_pending_case_that_no_longer_fails_does_not_stand_for_a_new_failure() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = Some(Corpus::new(folder.path()));
    let plan = Plan { cases: Some(20), time: None, corpus, ..Plan::new(1) };
    let harness = |least| {
        let harness = Harness::new(BuiltIn::new).check(move || AtLeast(least));
        harness.only_checks(["own"]).without(Feature::UndeployableFile)
    };
    let [first, second] = [1, 2].map(|least| run(&harness(least), &plan).unwrap());
    assert_eq!(first.failures[0].signature, second.failures[0].signature);
    assert_eq!(second.no_longer_failing, Vec::from_iter(first.failures[0].case.clone()));

    let stored = Stored::<Case>::read(second.failures[0].case.as_ref().unwrap()).unwrap();
    let (harness, tally) = (harness(2), &mut Default::default());
    assert!(
        reproduce(&harness, &mut harness.worker(0).unwrap(), &stored, tally).unwrap().is_some()
    );
}

#[test]
fn a_known_bug_stays_known_when_its_check_is_off_and_another_sees_it() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = Corpus::new(folder.path());
    let plan = Plan { cases: Some(5), time: None, corpus: Some(corpus.clone()), ..Plan::new(1) };
    let harness =
        |name| Harness::new(BuiltIn::new).check(move || Creations(name)).only_checks([name]);
    run(&harness("own"), &plan).unwrap();
    let pending = corpus.pending().unwrap();
    for case in &pending {
        corpus.accept(case, Status::Known, None).unwrap();
    }
    let summary = run(&harness("other"), &Plan { cases: Some(0), ..plan }).unwrap();
    assert_eq!((summary.failures.len(), summary.known.len()), (0, pending.len()));
}
