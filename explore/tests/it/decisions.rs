//! Tasks that call decision tables.

use twinrun_bpmn::Expression;
use twinrun_bpmn::dmn::{Decision, DecisionGraph, HitPolicy, Input, Logic, Output, Rule, Table};
use twinrun_bpmn::feel::UnaryTests;
use twinrun_explore::{Exploration, explore};
use twinrun_reference::case::Model;

use crate::drawn::{group_of, script};
use crate::explore::{process, said};

const ROUTES: &str =
    r#"start > rate > xor; xor > a > end1 ? risk = "high"; xor > end2 ? risk = "low""#;

/// The decision `risk_level`, which reads `amount`.
fn table(rules: &[(&str, &str)]) -> Model {
    let feel = |source: &str| Expression::parse(&format!("={source}")).unwrap();
    let rule = |(test, result): &(&str, &str)| {
        Rule::new(vec![UnaryTests::parse(test).unwrap()], vec![feel(&format!("\"{result}\""))])
    };
    let table = Table {
        hit_policy: HitPolicy::Unique,
        inputs: vec![Input::new(feel("amount"))],
        outputs: vec![Output::new("risk")],
        rules: rules.iter().map(rule).collect(),
    };
    let graph = DecisionGraph::new("risks", vec![Decision::new("risk_level", Logic::Table(table))]);
    Model::of_decisions("risk.dmn".into(), &graph)
}

fn explored(paths: &str, id: &str, extra: &str, rules: &[(&str, &str)]) -> Exploration {
    let task = format!(
        r#"<businessRuleTask id="rate"><extensionElements><zeebe:calledDecision decisionId="{id}"
        resultVariable="risk"/></extensionElements></businessRuleTask>{extra}"#
    );
    explore(&group_of(&[process("p", paths, &task), table(rules)]), 1)
}

const WHOLE: [(&str, &str); 2] = [("< 1000", "low"), (">= 1000", "high")];

#[test]
fn a_whole_table_whose_results_all_have_a_flow_is_proved() {
    let exploration = explored(ROUTES, "risk_level", "", &WHOLE);
    assert!(exploration.is_proved(), "{}", said(&exploration));
}

#[test]
fn a_wrong_id_is_a_finding_and_an_unknown_one_is_assumed() {
    let row = "start > rate > end";
    assert_eq!(said(&explored(row, "risk_levle", "", &WHOLE)), "missing-decision rate+");
    assert_eq!(said(&explored(row, "risks", "", &WHOLE)), "missing-decision rate+");
    let assumed = explored(ROUTES, "elsewhere", "", &WHOLE);
    assert_eq!(said(&assumed), "missing-decision rate?, no-flow-taken xor?, sampled");
    assert_eq!(assumed.unreached, []);
}

#[test]
fn a_gap_is_a_note_and_an_overlap_an_incident() {
    let gap = explored(ROUTES, "risk_level", "", &[("< 1000", "low"), ("> 1000", "high")]);
    assert_eq!(said(&gap), "decision-gap rate?, sampled");
    assert!(gap.findings[0].message.contains("when amount is 1000"), "{}", gap.findings[0].message);
    let rules = [("<= 1000", "low"), (">= 1000", "high")];
    let overlap = explored(ROUTES, "risk_level", "", &rules);
    assert_eq!(said(&overlap), "incident rate+");
    assert!(
        overlap.findings[0].message.contains("rules 1 and 2"),
        "{}",
        overlap.findings[0].message
    );
    // No run has the input on which the rules overlap.
    let fixed =
        explored("start > set > rate > end", "risk_level", &script("set", "amount", "5"), &rules);
    assert_eq!(said(&fixed), "");
}

#[test]
fn a_branch_that_no_result_takes_and_a_result_that_no_branch_takes() {
    let dead = explored(
        &format!(r#"{ROUTES}; xor > b > end3 ? risk = "medium""#),
        "risk_level",
        "",
        &WHOLE,
    );
    assert_eq!(said(&dead), "unreachable b");
    let rules = [("< 10", "none"), ("[10..1000)", "low"), (">= 1000", "high")];
    assert_eq!(said(&explored(ROUTES, "risk_level", "", &rules)), "incident xor+");
}
