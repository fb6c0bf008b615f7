//! Rules out gaps and overlaps in a table whose columns are computed.
//!
//! The samples of a column such as `price * count` cannot stand for all its inputs. But if the rules
//! leave no gap or overlap for any value of the column, they leave none for any input.

use std::collections::BTreeSet;

use super::samples::Sampler;
use super::{Analysis, Search};
use crate::dmn::{Decision, DecisionGraph, HitPolicy, Input, Logic, Rule, Table};
use crate::feel::UnaryTests;
use crate::{Expression, Value};

impl DecisionGraph {
    pub(super) fn note_what_may_be_hidden(
        &self,
        decision: &Decision,
        table: &Table,
        analysis: &mut Analysis,
    ) {
        let free_table = self.with_free_columns(decision, table);
        let free_decision = Decision::new("free", Logic::Table(free_table.clone()));
        let graph = DecisionGraph::new("free", vec![free_decision]);
        let mut search = Search::new(&graph, &graph.decisions[0]);
        search.table(&free_table, &Sampler::new(&graph.decisions[0], std::iter::empty()));
        let free = search.analysis;

        let always_has_a_result = table.has_default() || table.rules.iter().any(Rule::matches_all);
        let can_overlap =
            matches!(table.hit_policy, HitPolicy::Unique | HitPolicy::Any) && table.rules.len() > 1;
        analysis.may_hide_a_gap =
            !always_has_a_result && (!free.is_complete || !free.gaps.is_empty());
        analysis.may_hide_an_overlap =
            can_overlap && (!free.is_complete || !free.overlaps.is_empty());
    }

    /// The same rules, with one plain variable for each different input expression.
    fn with_free_columns(&self, decision: &Decision, table: &Table) -> Table {
        let free_input = |input: &Input| {
            let is_same = |other: &Input| other.expression.syntax() == input.expression.syntax();
            let first = table.inputs.iter().position(is_same).unwrap_or_default();
            Input {
                expression: Expression::parse(&format!("=column{first}")).expect("it is a name"),
                type_name: input.type_name.clone(),
                allowed: self.required_results(decision, input).or(input.allowed.clone()),
            }
        };
        // Results that are computed from variables may differ, whatever they are for our samples.
        let mut results = table.rules.iter().flat_map(|rule| &rule.results);
        let has_computed_result = results.any(|result| !result.variable_names().is_empty());
        let hit_policy = match table.hit_policy {
            HitPolicy::Any if has_computed_result => HitPolicy::Unique,
            other => other,
        };
        Table { hit_policy, inputs: table.inputs.iter().map(free_input).collect(), ..table.clone() }
    }

    /// All that a column can hold, if it reads the result of a required decision that lists them.
    fn required_results(&self, decision: &Decision, input: &Input) -> Option<UnaryTests> {
        let path = input.expression.syntax()?.as_path()?;
        let mut required = decision.requires.iter().filter_map(|id| self.find(id));
        let results = self.outputs(&required.find(|it| it.result_name == *path[0])?.id)?;
        let mut literals = BTreeSet::new();
        for result in results {
            match input.expression.evaluate(&|_| Some(result.clone()), 0).ok()? {
                // A required table's own gap is reported there.
                Value::Null => {}
                Value::List(_) | Value::Object(_) => return None,
                plain => _ = literals.insert(plain.to_string()),
            }
        }
        UnaryTests::parse(&Vec::from_iter(literals).join(", ")).ok()
    }
}
