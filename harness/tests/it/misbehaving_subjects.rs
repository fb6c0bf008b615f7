//! A subject that panics, aborts or hangs leaves its case behind.

use std::path::Path;
use std::time::Duration;

use twinrun::builtin::BuiltIn;
use twinrun::subject::{Declaration, Pace, Progress, Ticket};
use twinrun::{Halt, Harness, Subject};
use twinrun_core::corpus::{Corpus, Stored};
use twinrun_core::runner::{Plan, Summary, run};
use twinrun_generators::Case;
use twinrun_generators::case::{Command, Model, Settings};
use twinrun_generators::observation::{Handle, Observation};

/// The built-in engine's behaviour, until a job is failed.
struct Misbehaving(BuiltIn, fn());

impl Subject for Misbehaving {
    fn declaration(&self) -> Declaration {
        Declaration::new("misbehaving", twinrun_generators::Features::without_schedules())
    }

    fn reset(&mut self, settings: &Settings) -> Result<(), Halt> {
        self.0.reset(settings)
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        if matches!(command, Command::FailJob { .. }) {
            self.1();
        }
        self.0.submit(ticket, command, models)
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        self.0.set_clock(now_ms)
    }

    fn run(&mut self, pace: Pace) -> Result<Progress, Halt> {
        self.0.run(pace)
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        self.0.observe()
    }
}

fn search(corpus: &Path, cases: u64, hang_after: Duration, misbehave: fn()) -> Summary {
    let harness = Harness::new(move || Misbehaving(BuiltIn::new(), misbehave));
    let corpus = Some(Corpus::new(corpus));
    let plan = Plan {
        cases: Some(cases),
        time: None,
        jobs: 1.try_into().unwrap(),
        corpus,
        hang_after,
        ..Plan::new(1)
    };
    run(&harness.only_checks(["progress"]), &plan).unwrap()
}

const NEVER: Duration = Duration::from_secs(3_600);

#[test]
fn a_panic_is_a_failure_and_is_shrunk() {
    let corpus = tempfile::tempdir().unwrap();
    let summary = search(corpus.path(), 40, NEVER, || panic!("no retries today"));
    let found = &summary.failures[0];
    assert_eq!(summary.cases, 40);
    assert!(found.signature.to_string().starts_with("progress/panic-in-misbehaving_subjects/"));
    assert!(found.screen.contains("no retries today"), "{}", found.screen);
    assert!(found.elements <= 2 && found.steps <= 2, "{}", found.screen);
}

/// Runs this test again in a process of its own, where the subject misbehaves.
fn ends_its_process(test: &str, rule: &str, hang_after: Duration, misbehave: fn()) {
    const CORPUS: &str = "MISBEHAVING_CORPUS";
    if let Some(corpus) = std::env::var_os(CORPUS) {
        search(corpus.as_ref(), 1_000, hang_after, misbehave);
        return;
    }
    let corpus = tempfile::tempdir().unwrap();
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.arg(test).current_dir(&corpus).env(CORPUS, corpus.path()).output().unwrap();
    assert!(!output.status.success());

    let pending = Corpus::new(corpus.path()).pending().unwrap();
    let [folder] = &pending[..] else { panic!("{pending:?}") };
    let stored = Stored::<Case>::read(folder).unwrap();
    assert_eq!(stored.header.failure.unwrap().rule, rule);
    assert!(stored.case.steps.iter().any(|step| step.action.name() == "fail_job"));
    // The next run reports it, and does not run into it again.
    assert_eq!(search(corpus.path(), 0, NEVER, misbehave).failures.len(), 1);
}

#[test]
fn an_abort_leaves_its_case() {
    ends_its_process("an_abort_leaves_its_case", "abort", NEVER, || std::process::abort());
}

#[test]
fn a_hang_leaves_its_case() {
    let hang = || std::thread::sleep(NEVER);
    ends_its_process("a_hang_leaves_its_case", "hang-in-process", Duration::from_secs(10), hang);
}
