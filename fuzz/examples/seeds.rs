//! Writes first inputs for the parsers' targets into `corpus/`, from generated cases.

use std::fs;
use std::path::Path;

use twinrun::Subject;
use twinrun::builtin::BuiltIn;
use twinrun::driver::Run;
use twinrun_bpmn::model::Trigger;
use twinrun_core::corpus::{CASE_FILE, Header, Stored};
use twinrun_generators::{Case, Options, generate};

const CASES: u64 = 60;

/// What generated models do not use.
const EXPRESSIONS: [&str; 6] = [
    r#"for i in 1..3, j in items return if i > x then string(j) else upper case(text)"#,
    r#"some i in items[item != null] satisfies i in (1..2], "two", < 0"#,
    r#"{a: order.total * 1.5 ** 2, `b c`: substring(text, -2, 1)}.a"#,
    r#"date and time("2025-03-30T01:30:00@Europe/Berlin") + duration("P1M") - now()"#,
    r#"replace(text, "(ö+)", "$1$1") + string join(split("a;b", ";"), "-")"#,
    r#"round half up(sum(flatten([[x], y])) / 3, 2) between 0 and @"PT1H" / @"PT1M""#,
];

fn keep(target: &str, name: &str, bytes: impl AsRef<[u8]>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(format!("seed-{name}")), bytes).unwrap();
}

fn main() {
    for (number, text) in EXPRESSIONS.iter().enumerate() {
        keep("feel", &number.to_string(), text);
    }
    for number in 1..=CASES {
        let (case, name) = (generate(1, number, &Options::default()), number.to_string());
        keep_model(&case, &name);
        keep_history(&case, &name);
        let scratch = tempfile::tempdir().unwrap();
        Stored { header: Header::default(), case }.write(scratch.path()).unwrap();
        keep("case_file", &name, fs::read(scratch.path().join(CASE_FILE)).unwrap());
    }
}

fn keep_model(case: &Case, name: &str) {
    let model = &case.models[0];
    keep("bpmn", name, model.xml());
    for process in &model.definitions().processes {
        for condition in process.flows.iter().filter_map(|flow| flow.condition.as_ref()) {
            keep("feel", &format!("condition-{name}"), &condition.source()[1..]);
        }
        for node in &process.nodes {
            if let Some(Trigger::Timer(timer)) = node.trigger() {
                keep("timer", &format!("{name}-{}", node.id), timer.value.source());
            }
        }
    }
}

fn keep_history(case: &Case, name: &str) {
    let mut engine = BuiltIn::new();
    if Run::drive(&mut engine, case, &mut |_, _, _| Ok(())).is_err() {
        return;
    }
    let Some(Ok(history)) = engine.log().map(|log| log.history()) else { return };
    let batches: Vec<&[u8]> = history.logs[0].iter().map(|entry| &entry.bytes[..]).collect();
    keep("log", name, postcard::to_stdvec(&batches).unwrap());
    if let Some(snapshot) = history.snapshots.last() {
        keep("snapshot", name, &snapshot.bytes);
    }
}
