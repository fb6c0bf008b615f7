//! Tasks, jobs, mappings, incidents and listeners.

use twinrun_engine::records::{
    JobActivation, JobBatchCommand, JobChanges, JobCommand, JobFailure, JobResult,
    UserTaskAssignment, UserTaskChanges, UserTaskCommand, UserTaskCompletion,
};

use super::script::{Step, at, cancel, complete, create, decide, resolve, set};
use super::scripts;

const ONE_JOB: &str = r#"<startEvent id="start"/>
    jobs a
    start -> a"#;

const USER_TASK: &str = r#"<startEvent id="start"/>
    <userTask id="u"><x><z:userTask/><z:assignmentDefinition assignee="ann"/><z:taskListeners>
      <z:taskListener eventType="assigning" type="check"/>
      <z:taskListener eventType="completing" type="check"/>
      <z:taskListener eventType="canceling" type="undo"/>
    </z:taskListeners></x></userTask>
    start -> u"#;

fn fail(retries: i32, backoff_ms: i64) -> Step {
    at("a", JobCommand::Fail(JobFailure { retries, backoff_ms, ..JobFailure::default() }))
}

fn activate(timeout_ms: i64) -> Step {
    let job_type = "work".into();
    let request = JobActivation { job_type, max_jobs: 1, timeout_ms, ..JobActivation::default() };
    at("", JobBatchCommand::Activate(request))
}

scripts! {
    a_job_times_out_only_after_its_deadline: ONE_JOB,
        [create(""), activate(10), Step::Advance(10), activate(10), Step::Advance(1), complete("a", "")];

    a_job_in_backoff_takes_no_report: ONE_JOB,
        [create(""), fail(1, 10), complete("a", ""), Step::Advance(10), complete("a", "")];

    a_job_incident_needs_retries_first: ONE_JOB, [
        create(""),
        fail(0, 0),
        resolve("a"),
        at("a", JobCommand::Update(JobChanges { retries: Some(1), timeout_ms: None })),
        resolve("a"),
        complete("a", ""),
    ];

    output_mappings_filter_the_payload_and_merge: r#"<startEvent id="start"/>
        <serviceTask id="a"><x><job/><z:ioMapping>
          <z:input source="=1" target="in.x"/><z:input source="=2" target="in.y"/>
          <z:output source="=result" target="order.total"/>
        </z:ioMapping></x></serviceTask>
        start -> a"#,
        [create(r#""order": {"id": 7}"#), complete("a", r#""result": 5, "noise": 1"#)];

    a_failed_output_mapping_keeps_the_payload_for_the_retry: r#"<startEvent id="start"/>
        <serviceTask id="a"><x><job/><z:ioMapping>
          <z:output source="=assert(result, ok)" target="out"/>
        </z:ioMapping></x></serviceTask>
        start -> a"#,
        [create(r#""ok": false"#), complete("a", r#""result": 5"#), set(r#""ok": true"#), resolve("a")];

    execution_listeners_surround_the_work: r#"<startEvent id="start"/>
        <scriptTask id="a"><x><z:script expression="=before + 1" resultVariable="sum"/><z:executionListeners>
          <z:executionListener eventType="start" type="first"/>
          <z:executionListener eventType="end" type="last"/>
        </z:executionListeners></x></scriptTask>
        start -> a"#,
        [create(""), complete("a", r#""before": 1"#), complete("a", r#""after": 3"#)];

    a_denial_keeps_the_task_and_a_correction_changes_it: USER_TASK, [
        create(""),
        at("u", UserTaskCommand::Complete(UserTaskCompletion::default())),
        decide("u", JobResult::Correct(UserTaskChanges { priority: Some(9), ..Default::default() })),
        at("u", UserTaskCommand::Claim(UserTaskAssignment { assignee: "bob".into() })),
        at("u", UserTaskCommand::Complete(UserTaskCompletion::default())),
        decide("u", JobResult::Deny),
    ];

    a_canceling_listener_holds_up_the_termination: USER_TASK,
        [create(""), cancel(), cancel(), decide("u", JobResult::Deny), complete("u", "")];
}
