//! Searches for variables under which an expression gives a wanted value.

use twinrun_bpmn::feel::{Operator, Syntax};
use twinrun_bpmn::model::{FlowIndex, NodeKind};
use twinrun_bpmn::{Expression, Process, Value, Variables};

use super::arithmetic;
use super::branches::tried_flows;
use super::inference::Shapes;
use super::shape::{Shape, as_number};
use twinrun_generators::Choices;
use twinrun_reference::case::START_MS;

/// How many samples a comparison or a call gets.
const TRIES: usize = 24;
/// How often a gateway's conditions are gone over, as meeting one can break another.
const PASSES: usize = 12;
/// How many of the nearest conditions are kept as goals.
const MAX_GOALS: usize = 12;

/// A condition further on the route, and how it must come out.
pub(crate) struct Goal {
    pub condition: Syntax,
    pub wanted: Value,
    /// How many assignments it has been followed back through.
    pub assignments: usize,
}

/// Builds *target values*: values for some variables, with only the entries and items that matter.
pub(crate) struct Solver<'a> {
    pub shapes: &'a Shapes,
    pub choices: &'a mut Choices,
    pub target_values: Variables,
    /// The conditions that the target values were chosen for, the nearest last.
    pub goals: Vec<Goal>,
    /// How many items it gives a multi-instance activity.
    pub item_count: usize,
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

pub(super) fn field<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    if let Value::Object(entries) = value { entries.get(key) } else { None }
}

fn gives(syntax: &Syntax, wanted: &Value, variables: &Variables) -> bool {
    syntax.evaluate(&|name| variables.get(name).cloned(), START_MS).as_ref() == Ok(wanted)
}

impl Solver<'_> {
    fn gives(&self, syntax: &Syntax, wanted: &Value) -> bool {
        gives(syntax, wanted, &self.target_values)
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
        let stops_at_first = gateway.kind == NodeKind::ExclusiveGateway;
        let tried = tried_flows(process, gateway).into_iter();
        let others = tried.take_while(|&other| !(stops_at_first && other == first));
        let must_be_false = others.filter(|other| are_all && !flows.contains(other));
        let goals =
            flows.iter().copied().filter(|&it| !process[it].is_default).chain(must_be_false);
        let goals: Vec<_> = goals
            .filter_map(|each| {
                Some((
                    process[each].condition.as_ref()?.syntax()?,
                    Value::Bool(flows.contains(&each)),
                ))
            })
            .collect();
        self.goals.extend(goals.iter().map(|&(condition, ref wanted)| Goal {
            condition: condition.clone(),
            wanted: wanted.clone(),
            assignments: 0,
        }));
        self.goals.drain(..self.goals.len().saturating_sub(MAX_GOALS));
        (0..PASSES).any(|_| {
            goals.iter().for_each(|(condition, wanted)| self.solve(condition, wanted));
            goals.iter().all(|(condition, wanted)| self.gives(condition, wanted))
        })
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
                // Both sides may ask something of one variable.
                if !self.gives(syntax, wanted) {
                    self.guess(syntax, wanted, &|variables| gives(syntax, wanted, variables));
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
            _ => self.guess(syntax, wanted, &|variables| gives(syntax, wanted, variables)),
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

    /// Samples what the expression reads, by its own literals and by those of the whole model,
    /// until the values are good. It keeps the old values if none are.
    pub(super) fn guess(
        &mut self,
        syntax: &Syntax,
        wanted: &Value,
        are_good: &dyn Fn(&Variables) -> bool,
    ) {
        let mut own = Shapes::default();
        own.demand(syntax, &wanted.into());
        let wanted_number =
            as_number(wanted).and_then(|_| Expression::parse(&format!("={wanted}")).ok());
        let sides = match syntax {
            Syntax::Binary(operator, sides) if operator.is_comparison() => {
                Some([&sides[0], &sides[1]])
            }
            _ => wanted_number.as_ref().and_then(Expression::syntax).map(|it| [syntax, it]),
        };
        for attempt in 0..TRIES {
            let mut values = self.target_values.clone();
            for (name, shape) in &own.by_name {
                let is_plain = |shape: &&Shape| shape.fields.is_empty() && attempt % 3 == 2;
                let shape = self.shapes.by_name.get(name).filter(is_plain).unwrap_or(shape);
                let mut sample = shape.sample(self.choices, None);
                // A text may have to start with one literal and end with another.
                if let (Value::String(start), true) = (&sample, attempt >= TRIES / 2)
                    && let Value::String(end) = shape.sample(self.choices, None)
                {
                    sample = format!("{start}{end}").as_str().into();
                }
                values.insert(name.clone(), overlay(values.get(name), &sample));
            }
            let sides = sides.filter(|_| attempt >= TRIES / 2 && attempt % 4 == 0);
            let solved = sides.map(|sides| arithmetic::near_equality(sides, &values));
            if let Some(good) =
                [values].into_iter().chain(solved.into_iter().flatten()).find(are_good)
            {
                self.target_values = good;
                return;
            }
        }
    }
}
