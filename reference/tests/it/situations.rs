//! What a world says that it has met.

use std::collections::BTreeSet;

use twinrun_generators::{Options, generate};
use twinrun_reference::case::{Activation, Command, Label, Model, Settings, Target};
use twinrun_reference::transcript::Reply;
use twinrun_reference::{Situation, World};

use super::{at, complete, create, deploy, model, service, start};

fn one_task(id: &str) -> Model {
    model(&[start(), service(id)], &format!("start>{id}"))
}

/// A world that notes situations, after these commands.
fn after(model: Model, commands: &[Command<Target>]) -> World {
    let mut world = World::new(&[model], Settings::default());
    world.note_situations();
    for command in [deploy(), create()].iter().chain(commands) {
        world.send(command);
        assert!(world.run_until_idle());
    }
    world
}

fn root() -> Target {
    Target { instance: Label("a".into()), ..Target::default() }
}

#[test]
fn situations_depend_on_what_happens_and_not_on_names() {
    let met = |id, command| after(one_task(id), &[command]).take_situations();
    assert_eq!(met("pay", complete("pay")), met("ship", complete("ship")));
    assert_ne!(met("pay", complete("pay")), met("pay", Command::Cancel { at: root() }));
}

#[test]
fn a_clone_keeps_its_own_situations() {
    let mut world = after(one_task("pay"), &[]);
    let before = world.clone().take_situations();
    let mut ahead = world.clone();
    ahead.send(&complete("pay"));
    assert!(ahead.take_situations().len() > before.len());
    assert_eq!(world.take_situations(), before);
    assert_eq!(world.take_situations(), []);
}

#[test]
fn a_rollback_keeps_earlier_situations_and_those_of_the_rejection() {
    let activate = vec![Activation { element: "none".into(), ancestor: None, variables: vec![] }];
    let mut world = after(one_task("pay"), &[]);
    let before = world.clone().take_situations();
    let reply = world.send(&Command::Modify { at: root(), activate, terminate: vec![at("pay")] });
    assert!(matches!(reply, Some(Reply::Rejected(_))));
    let met = world.take_situations();
    assert!(met.len() > before.len() && before.iter().all(|it| met.contains(it)));
}

#[test]
fn noting_changes_nothing_and_generated_cases_meet_many_situations() {
    let mut all = BTreeSet::<Situation>::new();
    for number in 0..300 {
        let case = generate(1, number, &Options::default());
        let mut plain = World::before((&case).into());
        let mut noting = plain.clone();
        noting.note_situations();
        for step in &case.steps {
            assert_eq!(noting.take(&step.action), plain.take(&step.action));
            assert_eq!(noting.settle(3000), plain.settle(3000));
            assert_eq!(noting.fingerprint(), plain.fingerprint());
        }
        assert_eq!(plain.take_situations(), []);
        all.extend(noting.take_situations());
    }
    assert!((1000..5000).contains(&all.len()), "{} situations", all.len());
}
