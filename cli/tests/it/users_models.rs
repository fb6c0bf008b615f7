//! `run --models` and `explore`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{command, run};
use crate::workspace::{CREATE, Workspace, stuck_model};

/// A choice that leads into a join of this kind.
pub fn choice(join: &str) -> String {
    format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" targetNamespace="d"><process id="p">
        <startEvent id="start"/><exclusiveGateway id="split"/><task id="a" name="Pack"/><task id="b"/>
        <{join} id="join" name="All&#10;done, 100%"/><endEvent id="end"/>
        <sequenceFlow id="f1" sourceRef="start" targetRef="split"/>
        <sequenceFlow id="f2" name="in stock" sourceRef="split" targetRef="a"/>
        <sequenceFlow id="f3" sourceRef="split" targetRef="b"/>
        <sequenceFlow id="f4" sourceRef="a" targetRef="join"/>
        <sequenceFlow id="f5" sourceRef="b" targetRef="join"/>
        <sequenceFlow id="f6" sourceRef="join" targetRef="end"/>
        </process></definitions>"#
    )
}

/// `good.bpmn` and `stuck.bpmn`, which share their process id, and these other files.
fn folder(others: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let (good, stuck) = (choice("exclusiveGateway"), choice("parallelGateway"));
    for (name, text) in [("good.bpmn", &*good), ("stuck.bpmn", &stuck)].iter().chain(others) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn models(result: &Value) -> &[Value] {
    result["models"].as_array().unwrap()
}

fn column(result: &Value, field: &str) -> Value {
    models(result).iter().map(|model| model[field].clone()).collect()
}

#[test]
fn bad_files_are_refused_and_the_others_still_run() {
    let folder = folder(&[("torn.bpmn", "<definitions>\n<process")]);
    let ran = run(folder.path(), "run --models . gone.bpmn --cases 40 --seed 1 --json");
    let result = ran.json();
    assert_eq!((ran.status, &result["failures"]), (1, &json!([])));
    assert_eq!(column(&result, "status"), json!(["clean", "clean", "refused", "refused"]));
    assert_eq!(column(&result, "reached"), json!([6, 4, 0, 0]));
    assert_eq!(result["models"][0]["rules"], "plain BPMN");
    assert!(result["models"][2]["reason"].as_str().unwrap().starts_with("./torn.bpmn:"));
    assert!(
        result["models"][3]["reason"].as_str().unwrap().starts_with("gone.bpmn: it cannot be read")
    );
}

#[test]
fn what_only_an_operator_gets_past_is_not_reached() {
    let model = include_str!("../../../explore/tests/it/models/collection-not-in-result.bpmn");
    let folder = folder(&[("pack.bpmn", model)]);
    let ran = run(folder.path(), "run --models pack.bpmn --cases 60 --seed 1");
    assert!(ran.text.contains("not reached: end"), "{}", ran.text);
    assert!(ran.text.contains("every run stopped at an incident at: pack"), "{}", ran.text);
}

#[test]
fn a_case_that_is_run_again_past_a_known_bug_counts_once() {
    let here = Workspace::new();
    here.write("m/good.bpmn", choice("exclusiveGateway"));
    let line = "run --models m --cases 20 --seed 1 --fault R3 --json";
    let folder = here.run(line, 1).json()["failures"][0]["case"].take();
    here.edit(&format!("{}/case.json", folder.as_str().unwrap()), |case| {
        case["status"] = json!("known");
    });
    fs::rename(here.path(folder.as_str().unwrap()), here.path("corpus/known")).unwrap();
    let result = run(&here.path(""), line).json();
    assert_eq!(result["known"].as_array().unwrap().len(), 1);
    assert_eq!(column(&result, "cases"), json!([20]));
}

#[test]
fn a_seed_gives_the_same_results_on_any_number_of_threads() {
    let folder = folder(&[]);
    let [one, two] = [1, 2].map(|jobs| {
        let mut result =
            run(folder.path(), &format!("run --models . --cases 60 --seed 1 --json --jobs {jobs}"))
                .json();
        result["seconds"].take();
        result
    });
    assert_eq!(one, two);
}

#[test]
fn a_file_that_needs_a_missing_feature_is_refused() {
    let ran =
        run(folder(&[]).path(), "run --models . --seed 1 --cases 5 --without parallel-gateway");
    assert!(
        ran.text.contains("stuck.bpmn: it needs what this run lacks: parallel-gateway"),
        "{}",
        ran.text
    );
}

#[test]
fn an_engine_without_feel_or_incidents_runs_models_with_plain_conditions() {
    let model = |second: &str| {
        let camunda = r#" xmlns:m="http://camunda.org/schema/modeler/1.0" m:executionPlatform="Camunda Cloud"><process isExecutable="true" "#;
        let condition = |feel: &str| {
            format!("><conditionExpression>={feel}</conditionExpression></sequenceFlow>")
        };
        choice("exclusiveGateway")
            .replace("><process ", camunda)
            .replace(r#"targetRef="a"/>"#, &format!(r#"targetRef="a"{}"#, condition("x > 5")))
            .replace(r#"targetRef="b"/>"#, &format!(r#"targetRef="b"{}"#, condition(second)))
    };
    let folder = folder(&[("gap.bpmn", &model("3 > x")), ("rich.bpmn", &model("odd(x)"))]);
    let line = "run --models gap.bpmn rich.bpmn --cases 40 --seed 1 --json --without rich-expression,incident";
    let result = run(folder.path(), line).json();
    assert_eq!(column(&result, "reached"), json!([6, 0]));
    assert!(result["models"][1]["reason"].as_str().unwrap().ends_with("lacks: rich-expression"));
    assert_eq!(result["coverage"]["INCIDENT CREATED"], 0);
}

#[test]
fn a_finding_has_a_place_a_sentence_and_a_case_that_the_engine_confirms() {
    let folder = folder(&[]);
    let ran =
        run(folder.path(), "explore . --json --junit out/explore.xml --report out/explore.html");
    let result = ran.json();
    assert_eq!((ran.status, &result["failures"]), (1, &json!([])));
    assert_eq!(column(&result, "status"), json!(["clean", "findings"]));
    assert_eq!(result["models"][0]["proved"], true);
    let finding = &result["models"][1]["findings"][0];
    assert_eq!(
        json!([finding["kind"], finding["element"], finding["line"]]),
        json!(["stuck", "join", 3])
    );

    let steps = [
        "create instance a of p",
        r#"complete the job at split of a with {"flow":"in stock"}"#,
        r#"complete the job at "Pack" of a"#,
    ];
    assert_eq!(finding["steps"], json!(steps));

    let repeated =
        run(folder.path(), &format!("repro {} --json", finding["case"].as_str().unwrap()));
    assert_eq!((repeated.status, &repeated.json()["checks"]["expect"]), (0, &json!(1)));
    let written = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(written("out/explore.xml").contains(r#"tests="2""#));
    assert!(written("out/explore.xml").contains(r#"failures="1""#));
    assert!(written("out/explore.html").contains(r#""findings":["join"]"#));

    let text = run(folder.path(), "explore . --github").text;
    let sentence = r#"a token waits for ever at "All done, 100%"#;
    assert!(
        text.starts_with(&format!("::error file=stuck.bpmn,line=3,title=stuck::{sentence}25")),
        "{text}"
    );
    assert!(text.contains(&format!("\nstuck.bpmn:3: stuck: {sentence}")), "{text}");
}

#[test]
fn ignored_and_excluded_files_are_passed_over() {
    assert_eq!(run(folder(&[(".gitignore", "stuck.*")]).path(), "explore .").status, 0);
    assert_eq!(run(folder(&[]).path(), "explore . --exclude stuck.*").status, 0);
    assert_eq!(run(folder(&[]).path(), "explore . --exclude *.bpmn").status, 2);
}

#[test]
fn the_cases_of_one_run_are_not_explored_by_the_next() {
    let folder = folder(&[]);
    let [first, second] =
        [(); 2].map(|()| column(&run(folder.path(), "explore . --json").json(), "path"));
    assert_eq!(first, second);
}

#[test]
fn an_accepted_finding_passes_and_a_stale_entry_is_reported() {
    let entry = |file: &str, reason: &str| {
        format!(
            "[[accept]]\nfile = '{file}'\nkind = 'stuck'\nelement = 'join'\nreason = '{reason}'\n"
        )
    };
    let entries = entry("stuck.bpmn", "a teaching example") + &entry("good.bpmn", "since fixed");
    let ran = run(folder(&[("twinrun-accepted.toml", &entries)]).path(), "explore . --json");
    assert_eq!(ran.status, 0);
    assert_eq!(ran.json()["models"][1]["accepted"][0]["element"], "join");
    assert_eq!(ran.json()["models"][1]["reason"], "a finding is accepted");
    assert_eq!(ran.json()["stale"].as_array().unwrap().len(), 1);
    assert_eq!(ran.json()["stale"][0]["file"], "good.bpmn");

    let ran =
        run(folder(&[("twinrun-accepted.toml", &entry("stuck.bpmn", ""))]).path(), "explore .");
    assert!(ran.status == 2 && ran.text.contains("needs a reason"), "{}", ran.text);
}

#[test]
fn a_file_that_the_engine_will_not_deploy_is_refused() {
    let padded = choice("exclusiveGateway") + &format!("<!--{}-->", " ".repeat(5 << 20));
    let folder = folder(&[("large.bpmn", &padded)]);
    let line = "run --models good.bpmn large.bpmn --cases 4 --seed 1 --jobs 1 --junit junit.xml";
    let ran = run(folder.path(), line);
    assert_eq!(ran.status, 1, "{}", ran.text);
    assert!(ran.text.contains("large.bpmn: the engine will not deploy it"), "{}", ran.text);
    let junit = fs::read_to_string(folder.path().join("junit.xml")).unwrap();
    assert!(junit.contains(r#"failures="1""#), "{junit}");
}

#[test]
fn a_file_that_got_no_case_is_no_pass() {
    let ran = run(folder(&[]).path(), "run --models . --cases 1 --seed 1");
    assert!(ran.status == 2 && ran.text.contains("1 of 2 files got no case"), "{}", ran.text);
}

#[test]
fn a_case_beside_models_hides_none_of_them_but_our_own_cases_stay_hidden() {
    let here = Workspace::new();
    here.write("processes/m.bpmn", stuck_model());
    here.write("processes/sub/m.bpmn", stuck_model());
    here.write("processes/case.json", r#"{"version": 1, "files": ["m.bpmn"], "steps": []}"#);
    here.write_case("corpus/by-hand", &[CREATE]);
    here.run("generate --count 1 --out generated", 0);
    here.add_pending("nightly");
    here.run("triage --corpus nightly --accept", 0);
    fs::remove_dir_all(here.path("case")).unwrap();
    here.run("explore processes --corpus elsewhere", 1);
    let paths = column(&here.run("explore . --json", 1).json(), "path");
    assert_eq!(paths, json!(["processes/m.bpmn", "processes/sub/m.bpmn"]));
}

fn on_public_data(line: &str, data: &str) -> Value {
    let data = Path::new(&std::env::var("TWINRUN_DATA").expect("TWINRUN_DATA is set")).join(data);
    let output = command(tempfile::tempdir().unwrap().path(), line).arg(data).output().unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(result["failures"], json!([]));
    result
}

fn count(result: &Value, test: fn(&Value) -> bool) -> usize {
    models(result).iter().filter(|model| test(model)).count()
}

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn public_data_runs_and_nearly_all_of_it_is_reached() {
    for (data, least_files) in [("camunda8", 135), ("miwg/reference", 18), ("miwg/vendors", 30)] {
        let result = on_public_data("run --json --seed 1 --cases 1500 --models", data);
        let total =
            |field| models(&result).iter().filter_map(|model| model[field].as_u64()).sum::<u64>();
        assert!(count(&result, |model| model["cases"] != 0) >= least_files, "{data}");
        assert!(total("reached") * 100 >= total("elements") * 98, "{data}: {}", total("reached"));
    }
}

/// Each line was checked against its file, by a model. Every file that is not listed is proved.
#[test]
#[ignore = "needs TWINRUN_DATA"]
fn public_data_is_proved_but_for_these_files() {
    let mut lines = Vec::new();
    for data in ["camunda8", "projects", "miwg"] {
        let result = on_public_data("explore --json", data);
        for model in
            models(&result).iter().filter(|it| it["proved"] != true && it["status"] != "refused")
        {
            let name = Path::new(model["path"].as_str().unwrap()).file_name().unwrap().display();
            let count_before = lines.len();
            for (list, word) in [("findings", "finding"), ("notes", "note")] {
                let all = model[list].as_array().unwrap().iter();
                lines.extend(all.map(|it| {
                    format!("{data} {name}:{} {word} {}", it["line"], it["kind"].as_str().unwrap())
                }));
            }
            if lines.len() == count_before {
                lines.push(format!(
                    "{data} {name} sampled because {}",
                    model["reason"].as_str().unwrap()
                ));
            }
        }
    }
    insta::assert_snapshot!(lines.join("\n"));
}
