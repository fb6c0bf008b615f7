//! The subscription handshake between two partitions, when sends are lost, repeated or overtaken.

use twinrun_engine::Key;
use twinrun_engine::records::{Creation, MessageCommand, ProcessInstanceCommand};

use super::messages::CATCH;
use super::scene::{Scene, message, newest};
use super::scenes;

const REMINDERS: &str = r#"<startEvent id="start"/>
    <boundaryEvent id="reminder" attachedToRef="task" cancelActivity="false">
      <messageEventDefinition messageRef="m"/>
    </boundaryEvent>
    jobs task
    start -> task"#;

/// Lets instances wait on the first partition, and has the second send one of them a message.
fn send_to_one_of(
    scene: &mut Scene,
    model: &str,
    instances: usize,
) -> Vec<twinrun_engine::InterPartitionCommand> {
    scene.deploy(model);
    (0..instances).for_each(|_| scene.create(newest("p")));
    scene.forget_log();
    scene.queue(Key::NONE, MessageCommand::Publish(Box::new(message(1000, ""))));
    scene.hold()
}

scenes! {
    a_resent_message_triggers_once: 2, |scene| {
        let delivery = send_to_one_of(scene, REMINDERS, 1);
        scene.deliver(delivery);
        scene.hold();
    };

    messages_with_no_time_to_live_wait_for_a_busy_subscription: 2, |scene| {
        let delivery = send_to_one_of(scene, REMINDERS, 1);
        for payload in [r#""n": 2"#, r#""n": 3"#] {
            scene.queue(Key::NONE, MessageCommand::Publish(Box::new(message(0, payload))));
        }
        scene.process();
        scene.deliver(delivery);
    };

    a_held_message_is_dropped_when_the_subscription_takes_no_more: 2, |scene| {
        let delivery = send_to_one_of(scene, CATCH, 1);
        scene.queue(Key::NONE, MessageCommand::Publish(Box::new(message(0, ""))));
        scene.process();
        scene.deliver(delivery);
    };

    a_lost_receipt_does_not_free_the_message_for_another_instance: 2, |scene| {
        let delivery = send_to_one_of(scene, CATCH, 2);
        scene.deliver(delivery);
        scene.hold();
    };

    a_refused_message_goes_to_another_instance: 2, |scene| {
        let delivery = send_to_one_of(scene, CATCH, 2);
        scene.queue(scene.key("p"), ProcessInstanceCommand::Cancel);
        scene.hold();
        scene.deliver(delivery);
    };

    a_close_that_overtakes_its_open_leaves_nothing: 2, |scene| {
        scene.deploy(CATCH);
        scene.forget_log();
        scene.queue_creation(Creation { definition: newest("p"), ..Creation::default() });
        let open = scene.hold();
        scene.run(scene.key("p"), ProcessInstanceCommand::Cancel);
        scene.deliver(open);
    };

    an_open_that_another_close_overtakes_is_sent_again: 2, |scene| {
        scene.deploy(CATCH);
        scene.create(newest("p"));
        scene.forget_log();
        scene.queue_creation(Creation { definition: newest("p"), ..Creation::default() });
        let open = scene.hold();
        scene.queue(scene.key("p"), ProcessInstanceCommand::Cancel);
        let close = scene.hold();
        scene.deliver([close, open].concat());
    };

    every_send_can_arrive_again_after_the_end: 2, |scene| {
        let delivery = send_to_one_of(scene, CATCH, 1);
        scene.deliver(delivery);
        scene.settle();
        scene.forget_log();
        let past = scene.lines().delivered.clone();
        scene.deliver(past);
    };
}
