//! Call activities, multi-instance activities and ad-hoc subprocesses.

use twinrun_engine::records::{AdHocCommand, AdHocInstruction, AdHocResult, JobResult};

use super::script::{Step, at, cancel, complete, create, decide, resolve, set};
use super::scripts;

const CALL: &str = r#"<startEvent id="start"/>
    <callActivity id="call"><x><z:calledElement processId="=callee"/></x></callActivity>
    start -> call
    process q
    <startEvent id="begin"/>
    jobs a
    begin -> a"#;

fn activate(element: &str) -> Step {
    at("free", AdHocCommand::Activate(AdHocInstruction { elements: vec![element.into()] }))
}

fn worker(result: AdHocResult) -> Step {
    decide("free", JobResult::AdHoc(result))
}

scripts! {
    a_call_activity_copies_variables_both_ways: CALL, [
        create(r#""callee": "missing""#),
        set(r#""callee": "q""#),
        resolve("call"),
        complete("a", r#""result": 1"#),
    ];

    canceling_goes_down_and_ends_bottom_up: CALL, [create(r#""callee": "q""#), cancel()];

    a_completion_condition_terminates_the_other_children: r#"<startEvent id="start"/>
        <serviceTask id="a"><x><job/></x><multiInstanceLoopCharacteristics>
          <x><z:loopCharacteristics inputCollection="=[7, 8, 9]" inputElement="item" outputCollection="all" outputElement="=one"/></x>
          <completionCondition>=numberOfCompletedInstances = 2</completionCondition>
        </multiInstanceLoopCharacteristics></serviceTask>
        start -> a"#,
        [create(""), complete("a", r#""one": 1"#), complete("a", r#""one": 2"#)];

    a_child_mapping_sees_its_own_output_collected: r#"<startEvent id="start"/>
        <serviceTask id="a">
          <x><job/><z:ioMapping><z:output source="=all" target="copy"/></z:ioMapping></x>
          <multiInstanceLoopCharacteristics isSequential="true">
          <x><z:loopCharacteristics inputCollection="=[7, 8]" outputCollection="all" outputElement="=one"/></x>
        </multiInstanceLoopCharacteristics></serviceTask>
        start -> a"#,
        [create(""), complete("a", r#""one": 1"#), complete("a", r#""one": 2"#)];

    an_ad_hoc_subprocess_waits_for_its_condition: r#"<startEvent id="start"/>
        <adHocSubProcess id="free" cancelRemainingInstances="false">
          jobs a b
          <completionCondition>=enough</completionCondition>
        </adHocSubProcess>
        start -> free"#, [
        create(""),
        activate("a"),
        activate("b"),
        complete("a", r#""enough": true"#),
        complete("b", r#""enough": false"#),
        activate("a"),
        complete("a", r#""enough": true"#),
    ];

    an_ad_hoc_worker_is_asked_after_each_path: r#"<startEvent id="start"/>
        <adHocSubProcess id="free">
          <x><job/><z:adHoc outputCollection="all" outputElement="=1"/></x><task id="a"/>
        </adHocSubProcess>
        start -> free"#, [
        create(""),
        worker(AdHocResult { activate: vec!["a".into()], complete: true, cancel_remaining: false }),
        worker(AdHocResult { activate: vec!["a".into()], ..AdHocResult::default() }),
        worker(AdHocResult { complete: true, ..AdHocResult::default() }),
    ];
}
