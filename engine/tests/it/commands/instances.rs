//! Creating, modifying and migrating instances.

use twinrun_engine::records::{
    Activation, Creation, Migration, MigrationCommand, Modification, ModificationCommand,
    ProcessInstanceCommand,
};

use super::messages::MESSAGE_START;
use super::scene::{Scene, message, newest};
use super::scenes;
use crate::elements::script::variables;

const NESTED: &str = r#"<startEvent id="start"/>
    jobs first
    <subProcess id="sub"><startEvent id="inner_start"/>
      jobs inner last
      inner_start -> inner -> last
    </subProcess>
    <boundaryEvent id="stop" attachedToRef="sub"><messageEventDefinition messageRef="m"/></boundaryEvent>
    start -> first -> sub"#;

fn start_inside(scene: &mut Scene, start_at: &str) {
    let start_instructions = vec![start_at.into()];
    let variables = variables(r#""n": 1"#);
    scene.queue_creation(Creation {
        definition: newest("p"),
        variables,
        start_instructions,
        await_result: true,
    });
    scene.settle();
}

fn activation(element_id: &str) -> Activation {
    Activation { element_id: element_id.into(), ..Activation::default() }
}

fn modify(scene: &mut Scene, activate: Vec<Activation>, terminate: &[&str]) {
    let terminate = terminate.iter().map(|id| scene.key(id)).collect();
    scene.run(scene.key("p"), ModificationCommand::Modify(Modification { activate, terminate }));
}

fn migrate(scene: &mut Scene, target: &str, mappings: &[(&str, &str)]) {
    let mappings = mappings.iter().map(|&(from, to)| (from.into(), to.into())).collect();
    let migration = Migration { target: newest(target), mappings };
    scene.run(scene.key("p"), MigrationCommand::Migrate(Box::new(migration)));
}

/// An instance waits in the subprocess.
fn nested(scene: &mut Scene) {
    scene.deploy(NESTED);
    start_inside(scene, "inner");
    scene.forget_log();
}

scenes! {
    start_instructions_make_their_scopes_and_the_result_is_awaited: 1, |scene| {
        scene.deploy(NESTED);
        scene.forget_log();
        start_inside(scene, "stop");
        start_inside(scene, "last");
        scene.complete("last");
    };

    a_terminated_instance_gives_no_result: 1, |scene| {
        nested(scene);
        scene.run(scene.key("p"), ProcessInstanceCommand::Cancel);
    };

    a_modification_moves_a_token_and_ends_the_scope_that_it_empties: 1, |scene| {
        nested(scene);
        let variables = vec![(None, variables(r#""n": 2"#))];
        modify(scene, vec![Activation { variables, ..activation("first") }], &["inner"]);
    };

    a_modification_cannot_add_to_what_it_terminates: 1, |scene| {
        nested(scene);
        modify(scene, vec![activation("last")], &["sub"]);
    };

    several_instances_of_a_scope_need_an_ancestor: 1, |scene| {
        nested(scene);
        let under = |scene: &Scene, id| Activation { ancestor_scope_key: Some(scene.key(id)), ..activation("last") };
        modify(scene, vec![under(scene, "p")], &[]);
        modify(scene, vec![activation("last")], &[]);
        modify(scene, vec![under(scene, "sub")], &[]);
    };

    a_migration_keeps_a_mapped_subscription: 1, |scene| {
        nested(scene);
        scene.deploy(&NESTED.replace("stop", "halt"));
        migrate(scene, "p", &[("sub", "sub"), ("inner", "last"), ("stop", "halt")]);
        scene.publish(message(0, ""));
    };

    a_rejected_migration_closes_no_subscription: 1, |scene| {
        nested(scene);
        migrate(scene, "p", &[("sub", "sub")]);
        migrate(scene, "p", &[("sub", "sub"), ("inner", "first")]);
        migrate(scene, "p", &[("sub", "sub"), ("inner", "inner_start")]);
        migrate(scene, "p", &[("sub", "sub"), ("sub", "sub")]);
        scene.publish(message(0, ""));
    };

    a_start_lock_moves_with_its_instance: 1, |scene| {
        scene.deploy(MESSAGE_START);
        scene.publish(message(0, ""));
        let renamed = MESSAGE_START.replace("start ", "begin ").replace("\"start\"", "\"begin\"");
        scene.deploy(&format!("{MESSAGE_START}\nprocess q\n{}", renamed.replace("task", "work")));
        scene.forget_log();
        migrate(scene, "q", &[("task", "work")]);
        scene.publish(message(0, ""));
    };
}
