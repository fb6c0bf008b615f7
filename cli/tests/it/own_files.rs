//! twinrun deletes and replaces only what it wrote.

use serde_json::{Value, json};

use super::workspace::{ACTIVATE, CREATE, MODEL, Workspace, stuck_model};

const USERS_FILES: [&str; 2] = ["NOTES.md", "logs/first.txt"];

fn add_users_files(here: &Workspace, folder: &str) {
    USERS_FILES.iter().for_each(|name| here.write(&format!("{folder}/{name}"), "mine"));
}

#[track_caller]
fn assert_users_files(here: &Workspace, folder: &str) {
    for name in USERS_FILES {
        assert_eq!(here.read(&format!("{folder}/{name}")), "mine");
    }
}

fn steps(here: &Workspace, folder: &str) -> usize {
    let case: Value = serde_json::from_str(&here.read(&format!("{folder}/case.json"))).unwrap();
    case["steps"].as_array().unwrap().len()
}

fn add_a_step(case: &mut Value) {
    case["steps"].as_array_mut().unwrap().push(json!({"do": "advance", "ms": 12_345}));
}

#[test]
fn accepting_moves_a_users_files_with_the_case_and_spares_its_neighbours() {
    let here = Workspace::new();
    let name = here.add_pending("corpus");
    add_users_files(&here, &format!("corpus/pending/{name}"));
    add_users_files(&here, &format!("corpus/{name}.old"));
    for line in ["triage --accept --known ticket-12", &format!("triage --accept {name}")] {
        here.run(line, 0);
        assert_users_files(&here, &format!("corpus/{name}"));
        assert_users_files(&here, &format!("corpus/{name}.old"));
    }
    assert_eq!(here.cases("corpus"), [name]);
}

#[test]
fn rejecting_leaves_a_users_files_and_a_users_case() {
    let here = Workspace::new();
    let folder = format!("corpus/pending/{}", here.add_pending("corpus"));
    add_users_files(&here, &folder);
    here.write_case("corpus/pending/by-hand", &[CREATE]);
    assert!(here.run("triage --reject", 2).text.contains("by-hand: twinrun did not write"));
    assert_users_files(&here, &folder);
    assert_eq!(here.path(&folder).read_dir().unwrap().count(), USERS_FILES.len());
    assert_eq!(here.read("corpus/pending/by-hand/order.bpmn"), MODEL);
}

#[test]
fn a_smaller_case_replaces_only_our_files() {
    let here = Workspace::new();
    let name = here.add_pending("small");
    here.run("run --cases 0 --fault R6 --corpus small", 1);
    here.add_pending("large");
    here.edit(&format!("large/pending/{name}/case.json"), |case| {
        let create = json!({"do": "create", "instance": "z", "process": "order"});
        case["steps"].as_array_mut().unwrap().push(create);
    });
    here.run("run --cases 0 --fault R6 --corpus large", 1);
    here.run("triage --merge large", 1);
    let folder = format!("corpus/pending/{name}");
    assert_eq!(steps(&here, &folder), 3);
    add_users_files(&here, &folder);

    here.run("triage --merge small", 1);
    assert_users_files(&here, &folder);
    assert_eq!((here.cases("corpus/pending"), steps(&here, &folder)), (vec![name], 2));
}

#[test]
fn a_case_without_a_manifest_may_have_been_edited_and_stays() {
    let here = Workspace::new();
    let folder = format!("corpus/pending/{}", here.add_pending("corpus"));
    std::fs::remove_file(here.path(&format!("{folder}/.twinrun-files"))).unwrap();
    here.edit(&format!("{folder}/case.json"), add_a_step);
    here.add_pending("corpus");
    assert_eq!((steps(&here, &folder), steps(&here, &format!("{folder}-2"))), (3, 2));
}

#[test]
fn an_edited_case_is_neither_replaced_nor_discarded() {
    let here = Workspace::new();
    let name = here.add_pending("corpus");
    let folder = format!("corpus/pending/{name}");
    here.edit(&format!("{folder}/case.json"), add_a_step);
    here.add_pending("corpus");
    assert_eq!((steps(&here, &folder), steps(&here, &format!("{folder}-2"))), (3, 2));

    add_users_files(&here, &format!("{folder}-2"));
    let corpus = twinrun_core::corpus::Corpus::new(here.path("corpus"));
    corpus.discard(&name).unwrap();
    corpus.discard(&format!("{name}-2")).unwrap();
    assert_eq!(here.cases("corpus/pending"), [name]);
    assert_users_files(&here, &format!("{folder}-2"));
}

#[test]
fn generated_cases_and_findings_are_written_beside_an_edited_one() {
    let here = Workspace::new();
    here.write("stuck.bpmn", stuck_model());
    for (line, status, parent) in [
        ("generate --seed 1 --count 1 --out cases", 0, "cases"),
        ("explore stuck.bpmn", 1, "corpus/findings"),
    ] {
        here.run(line, status);
        let name = here.cases(parent).remove(0);
        let file = format!("{parent}/{name}/case.json");
        here.edit(&file, add_a_step);
        let edited = here.read(&file);
        here.run(line, status);
        here.run(line, status);
        assert_eq!(here.read(&file), edited);
        assert_eq!(here.cases(parent), [name.clone(), format!("{name}-2")]);
    }
}

#[test]
fn a_case_may_name_models_elsewhere_which_are_never_written() {
    let here = Workspace::new();
    here.write("models/v1/order.bpmn", MODEL);
    here.write("models/v2/order.bpmn", MODEL.replace("charge_card", "charge_again"));
    let files = ["../../../models/v1/order.bpmn", "../../../models/v2/order.bpmn"];
    let mut steps = Vec::from(files.map(|file| json!({"do": "deploy", "files": [file]})));
    steps.extend([CREATE, ACTIVATE].map(|step| serde_json::from_str::<Value>(step).unwrap()));
    steps[3]["expect"] = json!({"waiting": {"a": ["charge_again"]}});
    let case = json!({"version": 1, "files": files, "steps": steps});
    here.write("corpus/pending/mine/case.json", case.to_string());

    here.run("repro corpus/pending/mine", 0);
    here.run("shrink corpus/pending/mine --fault R6 --corpus shrunk", 1);
    here.run("repro shrunk/pending --fault R6", 1);
    here.run("triage --reject mine", 2);
    here.run("triage --accept mine", 0);
    assert_eq!(here.run("repro corpus/mine --json", 0).json()["checks"]["expect"], 1);
    assert_eq!(here.read("models/v1/order.bpmn"), MODEL);
    assert_eq!(here.path("corpus/mine").read_dir().unwrap().count(), 1);
}
