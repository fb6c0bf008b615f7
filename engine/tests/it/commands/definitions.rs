//! Deployment, deletion and their distribution.

use twinrun_engine::Key;
use twinrun_engine::records::{
    ConditionalEvaluation, ConditionalEvaluationCommand, ResourceDeletionCommand, Selector,
    SignalCommand, SignalRecord,
};

use super::scene::newest;
use super::scenes;
use crate::elements::script::variables;

const ONE_TASK: &str = "<startEvent id=\"start\"/>\njobs one\nstart -> one";
const OTHER_TASK: &str = "<startEvent id=\"start\"/>\njobs other\nstart -> other";
const SIGNAL_START: &str =
    r#"<startEvent id="start"><signalEventDefinition signalRef="s"/></startEvent>"#;

fn signal() -> SignalCommand {
    SignalCommand::Broadcast(SignalRecord { signal_name: "s".into(), ..SignalRecord::default() })
}

scenes! {
    only_the_newest_version_can_be_a_duplicate: 1, |scene| {
        [ONE_TASK, ONE_TASK, OTHER_TASK, ONE_TASK].into_iter().for_each(|model| scene.deploy(model));
        scene.create(Selector::Version("p".into(), 2));
    };

    a_rejected_deployment_leaves_nothing_in_the_cache: 1, |scene| {
        scene.queue_deployment(&[ONE_TASK, "<task id=\"lonely\"/>"]);
        scene.create(newest("p"));
        // This one gets the keys that the rejected one had.
        scene.deploy(OTHER_TASK);
        scene.create(newest("p"));
    };

    a_deleted_definition_stays_until_its_instances_end: 1, |scene| {
        scene.deploy(ONE_TASK);
        scene.create(newest("p"));
        scene.forget_log();
        scene.delete(newest("p"));
        scene.create(newest("p"));
        scene.complete("one");
        scene.deploy(ONE_TASK);
    };

    deleting_the_newest_version_reopens_the_start_events_before_it: 1, |scene| {
        scene.deploy(SIGNAL_START);
        scene.deploy(ONE_TASK);
        scene.run(Key::NONE, signal());
        scene.delete(newest("p"));
        scene.run(Key::NONE, signal());
    };

    a_start_timer_lives_on_the_first_partition_until_a_newer_version: 2, |scene| {
        scene.deploy(r#"<startEvent id="start">
            <timerEventDefinition><timeCycle>R/PT1S</timeCycle></timerEventDefinition></startEvent>"#);
        scene.engine.advance(1000).unwrap();
        scene.deploy(ONE_TASK);
        scene.engine.advance(1000).unwrap();
    };

    a_conditional_start_event_needs_the_evaluate_command: 1, |scene| {
        scene.deploy(r#"<startEvent id="start">
            <conditionalEventDefinition><condition>=n = 2</condition></conditionalEventDefinition></startEvent>"#);
        for entries in [r#""n": 1"#, r#""n": 2"#] {
            let evaluation = ConditionalEvaluation { variables: variables(entries) };
            scene.run(Key::NONE, ConditionalEvaluationCommand::Evaluate(evaluation));
        }
    };

    a_deletion_waits_for_its_lost_deployment_and_a_repeat_revives_nothing: 2, |scene| {
        scene.queue_deployment(&[ONE_TASK]);
        scene.queue(Key::NONE, ResourceDeletionCommand::Delete(newest("p")));
        let late = scene.hold();
        scene.settle();
        scene.deliver(late);
    };

    a_signal_starts_one_instance_however_often_it_is_sent: 2, |scene| {
        scene.deploy(SIGNAL_START);
        scene.forget_log();
        scene.queue(Key::NONE, signal());
        let sends = scene.hold();
        scene.deliver([sends.clone(), sends].concat());
    };
}
