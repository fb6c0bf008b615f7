//! Values that grow with each lap of a loop, and values that are merely large.

use twinrun_reference::case::Settings;
use twinrun_reference::observation::Sight;
use twinrun_reference::transcript::Happening;
use twinrun_reference::{Verdict, World};

use super::judge::{transcript, verdict_by};
use super::*;

fn mapping(id: &str, outputs: &[(&str, &str)]) -> String {
    let output = |(source, target): &(&str, &str)| {
        format!(r#"<zeebe:output source="{source}" target="{target}"/>"#)
    };
    let outputs: String = outputs.iter().map(output).collect();
    let mappings = extensions(&format!("<zeebe:ioMapping>{outputs}</zeebe:ioMapping>"));
    node("intermediateThrowEvent", id, &mappings)
}

/// A task that puts one `element` in `x` for each item of `input`.
fn collecting(id: &str, input: &str, element: &str) -> String {
    let attributes =
        format!(r#"inputCollection="{input}" outputCollection="x" outputElement="{element}""#);
    let inside = extensions(&format!("<zeebe:loopCharacteristics {attributes}/>"));
    node("task", id, &node("multiInstanceLoopCharacteristics", &format!("{id}_loop"), &inside))
}

/// A loop that copies `x` to `y`, runs `grow`, and waits for a job.
fn looping(grow: String) -> Model {
    let copy = mapping("copy", &[("=x", "y")]);
    let nodes = [start(), script("first", "=&quot;ab&quot;"), copy, grow, service("wait")];
    model(&nodes, "start>first>copy>grow>wait>copy")
}

/// The laps after which a world still goes idle.
fn idle_laps(mut world: World) -> usize {
    world.send(&deploy());
    let commands = [create()].into_iter().chain(std::iter::repeat_n(complete("wait"), 1_000));
    let goes_idle = |command: &Command<Target>| {
        world.send(command);
        world.run_until_idle()
    };
    let laps = commands.take_while(goes_idle).count();
    assert!(world.has_oversized_value() && !world.step() && !world.run_until_idle());
    laps
}

fn walk(model: Model) -> World {
    let mut world = World::new(&[model], Settings::default());
    world.trust_vouched_files();
    world
}

#[test]
fn a_walk_ends_at_a_modest_size_whatever_doubles_a_value() {
    let ad_hoc = r#"<zeebe:adHoc activeElementsCollection="=[&quot;a&quot;, &quot;b&quot;]"
        outputCollection="x" outputElement="=if true then y else 0"/>"#;
    let ad_hoc = [extensions(ad_hoc), node("task", "a", ""), node("task", "b", "")].concat();
    for grow in [
        script("grow", "=x + x"),
        script("grow", "=[x, x]"),
        mapping("grow", &[("=y", "z.a"), ("=y", "z.b"), ("=z", "x")]),
        collecting("grow", "=[1, 2]", "=if true then y else 0"),
        node("adHocSubProcess", "grow", &ad_hoc),
    ] {
        let laps = idle_laps(walk(looping(grow.clone()).vouched()));
        assert!((12..16).contains(&laps), "{laps} laps of {grow}");
    }
}

#[test]
fn a_value_cannot_nest_for_ever() {
    let grow = mapping("grow", &[("=y", "z.a"), ("=z", "x")]);
    assert_eq!(idle_laps(walk(looping(grow))), 512);
}

#[test]
fn a_users_model_may_build_what_fits_in_a_batch() {
    // Lap 20 builds 2 MiB, and the next would fill a whole batch.
    assert_eq!(idle_laps(walk(looping(script("grow", "=x + x")))), 20);
}

#[test]
fn the_judge_abstains_from_the_step_that_builds_an_oversized_value() {
    let model = looping(script("grow", "=x + x"));
    let commands = [vec![create()], vec![complete("wait"); 20]].concat();
    let mut entries = transcript(&model, &commands);
    let verdict = |entries: &[_]| verdict_by(&model, entries, Sight::FULL, &[]);
    let last = entries.len() - 1;
    assert_eq!(verdict(&entries[..last - 1]), Verdict::Allowed);
    assert_eq!(entries[last].happening, Happening::NeverIdle);
    assert_eq!(verdict(&entries), Verdict::Abstained { step: 21 });
    entries[last].happening = entries[last - 2].happening.clone();
    assert_eq!(verdict(&entries), Verdict::Abstained { step: 21 });
}
