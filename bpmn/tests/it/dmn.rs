//! Decisions: hit policies, requirements, refusals, and the search for gaps and overlaps.

use std::collections::BTreeSet;

use twinrun_bpmn::dmn::{self, Aggregation, Decision, DecisionGraph, HitPolicy, Logic};
use twinrun_bpmn::dmn::{Input, Output, Rule, Table};
use twinrun_bpmn::feel::UnaryTests;
use twinrun_bpmn::{Expression, Value, Variables};

fn feel(source: &str) -> Expression {
    Expression::parse(&format!("={source}")).unwrap()
}

/// The first row has the input expressions, and each other row ends with its result.
fn table(hit_policy: HitPolicy, rows: &str) -> Table {
    let mut rows = rows.split(';').map(|row| row.split('|').map(str::trim).collect::<Vec<_>>());
    let inputs = rows.next().unwrap().into_iter().map(|it| Input::new(feel(it))).collect();
    let rules = rows.map(|mut cells| {
        let result = feel(cells.pop().unwrap());
        Rule::new(
            cells.into_iter().map(|it| UnaryTests::parse(it).unwrap()).collect(),
            vec![result],
        )
    });
    Table { hit_policy, inputs, outputs: vec![Output::new("out")], rules: rules.collect() }
}

/// A graph with one table, `d`, that has been written and read again.
fn graph(table: Table) -> DecisionGraph {
    let graph = DecisionGraph::new("g", vec![Decision::new("d", Logic::Table(table))]);
    dmn::read(dmn::write(&graph).as_bytes()).unwrap()
}

fn file(content: &str) -> String {
    format!(
        "<definitions xmlns=\"https://www.omg.org/spec/DMN/20191111/MODEL/\" id=\"g\" name=\"g\" \
         namespace=\"n\">\n{content}</definitions>"
    )
}

fn literal(source: &str) -> String {
    format!("<literalExpression><text>{source}</text></literalExpression>")
}

fn decision(id: &str, requires: &[&str], content: &str) -> String {
    let requirement = |id| {
        format!(
            "<informationRequirement><requiredDecision href=\"#{id}\"/></informationRequirement>"
        )
    };
    let requirements: String = requires.iter().map(requirement).collect();
    format!("<decision id=\"{id}\" name=\"{id}\">{requirements}{content}</decision>\n")
}

fn outcome(graph: &DecisionGraph, variables: &str) -> String {
    let variables: Variables = serde_json::from_str(variables).unwrap();
    let result = graph.evaluate("d", &|name| variables.get(name).cloned(), 0);
    result.map_or_else(|error| error.to_string(), |value| value.to_string())
}

fn shown(examples: &[Variables]) -> Vec<String> {
    examples.iter().map(|example| Value::from(example.clone()).to_string()).collect()
}

#[test]
fn each_hit_policy_combines_the_matching_rules() {
    let expected = [
        "the decision d fails: rules 1 and 2 both match, which UNIQUE forbids",
        "2",
        "3",
        "the decision d fails: rules 1 and 2 both match with different results, which ANY forbids",
        "[2,3,2]",
        "[3,2,2]",
        "[2,3,2]",
        "7",
        "2",
        "3",
        "3",
    ];
    for (policy, expected) in HitPolicy::ALL.into_iter().zip(expected) {
        let mut table = table(policy, "n; > 0 | 2; [1..5] | 3; 9 | 4; 1, 2 | 2");
        table.outputs[0].priorities = Some("4, 3, 2".into());
        let graph = graph(table);
        assert_eq!(outcome(&graph, r#"{"n": 1}"#), expected, "{policy:?}");
        assert_eq!(outcome(&graph, r#"{"n": 0}"#), "null", "{policy:?}");
    }
}

#[test]
fn boxed_expressions_and_knowledge_models_are_evaluated_and_written() {
    let entry = |name: &str, logic: &str| {
        format!("<contextEntry><variable name=\"{name}\"/>{logic}</contextEntry>")
    };
    let call = format!(
        "<invocation>{}<binding><parameter name=\"k\"/>{}</binding></invocation>",
        literal("twice"),
        literal("base"),
    );
    let entries = [
        entry("a", &call),
        entry("b", &format!("<list>{}</list>", literal("twice(a) + more"))),
        entry(
            "c",
            &format!("<relation><column name=\"x\"/><row>{}</row></relation>", literal("a")),
        ),
    ];
    let uses = "<knowledgeRequirement><requiredKnowledge href=\"#k\"/></knowledgeRequirement>";
    let content = format!(
        "<businessKnowledgeModel id=\"k\" name=\"twice\"><encapsulatedLogic>\
         <formalParameter name=\"k\" typeRef=\"number\"/>{}</encapsulatedLogic>\
         </businessKnowledgeModel>{}{}",
        literal("2 * k"),
        decision("d", &["base"], &format!("{uses}<context>{}</context>", entries.concat())),
        decision("base", &[], &literal("n")),
    );
    let read = dmn::read(file(&content).as_bytes()).unwrap();
    for graph in [dmn::read(dmn::write(&read).as_bytes()).unwrap(), read] {
        assert_eq!(outcome(&graph, r#"{"n": 1, "more": 1}"#), r#"{"a":2,"b":[5],"c":[{"x":2}]}"#);
        assert_eq!(
            outcome(&graph, r#"{"n": "x"}"#),
            "the decision d fails: k is declared as number, but is \"x\""
        );
        assert_eq!(Vec::from_iter(graph.names_read("d")), ["more", "n"]);
    }
}

#[test]
fn refusals_name_the_line_and_the_cause() {
    let nested = format!("{}{}{}", "<list>".repeat(40), literal("1"), "</list>".repeat(40));
    for (content, refusal) in [
        (decision("d", &[], ""), "line 2: d: <decision> has no table or expression"),
        (
            decision("d", &[], &literal("")),
            "line 2: d: <literalExpression> is empty; write null for no value",
        ),
        (decision("d", &["e"], &literal("1")), "line 2: d: `#e` names no <decision> in this file"),
        (decision("d", &["d"], &literal("1")), "line 2: d: its requirements lead back to itself"),
        (decision("d", &[], &literal("1")).repeat(2), "line 3: d: another element has this id"),
        (decision("d", &[], "<decisionTable/>"), "line 2: d: the table has no output"),
        (decision("d", &[], &nested), "line 2: d: its logic nests over the limit of 32 levels"),
    ] {
        assert_eq!(dmn::read(file(&content).as_bytes()).unwrap_err().to_string(), refusal);
    }
}

#[test]
fn a_long_chain_of_requirements_needs_no_deep_stack() {
    let link = |n: usize| {
        let (last, earlier) = (format!("d{}", n + 1), format!("d{n}"));
        decision(&last, &[&earlier, &earlier], &literal(&format!("{earlier} + 1")))
    };
    let chain: String = (0..5_000).map(link).collect();
    let ends = decision("d0", &[], &literal("0")) + &decision("d", &["d5000"], &literal("d5000"));
    assert_eq!(outcome(&dmn::read(file(&(chain + &ends)).as_bytes()).unwrap(), "{}"), "5000");
}

#[test]
fn gaps_and_overlaps_come_with_inputs() {
    let rows = r#"order.total | tier; < 100 | - | 0; > 100 | "gold" | 1; >= 500 | - | 2"#;
    let analysis = graph(table(HitPolicy::Unique, rows)).analyse("d");
    assert!(analysis.is_complete);
    assert_eq!(
        shown(&analysis.gaps),
        [r#"{"order":{"total":100},"tier":"gold"}"#, r#"{"order":{"total":101},"tier":"other"}"#]
    );
    let [overlap] = &analysis.overlaps[..] else { panic!("{analysis:?}") };
    assert_eq!(overlap.rules, [1, 2]);
    assert_eq!(overlap.example["order"].to_string(), r#"{"total":500}"#);
    assert_eq!(analysis.examples.len(), 4);
}

#[test]
fn a_computed_column_is_searched_and_what_may_be_hidden_is_said() {
    let said = |rows: &str| {
        let analysis = graph(table(HitPolicy::Unique, rows)).analyse("d");
        (analysis.overlaps.len(), analysis.may_hide_an_overlap, analysis.may_hide_a_gap)
    };
    assert_eq!(said("price * count; < 100 | 0; >= 100 | 1"), (0, false, false));
    assert_eq!(said("price * count; <= 100 | 0; >= 100 | 1"), (1, true, false));
    assert_eq!(said("price; <= limit | 0; >= limit | 1"), (1, true, true));
    assert_eq!(said("string length(name) * 7; <= 700 | 0; >= 700 | 1"), (0, true, false));
}

#[test]
fn gaps_keep_to_a_columns_type_and_declared_values() {
    let gaps = |rows: &str, change: fn(&mut Input)| {
        let mut table = table(HitPolicy::Unique, rows);
        change(&mut table.inputs[0]);
        shown(&graph(table).analyse("d").gaps)
    };
    let (ages, tiers) = ("n; <= 5 | 0; >= 6 | 1", r#"t; "a" | 0; "b" | 1"#);
    assert_eq!(gaps(ages, |_| ()), [r#"{"n":5.5}"#]);
    assert!(gaps(ages, |input| input.type_name = Some("integer".into())).is_empty());
    assert!(gaps(tiers, |input| input.allowed = UnaryTests::parse(r#""a", "b""#).ok()).is_empty());
    assert!(gaps("ok; true | 0; false | 1", |_| ()).is_empty());
    assert!(gaps("n | n; < 5 | < 5 | 0; >= 5 | >= 5 | 1", |_| ()).is_empty());
    let dates = r#"date(d); < date("2030-01-02") | 0; > date("2030-01-02") | 1"#;
    assert_eq!(gaps(dates, |_| ()), [r#"{"d":"2030-01-02"}"#]);
}

#[test]
fn a_required_decision_is_tested_only_with_results_that_it_gives() {
    let inner = table(HitPolicy::First, r#"n; < 0 | "low"; 0 | "none"; - | "high""#);
    let outer = table(HitPolicy::Unique, r#"level; "low" | 1; "high" | 2"#);
    let mut decisions =
        [("level", inner), ("d", outer)].map(|(id, it)| Decision::new(id, Logic::Table(it)));
    decisions[1].requires.push("level".into());
    let analysis = DecisionGraph::new("g", decisions.into()).analyse("d");
    assert_eq!(shown(&analysis.gaps), [r#"{"n":0}"#]);
}

#[test]
fn the_search_agrees_with_trying_every_input() {
    let mut random = fastrand::Rng::with_seed(1);
    let entries = ["-", "1", "< 2", ">= 2", "[1..3)", "(2..4]", "not(3)", "0, 4", "> 3"];
    let values: Vec<_> = (-2..=10).map(|halves| Value::from(f64::from(halves) / 2.0)).collect();
    let mut gap_count = 0;
    for round in 0..220 {
        let mut rows = String::from("a | b");
        for _ in 0..random.usize(1..6) {
            let [a, b] = [(); 2].map(|()| random.choice(entries).unwrap());
            rows += &format!("; {a} | {b} | {}", random.u8(..3));
        }
        let graph = graph(table(HitPolicy::ALL[round % HitPolicy::ALL.len()], &rows));
        let pairs = values.iter().flat_map(|a| values.iter().map(move |b| (a, b)));
        let results: BTreeSet<_> = pairs
            .map(|(a, b)| {
                graph.evaluate("d", &|name| Some(if name == "a" { a } else { b }.clone()), 0).ok()
            })
            .collect();
        let analysis = graph.analyse("d");
        assert!(analysis.is_complete, "{rows}");
        assert_eq!(!analysis.gaps.is_empty(), results.contains(&Some(Value::Null)), "{rows}");
        assert_eq!(!analysis.overlaps.is_empty(), results.contains(&None), "{rows}");
        let results: BTreeSet<_> = results.into_iter().flatten().collect();
        assert_eq!(BTreeSet::from_iter(analysis.examples.into_iter().map(|it| it.1)), results);
        assert!(graph.outputs("d").unwrap().is_superset(&results), "{rows}");
        gap_count += analysis.gaps.len();
    }
    assert!(gap_count > 100, "only {gap_count} gaps");
}

#[test]
fn outputs_leave_out_what_cannot_come() {
    let outputs = |policy, rows| {
        let outputs = graph(table(policy, rows)).outputs("d");
        outputs.map(|set| Value::from(Vec::from_iter(set)).to_string())
    };
    let sum = HitPolicy::Collect(Some(Aggregation::Sum));
    assert_eq!(outputs(HitPolicy::First, "n; 1 | 1; - | 2; 3 | 3").unwrap(), "[1,2]");
    assert_eq!(outputs(sum, "n; > 1 | 1; > 2 | 4").unwrap(), "[null,1,4,5]");
    assert_eq!(outputs(HitPolicy::First, "n; 1 | n"), None);
}
