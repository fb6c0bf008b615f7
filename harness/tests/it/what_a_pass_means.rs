//! A run is green only if it has checked what it was meant to.

use std::path::Path;

use twinrun::builtin::BuiltIn;
use twinrun::generators::case::{Command, Model, Schedule, Settings};
use twinrun::generators::observation::{Handle, Observation};
use twinrun::generators::{Feature, Features, Options, generate};
use twinrun::subject::log::{Bytes, Fingerprint, History, Log, ReplicaStart, State};
use twinrun::subject::{Declaration, Pace, Progress, Ticket};
use twinrun::{Halt, Harness, Subject};
use twinrun_core::corpus::{Corpus, Status};
use twinrun_core::runner::{Plan, Summary, repro, run};
use twinrun_engine::Fault;

#[derive(Clone, Copy, PartialEq)]
enum Lapse {
    GivesNoStates,
    GivesEmptyStates,
    TakesNoSnapshots,
    DeclinesToCrash,
    ClaimsAudits,
    DoesNothing,
    CannotCancel,
    /// Each run's clock is a little later than the last one's, so no twin agrees with itself.
    Drifts,
    /// Once an instance is banned, it answers no message.
    IgnoresMessagesAfterBan,
}

/// The built-in engine, with a lapse that keeps a check from seeing anything.
struct Lax {
    engine: BuiltIn,
    lapse: Lapse,
    resets: i64,
    messages: Vec<Ticket>,
}

impl Subject for Lax {
    fn declaration(&self) -> Declaration {
        let audits = self.lapse == Lapse::ClaimsAudits;
        let coverage = Default::default();
        let features = match self.lapse {
            Lapse::CannotCancel => Features::all().without(Feature::Cancel),
            _ => Features::all(),
        };
        Declaration {
            features,
            audits,
            reports_leftovers: false,
            coverage,
            ..self.engine.declaration()
        }
    }

    fn reset(&mut self, settings: &Settings) -> Result<(), Halt> {
        self.resets += 1;
        self.messages.clear();
        self.engine.reset(settings)?;
        self.set_clock(twinrun::generators::case::START_MS)
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        if matches!(command, Command::PublishMessage { .. }) {
            self.messages.push(ticket);
        }
        match self.lapse {
            Lapse::DoesNothing => Ok(()),
            _ => self.engine.submit(ticket, command, models),
        }
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        self.engine.set_clock(now_ms + if self.lapse == Lapse::Drifts { self.resets } else { 0 })
    }

    fn run(&mut self, pace: Pace) -> Result<Progress, Halt> {
        let mut progress = self.engine.run(pace)?;
        if self.lapse == Lapse::IgnoresMessagesAfterBan && self.engine.observe()?.has_ban {
            progress.replies.retain(|(ticket, _)| !self.messages.contains(ticket));
        }
        Ok(progress)
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        self.engine.observe()
    }

    fn schedule(&mut self, choice: Schedule) -> Result<bool, Halt> {
        match (self.lapse, choice) {
            (Lapse::TakesNoSnapshots, Schedule::Snapshot { .. })
            | (Lapse::DeclinesToCrash, Schedule::Restart { .. } | Schedule::Failover { .. }) => {
                Ok(false)
            }
            _ => self.engine.schedule(choice),
        }
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        Some(self)
    }
}

impl Log for Lax {
    fn history(&mut self) -> Result<History, Halt> {
        let mut history = self.engine.history()?;
        if self.lapse == Lapse::GivesNoStates {
            history.logs.iter_mut().flatten().for_each(|entry| entry.state = None);
        }
        if self.lapse == Lapse::GivesEmptyStates {
            let empty = Fingerprint::Digest(State::default().digest());
            let states = history.logs.iter_mut().flatten().flat_map(|entry| &mut entry.state);
            states.for_each(|state| *state = empty.clone());
            history.replica_states.clear();
        }
        Ok(history)
    }

    fn start_replica(&mut self, start: ReplicaStart<'_>) -> Result<(), Halt> {
        self.engine.start_replica(start)
    }

    fn replay(&mut self, entry: &Bytes) -> Result<Result<(), String>, Halt> {
        self.engine.replay(entry)
    }

    fn replica_state(&mut self) -> Result<State, Halt> {
        self.engine.replica_state()
    }

    fn replica_digest(&mut self) -> Result<u64, Halt> {
        match self.lapse {
            Lapse::GivesEmptyStates => Ok(State::default().digest()),
            _ => self.engine.replica_digest(),
        }
    }
}

fn lax(lapse: Lapse) -> Harness {
    Harness::new(move || Lax { engine: BuiltIn::new(), lapse, resets: 0, messages: Vec::new() })
}

fn plan(cases: u64) -> Plan {
    Plan { cases: Some(cases), time: None, ..Plan::new(1) }
}

fn shortfalls(harness: &Harness, cases: u64) -> Vec<String> {
    let summary = run(harness, &plan(cases)).unwrap();
    assert!(summary.failures.is_empty(), "{}", summary.failures[0].screen);
    summary.shortfalls()
}

#[test]
fn a_log_with_no_states_is_no_pass() {
    let expected = ["the check replay had nothing to check in 20 cases"];
    assert_eq!(shortfalls(&lax(Lapse::GivesNoStates), 20), expected);
}

#[test]
fn nor_is_one_whose_states_are_all_empty() {
    let harness = lax(Lapse::GivesEmptyStates).only_checks(["replay", "progress"]);
    assert_eq!(shortfalls(&harness, 20), ["the check replay had nothing to check in 20 cases"]);
}

#[test]
#[should_panic(expected = "this is no pass: the check replay had nothing to check")]
fn nor_does_it_pass_under_cargo_test() {
    let corpus = tempfile::tempdir().unwrap();
    twinrun::test(&lax(Lapse::GivesNoStates).only_checks(["replay", "progress"]), corpus.path());
}

#[test]
fn a_check_that_is_named_and_has_nothing_to_check_is_no_pass() {
    let harness = lax(Lapse::TakesNoSnapshots).only_checks(["snapshot"]);
    assert_eq!(shortfalls(&harness, 20), ["no case was judged"]);
    let harness =
        Harness::new(BuiltIn::new).only_checks(["snapshot", "replay"]).without(Feature::Snapshot);
    assert_eq!(shortfalls(&harness, 20), ["the check snapshot had nothing to check in 20 cases"]);
    let harness = lax(Lapse::TakesNoSnapshots).only_checks(["cleanup", "replay"]);
    assert_eq!(
        shortfalls(&harness, 20),
        ["the check cleanup could not run on this subject in 20 cases"]
    );
}

#[test]
fn a_check_whose_feature_is_left_out_is_not_missed() {
    let harness = lax(Lapse::TakesNoSnapshots).without(Feature::Snapshot);
    assert_eq!(shortfalls(&harness, 300), [""; 0]);
}

#[test]
fn a_crash_that_the_subject_declines_is_not_counted() {
    let harness = lax(Lapse::DeclinesToCrash).only_checks(["failover", "progress"]);
    assert_eq!(shortfalls(&harness, 300), ["the check failover had nothing to check in 300 cases"]);
}

#[test]
fn an_audit_that_is_declared_and_not_written_is_an_error() {
    let error = run(&lax(Lapse::ClaimsAudits), &plan(1)).unwrap_err().to_string();
    assert!(error.contains("`audit`, but does not implement"), "{error}");
}

#[test]
fn a_capability_needs_only_its_method() {
    let summary = run(&lax(Lapse::DeclinesToCrash), &plan(1)).unwrap();
    assert_eq!(summary.checks_not_run, ["invariants", "cleanup"]);
    assert_eq!(summary.checks["replay"], 1);
}

#[test]
fn a_twin_that_settles_nothing_counts_as_abstained() {
    let checks = ["failover", "rejection"];
    let [steady, drifting] = [Lapse::TakesNoSnapshots, Lapse::Drifts]
        .map(|lapse| run(&lax(lapse).only_checks(checks), &plan(100)).unwrap());
    assert!(steady.abstained.is_empty() && drifting.failures.is_empty());
    for check in checks {
        assert!(drifting.abstained[check] > 0 && drifting.checks[check] < steady.checks[check]);
    }
}

#[test]
fn a_ban_excuses_only_the_commands_of_an_instance() {
    let harness = lax(Lapse::IgnoresMessagesAfterBan).only_checks(["progress"]);
    let summary = run(&harness, &Plan { stop_at_first_failure: true, ..plan(5_000) }).unwrap();
    assert!(summary.failures[0].signature.to_string().starts_with("progress/reply/"));
}

#[test]
fn an_engine_that_does_nothing_has_covered_nothing() {
    let summary = run(&lax(Lapse::DoesNothing).only_checks(["rerun"]), &plan(20)).unwrap();
    assert_eq!(summary.never_executed().count(), summary.coverage.len());
    assert_eq!(summary.shortfalls(), ["the check rerun had nothing to check in 20 cases"]);
}

#[test]
fn a_case_that_needs_what_the_engine_does_not_declare_is_refused_and_not_run() {
    let folder = tempfile::tempdir().unwrap();
    let steps = r#"[{"do": "cancel", "at": {"instance": "a"}}]"#;
    std::fs::write(
        folder.path().join("case.json"),
        format!(r#"{{"version": 1, "steps": {steps}}}"#),
    )
    .unwrap();
    let case = folder.path().to_owned();
    let summary =
        repro(&lax(Lapse::CannotCancel), std::slice::from_ref(&case), &Default::default()).unwrap();
    assert_eq!(
        summary.refused,
        [(case, "it needs cancel, which builtin does not declare".to_owned())]
    );
    assert_eq!((summary.cases, summary.failures.len()), (0, 0));
}

fn run_with(faults: &[&str], corpus: &Path, cases: u64) -> Summary {
    let planted: Vec<Fault> = faults.iter().map(|id| id.parse().unwrap()).collect();
    let harness = Harness::new(move || BuiltIn::new().with_faults(planted.iter().copied()));
    let harness = harness.noting_faults(faults.iter().map(|id| (*id).to_owned()).collect());
    run(&harness, &Plan { corpus: Some(Corpus::new(corpus)), ..plan(cases) }).unwrap()
}

fn accept_all(corpus: &Path) {
    let corpus = Corpus::new(corpus);
    for case in corpus.pending().unwrap() {
        corpus.accept(&case, Status::Known, None).unwrap();
    }
}

#[test]
fn a_run_carries_on_past_a_known_bug_that_shows_in_every_case() {
    let corpus = tempfile::tempdir().unwrap();
    assert_eq!(run_with(&["R3"], corpus.path(), 5).failures.len(), 1);
    accept_all(corpus.path());

    let alone = run_with(&["R3"], corpus.path(), 120);
    assert!(alone.failures.is_empty(), "{}", alone.failures[0].screen);
    assert!(alone.checks["replay"] > 30 && alone.checks["reference"] > 30, "{:?}", alone.checks);

    let failures = run_with(&["R3", "R6", "R11"], corpus.path(), 60).failures;
    let rules: Vec<_> = failures.iter().map(|found| found.signature.to_string()).collect();
    for rule in ["replay/JOBS/", "replay/AWAIT_WORKFLOW_RESULT/"] {
        assert!(rules.iter().any(|it| it.starts_with(rule)), "no {rule} in {rules:?}");
    }

    // Those show only behind the first, and stay known all the same.
    accept_all(corpus.path());
    let again = run_with(&["R3", "R6", "R11"], corpus.path(), 60);
    assert!(again.failures.is_empty(), "{}", again.failures[0].screen);
    assert_eq!(again.known.len(), 1 + rules.len());
}

#[test]
fn a_run_that_known_bugs_end_is_no_pass_and_says_how_to_look_past_them() {
    struct NeverHolds;
    impl twinrun::Check for NeverHolds {
        fn name(&self) -> &'static str {
            "own"
        }

        fn judge(
            &mut self,
            _: &twinrun::checks::Trial<'_>,
            _: &mut dyn Subject,
        ) -> Result<bool, Halt> {
            Err(twinrun::Failure::new("own", "always", "no case passes").into())
        }
    }
    let corpus = tempfile::tempdir().unwrap();
    let plan = Plan { corpus: Some(Corpus::new(corpus.path())), ..plan(20) };
    let harness = Harness::new(BuiltIn::new).check(|| NeverHolds);
    run(&harness, &plan).unwrap();
    accept_all(corpus.path());
    let summary = run(&harness, &plan).unwrap();
    assert_eq!(
        summary.shortfalls(),
        ["known bugs ended 20 of 20 cases; no --without looks past them"]
    );

    let corpus = tempfile::tempdir().unwrap();
    run_with(&["S19"], corpus.path(), 100);
    accept_all(corpus.path());
    let summary = run_with(&["S19"], corpus.path(), 100);
    assert!(summary.failures.is_empty() && summary.ended_at_known_bugs > 0);
    assert_eq!(summary.without, ["fail-job"]);
}

/// A stored case is refused for what it needs, so none that is generated may need more than it was
/// allowed.
#[test]
fn a_generated_case_needs_only_the_features_that_it_was_given() {
    let mut choices = twinrun_core::Choices::seeded(0, 0);
    let mut lacking = std::collections::BTreeMap::new();
    for number in 0..2_000 {
        let percent = choices.one_of([30, 60, 90]);
        let features: Features =
            Features::all().iter().filter(|_| choices.chance(percent)).collect();
        let features = features.with(Feature::ServiceTask);
        let needs = generate(1, number, &Options { features }).needs();
        for feature in needs.iter().filter(|feature| !features.has(*feature)) {
            lacking.entry(feature).or_insert(number);
        }
    }
    assert!(lacking.is_empty(), "each with the first case that needs it: {lacking:?}");
}
