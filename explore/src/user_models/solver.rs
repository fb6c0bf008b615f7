//! Searches for variables under which an expression gives a wanted value.

use twinrun_bpmn::feel::{Operator, Syntax};
use twinrun_bpmn::model::{FlowIndex, NodeKind};
use twinrun_bpmn::{Expression, Process, Value, Variables};

use super::inference::{Shapes, constant};
use super::shape::Shape;
use super::uses::Use;
use twinrun_generators::Choices;
use twinrun_reference::case::START_MS;

/// How many samples a comparison or a call gets.
const TRIES: usize = 24;
/// How often a gateway's conditions are gone over, as meeting one can break another.
const PASSES: usize = 12;

/// Builds *target values*: values for some variables, with only the entries and items that matter.
pub(crate) struct Solver<'a> {
    pub shapes: &'a Shapes,
    pub choices: &'a mut Choices,
    pub target_values: Variables,
}

/// `over`, keeping the entries of `under` that it lacks.
fn overlay(under: Option<&Value>, over: &Value) -> Value {
    let (Some(Value::Object(under)), Value::Object(over)) = (under, over) else {
        return over.clone();
    };
    let mut entries = (**under).clone();
    entries.extend(over.iter().map(|(key, value)| (key.clone(), overlay(under.get(key), value))));
    entries.into()
}

fn field<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    if let Value::Object(entries) = value { entries.get(key) } else { None }
}

fn first_item(value: &Value) -> Option<&Value> {
    if let Value::List(items) = value { items.first() } else { None }
}

impl Solver<'_> {
    fn gives(&self, syntax: &Syntax, wanted: &Value) -> bool {
        syntax.evaluate(&|name| self.target_values.get(name).cloned(), START_MS).as_ref()
            == Ok(wanted)
    }

    /// Makes a gateway take this flow, perhaps among others, and says whether that worked.
    pub fn take_flow(&mut self, process: &Process, flow: FlowIndex) -> bool {
        let is_alone = process[flow].is_default
            || process[process[flow].source].kind == NodeKind::ExclusiveGateway;
        self.take_flows(process, &[flow], is_alone)
    }

    /// Makes a gateway take these flows and, if `are_all`, no other.
    pub fn take_flows(&mut self, process: &Process, flows: &[FlowIndex], are_all: bool) -> bool {
        let Some(&first) = flows.first() else { return false };
        let gateway = &process[process[first].source];
        let stops_at_first =
            gateway.kind == NodeKind::ExclusiveGateway && !process[first].is_default;
        let must_be_false = |other: &&FlowIndex| {
            are_all && !flows.contains(other) && !(stops_at_first && **other > first)
        };
        let goals = flows.iter().chain(gateway.outgoing.iter().filter(must_be_false));
        let goals = goals.copied().filter(|&each| !process[each].is_default);
        let goals: Vec<_> = goals
            .filter_map(|each| {
                Some((
                    process[each].condition.as_ref()?.syntax()?,
                    Value::Bool(flows.contains(&each)),
                ))
            })
            .collect();
        (0..PASSES).any(|_| {
            goals.iter().for_each(|(condition, wanted)| self.solve(condition, wanted));
            goals.iter().all(|(condition, wanted)| self.gives(condition, wanted))
        })
    }

    /// Whether an assignment sets a constant that contradicts the target values.
    pub fn is_contradicted_by(&self, source: &Expression, usage: &Use<'_>) -> bool {
        let Use::Into(target) = usage else { return false };
        let set = self.target_value(target).and_then(|_| constant(source.syntax()?));
        set.is_some_and(|set| Some(&set) != self.target_value(target))
    }

    fn target_value(&self, dotted_path: &str) -> Option<&Value> {
        let mut keys = dotted_path.split('.');
        let root = keys.next().and_then(|name| self.target_values.get(name));
        keys.fold(root, |value, key| field(value?, key))
    }

    /// Turns the target values for after an assignment into those for before it.
    pub fn trace_back(&mut self, source: &Expression, usage: &Use<'_>) {
        let (Use::Into(target) | Use::ItemsInto(target) | Use::IntoItem(target)) = usage else {
            return;
        };
        let target_value = self.target_value(target).cloned();
        self.target_values.remove(*target);
        let wanted = match usage {
            // With one item, what the route passes inside is passed exactly once.
            Use::ItemsInto(_) if target_value.is_some() || self.choices.chance(70) => Some(
                vec![self.shapes.at(target).sample(self.choices, target_value.as_ref())].into(),
            ),
            Use::IntoItem(_) => target_value.as_ref().and_then(first_item).cloned(),
            _ => target_value,
        };
        if let Some((source, wanted)) = source.syntax().zip(wanted) {
            self.solve(source, &wanted);
        }
    }

    /// Changes the target values so that the expression is likely to give the wanted value.
    pub fn solve(&mut self, syntax: &Syntax, wanted: &Value) {
        match (syntax, wanted) {
            (Syntax::Name(name), _) => {
                self.target_values
                    .insert(name.clone(), overlay(self.target_values.get(name), wanted));
            }
            (Syntax::Path(outer, key), _) => {
                self.solve(outer, &Variables::from([(key.clone(), wanted.clone())]).into());
            }
            (Syntax::Filter(list, position), _) if **position == Syntax::Number(1.into()) => {
                self.solve(list, &vec![wanted.clone()].into());
            }
            (Syntax::Context(entries), Value::Object(target_value)) => {
                for (key, value) in entries {
                    if let Some(wanted) = target_value.get(key) {
                        self.solve(value, wanted);
                    }
                }
            }
            _ if self.is_settled(syntax, wanted) => {}
            (
                Syntax::Binary(operator @ (Operator::And | Operator::Or), operands),
                Value::Bool(truth),
            ) => {
                if *truth == (*operator == Operator::And) {
                    operands.iter().for_each(|operand| self.solve(operand, wanted));
                } else {
                    let operand = &operands[self.choices.below(2)];
                    self.solve(operand, wanted);
                }
            }
            (Syntax::Call(function, arguments), Value::Bool(truth))
                if function.root_name().is_some_and(|name| name == "not") =>
            {
                arguments.iter().for_each(|(_, negand)| self.solve(negand, &Value::Bool(!truth)));
            }
            (Syntax::If(parts), _) => {
                let mut is_then = self.choices.chance(50);
                is_then =
                    self.gives(&parts[1], wanted) || is_then && !parts[1].free_names().is_empty();
                self.solve(&parts[0], &Value::Bool(is_then));
                self.solve(&parts[if is_then { 1 } else { 2 }], wanted);
            }
            _ => self.guess(syntax, wanted),
        }
    }

    /// `x = "a"` is false without `x`, but an `x` that is left open will be drawn at random.
    fn is_settled(&self, syntax: &Syntax, wanted: &Value) -> bool {
        let mut pending = vec![syntax];
        let free_names = syntax.free_names();
        while let Some(part) = pending.pop() {
            match part.root_name() {
                Some(name) if free_names.contains(name) && self.target_value_at(part).is_none() => {
                    return false;
                }
                Some(_) => {}
                None => part.for_each_child(&mut |child| pending.push(child)),
            }
        }
        self.gives(syntax, wanted)
    }

    fn target_value_at(&self, path: &Syntax) -> Option<&Value> {
        let Syntax::Path(outer, key) = path else {
            return self.target_values.get(path.root_name()?);
        };
        let outer = self.target_value_at(outer)?;
        if let Value::Object(entries) = outer { entries.get(key) } else { Some(outer) }
    }

    /// Samples what the expression reads: by its own literals, and by those of the whole model.
    fn guess(&mut self, syntax: &Syntax, wanted: &Value) {
        let mut own = Shapes::default();
        own.demand(syntax, &wanted.into());
        let before = self.target_values.clone();
        for attempt in 0..TRIES {
            for (name, shape) in &own.by_name {
                let is_plain = |shape: &&Shape| shape.fields.is_empty() && attempt % 3 == 2;
                let shape = self.shapes.by_name.get(name).filter(is_plain).unwrap_or(shape);
                self.target_values.insert(
                    name.clone(),
                    overlay(before.get(name), &shape.sample(self.choices, None)),
                );
            }
            if self.gives(syntax, wanted) {
                return;
            }
        }
        self.target_values = before;
    }
}
