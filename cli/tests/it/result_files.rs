//! `--junit`, `--markdown`, `--report` and `report --out`.

use super::workspace::{ACTIVATE, CREATE, Workspace, stuck_model};

#[test]
fn no_output_replaces_an_input_or_a_file_of_another_kind() {
    let here = Workspace::new();
    here.add_pending("corpus");
    let files = [
        ("a.bpmn", &*stuck_model()),
        ("b.bpmn", &stuck_model()),
        ("empty.bpmn", ""),
        ("README.md", "## Mine"),
        ("index.html", "<!doctype html><title>Mine</title>"),
        ("pom.xml", "<?xml version='1.0'?><project><testsuite/></project>"),
    ];
    files.iter().for_each(|(name, text)| here.write(name, text));
    for line in [
        "explore --report FILE b.bpmn",
        "explore --junit FILE b.bpmn",
        "run --cases 1 --junit FILE",
        "run --cases 1 --markdown FILE",
        "triage --junit FILE",
        "triage --merge corpus --markdown FILE",
        "report --out FILE",
        "projection check --built-in --store memory --junit FILE",
    ] {
        for (name, text) in files {
            let error = here.run(&line.replace("FILE", name), 2).text;
            assert!(error.contains(&format!("{name}: it is not")), "{line}: {error}");
            assert_eq!(here.read(name), text);
        }
    }
    assert!(here.run("run --junit out --markdown out", 2).text.contains("two flags"));
}

#[test]
fn an_output_replaces_an_earlier_one_of_its_kind() {
    let here = Workspace::new();
    here.write("a.bpmn", stuck_model());
    here.write("summary.md", "");
    for _ in 0..2 {
        here.run("explore a.bpmn --report page.html --junit junit.xml --markdown summary.md", 1);
    }
    assert!(here.read("summary.md").starts_with("## twinrun: 1 finding in 1 file"));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_half_way_leaves_the_earlier_file() {
    let here = Workspace::new();
    here.add_pending("corpus");
    here.run("report --out out/report.html", 0);
    let earlier = here.read("out/report.html");
    // A limit on the size of files stands in for a full disk.
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" "$@""#;
    for line in ["report --out out/report.html", "generate --seed 1 --count 1 --out out"] {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_twinrun")]).args(line.split(' '));
        assert_eq!(super::server::finish(shell.current_dir(here.path(""))).status, 2);
        assert!(here.read("out/report.html") == earlier);
        assert_eq!(here.path("out").read_dir().unwrap().count(), 1, "{line}");
    }
}

#[test]
fn a_run_that_cannot_start_still_writes_its_files() {
    let here = Workspace::new();
    here.run("run --checks nonsense --junit junit.xml --markdown summary.md", 2);
    assert!(here.read("junit.xml").contains(r#"errors="1""#));
    assert!(here.read("summary.md").contains("nonsense"));
}

#[test]
fn a_run_that_ends_with_an_error_shows_what_it_had_found() {
    let here = Workspace::new();
    here.write_case("corpus/fixed", &[CREATE, ACTIVATE]);
    here.write_case("corpus/unknown-step", &[r#"{"do": "explode"}"#]);
    let line = "run --cases 5 --jobs 1 --fault R6 --junit junit.xml --markdown summary.md";
    for text in [here.run(line, 2).text, here.read("junit.xml"), here.read("summary.md")] {
        assert!(text.contains("twinrun repro corpus/fixed") && text.contains("explode"), "{text}");
    }
    let summary = here.run(&format!("{line} --json"), 2).json();
    assert!(summary["error"].is_string() && summary["failures"][0].is_object(), "{summary}");
}

#[test]
fn every_output_says_how_many_cases_known_bugs_ended() {
    let here = Workspace::new();
    here.add_pending("corpus");
    here.run("triage --accept --known ticket-12", 0);
    let line =
        "run --cases 30 --seed 1 --jobs 1 --fault R6 --junit junit.xml --markdown summary.md";
    let ended = here.run(&format!("{line} --json"), 0).json()["ended_at_known_bugs"].take();
    let text = here.run(line, 0).text;
    here.run("report", 0);
    for text in [text, here.read("summary.md"), here.read("report.html")] {
        assert!(text.contains(&format!("{ended} of 30 cases at known bugs")), "{text}");
    }
    assert!(here.read("junit.xml").contains(&format!(r#""ended_at_known_bugs" value="{ended}""#)));
}

#[test]
fn an_output_that_cannot_be_written_costs_no_other() {
    let here = Workspace::new();
    here.write_case("corpus/fixed", &[CREATE, ACTIVATE]);
    here.write("file", "");
    let line = "run --cases 0 --fault R6 --junit file/junit.xml --markdown summary.md";
    assert!(here.run(line, 2).text.contains("twinrun repro corpus/fixed"));
    assert!(here.read("summary.md").contains("1 distinct failure"));

    here.write("a.bpmn", stuck_model());
    assert!(here.run("explore a.bpmn --corpus file --junit junit.xml", 2).text.contains("stuck:"));
    let junit = here.read("junit.xml");
    assert!(junit.contains(r#"errors="1""#) && junit.contains(r#"failures="1""#), "{junit}");
}

#[test]
fn a_run_that_judged_no_case_is_no_pass() {
    let here = Workspace::new();
    let line = "run --cases 0 --junit junit.xml --markdown summary.md";
    for text in [here.run(line, 2).text, here.read("summary.md"), here.read("junit.xml")] {
        assert!(text.contains("no case was judged") && !text.contains("no failures"), "{text}");
    }
    assert!(here.read("junit.xml").contains(r#"errors="1""#));
    assert_eq!(here.run("run --cases 0 --json", 2).json()["shortfalls"][0], "no case was judged");
}
