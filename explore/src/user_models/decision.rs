//! The decision that a business rule task calls.

use twinrun_bpmn::dmn::{self, Analysis, Decision, DecisionGraph, HitPolicy, Logic, Rule, Table};
use twinrun_bpmn::{Expression, Text};
use twinrun_reference::case::Model;

use super::assumed;
use super::known::{Known, VARYING_FUNCTIONS};

#[derive(Debug)]
pub(crate) struct CalledDecision {
    file: Model,
    pub id: Text,
    /// The process variables that it reads.
    pub names_read: Vec<Text>,
    pub analysis: Analysis,
    /// All that it can give, whatever its inputs.
    pub result: Known,
    /// Whether the same inputs always give the same result.
    pub is_repeatable: bool,
}

/// Whether it lists all the rules that match, so that it is usual for none to.
pub(crate) fn collects(decision: &Decision) -> bool {
    use HitPolicy::{Collect, OutputOrder, RuleOrder};
    let Logic::Table(table) = &decision.logic else { return false };
    matches!(table.hit_policy, Collect(_) | RuleOrder | OutputOrder)
}

/// What a table's outputs and hit policy say of its results, where those cannot be listed.
fn outline_of_results(table: &Table) -> Known {
    use HitPolicy::{Collect, OutputOrder, RuleOrder};
    let keys = table.outputs.iter().filter_map(|output| output.name.clone());
    let of_one_rule = match table.outputs.len() {
        1 => Known::Any,
        _ => Known::Object(keys.map(|key| (key, Known::Any)).collect()),
    };
    let of_all_rules = match table.hit_policy {
        _ if table.has_default() => Known::Any,
        Collect(Some(_)) => Known::Number,
        Collect(None) | RuleOrder | OutputOrder => Known::list_of(of_one_rule),
        _ => of_one_rule,
    };
    if table.rules.iter().any(Rule::matches_all) {
        of_all_rules
    } else {
        Known::one_of([of_all_rules, Known::NULL])
    }
}

impl CalledDecision {
    /// `None` if none of the files defines it.
    pub fn find(files: &[Model], id: &Text) -> Option<Self> {
        let (file, graph) = files.iter().find_map(|file| {
            Some((file, file.decisions().filter(|graph| graph.find(id).is_some())?))
        })?;
        let listed = graph.outputs(id).map(|all| Known::one_of(all.into_iter().map(Known::Value)));
        // Of very many lists only their type is kept, which says less than the table does.
        let result = match (listed, &graph.find(id)?.logic) {
            (None | Some(Known::List(_)), Logic::Table(table)) => outline_of_results(table),
            (listed, _) => listed.unwrap_or(Known::Any),
        };
        let text = dmn::write(graph);
        let is_repeatable = !VARYING_FUNCTIONS.iter().any(|function| text.contains(function));
        let names_read = graph.names_read(id).into_iter().collect();
        let (file, id, analysis) = (file.clone(), id.clone(), graph.analyse(id));
        Some(CalledDecision { file, id, names_read, analysis, result, is_repeatable })
    }

    pub fn file_name(&self) -> &Text {
        self.file.name()
    }

    pub fn graph(&self) -> &DecisionGraph {
        self.file.decisions().expect("it was found in this file")
    }

    pub fn decision(&self) -> &Decision {
        self.graph().find(&self.id).expect("it was found in this file")
    }

    pub fn is_assumed(&self) -> bool {
        self.graph().id == assumed::DECISIONS_ID
    }

    /// Its expression, if that is all there is to it. It can then be read as a script.
    pub fn as_expression(&self) -> Option<&Expression> {
        let Decision { logic: Logic::Literal(expression), requires, knowledge, .. } =
            self.decision()
        else {
            return None;
        };
        (requires.is_empty() && knowledge.is_empty()).then_some(expression)
    }

    /// Whether it may give null for inputs of the right types, with no `decision-gap` note to say so.
    pub fn may_give_null_unnoted(&self) -> bool {
        if self.analysis.gaps.is_empty() {
            self.analysis.may_hide_a_gap
        } else {
            collects(self.decision())
        }
    }

    /// The inputs, results and literal expressions of the decision and of all that it requires.
    pub fn expressions(&self) -> Vec<&Expression> {
        let mut expressions = Vec::new();
        for decision in self.with_required() {
            match &decision.logic {
                Logic::Table(table) => {
                    expressions.extend(table.inputs.iter().map(|input| &input.expression));
                    expressions.extend(table.rules.iter().flat_map(|rule| &rule.results));
                }
                Logic::Literal(expression) => expressions.push(expression),
                _ => {}
            }
        }
        expressions
    }

    /// Whether its file defines a function of this name, as a knowledge model or as a result.
    pub fn defines(&self, function: &Text) -> bool {
        let DecisionGraph { decisions, knowledge, .. } = self.graph();
        knowledge.iter().any(|it| it.name == *function)
            || decisions.iter().any(|it| it.result_name == *function)
    }

    /// The decision, and all that it requires at any remove.
    pub fn with_required(&self) -> Vec<&Decision> {
        let mut all = vec![self.decision()];
        let mut next = 0;
        while let Some(&decision) = all.get(next) {
            next += 1;
            let is_new = |id: &&Text| all.iter().all(|known| known.id != **id);
            let required =
                decision.requires.iter().filter(is_new).filter_map(|id| self.graph().find(id));
            all.extend(Vec::from_iter(required));
        }
        all
    }
}
