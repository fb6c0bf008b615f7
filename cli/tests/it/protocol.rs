//! Engines behind `--engine`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value as Json;

use super::workspace::{CREATE, Workspace, repository};

const TWINRUN: &str = env!("CARGO_BIN_EXE_twinrun");
const HELLO: &str = r#"read l; echo '{"version":1,"name":"toy","features":["service-task"]}'"#;

/// The exit status, and standard output followed by standard error.
pub fn twinrun(folder: &Path, line: &str, engine: &str) -> (i32, String) {
    let mut command = Command::new(TWINRUN);
    let output = command
        .current_dir(folder)
        .args(line.split(' '))
        .args(["--engine", engine])
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

pub fn run(folder: &Path, cases: u32, engine: &str) -> Json {
    let (_, text) =
        twinrun(folder, &format!("run --json --seed 1 --jobs 1 --cases {cases}"), engine);
    serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"))
}

fn served(flags: &str) -> String {
    format!("'{TWINRUN}' adapter serve {flags}")
}

/// A small engine in Python, with these bugs planted.
pub fn chain(bugs: &str) -> String {
    format!("python3 '{}/tests/adapters/chain.py' {bugs}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_served_engine_gives_what_it_gives_in_process() {
    let folder = tempfile::tempdir().unwrap();
    let remote = run(folder.path(), 60, &served("--fault R6"));
    let line = "run --json --seed 1 --cases 60 --fault R6 --candidates 16";
    let local = crate::server::run(folder.path(), line).json();
    let signatures = |run: &Json| {
        run["failures"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["signature"].clone())
            .collect::<Vec<_>>()
    };
    assert!(!signatures(&local).is_empty());
    assert_eq!(signatures(&remote), signatures(&local));
    assert_eq!((&remote["checks"], &remote["coverage"]), (&local["checks"], &local["coverage"]));
}

#[test]
fn a_command_that_does_not_start_or_breaks_the_protocol_exits_with_2() {
    let folder = tempfile::tempdir().unwrap();
    for (engine, words) in [
        ("no-such-program", "not found"),
        ("echo starting up; cat", "reply    starting up"),
        (r#"read l; echo '{"version":2,"name":"x","features":[]}'"#, "protocol version 2"),
        (
            r#"read l; echo '{"version":1,"name":"x","features":["tusk"]}'"#,
            "unknown variant `tusk`",
        ),
        (&format!("{HELLO}; while read l; do echo '{{}}'; done"), "missing field `observation`"),
    ] {
        let (status, text) = twinrun(folder.path(), "run --seed 1 --cases 1", engine);
        assert!(status == 2 && text.contains(words), "{engine}: {status} {text}");
    }
}

#[test]
fn a_crash_is_a_failure_with_its_standard_error() {
    let folder = tempfile::tempdir().unwrap();
    let summary =
        run(folder.path(), 1, &format!("{HELLO}; read l; echo out of cheese >&2; exit 3"));
    let found = &summary["failures"][0];
    assert!(found["signature"].as_str().unwrap().starts_with("progress/crash/"), "{found}");
    let transcript = folder.path().join(found["case"].as_str().unwrap()).join("transcript.txt");
    assert!(fs::read_to_string(transcript).unwrap().contains("! out of cheese"));
}

#[test]
fn a_hang_is_a_failure_and_leaves_no_process() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("case.json"), r#"{"version": 1, "steps": []}"#).unwrap();
    let hello = HELLO.replace(']', r#"],"timeout_ms":300"#);
    let engine = format!("{hello}; exec 7>held; flock 7; sleep 600 & sleep 600");
    let (status, text) = twinrun(folder.path(), "repro .", &engine);
    assert!(status == 1 && text.contains("no reply within 300 ms"), "{text}");
    // Every process that the adapter started holds this lock until it dies.
    let mut flock = Command::new("flock");
    assert!(
        flock
            .current_dir(folder.path())
            .args(["-w", "30", "held", "true"])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn an_adapter_that_prints_dots_runs_into_the_time_limit() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("case.json"), r#"{"version": 1, "steps": []}"#).unwrap();
    let hello = HELLO.replace(']', r#"],"timeout_ms":300"#);
    let engine = format!("{hello}; while printf .; do sleep 0.01; done");
    let (status, text) = twinrun(folder.path(), "repro .", &engine);
    assert!(status == 1 && text.contains("no reply within 300 ms"), "{text}");
}

#[test]
fn an_adapters_words_start_no_line_of_ours() {
    let folder = tempfile::tempdir().unwrap();
    let reply = |json: &str| format!("{HELLO}; while read l; do printf '%s\\n' '{json}'; done");
    for engine in [
        reply(r#"{"error":"x\nFORGED\rFORGED","kind":"x\nFORGED"}"#),
        reply(r#"{"x\nFORGED":1}"#),
        format!("{HELLO}; read l; printf 'FORGED\\rFORGED' >&2"),
        "echo FORGED >&2".to_owned(),
    ] {
        for line in ["adapter check", "run --seed 1 --jobs 1 --cases 1"] {
            let (_, text) = twinrun(folder.path(), line, &engine);
            let is_forged = text.split(['\n', '\r']).any(|it| it.trim().starts_with("FORGED"));
            assert!(text.contains("FORGED") && !is_forged, "{engine}: {text}");
        }
    }
}

#[test]
fn giving_up_is_believed_only_if_the_budget_is_spent() {
    let folder = tempfile::tempdir().unwrap();
    let case = r#"{"version": 1, "steps": [{"do": "advance", "ms": 1}]}"#;
    fs::write(folder.path().join("case.json"), case).unwrap();
    for (gives_up, times, is_blamed) in [
        (r#""gave_up":true,"spent":20000"#, 1, true),
        (r#""gave_up":true,"spent":500"#, 100, false),
        // An adapter that does not say what it spent is asked to go on.
        (r#""gave_up":true"#, 100, true),
        (r#""gave_up":true"#, 3, false),
    ] {
        let engine = format!(
            r#"{HELLO}; while read -r l; do case "$l" in
                '{{"reset"'*) left={times}; echo '{{}}';;
                *) more=; [ $((left -= 1)) -ge 0 ] && more=',{gives_up}'
                   echo "{{\"observation\":{{}}$more}}";;
            esac; done"#
        );
        let (_, text) = twinrun(folder.path(), "repro . --checks progress", &engine);
        assert_eq!(text.contains("never goes idle"), is_blamed, "{gives_up}, {times}: {text}");
        assert!(!text.contains("broke the protocol"), "{text}");
    }
}

#[test]
fn endless_work_names_the_elements_that_keep_completing() {
    let here = Workspace::new();
    here.write_case("case", &[CREATE]);
    let completed = r#"[["a","charge_card"],["a","once"],["a","charge_card"]]"#;
    let engine = format!(
        r#"{HELLO}; while read -r l; do case "$l" in
            *'"create"'*) echo '{{"observation":{{"completed":{completed}}},"gave_up":true,"spent":20000}}';;
            '{{"reset"'*) echo '{{}}';;
            *) echo '{{"observation":{{}}}}';;
        esac; done"#
    );
    let (_, text) = twinrun(&here.path(""), "repro case --checks progress", &engine);
    assert!(text.contains("engine     completes charge_card again and again"), "{text}");
}

#[test]
fn a_failure_that_comes_and_goes_is_marked_and_not_cleared_by_one_pass() {
    let folder = tempfile::tempdir().unwrap();
    // The reply to the first of every three deployments is changed into an exception.
    let spoil = r#"n=0; while read -r l; do case "$l" in *'"ticket":0,'*) n=$((n + 1))
        [ $((n % 3)) = "$PHASE" ] && l='{"error":"unlucky"}';; esac; printf '%s\n' "$l"; done"#;
    let engine = |phase| format!("PHASE={phase}; {} | {{ {spoil}; }}", served(""));
    let (_, text) = twinrun(
        folder.path(),
        "run --json --seed 1 --jobs 1 --cases 1 --checks reference",
        &engine(1),
    );
    let summary: Json = serde_json::from_str(&text).unwrap();
    let found = &summary["failures"][0];
    assert!(found["screen"].as_str().unwrap().contains("7 of 20 runs failed"), "{found}");
    let repro = format!("repro {} --checks reference", found["case"].as_str().unwrap());
    assert_eq!(twinrun(folder.path(), &repro, &engine(0)).0, 1);
    assert_eq!(twinrun(folder.path(), &repro, &served("")).0, 0);
}

#[test]
fn the_self_test_names_the_wrong_reply() {
    let folder = tempfile::tempdir().unwrap();
    let (status, text) = twinrun(folder.path(), "adapter check --features none", &served(""));
    assert!(status == 0 && !text.contains("not run"), "{text}");
    let mislabeled = format!(r#"{} | sed -u 's/"label":"a"/"label":"z"/'"#, served(""));
    let (status, text) = twinrun(folder.path(), "adapter check", &mislabeled);
    assert_eq!(status, 1);
    assert!(text.contains("WRONG    a new instance") && text.contains(r#""label":"z""#), "{text}");
}

#[test]
fn the_self_test_tests_a_declared_log_and_says_what_is_not_declared() {
    let folder = tempfile::tempdir().unwrap();
    for (bugs, expected, words) in [
        ("", 0, "ok       `history` lists a snapshot"),
        ("", 0, "note     restarts stay in one process"),
        ("", 0, "(not declared: timer-event, catch-event)"),
        ("no-states", 1, "no entry has a `state`"),
        ("no-snapshots", 1, "WRONG    `history` lists a snapshot"),
        ("set-order", 1, "WRONG    a replica in another process"),
    ] {
        let engine = format!("echo >> starts; PYTHONHASHSEED=$(wc -l < starts) {}", chain(bugs));
        let (status, text) = twinrun(folder.path(), "adapter check --features none", &engine);
        assert!(status == expected && text.contains(words), "{bugs}: {text}");
    }
}

#[test]
#[ignore = "needs Node.js and the packages in tools/"]
fn every_message_follows_the_schema() {
    let folder = tempfile::tempdir().unwrap();
    let noted = |engine: &str| format!("tee $$.requests | {engine} | tee $$.replies");
    run(folder.path(), 40, &noted(&served("--fault R6")));
    let hands_over = repository().join("adapters/bpmn-engine/run");
    let hands_over = noted(&format!("'{}'", hands_over.display()));
    twinrun(folder.path(), "adapter check --features none", &hands_over);
    run(folder.path(), 20, &noted(&crate::any_system::bank("")));
    let output = Command::new("sh")
        .current_dir(folder.path())
        .args(["-c", r#"cat *.requests > requests; cat *.replies > replies; node "$@""#, "sh"])
        .arg(repository().join("tools/check-protocol.js"))
        .arg(repository().join("docs/protocol.schema.json"))
        .args(["requests", "replies"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let names = String::from_utf8(output.stdout).unwrap();
    for name in [
        "run",
        "schedule",
        "history",
        "replay",
        "replica_state",
        "explain",
        "leftover",
        "save",
        "show",
    ] {
        assert!(names.split_whitespace().any(|seen| seen == name), "{name} is not in {names}");
    }
}

/// The adapter passes the self-test, and each known bug shows, also without us.
fn test_real_engine(name: &str, script_of: fn(&str) -> String) {
    let (root, engine) = (repository(), format!("adapters/{name}/run"));
    let (status, text) = twinrun(&root, "adapter check --features none", &engine);
    let is_unexpected = |line: &str| line.starts_with("not run") && !line.contains("declared: log");
    assert!(status == 0 && !text.lines().any(is_unexpected), "{text}");
    assert!(!text.contains("restarts stay in one process"), "{text}");
    let folders = fs::read_dir(root.join("corpus")).unwrap().map(|it| it.unwrap().file_name());
    let bugs: Vec<_> = folders
        .filter_map(|it| Some(it.to_str()?.strip_prefix(&format!("{name}-"))?.to_owned()))
        .collect();
    let scripts = fs::read_dir(root.join(format!("adapters/{name}/bugs"))).unwrap();
    let scripts = scripts.filter(|it| it.as_ref().unwrap().path().is_file());
    assert_eq!(bugs.len() + 1, scripts.count(), "each script but `show` has a case: {bugs:?}");
    for bug in bugs {
        let case = format!("corpus/{name}-{bug}");
        let (status, text) = twinrun(&root, &format!("repro {case}"), &engine);
        let header = twinrun_core::corpus::read_header(&root.join(&case)).unwrap().1;
        assert!(status == 1 && text.starts_with(&header.failure.unwrap().check), "{case}: {text}");
        assert_eq!(crate::server::run(&root, &format!("repro {case}")).status, 0, "{case}");
        let output = Command::new(root.join(&engine)).arg(script_of(&bug)).output().unwrap();
        assert!(
            output.status.code() == Some(1) && output.stdout.starts_with(b"expected"),
            "{output:?}"
        );
    }
}

#[test]
#[ignore = "needs Python and PyPI"]
fn spiff_runs_and_shows_its_known_bugs() {
    test_real_engine("spiff", |bug| format!("bugs/{}.py", bug.replace('-', "_")));
}

#[test]
#[ignore = "needs Node.js and npm"]
fn bpmn_engine_runs_and_shows_its_known_bugs() {
    test_real_engine("bpmn-engine", |bug| format!("bugs/{bug}.js"));
}

#[test]
#[ignore = "needs Node.js and npm"]
fn bpmn_engine_is_not_blamed_for_much_work_that_ends() {
    let line = "repro cli/tests/adapters/busy-but-finite";
    let (status, text) = twinrun(&repository(), line, "adapters/bpmn-engine/run");
    assert_eq!(status, 0, "{text}");
}
