//! Buffering and correlating messages on one partition.

use twinrun_engine::Key;
use twinrun_engine::records::{Creation, Message, MessageCommand};

use super::scene::{message, newest};
use super::scenes;

pub const CATCH: &str = r#"<startEvent id="start"/>
    <intermediateCatchEvent id="catch"><messageEventDefinition messageRef="m"/></intermediateCatchEvent>
    start -> catch"#;
pub const MESSAGE_START: &str = r#"<startEvent id="start"><messageEventDefinition messageRef="m"/></startEvent>
    jobs task
    start -> task"#;

scenes! {
    a_buffered_message_reaches_a_process_once: 1, |scene| {
        scene.deploy(CATCH);
        scene.forget_log();
        scene.publish(message(1000, r#""n": 1"#));
        scene.create(newest("p"));
        scene.create(newest("p"));
    };

    a_message_at_its_deadline_is_gone_before_the_sweep: 1, |scene| {
        scene.deploy(CATCH);
        scene.publish(message(1000, ""));
        scene.forget_log();
        scene.engine.set_clock(1000);
        scene.queue_creation(Creation { definition: newest("p"), ..Creation::default() });
    };

    an_id_is_taken_while_its_message_is_buffered: 1, |scene| {
        let with_id = || Message { message_id: "id".into(), ..message(1000, "") };
        scene.publish(with_id());
        scene.publish(with_id());
        scene.engine.advance(1000).unwrap();
        scene.publish(with_id());
    };

    the_correlate_command_needs_something_that_waits: 1, |scene| {
        let correlate = || MessageCommand::Correlate(Box::new(message(1000, "")));
        scene.deploy(CATCH);
        scene.run(Key::NONE, correlate());
        scene.create(newest("p"));
        scene.run(Key::NONE, correlate());
    };

    a_key_starts_one_instance_at_a_time: 1, |scene| {
        scene.deploy(MESSAGE_START);
        scene.forget_log();
        scene.publish(message(1000, r#""n": 1"#));
        scene.publish(message(1000, r#""n": 2"#));
        scene.complete("task");
        scene.complete("task");
    };
}
