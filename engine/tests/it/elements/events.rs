//! Events that are thrown and caught.

use twinrun_engine::records::{JobCommand, JobError};

use super::script::{Step, at, complete, create, publish, resolve, set, variables};
use super::scripts;

fn throw(element: &'static str, code: &str) -> Step {
    let (error_code, variables) = (code.into(), variables(r#""cause": 1"#));
    at(element, JobCommand::ThrowError(JobError { error_code, variables, ..JobError::default() }))
}

scripts! {
    a_late_cycle_fires_once_and_keeps_its_slots: r#"<startEvent id="start"/>
        jobs a
        <boundaryEvent id="tick" attachedToRef="a" cancelActivity="false">
          <timerEventDefinition><timeCycle>R2/PT1S</timeCycle></timerEventDefinition>
        </boundaryEvent>
        start -> a"#,
        [create(""), Step::Advance(3500), Step::Advance(500), Step::Advance(5000)];

    an_accepted_boundary_trigger_beats_a_queued_completion: r#"<startEvent id="start"/>
        jobs a
        <boundaryEvent id="changed" attachedToRef="a">
          <conditionalEventDefinition><condition>=go</condition></conditionalEventDefinition>
        </boundaryEvent>
        start -> a"#,
        [create(""), set(r#""go": true"#).racing(), complete("a", r#""lost": 1"#)];

    the_exact_error_code_beats_the_catch_all: r#"<startEvent id="start"/>
        jobs a
        <boundaryEvent id="any" attachedToRef="a"><errorEventDefinition/></boundaryEvent>
        <boundaryEvent id="exact" attachedToRef="a"><errorEventDefinition errorRef="e"/></boundaryEvent>
        start -> a"#,
        [create(""), throw("a", "e")];

    an_uncaught_error_is_forgotten_when_resolved: r#"<startEvent id="start"/>
        jobs a
        start -> a"#,
        [create(""), throw("a", "e"), complete("a", ""), resolve("a"), complete("a", "")];

    an_error_crosses_a_call_activity: r#"<startEvent id="start"/>
        <callActivity id="call"><x><z:calledElement processId="q"/></x></callActivity>
        <boundaryEvent id="caught" attachedToRef="call"><errorEventDefinition errorRef="e"/></boundaryEvent>
        start -> call
        process q
        <startEvent id="begin"/><endEvent id="fail"><errorEventDefinition errorRef="e"/></endEvent>
        begin -> fail"#,
        [create("")];

    an_escalation_that_does_not_interrupt_lets_its_thrower_go_on: r#"<startEvent id="start"/>
        <subProcess id="sub"><startEvent id="begin"/>
          <intermediateThrowEvent id="raise"><escalationEventDefinition escalationRef="x"/></intermediateThrowEvent>
          begin -> raise
        </subProcess>
        <boundaryEvent id="noted" attachedToRef="sub" cancelActivity="false"><escalationEventDefinition/></boundaryEvent>
        start -> sub"#,
        [create("")];

    a_link_goes_on_at_its_catch: r#"<startEvent id="start"/>
        <intermediateThrowEvent id="from"><linkEventDefinition name="l"/></intermediateThrowEvent>
        <intermediateCatchEvent id="to"><linkEventDefinition name="l"/></intermediateCatchEvent>
        <endEvent id="end"/>
        start -> from
        to -> end"#,
        [create("")];

    a_terminate_end_event_refuses_a_queued_completion: r#"<startEvent id="start"/>
        <endEvent id="stop"><terminateEventDefinition/></endEvent><task id="a"/><task id="never"/>
        start -> stop
        start -> a -> never"#,
        [create("")];

    an_interrupting_event_subprocess_drops_tokens_at_joins: r#"<startEvent id="start"/>
        <parallelGateway id="join"/>
        jobs a
        <subProcess id="handler" triggeredByEvent="true">
          <startEvent id="begin"><messageEventDefinition messageRef="m"/></startEvent>
        </subProcess>
        start -> join
        start -> a -> join"#,
        [create(""), publish(r#""why": 1"#)];

    compensation_reaches_into_a_completed_subprocess: r#"<startEvent id="start"/>
        <subProcess id="sub"><startEvent id="begin"/><task id="book"/>
          <boundaryEvent id="undoable" attachedToRef="book"><compensateEventDefinition/></boundaryEvent>
          <serviceTask id="undo" isForCompensation="true"><x><job/></x></serviceTask>
          <association id="link" sourceRef="undoable" targetRef="undo"/>
          begin -> book
        </subProcess>
        <endEvent id="regret"><compensateEventDefinition/></endEvent>
        start -> sub -> regret"#,
        [create(""), complete("undo", "")];
}
