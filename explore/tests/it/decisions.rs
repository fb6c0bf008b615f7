//! Tasks that call decision tables.

use twinrun_bpmn::Expression;
use twinrun_bpmn::dmn::{Decision, DecisionGraph, HitPolicy, Input, Logic, Output, Rule, Table};
use twinrun_bpmn::feel::UnaryTests;
use twinrun_explore::{Exploration, explore};
use twinrun_reference::case::Model;

use crate::drawn::{group_of, input, script, task};
use crate::explore::{process, said};

const ROUTES: &str =
    r#"start > rate > xor; xor > a > end1 ? risk = "high"; xor > end2 ? risk = "low""#;

fn feel(source: &str) -> Expression {
    Expression::parse(&format!("={source}")).unwrap()
}

/// A table that reads `amount`, with a test and a string for each rule.
fn table(rules: &[(&str, &str)]) -> Table {
    let rule = |(test, result): &(&str, &str)| {
        Rule::new(vec![UnaryTests::parse(test).unwrap()], vec![feel(&format!("\"{result}\""))])
    };
    Table {
        hit_policy: HitPolicy::Unique,
        inputs: vec![Input::new(feel("amount"))],
        outputs: vec![Output::new("risk")],
        rules: rules.iter().map(rule).collect(),
    }
}

/// The table is the decision `risk_level`, and the task `rate` calls `id`.
fn explored_with(paths: &str, id: &str, extra: &str, table: Table) -> Exploration {
    let task = format!(
        r#"<businessRuleTask id="rate"><extensionElements><zeebe:calledDecision decisionId="{id}"
        resultVariable="risk"/></extensionElements></businessRuleTask>{extra}"#
    );
    let graph = DecisionGraph::new("risks", vec![Decision::new("risk_level", Logic::Table(table))]);
    let decisions = Model::of_decisions("risk.dmn".into(), &graph);
    explore(&group_of(&[process("p", paths, &task), decisions]), 1)
}

fn explored(paths: &str, id: &str, extra: &str, rules: &[(&str, &str)]) -> Exploration {
    explored_with(paths, id, extra, table(rules))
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

#[test]
fn a_table_with_a_computed_column_is_proved_only_if_its_rules_cannot_overlap() {
    let said_of = |column: &str, rules: &[(&str, &str)]| {
        let table = Table { inputs: vec![Input::new(feel(column))], ..table(rules) };
        said(&explored_with("start > rate > end", "risk_level", "", table))
    };
    let overlapping = [("<= 1000", "low"), (">= 1000", "high")];
    assert_eq!(said_of("price * count", &WHOLE), "");
    assert_eq!(said_of("price * count", &overlapping), "incident rate+");
    assert_eq!(said_of("string length(name)", &overlapping), "sampled");
}

#[test]
fn a_table_that_collects_gives_null_if_no_rule_matches() {
    let each = r#"<multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics
        inputCollection="=risk"/></extensionElements></multiInstanceLoopCharacteristics></serviceTask>"#;
    let each = task("a", "").replace("</serviceTask>", each);
    let said_of = |rules: &[(&str, &str)]| {
        let table = Table { hit_policy: HitPolicy::Collect(None), ..table(rules) };
        said(&explored_with("start > rate > a > end", "risk_level", &each, table))
    };
    assert_eq!(said_of(&WHOLE), "");
    assert_eq!(said_of(&WHOLE[..1]), "incident a?, sampled");
}

#[test]
fn computed_results_still_have_the_keys_of_their_outputs() {
    let said_of = |result: &str, read: &str| {
        let table = Table {
            hit_policy: HitPolicy::Collect(None),
            outputs: vec![Output::new("score"), Output::new("reason")],
            rules: vec![Rule::new(
                vec![UnaryTests::parse("-").unwrap()],
                vec![feel(result), feel("1")],
            )],
            ..table(&[])
        };
        let reader = task("a", &input("total", read));
        said(&explored_with("start > rate > a > end", "risk_level", &reader, table))
    };
    assert_eq!(said_of("amount * 2", "sum(risk.score)"), "");
    assert_eq!(said_of("amount * 2", "sum(risk.points)"), "unset-variable a+");
    assert_eq!(said_of("flor(amount)", "sum(risk.score)"), "unknown-function rate+");
}

#[test]
fn a_decision_whose_id_is_computed_is_not_examined_and_so_not_proved() {
    let id = "=if fast then &quot;risk_level&quot; else &quot;risk_level&quot;";
    assert_eq!(said(&explored("start > rate > end", id, "", &WHOLE)), "sampled");
}
