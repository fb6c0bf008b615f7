//! `twinrun.toml`.
#![cfg(unix)]

use super::workspace::{CREATE, SERVE, Workspace};

#[test]
fn it_gives_defaults_and_flags_win() {
    let here = Workspace::new();
    here.write("twinrun.toml", format!("\u{feff}engine = {SERVE:?}\r\ncorpus = 'kept'\r\n"));
    here.write_case("plain", &[CREATE]);
    let subject = |line: &str| here.run(&format!("{line} --json"), 0).json()["subject"].take();
    assert_eq!(subject("run --cases 1 --jobs 1"), "builtin-served");
    assert_eq!(subject("repro plain"), "builtin-served");
    assert_eq!(subject("repro plain --engine builtin"), "builtin");
    assert_eq!(subject("repro plain --fault R6"), "builtin");
    assert_eq!(subject("repro plain --store memory"), "builtin");
    here.run("adapter check --features none", 0);

    assert!(here.path("kept").exists() && !here.path("corpus").exists());
    here.add_pending("other");
    here.run("triage --list", 0);
    here.run("triage --list --corpus other", 1);
}

#[test]
fn a_mistake_in_it_is_refused_with_its_place_and_cause() {
    let here = Workspace::new();
    for (text, words) in [
        ("\nengin = 'x'", &["line 2", "unknown field `engin`", "engine"][..]),
        ("engine = 3", &["line 1", "expected a string"]),
        ("corpus = ' '", &["line 1", "empty"]),
    ] {
        here.write("twinrun.toml", text);
        let error = here.run("run --cases 1", 2).text;
        assert!(error.starts_with("error: twinrun.toml: "), "{error}");
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
        here.run("--help", 0);
    }
}
