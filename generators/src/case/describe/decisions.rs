//! Decisions, with a line for each rule of a table.

use twinrun_bpmn::Expression;
use twinrun_bpmn::dmn::{Decision, DecisionGraph, Logic, Table};

/// The most rules of one table that a screen shows.
const MAX_RULES: usize = 6;

pub(super) fn decisions(file_name: &str, graph: &DecisionGraph) -> Vec<String> {
    let mut lines = Vec::new();
    for Decision { id, version_tag, logic, .. } in &graph.decisions {
        let tag = version_tag.as_ref().map(|tag| format!(", tagged {tag}")).unwrap_or_default();
        let title = format!("{id} in {file_name}{tag}");
        match logic {
            Logic::Literal(expression) => lines.push(format!("{title}: {}", text(expression))),
            Logic::Table(table) => lines.extend(rows(&title, table)),
            _ => lines.push(format!("{title}: a boxed expression")),
        }
    }
    lines
}

fn rows(title: &str, table: &Table) -> Vec<String> {
    let aggregation = table.hit_policy.aggregation().map(|it| format!(" {}", it.name()));
    let policy = format!("{}{}", table.hit_policy.name(), aggregation.unwrap_or_default());
    let inputs = cells(table.inputs.iter().map(|input| text(&input.expression)));
    let mut lines = vec![format!("{title}: a {policy} table on {inputs}")];
    for rule in table.rules.iter().take(MAX_RULES) {
        let tests = cells(rule.tests.iter().map(|tests| tests.source()));
        lines.push(format!("  {tests} -> {}", cells(rule.results.iter().map(text))));
    }
    if table.rules.len() > MAX_RULES {
        lines.push(format!("  and {} more rules", table.rules.len() - MAX_RULES));
    }
    lines
}

fn text(expression: &Expression) -> &str {
    expression.source().trim_start_matches('=').trim()
}

fn cells<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    cells.collect::<Vec<_>>().join(" | ")
}
