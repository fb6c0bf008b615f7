//! Generated decisions are varied, survive storage, and shrink.

use std::collections::BTreeSet;
use std::path::Path;

use twinrun_bpmn::dmn::{Decision, HitPolicy, Logic};
use twinrun_core::search::CaseKind;
use twinrun_generators::Feature::{self, DecisionTask, ExclusiveGateway, ServiceTask};
use twinrun_generators::case::Model;
use twinrun_generators::smaller::shrink;
use twinrun_generators::{Case, Options, generate};

use crate::generated_paths::play;

fn cases() -> impl Iterator<Item = Case> {
    let features = [ServiceTask, ExclusiveGateway, DecisionTask, Feature::Decision];
    let options = Options { features: features.into_iter().collect() };
    (0..150).map(move |number| generate(1, number, &options))
}

fn decisions(case: &Case) -> impl Iterator<Item = &Decision> {
    case.models.iter().filter_map(Model::decisions).flat_map(|graph| &graph.decisions)
}

fn policy(decision: &Decision) -> Option<HitPolicy> {
    if let Logic::Table(table) = &decision.logic { Some(table.hit_policy) } else { None }
}

#[test]
fn they_have_every_hit_policy_literals_and_requirements_and_raise_no_incident() {
    let (mut policies, mut has_requirement) = (BTreeSet::new(), false);
    for case in cases() {
        assert!(!play(&case).has_incident, "{:#?}", case.describe());
        policies.extend(decisions(&case).map(|it| format!("{:?}", policy(it))));
        has_requirement |= decisions(&case).any(|it| !it.requires.is_empty());
    }
    let expected = HitPolicy::ALL.map(Some).into_iter().chain([None]);
    assert_eq!(policies, expected.map(|it| format!("{it:?}")).collect());
    assert!(has_requirement);
}

#[test]
fn a_stored_case_keeps_its_decisions() {
    let case = cases().find(|case| decisions(case).count() > 1).unwrap();
    let read = Case::from_parts(case.to_parts(), Path::new("case")).unwrap();
    assert!(decisions(&read).eq(decisions(&case)));
}

#[test]
fn a_table_shrinks_to_one_rule_and_one_column() {
    let has_ranking =
        |case: &Case| decisions(case).any(|it| policy(it) == Some(HitPolicy::Priority));
    let case = cases().find(|case| has_ranking(case) && decisions(case).count() > 1).unwrap();
    let shrunk = shrink(case, &mut |case| has_ranking(case));
    let [Decision { logic: Logic::Table(table), .. }] = decisions(&shrunk).collect::<Vec<_>>()[..]
    else {
        panic!("{:#?}", shrunk.describe());
    };
    assert_eq!((table.rules.len(), table.inputs.len(), table.outputs.len()), (1, 1, 1));
}
