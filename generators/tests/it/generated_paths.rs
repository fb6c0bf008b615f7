//! Generated paths are repeatable, take effect, and keep to what a subject can be asked.

use std::collections::BTreeSet;

use arbitrary::{Arbitrary, Unstructured};
use twinrun_generators::case::{Action, Command, Liveness, Schedule};
use twinrun_generators::observation::Active;
use twinrun_generators::transcript::Reply;
use twinrun_generators::{Case, Choices, Feature, Features, Options, generate};
use twinrun_reference::World;

use crate::generated_models::core_features;

/// What the reference model makes of a case in which every step runs until idle.
#[derive(Default)]
pub struct Played {
    pub completed: BTreeSet<String>,
    /// How many distinct flow nodes were activated.
    pub executed_count: usize,
    pub accepted_count: usize,
    pub rejected_count: usize,
    pub has_incident: bool,
    pub spins: bool,
}

pub fn play(case: &Case) -> Played {
    fn has_incident(active: &Active) -> bool {
        !active.incidents.is_empty() || active.children.iter().any(has_incident)
    }
    let mut played = Played::default();
    let mut world = World::before(case.into());
    let ending = world.play(case.steps.iter().map(|step| &step.action), |world, reply| {
        match reply {
            Some(Reply::Rejected(_)) => played.rejected_count += 1,
            reply => played.accepted_count += usize::from(reply.is_some()),
        }
        let observation = world.observe();
        played.has_incident |= observation.instances.iter().any(|it| has_incident(&it.root));
        played.completed.extend(observation.completed.iter().map(|(_, id)| id.to_string()));
        false
    });
    played.spins = ending != twinrun_reference::Played::ToTheEnd;
    played.executed_count = world.reached().len();
    played
}

fn cases(count: u64, features: Features) -> impl Iterator<Item = Case> {
    (0..count).map(move |number| generate(2, 5 * number, &Options { features }))
}

fn median(mut numbers: Vec<usize>) -> usize {
    numbers.sort_unstable();
    numbers[numbers.len() / 2]
}

fn verbs(cases: impl Iterator<Item = Case>) -> Vec<&'static str> {
    let verbs: BTreeSet<_> =
        cases.flat_map(|case| case.steps).map(|step| step.action.name()).collect();
    verbs.into_iter().collect()
}

#[test]
fn a_seed_and_a_number_give_one_case() {
    let text = |seed, number| format!("{:?}", generate(seed, number, &Options::default()));
    for number in [0, 1, 77, u64::MAX] {
        assert_eq!(text(5, number), text(5, number));
        assert_ne!(text(5, number), text(6, number));
    }
}

#[test]
fn later_cases_are_larger_up_to_a_bound() {
    let size = |first: u64| {
        median(
            (first..first + 60)
                .map(|number| generate(3, number, &Options::default()).flow_nodes())
                .collect(),
        )
    };
    assert!(size(0) < size(1 << 20));
    assert!(size(1 << 60) < 80);
}

#[test]
fn the_median_case_does_much_and_every_case_comes_to_rest() {
    let played: Vec<_> = cases(1_000, Features::all()).map(|case| play(&case)).collect();
    assert!(median(played.iter().map(|it| it.executed_count).collect()) >= 12);
    assert!(median(played.iter().map(|it| it.accepted_count).collect()) >= 10);
    assert!(played.iter().all(|it| !it.spins));
}

#[test]
fn paths_have_every_command_and_scheduling_choice() {
    insta::assert_snapshot!(verbs(cases(1_000, Features::all())).join("\n"));
}

#[test]
fn paths_for_a_weak_engine_are_calm_and_raise_nothing() {
    for (case, number) in cases(600, core_features()).zip(0..) {
        let played = play(&case);
        assert!(!played.has_incident && played.rejected_count == 0, "number {number}");
        assert!(
            case.settings == Default::default() && case.steps.iter().all(|it| it.run.is_none())
        );
        let creations = case.steps.iter().filter(|step| step.action.name() == "create");
        assert_eq!(creations.count(), 1, "number {number}");
    }
    assert_eq!(
        verbs(cases(600, core_features())),
        ["advance", "complete_job", "create", "throw_error"]
    );
}

#[test]
fn a_feature_that_is_off_leaves_its_steps_out() {
    use Feature::*;
    let features =
        [Cancel, Modify, Migrate, FailJob, Snapshot, Restart, Failover, InjectedError, EndedTarget];
    let features = features.into_iter().fold(Features::all(), Features::without);
    let gone = [
        "cancel",
        "modify",
        "migrate",
        "fail_job",
        "snapshot",
        "restart",
        "failover",
        "inject_error",
    ];
    for step in cases(500, features).flat_map(|case| case.steps) {
        assert!(!gone.contains(&step.action.name()), "{step:?}");
        if let Action::Client(command) = step.action {
            assert!(command.targets().iter().all(|target| target.which != Liveness::Ended));
        }
    }
}

#[test]
fn with_several_partitions_no_command_races_a_deployment_or_deletion() {
    for case in cases(1_500, Features::all()).filter(|case| case.settings.partitions > 1) {
        for race in case.steps.split_inclusive(|step| step.run.is_none()) {
            let others = race.iter().filter(|step| !matches!(step.action, Action::Schedule(_)));
            let changes_definitions = others.clone().any(|step| {
                matches!(
                    step.action,
                    Action::Client(Command::Deploy { .. } | Command::DeleteDefinition { .. })
                )
            });
            assert!(!changes_definitions || others.count() == 1, "{race:?}");
        }
    }
}

#[test]
fn a_case_that_starts_as_the_current_release_never_upgrades() {
    for case in cases(500, Features::all()).filter(|case| !case.settings.earlier_release) {
        assert!(
            case.steps.iter().all(|step| step.action != Action::Schedule(Schedule::Upgrade {}))
        );
    }
}

#[test]
fn a_few_cases_have_hundreds_of_laps_or_dozens_of_choices() {
    use Feature::*;
    let features = [ServiceTask, ExclusiveGateway, Loop, ResultVariables, LongPath, LongModel];
    let cases: Vec<_> = cases(1_000, features.into_iter().collect()).collect();
    let long_paths = cases.iter().filter(|case| case.steps.len() > 200).count();
    let long_models = cases.iter().filter(|case| case.flow_nodes() > 80).count();
    assert!((1..20).contains(&long_paths), "{long_paths}");
    assert!((1..20).contains(&long_models), "{long_models}");
}

#[test]
fn any_bytes_are_a_case() {
    let mut choices = Choices::seeded(4, 0);
    let random =
        (0..200).map(|length| (0..length * 10).map(|_| choices.below(256) as u8).collect());
    for bytes in random.chain([vec![0; 5_000], vec![255; 5_000], vec![128; 5_000]]) {
        let case = Case::arbitrary(&mut Unstructured::new(&bytes)).unwrap();
        assert!(case.models[0].refusal().is_none() && !case.steps.is_empty(), "{bytes:?}");
    }
}
