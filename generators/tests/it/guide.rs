//! Guided cases are repeatable, keep to the subject's limits, and meet more than unguided ones.

use std::collections::BTreeSet;

use twinrun_generators::{Case, Feature, Features, Guide, Options, Restrictions, generate};
use twinrun_reference::{Situation, World};

use crate::generated_paths::play;

fn guide(seed: u64, features: Features) -> Guide {
    Guide::new(seed, Options { features }, Restrictions::NONE, Guide::USUAL_CANDIDATES)
}

/// What the reference model meets in the first steps of a case.
fn situations(case: &Case, step_count: usize) -> Vec<Situation> {
    let mut world = World::before(case.into());
    world.note_situations();
    world.play(case.steps.iter().take(step_count).map(|step| &step.action), |_, _| false);
    world.take_situations()
}

#[test]
fn a_case_does_not_depend_on_which_others_were_made_or_on_how_many_threads() {
    let text = |guide: &Guide, number| {
        let case = guide.case(number);
        format!("{:?}", (twinrun_core::search::CaseKind::describe(&case), case.steps))
    };
    let in_order = guide(5, Features::all());
    let expected: Vec<_> = (1..=60).map(|number| text(&in_order, number)).collect();
    assert_eq!(text(&guide(5, Features::all()), 60), expected[59]);
    assert_ne!(text(&guide(6, Features::all()), 60), expected[59]);

    let shared = guide(5, Features::all());
    std::thread::scope(|scope| {
        for first in 1..=3 {
            let (shared, expected) = (&shared, &expected);
            scope.spawn(move || {
                for number in (first..=60).step_by(3) {
                    assert_eq!(text(shared, number), expected[number as usize - 1]);
                }
            });
        }
    });
}

#[test]
fn one_candidate_gives_the_generators_own_case() {
    let unguided = Guide::new(5, Options::default(), Restrictions::NONE, 1);
    assert_eq!(unguided.case(77).steps, generate(5, 77, &Options::default()).steps);
}

#[test]
fn guided_cases_meet_more_situations_in_as_many_steps() {
    let count = |case: &dyn Fn(u64) -> Case| {
        (1..=200).flat_map(|it| situations(&case(it), 12)).collect::<BTreeSet<_>>().len()
    };
    let guide = guide(5, Features::all());
    let guided = count(&|number| guide.case(number));
    let unguided = count(&|number| generate(5, number, &Options::default()));
    assert!(guided * 10 > unguided * 11, "{guided} against {unguided}");
}

#[test]
fn guided_cases_come_to_rest_and_use_only_what_is_allowed() {
    let features = Features::all().without(Feature::Race).without(Feature::MessageEvent);
    let guide = guide(5, features);
    for number in 1..=100 {
        let case = guide.case(number);
        assert!(!play(&case).spins, "case {number}");
        assert_eq!(case.needs().intersection(features), case.needs(), "case {number}");
    }
}

#[test]
fn guided_cases_keep_to_an_engines_restrictions() {
    let restrictions = Restrictions {
        dialect: twinrun_bpmn::xml::Dialect::Python,
        clock_resolution_ms: 1_000,
        ignores_keys: true,
        ..Restrictions::NONE
    };
    let options = Options { features: crate::generated_models::core_features() };
    let guide = Guide::new(5, options, restrictions.clone(), Guide::USUAL_CANDIDATES);
    for number in 1..=60 {
        assert_eq!(restrictions.objection(&guide.case(number)), None, "case {number}");
    }
}
