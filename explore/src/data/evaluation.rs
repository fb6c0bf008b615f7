//! What an expression can give, from what its variables can hold.

use std::collections::BTreeMap;

use twinrun_bpmn::feel::{LoopKind, Operator, Syntax};
use twinrun_bpmn::{Expression, Text, Value};
use twinrun_core::clock::START_MS;

use super::scopes::{Held, Scopes};
use crate::user_models::graph::Place;
use crate::user_models::known::{Known, VARYING_FUNCTIONS};

/// The type of a built-in function's result, where that does not depend on its arguments.
fn result_type(function: &str) -> Known {
    match function {
        "not" | "is defined" | "is empty" | "is blank" | "contains" | "starts with"
        | "ends with" | "matches" | "list contains" | "all" | "any" | "odd" | "even" => {
            Known::Boolean
        }
        "number" | "count" | "string length" | "floor" | "ceiling" | "decimal" | "modulo"
        | "sqrt" | "mean" | "median" | "product" => Known::Number,
        "string" | "upper case" | "lower case" | "substring" | "substring before"
        | "substring after" | "replace" | "trim" | "string join" | "to base64" | "to json"
        | "uuid" => Known::Text,
        "split" | "append" | "concatenate" | "union" | "distinct values" | "flatten"
        | "reverse" | "sort" | "sublist" | "remove" | "insert before" | "index of"
        | "get entries" => Known::list_of(Known::Any),
        _ => Known::Any,
    }
}

struct Evaluation<'a> {
    scopes: &'a Scopes,
    /// The names that the expression binds itself, the innermost last.
    bound: Vec<(Text, Known)>,
    unknown_functions: Vec<Text>,
}

impl Scopes {
    /// What an expression can give, with no choice made among its variables' alternatives.
    pub fn evaluate(&self, expression: &Expression) -> Known {
        let Some(syntax) = expression.syntax() else {
            return Known::Value(expression.source().into());
        };
        let unknown_functions = expression.unknown_calls();
        Evaluation { scopes: self, bound: Vec::new(), unknown_functions }.known(syntax)
    }

    /// What it gives at the start of the clock, if the values of all its variables are known.
    pub fn evaluate_once(&self, expression: &Expression) -> Option<Known> {
        let evaluation =
            Evaluation { scopes: self, bound: Vec::new(), unknown_functions: Vec::new() };
        evaluation.once(expression.syntax()?)
    }

    /// The value that a node computes with this expression.
    pub fn compute(&self, expression: &Expression, writer: Place) -> Held {
        let names = expression.variable_names();
        let known = Known::one_of(self.cases(names).iter().map(|case| case.evaluate(expression)));
        let (mut writers, doubt) = self.origin_of(names);
        writers.insert(writer);
        Held::with_origin(known, (writers, doubt))
    }
}

impl Evaluation<'_> {
    fn variable(&self, name: &str) -> Known {
        match self.bound.iter().rfind(|(bound, _)| bound == name) {
            Some((_, known)) => known.clone(),
            None => self.scopes.known(name),
        }
    }

    fn once(&self, syntax: &Syntax) -> Option<Known> {
        // A function that the expression defines is no free name, and is not there to be called.
        if self.bound.iter().any(|(name, _)| syntax.mentions(name)) {
            return None;
        }
        let values = syntax.free_names().into_iter().map(|name| match self.variable(&name) {
            Known::Value(value) => Some((name, value)),
            _ => None,
        });
        let values: BTreeMap<_, _> = values.collect::<Option<_>>()?;
        let value = syntax.evaluate(&|name| values.get(name).cloned(), START_MS);
        Some(value.map_or(Known::Failure, Known::Value))
    }

    fn known(&mut self, syntax: &Syntax) -> Known {
        if let Some(known) = self.once(syntax) {
            if !VARYING_FUNCTIONS.iter().any(|function| syntax.mentions(function)) {
                return known;
            }
            // The clock can change which part is chosen, but not the type of a part.
            if !syntax.any(&|it| matches!(it, Syntax::If(_) | Syntax::Filter(..))) {
                return if known == Known::NULL { known } else { known.type_only() };
            }
        }
        match syntax {
            Syntax::Name(name) => self.variable(name),
            Syntax::Path(outer, key) => self.known(outer).entry(key),
            Syntax::Context(entries) => {
                let outer_count = self.bound.len();
                let mut object = BTreeMap::new();
                for (key, entry) in entries {
                    object.insert(key.clone(), self.known(entry));
                    // Later entries see a date as a date, and not as the string that is stored.
                    self.bound.push((key.clone(), Known::Any));
                }
                self.bound.truncate(outer_count);
                Known::Object(object)
            }
            Syntax::List(items) => {
                Known::list_of(Known::one_of(items.iter().map(|it| self.known(it))))
            }
            Syntax::Loop(LoopKind::For, lists, body) => {
                let outer_count = self.bound.len();
                let names =
                    lists.iter().map(|(name, _)| name.clone()).chain([Syntax::PARTIAL.into()]);
                self.bound.extend(names.map(|name| (name, Known::Any)));
                let item = self.known(body);
                self.bound.truncate(outer_count);
                Known::list_of(item)
            }
            Syntax::Loop(..) | Syntax::Between(_) | Syntax::In(..) | Syntax::InstanceOf(..) => {
                Known::Boolean
            }
            Syntax::If(parts) => match self.known(&parts[0]) {
                Known::Value(Value::Bool(true)) => self.known(&parts[1]),
                Known::Value(_) => self.known(&parts[2]),
                _ => Known::one_of([self.known(&parts[1]), self.known(&parts[2])]),
            },
            Syntax::Binary(operator, sides) => {
                binary(*operator, self.known(&sides[0]), self.known(&sides[1]))
            }
            Syntax::Call(function, _) => match &**function {
                Syntax::Name(name) if self.unknown_functions.contains(name) => Known::NULL,
                Syntax::Name(name) if self.bound.iter().all(|(bound, _)| bound != name) => {
                    result_type(name)
                }
                _ => Known::Any,
            },
            _ => Known::Any,
        }
    }
}

fn binary(operator: Operator, left: Known, right: Known) -> Known {
    use Known::{Any, Boolean, Number, Text};
    use Operator::{Add, And, Divide, Equal, NotEqual, Or};
    let has = |value: Value| [&left, &right].contains(&&Known::Value(value));
    let types = [left.type_only(), right.type_only()];
    let is_mixed = !types.contains(&Any)
        && std::mem::discriminant(&types[0]) != std::mem::discriminant(&types[1]);
    match operator {
        And if has(false.into()) => Known::Value(false.into()),
        Or if has(true.into()) => Known::Value(true.into()),
        // Only the other side can then decide it.
        And | Or if is_never_a_truth(&left) || is_never_a_truth(&right) => {
            Known::one_of([Known::Value((operator == Or).into()), Known::NULL])
        }
        Divide if right == Known::Value(Value::Int(0)) => Known::NULL,
        Equal | NotEqual if is_mixed && has_value(&left, &right) => {
            equality_of_types(operator, &types)
        }
        And | Or | Equal | NotEqual => Boolean,
        _ if has(Value::Null) || is_mixed && (operator == Add || operator.is_comparison()) => {
            Known::NULL
        }
        _ if operator.is_comparison() => Boolean,
        Add if types.contains(&Text) => Text,
        Add if types.contains(&Number) => Number,
        _ if types == [Number, Number] => Number,
        _ => Any,
    }
}

fn is_never_a_truth(known: &Known) -> bool {
    *known == Known::NULL || !matches!(known.type_only(), Known::Any | Known::Boolean)
}

/// Two unknown sides could both be null, and so be equal whatever their types.
fn has_value(left: &Known, right: &Known) -> bool {
    matches!(left, Known::Value(_)) || matches!(right, Known::Value(_))
}

/// What FEEL makes of comparing values of two different types.
fn equality_of_types(operator: Operator, types: &[Known; 2]) -> Known {
    let sides = types.each_ref().map(|known| match known {
        Known::Boolean => Syntax::Bool(true),
        Known::Number => Syntax::Number(1.into()),
        Known::Text => Syntax::String("a".into()),
        Known::List(_) => Syntax::List(Vec::new()),
        _ => Syntax::Context(Vec::new()),
    });
    let value = Syntax::Binary(operator, Box::new(sides)).evaluate(&|_| None, START_MS);
    value.map_or(Known::Any, Known::Value)
}
