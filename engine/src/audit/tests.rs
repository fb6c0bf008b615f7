//! Each test damages a sound state, and shows what a user then reads.

use twinrun_bpmn::Variables;

use super::{Verdict, counters, indexes, jobs, leftovers, orphans, states};
use crate::state::{Phase, State, Wording};
use crate::{Engine, Key, Log};

/// The report on a state in which one job is activated, after `damage` has had it and the job's
/// key.
fn report(check: fn(Wording) -> Verdict, damage: fn(&mut State, Key)) -> String {
    let mut engine = Engine::start(&Log::in_memory()).unwrap();
    engine.deploy("order.bpmn", include_str!("../../examples/order.bpmn")).unwrap();
    engine.create_instance("order", Variables::new()).unwrap();
    let (job, _) = engine.activate_jobs("charge", 1, 60_000).unwrap()[0];
    let mut state = engine.state().clone();
    damage(&mut state, job);
    let found = check(Wording { state: &state, write_time: |ms| format!("{ms} ms") }).unwrap_err();
    format!("{}: {}\n{}", found.rule, found.headline, found.details.join("\n"))
}

fn task_of(state: &State, job: Key) -> Key {
    state.jobs.jobs.get(&job).unwrap().value.owner.key()
}

#[test]
fn a_missing_index_entry_names_its_row() {
    let text = report(indexes::check, |state, job| _ = state.jobs.deadlines.remove(&(60_000, job)));
    insta::assert_snapshot!(text, @r"
    index-JOB_DEADLINES: JOB_DEADLINES lacks an entry for a row
    JOB_DEADLINES  60000 ms, the job of charge_card
      expected   an entry
      actual     no entry
    ");
}

#[test]
fn an_orphan_names_what_is_gone() {
    let text = report(orphans::check, |state, job| {
        let task = task_of(state, job);
        state.instances.elements.remove(&task);
    });
    insta::assert_snapshot!(text, @r"
    orphan-JOBS: a row of JOBS belongs to something that is gone or has changed
    JOBS  the job of charge_card
      expected   a live element instance with the key 6
      actual     it has ended, or never began
    ");
}

#[test]
fn a_wrong_count_shows_both_numbers() {
    let text = report(counters::check, |state, _| {
        let process = state.root_instances().next().unwrap().key;
        state.instances.elements.update(&process, |instance| instance.call_depth = 2);
    });
    insta::assert_snapshot!(text, @r"
    count-call-depth: a process instance miscounts its callers
    the call depth of order
      expected   0
      actual     2
    ");
}

#[test]
fn a_wrong_phase_is_named() {
    let text = report(states::check, |state, job| {
        let task = task_of(state, job);
        state.instances.elements.update(&task, |instance| instance.phase = Phase::Completing);
    });
    insta::assert_snapshot!(text, @r"
    state-job-phase: a job outlives the phase that it belongs to
    the job of charge_card
      expected   its element is activated
      actual     its element is completing
    ");
}

#[test]
fn wrong_times_are_shown_as_times() {
    let text = report(jobs::check, |state, job| {
        state.jobs.jobs.update(&job, |job| job.value.deadline = Some(7));
    });
    insta::assert_snapshot!(text, @r"
    job-times: a job's times are not those of its state
    the job of charge_card, which is activated until 60000 ms
      expected   deadline 60000 ms, end of backoff none
      actual     deadline 7 ms, end of backoff none
    ");
}

#[test]
fn a_leftover_names_its_first_row() {
    insta::assert_snapshot!(report(leftovers::check, |_, _| {}), @r"
    ELEMENT_INSTANCE_KEY: ELEMENT_INSTANCE_KEY is not empty once all is canceled, deleted and expired
    the rows of ELEMENT_INSTANCE_KEY
      expected   none
      actual     2, the first for order
    ");
}
