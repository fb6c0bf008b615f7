//! Searches a decision for inputs that match no rule, or that make its table fail.
//!
//! Sample values are made from the constants in the table. The search combines them column by
//! column, and keeps one combination for each set of rules that can still match. Each example is
//! then evaluated, so an incomplete search can miss something but reports nothing false.

mod free_columns;
mod outputs;
mod samples;

use std::collections::{BTreeMap, BTreeSet};

use samples::{Assignment, Path, Sampler};

use super::{Decision, DecisionGraph, Logic, Table};
use crate::feel::UnaryTests;
use crate::{Text, Value, Variables};

/// How many entries one table's search may evaluate or look up, in each of its three stages.
const MAX_STEPS: usize = 1_000_000;
/// How many gaps, and how many overlaps, are listed.
const MAX_LISTED: usize = 50;

/// What a search of one decision found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    /// Inputs of the right types that match no rule of a table without defaults, and so give null.
    pub gaps: Vec<Variables>,
    /// Pairs of rules that make the table fail when both match.
    pub overlaps: Vec<Overlap>,
    /// One input for each result that was seen.
    pub examples: Vec<(Variables, Value)>,
    /// Whether the samples stand for all inputs of the right types, and all were tried.
    pub is_complete: bool,
    /// Whether a table may have a gap that the search has not seen.
    pub may_hide_a_gap: bool,
    /// Whether a table may have an overlap that the search has not seen.
    pub may_hide_an_overlap: bool,
}

/// Two rules that must not both match, and do.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlap {
    /// Their indexes in the table, from 0.
    pub rules: [usize; 2],
    /// An input that matches both.
    pub example: Variables,
}

/// A partial input, and for each rule whether its entry in one column passes.
type Candidate = (Assignment, Vec<bool>);

/// What the rest of the search can tell apart of a partial input.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct State {
    matching: Vec<usize>,
    /// The last rules to match, once none does. It keeps the gaps of different rules apart.
    lost: Vec<usize>,
    /// The values that later columns read too.
    shared: Assignment,
}

struct Search<'g> {
    graph: &'g DecisionGraph,
    decision: &'g Decision,
    analysis: Analysis,
    /// One input for each result.
    results: BTreeMap<Value, Assignment>,
}

impl DecisionGraph {
    /// Searches a decision. Times are compared with the clock at 0.
    pub fn analyse(&self, id: &str) -> Analysis {
        let Some(target) = self.find(id) else { return Analysis::default() };
        let mut inputs_by_id = BTreeMap::<&Text, (&Text, Vec<Assignment>)>::new();
        let mut analysis = Analysis::default();
        for decision in self.required_by(target).into_iter().chain([target]) {
            let required = decision.requires.iter().filter_map(|id| inputs_by_id.get(id));
            let sampler = Sampler::new(decision, required.map(|(name, it)| (*name, &it[..])));
            let mut search = Search::new(self, decision);
            match &decision.logic {
                Logic::Table(table) => search.table(table, &sampler),
                _ => sampler.for_group(0).0.into_iter().for_each(|input| search.record(input)),
            }
            analysis = search.analysis;
            let inputs = search.results.into_values().collect();
            inputs_by_id.insert(&decision.id, (&decision.result_name, inputs));
        }
        if let Logic::Table(table) = &target.logic
            && !analysis.is_complete
        {
            self.note_what_may_be_hidden(target, table, &mut analysis);
        }
        analysis
    }
}

impl<'g> Search<'g> {
    fn new(graph: &'g DecisionGraph, decision: &'g Decision) -> Self {
        Search { graph, decision, analysis: Analysis::default(), results: BTreeMap::new() }
    }

    fn table(&mut self, table: &'g Table, sampler: &Sampler) {
        self.analysis.is_complete = true;
        let all = State {
            matching: (0..table.rules.len()).collect(),
            lost: Vec::new(),
            shared: Assignment::new(),
        };
        let mut states = BTreeMap::from([(all, Assignment::new())]);
        for column in 0..table.inputs.len() {
            let candidates = self.candidates(table, column, sampler);
            let budget = MAX_STEPS / table.inputs.len();
            states = self.extend(states, &candidates, &sampler.paths_after(column), budget);
        }
        let affordable = MAX_STEPS / (table.rules.len() * table.inputs.len()).max(1) + 1;
        self.analysis.is_complete &= states.len() <= affordable;
        let mut states: Vec<_> = states.into_iter().collect();
        // If not all can be evaluated, gaps and overlaps come before the inputs that match one rule.
        states.sort_by_key(|(state, _)| state.matching.len() == 1);
        for (_, input) in states.into_iter().take(affordable) {
            self.judge(table, &input.to_variables());
            self.record(input);
        }
    }

    /// One column's samples that suit it: they are among its declared values, and each of its
    /// entries can be compared with them.
    fn candidates(&mut self, table: &'g Table, column: usize, sampler: &Sampler) -> Vec<Candidate> {
        let entries = || table.rules.iter().map(|rule| rule.tests.get(column));
        if entries().flatten().all(|tests| tests.passes_all()) {
            return vec![(Assignment::new(), vec![true; table.rules.len()])];
        }
        let (samples, is_exact) = sampler.for_group(column);
        let affordable = MAX_STEPS / (table.rules.len() * table.inputs.len()) + 1;
        let input = &table.inputs[column];
        let candidate = |sample: &Assignment| {
            let variables = sample.to_variables();
            let variable = |name: &str| variables.get(name).cloned();
            let passed = self.graph.inside(self.decision, &variable, 0, |evaluator| {
                let value = input.expression.evaluate_with(evaluator)?;
                let mut test = |tests| match tests {
                    Some(tests) => UnaryTests::passes(tests, &value, evaluator).ok()?,
                    None => Some(true),
                };
                let suits = !value.is_null() && test(input.allowed.as_ref()) == Some(true);
                Ok(entries().map(test).collect::<Option<Vec<_>>>().filter(|_| suits))
            });
            Some((sample.clone(), passed.ok()??))
        };
        let candidates: Vec<_> = samples.iter().take(affordable).filter_map(candidate).collect();
        self.analysis.is_complete &=
            is_exact && samples.len() <= affordable && !candidates.is_empty();
        candidates
    }

    fn extend(
        &mut self,
        states: BTreeMap<State, Assignment>,
        candidates: &[Candidate],
        later_paths: &BTreeSet<&Path>,
        mut budget: usize,
    ) -> BTreeMap<State, Assignment> {
        let mut extended = BTreeMap::new();
        for (state, input) in states {
            for (sample, passed) in candidates {
                let Some(left) = budget.checked_sub(1 + state.matching.len()) else {
                    self.analysis.is_complete = false;
                    return extended;
                };
                budget = left;
                let Some(input) = input.merged(sample) else { continue };
                let matching: Vec<_> =
                    state.matching.iter().copied().filter(|&rule| passed[rule]).collect();
                let lost = match (matching.is_empty(), state.matching.is_empty()) {
                    (true, false) => state.matching.clone(),
                    _ => state.lost.clone(),
                };
                let shared = input.restricted_to(later_paths);
                extended.entry(State { matching, lost, shared }).or_insert(input);
            }
        }
        extended
    }

    /// Evaluates the table, and notes a gap or overlap that this input shows.
    fn judge(&mut self, table: &'g Table, example: &Variables) {
        let variable = |name: &str| example.get(name).cloned();
        let Analysis { gaps, overlaps, .. } = &mut self.analysis;
        let outcome = self.graph.inside(self.decision, &variable, 0, |evaluator| {
            let hits = table.hits(evaluator)?;
            if hits.is_empty() && !table.has_default() && gaps.len() < MAX_LISTED {
                gaps.push(example.clone());
            }
            for (place, first) in hits.iter().enumerate().take(MAX_LISTED) {
                for second in &hits[place + 1..] {
                    let rules = [first.0, second.0];
                    if overlaps.len() < MAX_LISTED
                        && table.hit_policy.forbids(first, second)
                        && overlaps.iter().all(|known| known.rules != rules)
                    {
                        overlaps.push(Overlap { rules, example: example.clone() });
                    }
                }
            }
            Ok(())
        });
        self.analysis.is_complete &= outcome.is_ok();
    }

    fn record(&mut self, input: Assignment) {
        let variables = input.to_variables();
        let variable = |name: &str| variables.get(name).cloned();
        if let Ok(result) = self.graph.evaluate(&self.decision.id, &variable, 0)
            && !self.results.contains_key(&result)
        {
            self.results.insert(result.clone(), input);
            self.analysis.examples.push((variables, result));
        }
    }
}
