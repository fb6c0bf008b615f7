//! `twinrun triage`.

use super::workspace::Workspace;

#[test]
fn a_rejected_failure_is_gone() {
    let here = Workspace::new();
    let name = here.add_pending("corpus");
    assert!(here.run("triage --list", 1).text.contains(&name));
    here.run("triage --reject another", 2);
    here.run(&format!("triage --reject {name}"), 0);
    assert!(here.run("triage", 0).text.contains("nothing is pending"));
    assert_eq!(here.cases("corpus"), [""; 0]);
}

#[test]
fn a_fixed_case_must_pass() {
    let here = Workspace::new();
    let name = here.add_pending("corpus");
    here.run("triage --accept", 0);
    assert_eq!(here.cases("corpus"), [name]);
    assert_eq!(here.run("run --cases 0 --json", 0).json()["corpus_cases"], 1);
    here.run("run --cases 0 --fault R6", 1);
}

#[test]
fn a_known_bug_fails_no_run_and_the_run_says_when_it_is_gone() {
    let here = Workspace::new();
    let name = here.add_pending("corpus");
    here.run("triage --accept --known ticket-12", 0);
    assert!(here.read(&format!("corpus/{name}/case.json")).contains("ticket-12"));
    let summary = here.run("run --cases 0 --fault R6 --json", 0).json();
    assert_eq!(summary["known"].as_array().unwrap().len(), 1);

    // Without its activation the case no longer fails, as if the bug were fixed.
    let file = format!("corpus/{name}/case.json");
    here.edit(&file, |case| drop(case["steps"].as_array_mut().unwrap().pop()));
    let summary = here.run("run --cases 0 --fault R6 --json", 0).json();
    assert_eq!(summary["no_longer_failing"][0], format!("corpus/{name}"));
}

#[test]
fn a_case_that_no_longer_fails_comes_with_the_command_that_settles_it() {
    for is_known in [true, false] {
        let here = Workspace::new();
        let mut folder = format!("night/pending/{}", here.add_pending("night"));
        if is_known {
            here.run("triage --corpus night --accept --known ticket-12", 0);
            folder = folder.replace("pending/", "");
        }
        let file = format!("{folder}/case.json");
        here.edit(&file, |case| drop(case["steps"].as_array_mut().unwrap().pop()));
        let run = "run --cases 0 --fault R6 --corpus night";
        let command = format!("triage --corpus night --accept {folder}");
        assert!(here.run(run, 0).text.contains(&format!("`twinrun {command}`")));
        let list = here.run("triage --corpus night", i32::from(!is_known)).text;
        assert!(list.contains(&command), "{list}");

        here.run(&command, 0);
        assert_eq!(here.run("triage --corpus night", 0).text, "nothing is pending\n");
        assert!(!here.run(run, 0).text.contains("no longer fails"));
    }
}

#[test]
fn a_read_only_corpus_is_listed_merged_from_and_reported() {
    let here = Workspace::new();
    let name = here.add_pending("shard");
    here.run("run --cases 0 --fault R6 --corpus shard", 1);
    here.write("shard/pending/.running/killed.case", "");
    // Permissions do not stop root. Every write takes the lock first, and nobody can open this one.
    std::fs::remove_file(here.path("shard/pending/.lock")).unwrap();
    std::fs::create_dir(here.path("shard/pending/.lock")).unwrap();

    assert!(here.run("triage --corpus shard --list", 1).text.contains(&name));
    assert_eq!(here.run("report --corpus shard --json", 0).json()["failures"], 1);
    here.run("triage --merge shard", 1);
    assert_eq!(here.cases("corpus/pending"), [name]);
}

#[test]
fn pending_cases_stay_out_of_version_control() {
    let here = Workspace::new();
    here.add_pending("corpus");
    assert!(here.read("corpus/pending/.gitignore").lines().any(|line| line == "*"));
}
