//! Pushes what is asked of an expression down to the variables that it reads.

use std::collections::BTreeMap;

use twinrun_bpmn::feel::{LoopKind, Operator, Syntax};
use twinrun_bpmn::{Text, Value};

use super::parameters::{numbers, parameter};
use super::shape::{Shape, ValueType, as_number};
use twinrun_reference::case::START_MS;

/// Past this much merging, shapes stay as they are. Real models take a few thousand.
const MAX_WORK: usize = 5_000_000;
/// A timer that counts seconds must at times outlast the timers around it.
const SECONDS_OF_A_DAY: &str = "86400";

/// The shape of each variable, by name alone: scopes and order are left to the walk.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shapes {
    pub by_name: BTreeMap<Text, Shape>,
    work: usize,
}

/// The value of an expression that reads no variable.
pub(crate) fn constant(syntax: &Syntax) -> Option<Value> {
    syntax.free_names().is_empty().then(|| syntax.evaluate(&|_| None, START_MS).ok())?
}

impl Shapes {
    /// What is known of the value at a name or dotted path.
    pub fn at(&self, path: &str) -> Shape {
        let mut keys = path.split('.');
        let root = keys.next().and_then(|name| self.by_name.get(name));
        keys.fold(root, |shape, key| shape?.fields.get(key)).cloned().unwrap_or_default()
    }

    pub fn add(&mut self, path: &str, shape: &Shape) {
        match path.rsplit_once('.') {
            Some((outer, key)) => self.add(outer, &Shape::object(key, shape.clone())),
            None => self.by_name.entry(path.into()).or_default().merge(shape),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.work > MAX_WORK
    }

    /// What an expression may give, as far as that is plain to see.
    pub fn supply(&self, syntax: &Syntax) -> Shape {
        match syntax {
            Syntax::Name(name) => self.by_name.get(name).cloned().unwrap_or_default(),
            Syntax::Path(outer, key) => self.supply(outer).fields.remove(key).unwrap_or_default(),
            Syntax::If(parts) => self.supply_of_all(&parts[1..]),
            Syntax::Range(ends, _) => self.supply_of_all(&ends[..]),
            _ => constant(syntax).as_ref().map(Shape::from).unwrap_or_default(),
        }
    }

    fn supply_of_all(&self, parts: &[Syntax]) -> Shape {
        let mut shape = Shape::default();
        parts.iter().for_each(|part| shape.merge(&self.supply(part)));
        shape
    }

    /// Notes that the expression's value is used as `shape`.
    pub fn demand(&mut self, syntax: &Syntax, shape: &Shape) {
        if self.is_exhausted() {
            return;
        }
        self.work += shape.size();
        match syntax {
            Syntax::Name(name) => self.by_name.entry(name.clone()).or_default().merge(shape),
            Syntax::Path(outer, key) => self.demand(outer, &Shape::object(key, shape.clone())),
            Syntax::Filter(list, filter) => self.filter(list, filter, shape),
            Syntax::List(items) => {
                items.iter().for_each(|item| self.demand(item, &shape.as_item()))
            }
            Syntax::Context(entries) => self.context(entries, shape),
            Syntax::Negation(inner) => self.demand(inner, &numbers(shape, |number| -number)),
            Syntax::Binary(operator, operands) => self.binary(*operator, operands, shape),
            Syntax::Between(parts) => {
                parts[1..].iter().for_each(|end| self.compare(&parts[0], end, true))
            }
            Syntax::In(value, tests) => tests.iter().for_each(|test| self.test(value, test)),
            Syntax::InstanceOf(value, _) => {
                let mut any = Shape::among(ValueType::Number, [true.into(), "a".into()]);
                any.item = Some(Box::default());
                self.demand(value, &any);
            }
            Syntax::If(parts) => {
                self.demand(&parts[0], &Shape::boolean());
                parts[1..].iter().for_each(|branch| self.demand(branch, shape));
            }
            Syntax::Loop(kind, lists, body) => {
                let result =
                    if *kind == LoopKind::For { shape.as_item() } else { Shape::boolean() };
                let names: Vec<_> = lists.iter().map(|(name, _)| name).collect();
                self.hiding(&names, &mut |shapes| {
                    shapes.demand(body, &result);
                    lists.iter().rev().for_each(|(name, list)| shapes.demand_items(list, name));
                });
            }
            Syntax::Count(ends) => {
                ends.iter().for_each(|end| self.demand(end, &ValueType::Number.into()))
            }
            Syntax::Call(function, arguments) => {
                let name = function.root_name().map_or("", Text::as_str);
                let arguments: Vec<_> = arguments.iter().map(|(_, argument)| argument).collect();
                for (place, argument) in arguments.iter().enumerate() {
                    let other =
                        arguments.get(usize::from(place == 0)).map(|other| self.supply(other));
                    self.demand(
                        argument,
                        &parameter(name, place, shape, other.unwrap_or_default()),
                    );
                }
            }
            _ => syntax.for_each_child(&mut |child| self.demand(child, &Shape::default())),
        }
    }

    /// Lets `infer` use these names for values that an expression binds itself.
    fn hiding(&mut self, names: &[&Text], infer: &mut dyn FnMut(&mut Self)) {
        let hidden: Vec<_> =
            names.iter().filter_map(|name| self.by_name.remove_entry(*name)).collect();
        infer(self);
        names.iter().for_each(|name| drop(self.by_name.remove(*name)));
        self.by_name.extend(hidden);
    }

    /// Takes what was asked of a bound name, which the list's own expression does not see.
    fn demand_items(&mut self, list: &Syntax, name: &Text) {
        let item = self.by_name.remove(name).unwrap_or_default();
        self.demand(list, &Shape::list(item));
    }

    fn context(&mut self, entries: &[(Text, Syntax)], shape: &Shape) {
        // `{total: total}` reads a variable: only a later entry sees the key.
        let mut hidden: Vec<_> = entries.iter().map(|(key, _)| self.by_name.remove(key)).collect();
        for (key, value) in entries.iter().rev() {
            let mut wanted = self.by_name.remove(key).unwrap_or_default();
            self.by_name.extend(hidden.pop().flatten().map(|outer| (key.clone(), outer)));
            if let Some(field) = shape.fields.get(key) {
                wanted.merge(field);
            }
            self.demand(value, &wanted);
        }
    }

    fn filter(&mut self, list: &Syntax, filter: &Syntax, shape: &Shape) {
        let is_index = match filter {
            Syntax::Binary(operator, _) => matches!(operator, Operator::Add | Operator::Subtract),
            _ => matches!(filter, Syntax::Number(_) | Syntax::Name(_)),
        };
        if is_index {
            self.demand(filter, &ValueType::Number.into());
            let position = constant(filter).as_ref().and_then(as_number).unwrap_or(2.0);
            let lengths = [(position.abs() as usize).saturating_add(1)].into();
            return self.demand(list, &Shape { lengths, ..Shape::list(shape.clone()) });
        }
        // A name in a condition is the item, one of its entries, or a variable.
        let mut inner = Shapes { by_name: BTreeMap::new(), work: self.work };
        inner.demand(filter, &Shape::boolean());
        self.work = inner.work;
        let mut item = shape.as_item();
        match inner.by_name.remove(Syntax::ITEM) {
            Some(named) => item.merge(&named),
            None => item.merge(&Shape { fields: inner.by_name.clone(), ..Shape::default() }),
        }
        inner.by_name.iter().for_each(|(name, shape)| self.add(name, shape));
        self.demand(list, &Shape { lengths: shape.lengths.clone(), ..Shape::list(item) });
    }

    fn test(&mut self, value: &Syntax, test: &Syntax) {
        if test.free_names().contains(Syntax::INPUT) {
            self.demand(test, &Shape::boolean());
            let input = self.by_name.remove(Syntax::INPUT).unwrap_or_default();
            return self.demand(value, &input);
        }
        let supplied = self.supply(test);
        self.demand(value, supplied.item.as_deref().unwrap_or(&supplied));
        match test {
            Syntax::Range(ends, _) => ends.iter().for_each(|end| self.compare(value, end, true)),
            _ => self.demand(test, &Shape::list(self.supply(value))),
        }
    }

    fn compare(&mut self, left: &Syntax, right: &Syntax, is_ordered: bool) {
        for (one, other) in [(left, right), (right, left)] {
            let mut shape = self.supply(other);
            if shape.literals.is_empty() && is_ordered {
                shape.value_type = shape.value_type.max(ValueType::Number);
            } else if shape == Shape::default() {
                shape.literals.insert("a".into());
            }
            self.demand(one, &shape);
        }
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Syntax; 2], shape: &Shape) {
        use Operator::{Add, And, Divide, Equal, Multiply, NotEqual, Or, Subtract};
        if operator.is_comparison() {
            return self.compare(left, right, !matches!(operator, Equal | NotEqual));
        }
        let is_text = operator == Add
            && (holds_text(left) || holds_text(right) || shape.value_type == ValueType::Text);
        for (operand, other, is_left) in [(left, right, true), (right, left, false)] {
            let known = || constant(other).as_ref().and_then(as_number);
            let wanted = match operator {
                And | Or => Shape::boolean(),
                _ if is_text && shape.value_type == ValueType::Digits => shape.clone(),
                _ if is_text && shape.value_type == ValueType::Duration && is_seconds(other) => {
                    Shape::among(ValueType::Digits, [SECONDS_OF_A_DAY.into()])
                }
                _ if is_text && shape.value_type > ValueType::Text => ValueType::Digits.into(),
                _ if is_text => ValueType::Text.into(),
                _ => match known() {
                    // Solving for the operand: `x + 5 > 100` turns at 95.
                    Some(known) => numbers(shape, |result| match (operator, is_left) {
                        (Add, _) => result - known,
                        (Subtract, true) => result + known,
                        (Subtract, false) => known - result,
                        (Multiply, _) => result / known,
                        (Divide, true) => result * known,
                        _ => known / result,
                    }),
                    None => numbers(shape, |result| result),
                },
            };
            self.demand(operand, &wanted);
        }
    }
}

/// Whether it is the unit that ends a duration in seconds.
fn is_seconds(syntax: &Syntax) -> bool {
    matches!(syntax, Syntax::String(unit) if unit == "S")
}

fn holds_text(syntax: &Syntax) -> bool {
    match syntax {
        Syntax::Binary(Operator::Add, operands) => operands.iter().rev().any(holds_text),
        Syntax::Call(function, _) => function.root_name().is_some_and(|name| name == "string"),
        _ => matches!(syntax, Syntax::String(_)),
    }
}
