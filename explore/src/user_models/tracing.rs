//! Turns the target values for after a node into those for before it.

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::model::{Node, NodeKind, Task};
use twinrun_bpmn::{Expression, Text, Value, Variables};
use twinrun_reference::case::START_MS;

use super::decision::CalledDecision;
use super::graph::{Graph, Vertex};
use super::inference::constant;
use super::requirement::Requirement;
use super::solver::{Goal, Solver, field};
use super::uses::Use;

/// A goal is followed back through at most this many assignments.
const MAX_ASSIGNMENTS: usize = 6;
/// The key of a condition among the assignments before it. No variable can have this name.
const GOAL_KEY: &str = "\0goal";

fn first_item(value: &Value) -> Option<&Value> {
    if let Value::List(items) = value { items.first() } else { None }
}

impl Goal {
    /// The same goal for the moment before an assignment: `{target: source, goal: condition}.goal`.
    fn before(self, target: &Text, source: &Syntax) -> Option<Goal> {
        (self.assignments < MAX_ASSIGNMENTS && !target.contains('.')).then_some(())?;
        let entries = vec![(target.clone(), source.clone()), (GOAL_KEY.into(), self.condition)];
        let condition = Syntax::Path(Box::new(Syntax::Context(entries)), GOAL_KEY.into());
        Some(Goal { condition, assignments: self.assignments + 1, ..self })
    }

    fn holds(&self, variables: &Variables) -> bool {
        let value = self.condition.evaluate(&|name| variables.get(name).cloned(), START_MS);
        value.as_ref() == Ok(&self.wanted)
    }
}

impl Solver<'_> {
    /// Goes back over what a node evaluates at this moment. Says whether the node sets a constant
    /// that contradicts the target values.
    pub fn pass_back(&mut self, graph: &Graph, vertex: Vertex) -> bool {
        if let Vertex::Entry(place) = vertex
            && let NodeKind::Task(Task::Decision { result_variable, .. }) = &graph.node(place).kind
            && let Some(decision) = graph.decision(place).filter(|it| it.as_expression().is_none())
        {
            self.trace_decision(decision, result_variable);
        }
        let mut is_contradicted = false;
        for (source, usage) in graph.uses(vertex).iter().rev() {
            is_contradicted |= self.is_contradicted_by(source, usage);
            self.trace_back(source, usage);
        }
        is_contradicted
    }

    /// Takes out the target values of the variables that a node's input mappings hide, unless the
    /// node passes such a value on.
    pub fn take_hidden_by(&mut self, node: &Node) -> Variables {
        let is_passed_on = |name: &&Text| {
            matches!(node.kind, NodeKind::Call(_))
                || node.outputs.iter().any(|it| it.target == **name)
        };
        let names = node.inputs.iter().map(|input| &input.target).filter(|it| !is_passed_on(it));
        names.filter_map(|name| self.target_values.remove_entry(name)).collect()
    }

    fn is_contradicted_by(&self, source: &Expression, usage: &Use<'_>) -> bool {
        let Use::Into(target) = usage else { return false };
        let set = self.target_value(target).and_then(|_| constant(source.syntax()?));
        set.is_some_and(|set| Some(&set) != self.target_value(target))
    }

    fn target_value(&self, dotted_path: &str) -> Option<&Value> {
        let mut keys = dotted_path.split('.');
        let root = keys.next().and_then(|name| self.target_values.get(name));
        keys.fold(root, |value, key| field(value?, key))
    }

    /// Takes out the goals that read the variable at which a path starts.
    fn take_goals_on(&mut self, path: &str) -> Vec<Goal> {
        let name = path.split('.').next().unwrap_or_default();
        self.goals.extract_if(.., |goal| goal.condition.free_names().contains(name)).collect()
    }

    fn trace_back(&mut self, source: &Expression, usage: &Use<'_>) {
        if let (Use::As(Requirement::Collection), Some(list)) = (usage, source.syntax())
            && self.item_count != 1
        {
            return self.solve(list, &vec![Value::Int(1); self.item_count].into());
        }
        let (Use::Into(target) | Use::ItemsInto(target) | Use::IntoItem(target)) = usage else {
            return;
        };
        let target_value = self.target_value(target).cloned();
        let goals = self.take_goals_on(target);
        self.target_values.remove(*target);
        let wanted = match usage {
            // With one item, what the route passes inside is passed exactly once.
            Use::ItemsInto(_)
                if target_value.is_some() || self.item_count != 1 || self.choices.chance(70) =>
            {
                let shape = self.shapes.at(target);
                // At times only the first item keeps to the route, so that others take other flows.
                let may_differ = self.item_count > 1 && self.choices.chance(50);
                let items = (0..self.item_count).map(|at| {
                    let wanted = target_value.as_ref().filter(|_| at == 0 || !may_differ);
                    shape.sample(self.choices, wanted)
                });
                Some(Vec::from_iter(items).into())
            }
            Use::IntoItem(_) => target_value.as_ref().and_then(first_item).cloned(),
            _ => target_value,
        };
        let Some((source, wanted)) = source.syntax().zip(wanted) else { return };
        self.solve(source, &wanted);
        if let Use::Into(_) = usage {
            // The wanted value is only one of those that meet the conditions further on.
            let goals =
                Vec::from_iter(goals.into_iter().filter_map(|it| it.before(target, source)));
            let are_met = |variables: &Variables| goals.iter().all(|goal| goal.holds(variables));
            if !are_met(&self.target_values) {
                self.guess(source, &wanted, &are_met);
            }
            self.goals.extend(goals);
        }
    }

    /// Picks the inputs of a result that meets the goals on it, the nearest goals first.
    fn trace_decision(&mut self, decision: &CalledDecision, result_variable: &Text) {
        let wanted = self.target_values.remove(result_variable);
        let goals = self.take_goals_on(result_variable);
        if wanted.is_none() && goals.is_empty() {
            return;
        }
        let examples = &decision.analysis.examples;
        let first = self.choices.below(examples.len().max(1));
        let merit = |(inputs, result): &&(Variables, Value)| {
            let mut variables = self.target_values.clone();
            let agrees =
                inputs.iter().all(|(name, it)| variables.get(name).is_none_or(|own| own == it));
            variables.extend(inputs.clone());
            variables.insert(result_variable.clone(), result.clone());
            let met = Vec::from_iter(goals.iter().rev().map(|goal| goal.holds(&variables)));
            (met, goals.is_empty() && wanted.as_ref() == Some(result), agrees)
        };
        let best = examples.iter().cycle().skip(first).take(examples.len()).max_by_key(merit);
        self.target_values.extend(best.into_iter().flat_map(|(inputs, _)| inputs.clone()));
    }
}
