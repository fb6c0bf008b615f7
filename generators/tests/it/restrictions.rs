//! Cases for engines that cannot take everything.

use std::path::Path;

use twinrun_bpmn::xml::Dialect;
use twinrun_core::search::CaseKind;
use twinrun_generators::case::Action;
use twinrun_generators::observation::Active;
use twinrun_generators::reference::World;
use twinrun_generators::{
    Case, Exclusion, Feature, Features, Options, Restrictions, generate, trials,
};

const FEATURES: &str = "service-task user-task script-task receive-task exclusive-gateway \
    parallel-gateway event-based-gateway sub-process event-sub-process call-activity call-binding \
    parallel-multi-instance sequential-multi-instance completion-condition message-event \
    message-throw timer-event timer-date timer-cycle timer-cron signal-event error-event \
    escalation-event typed-start catch-event boundary-event non-interrupting loop input-mapping \
    output-mapping result-variables several-instances cancel start-instructions set-variables";

fn options() -> Options {
    Options { features: FEATURES.split(' ').map(|it| it.parse::<Feature>().unwrap()).collect() }
}

fn cases(restrictions: &Restrictions, count: u64) -> impl Iterator<Item = Case> {
    (1..=count).map(|number| restrictions.generate(3, number, &options()))
}

/// The elements that are live after each step, on the reference model.
fn course(case: &Case) -> Vec<Vec<String>> {
    fn collect(active: &Active, ids: &mut Vec<String>) {
        ids.push(active.element.to_string());
        active.children.iter().for_each(|child| collect(child, ids));
    }
    let mut world = World::before(case.into());
    let live_after = |step: &twinrun_generators::case::Step| {
        world.take(&step.action);
        world.run_until_idle();
        let mut ids = Vec::new();
        world.instances().iter().for_each(|instance| collect(&instance.root, &mut ids));
        ids.sort();
        ids
    };
    case.steps.iter().map(live_after).collect()
}

#[test]
fn a_case_is_stored_in_its_dialect_and_means_the_same_when_read_back() {
    for dialect in [Dialect::Camunda7, Dialect::Flowable] {
        let restrictions = Restrictions { dialect, ignores_keys: true, ..Restrictions::NONE };
        for case in cases(&restrictions, 60) {
            assert_eq!(restrictions.objection(&case), None);
            let parts = case.to_parts();
            let text = String::from_utf8(parts.files[0].1.clone()).unwrap();
            let names_dialect = text.contains(&format!("dialect=\"{dialect}\""));
            assert!(names_dialect && !text.contains("zeebe"), "{text}");
            let read = Case::from_parts(parts, Path::new("")).unwrap();
            assert_eq!(restrictions.objection(&read), None, "{text}");
            assert_eq!(course(&read), course(&case), "{text}");
        }
    }
}

#[test]
fn a_dialect_gets_what_it_can_say_only_in_some_places() {
    for (dialect, text) in [
        (Dialect::Camunda7, "output-mapping"),
        (Dialect::Camunda7, "start-timer"),
        (Dialect::Flowable, "start-timer"),
    ] {
        let restrictions = Restrictions { dialect, ignores_keys: true, ..Restrictions::NONE };
        let wanted: Exclusion = text.parse().unwrap();
        let has_it = |it: Case| wanted.applies_to(&it) && restrictions.objection(&it).is_none();
        assert!(cases(&restrictions, 300).any(has_it), "{text} in {dialect}");
    }
}

#[test]
fn no_restriction_changes_no_case() {
    for (number, case) in (1..).zip(cases(&Restrictions::NONE, 10)) {
        assert_eq!(case.describe(), generate(3, number, &options()).describe());
    }
}

#[test]
fn an_excluded_combination_is_left_out_and_its_parts_stay() {
    for text in [
        "boundary-event on multi-instance",
        "catch-timer after event-based-gateway",
        "user-task in call-activity",
        "cancel with sub-process+multi-instance",
        "start-at with user-task",
        "local-variables with user-task",
    ] {
        let exclusion: Exclusion = text.parse().unwrap();
        assert!(cases(&Restrictions::NONE, 150).any(|it| exclusion.applies_to(&it)), "{text}");
        let restrictions =
            Restrictions { exclusions: vec![exclusion.clone()], ..Restrictions::NONE };
        let drawn: Vec<_> = cases(&restrictions, 150).collect();
        assert!(!drawn.iter().any(|it| exclusion.applies_to(it)), "{text}");
        for side in text.split(' ').step_by(2).map(|it| it.parse::<Exclusion>().unwrap()) {
            assert!(drawn.iter().any(|it| side.applies_to(it)), "{side} of {text}");
        }
    }
}

#[test]
fn an_exclusion_that_could_never_apply_is_refused() {
    for (text, cause) in [
        ("two-tokens with cancel", "`two-tokens` names no kind"),
        ("cancel in sub-process", "can only stand by `with`"),
        ("user-task near sub-process", "none of on, in, after and with"),
        ("user-task on", "not of the form"),
    ] {
        let error = text.parse::<Exclusion>().unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_clock_moves_in_ticks_and_still_stops_just_before_a_due_time() {
    let restrictions = Restrictions { clock_resolution_ms: 1_000, ..Restrictions::NONE };
    let steps = cases(&restrictions, 150).flat_map(|case| case.steps);
    let moves: Vec<_> = steps
        .filter_map(|step| if let Action::Advance { ms } = step.action { Some(ms) } else { None })
        .collect();
    assert!(moves.iter().all(|ms| ms % 1_000 == 0));
    assert!(moves.iter().any(|ms| ms % 60_000 == 59_000));
}

#[test]
fn each_kind_of_element_is_in_the_cases_that_try_it() {
    let of_elements: Features =
        twinrun_bpmn::node_kinds::all_features().map(|it| it.parse().unwrap()).collect();
    for feature in of_elements.iter() {
        let cases = trials(feature, Features::all(), &Restrictions::NONE);
        assert!(cases.iter().all(|case| case.needs().has(feature)), "{feature}");
    }
}
