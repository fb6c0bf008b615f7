//! What a decision depends on: other decisions, knowledge models and variables.

use std::collections::{BTreeMap, BTreeSet};

use super::{Decision, DecisionGraph, Function, Logic};
use crate::{Expression, Text};

/// The ids that each id requires.
type Requirements<'g> = BTreeMap<&'g str, &'g [Text]>;

/// The roots and all that they require, each after its own requirements. A cycle gives one of its
/// members as the error.
fn in_order<'g>(
    requirements: &Requirements<'g>,
    roots: impl Iterator<Item = &'g str>,
) -> Result<Vec<&'g str>, &'g str> {
    let mut order = Vec::new();
    let mut is_finished = BTreeMap::new();
    let mut pending: Vec<_> = roots.map(|id| (id, false)).collect();
    while let Some((id, is_leaving)) = pending.pop() {
        match is_finished.get(id) {
            _ if is_leaving => {
                is_finished.insert(id, true);
                order.push(id);
            }
            Some(true) => {}
            Some(false) => return Err(id),
            None => {
                is_finished.insert(id, false);
                pending.push((id, true));
                let required = requirements.get(id).copied().unwrap_or_default();
                pending.extend(required.iter().rev().map(|id| (id.as_str(), false)));
            }
        }
    }
    Ok(order)
}

/// The id of a decision or knowledge model that requires itself, directly or not.
pub(crate) fn cycle_member(graph: &DecisionGraph) -> Option<&str> {
    [graph.decision_requirements(), graph.knowledge_requirements()]
        .iter()
        .find_map(|requirements| in_order(requirements, requirements.keys().copied()).err())
}

impl DecisionGraph {
    fn decision_requirements(&self) -> Requirements<'_> {
        self.decisions.iter().map(|it| (it.id.as_str(), &it.requires[..])).collect()
    }

    fn knowledge_requirements(&self) -> Requirements<'_> {
        self.knowledge.iter().map(|it| (it.id.as_str(), &it.knowledge[..])).collect()
    }

    /// The decisions that this one requires, directly or not, each after its own requirements.
    pub(super) fn required_by(&self, decision: &Decision) -> Vec<&Decision> {
        if decision.requires.is_empty() {
            return Vec::new();
        }
        let by_id: BTreeMap<_, _> = self.decisions.iter().map(|it| (it.id.as_str(), it)).collect();
        let roots = decision.requires.iter().rev();
        let roots = roots.filter_map(|id| Some(*by_id.get_key_value(id.as_str())?.0));
        let order = in_order(&self.decision_requirements(), roots).unwrap_or_default();
        order.iter().filter_map(|id| by_id.get(id).copied()).collect()
    }

    /// All knowledge models, each after those that it calls.
    pub(super) fn knowledge_in_order(&self) -> Vec<&super::Knowledge> {
        let by_id: BTreeMap<_, _> = self.knowledge.iter().map(|it| (it.id.as_str(), it)).collect();
        let order = in_order(&self.knowledge_requirements(), by_id.keys().copied());
        order.unwrap_or_default().iter().filter_map(|id| by_id.get(id).copied()).collect()
    }

    /// The process variables that a decision reads, itself or through what it requires.
    pub fn names_read(&self, id: &str) -> BTreeSet<Text> {
        let Some(target) = self.find(id) else { return BTreeSet::new() };
        let mut decisions = self.required_by(target);
        decisions.push(target);
        let result_names: BTreeMap<_, _> =
            decisions.iter().map(|decision| (&decision.id, &decision.result_name)).collect();
        let mut names = BTreeSet::new();
        let mut called = BTreeSet::new();
        for decision in decisions {
            let mut own = decision.logic.free_names();
            for result_name in decision.requires.iter().filter_map(|id| result_names.get(id)) {
                own.remove(*result_name);
            }
            names.extend(own);
            called.extend(&decision.knowledge);
        }
        for knowledge in self.knowledge_in_order().into_iter().rev() {
            if called.contains(&knowledge.id) {
                called.extend(&knowledge.knowledge);
                names.extend(knowledge.function.free_names());
                names.remove(&knowledge.name);
            }
        }
        names
    }
}

impl Function {
    fn free_names(&self) -> BTreeSet<Text> {
        let mut names = self.body.free_names();
        names.retain(|name| !self.parameters.contains(name));
        names
    }
}

impl Logic {
    /// The names that it reads and does not bind itself.
    pub fn free_names(&self) -> BTreeSet<Text> {
        let names_in = |expression: &Expression| expression.variable_names().to_vec();
        match self {
            Logic::Literal(expression) => names_in(expression).into_iter().collect(),
            Logic::Table(table) => {
                let inputs = table.inputs.iter().map(|input| &input.expression);
                let defaults = table.outputs.iter().filter_map(|output| output.default.as_ref());
                let results = table.rules.iter().flat_map(|rule| &rule.results);
                let tests = table.rules.iter().flat_map(|rule| &rule.tests);
                let tested = tests.flat_map(|tests| tests.variable_names());
                inputs.chain(defaults).chain(results).flat_map(names_in).chain(tested).collect()
            }
            Logic::Context(entries, result) => {
                let mut names = result.as_deref().map(Logic::free_names).unwrap_or_default();
                for (name, value) in entries.iter().rev() {
                    names.remove(name);
                    names.extend(value.free_names());
                }
                names
            }
            Logic::List(items) => items.iter().flat_map(Logic::free_names).collect(),
            Logic::Relation(_, rows) => rows.iter().flatten().flat_map(Logic::free_names).collect(),
            Logic::Invocation(_, arguments) => {
                arguments.iter().flat_map(|(_, argument)| names_in(argument)).collect()
            }
            Logic::Function(function) => function.free_names(),
        }
    }
}
