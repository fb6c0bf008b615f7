//! `twinrun::test` replays a sample of logs in a fresh process, where a static shows.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command as Program;
use std::sync::OnceLock;

use twinrun::subject::log::{Bytes, Entry, Fingerprint, History, Log, ReplicaStart, State};
use twinrun::subject::{Declaration, Pace, Progress, Ticket};
use twinrun::{Halt, Harness, Subject};
use twinrun_core::runner::{Plan, run};
use twinrun_generators::Feature;
use twinrun_generators::case::{Command, Model, Settings};
use twinrun_generators::observation::{Handle, Observation};

/// Only the processor fills it.
static FEE: OnceLock<u64> = OnceLock::new();

#[derive(Clone, Copy, Default, PartialEq)]
enum Flaw {
    #[default]
    None,
    ReadsStatic,
    UnwrapsStatic,
    /// This is no bug: the rows are the same in every process.
    DigestsDifferByProcess,
}

/// Charges a fee for each command.
#[derive(Default)]
struct Till {
    flaw: Flaw,
    total: u64,
    replica_total: u64,
    entries: Vec<Entry>,
}

impl Till {
    fn fee_of(&self, entry: &[u8]) -> u64 {
        match self.flaw {
            Flaw::ReadsStatic => FEE.get().copied().unwrap_or_default(),
            Flaw::UnwrapsStatic => *FEE.get().unwrap(),
            _ => entry[0].into(),
        }
    }

    fn digest(&self, total: u64) -> u64 {
        total
            + if self.flaw == Flaw::DigestsDifferByProcess { std::process::id().into() } else { 0 }
    }
}

fn rows(total: u64) -> State {
    let mut state = State::default();
    state.insert("TILL", "total", total);
    state
}

impl Subject for Till {
    fn declaration(&self) -> Declaration {
        let features = [Feature::ServiceTask].into_iter().collect();
        Declaration { has_log: true, ..Declaration::new("till", features) }
    }

    fn reset(&mut self, _: &Settings) -> Result<(), Halt> {
        *self = Till { flaw: self.flaw, ..Till::default() };
        Ok(())
    }

    fn submit(
        &mut self,
        _: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        let mut bytes = vec![*FEE.get_or_init(|| 5) as u8];
        bytes.extend(format!("{command:?} {}", models[0].xml().len()).bytes());
        self.total += self.fee_of(&bytes);
        let state = Fingerprint::Digest(self.digest(self.total));
        let (position, bytes) = (self.entries.len() as u64 + 1, bytes.into());
        self.entries.push(Entry {
            position,
            bytes,
            state: Some(state),
            is_from_earlier_release: false,
        });
        Ok(())
    }

    fn set_clock(&mut self, _: i64) -> Result<(), Halt> {
        Ok(())
    }

    fn run(&mut self, _: Pace) -> Result<Progress, Halt> {
        Ok(Progress::default())
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        Ok(Observation::default())
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        Some(self)
    }
}

impl Log for Till {
    fn history(&mut self) -> Result<History, Halt> {
        Ok(History { logs: vec![self.entries.clone()], ..History::default() })
    }

    fn start_replica(&mut self, _: ReplicaStart<'_>) -> Result<(), Halt> {
        self.replica_total = 0;
        Ok(())
    }

    fn replay(&mut self, entry: &Bytes) -> Result<Result<(), String>, Halt> {
        self.replica_total += self.fee_of(entry);
        Ok(Ok(()))
    }

    fn replica_state(&mut self) -> Result<State, Halt> {
        Ok(rows(self.replica_total))
    }

    fn replica_digest(&mut self) -> Result<u64, Halt> {
        Ok(self.digest(self.replica_total))
    }
}

fn harness(flaw: Flaw) -> Harness {
    Harness::new(move || Till { flaw, ..Till::default() }).only_checks(["replay"])
}

/// What `twinrun::test` panics with; nothing, if it passes.
fn complaint(flaw: Flaw, corpus: &Path) -> String {
    let outcome = catch_unwind(AssertUnwindSafe(|| twinrun::test(&harness(flaw), corpus)));
    outcome.err().and_then(|panic| panic.downcast().ok()).map_or(String::new(), |text| *text)
}

#[test]
fn an_applier_that_reads_a_static_passes_in_one_process_and_fails_in_a_fresh_one() {
    let corpus = tempfile::tempdir().unwrap();
    // An earlier call, which the child must pass over.
    twinrun::test(&harness(Flaw::None), corpus.path());
    let text = complaint(Flaw::ReadsStatic, corpus.path());
    assert!(text.contains("replay: a fresh process's state differs at position 1"), "{text}");
    assert!(text.contains("TILL") && text.contains("look for a static"), "{text}");

    let plan = Plan { cases: Some(50), time: None, ..Plan::new(0) };
    assert!(run(&harness(Flaw::ReadsStatic), &plan).unwrap().failures.is_empty());
}

#[test]
fn a_panic_in_the_fresh_process_is_a_failure_of_replay() {
    let text = complaint(Flaw::UnwrapsStatic, tempfile::tempdir().unwrap().path());
    assert!(text.contains("replay: in a fresh process, the engine threw: a panic at"), "{text}");
}

#[test]
fn digests_that_differ_by_process_raise_no_alarm() {
    twinrun::test(&harness(Flaw::DigestsDifferByProcess), tempfile::tempdir().unwrap().path());
}

/// Runs one test of this file in a process of its own, and gives its standard error.
fn run_alone(test: &str, folder: &Path) -> String {
    let mut program = Program::new(std::env::current_exe().unwrap());
    let output = program.arg(test).env("TMPDIR", folder).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_child_runs_its_destructors_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run_alone("digests_that_differ_by_process_raise_no_alarm", folder.path()), "");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_child_that_cannot_start_is_named_on_standard_error() {
    // The path of a socket has a limit of about 100 bytes.
    let folder = tempfile::Builder::new().prefix(&"long".repeat(40)).tempdir().unwrap();
    let errors = run_alone("digests_that_differ_by_process_raise_no_alarm", folder.path());
    assert!(
        errors.starts_with("twinrun: no log of till is replayed in a fresh process"),
        "{errors}"
    );
}
