//! A few sets of values that stand for all that a gateway's conditions can tell apart.
//!
//! Whatever a condition compares with literals becomes a term, which is taken to be free of the
//! others. That can add sets of values that cannot occur, but never loses one.

use std::collections::BTreeSet;

use smol_str::format_smolstr;
use twinrun_bpmn::Value;
use twinrun_bpmn::feel::{Operator, Syntax};

use super::known::is_random;
use super::shape::as_number;
use twinrun_reference::case::START_MS;

/// The most combinations of values that are tried on one gateway's conditions.
const MAX_VALUATIONS: usize = 512;
/// Above this a float cannot tell a number from its neighbours.
const MAX_LITERAL: f64 = 1e15;
/// A text that no condition names.
const OTHER_TEXT: &str = "\0other";

/// How conditions come out under one set of values.
pub(super) struct Valuation {
    /// `None` where a condition is neither true nor false.
    pub truths: Vec<Option<bool>>,
    /// Whether it has no null that the conditions do not ask about.
    pub is_expected: bool,
    /// The values in words, if they are those of variables.
    pub words: Option<String>,
}

/// Each term, with the literals that it is compared with.
#[derive(Default)]
struct Terms(Vec<(Syntax, BTreeSet<Value>)>);

/// `None` if there would be too many. An absent condition is true.
pub(super) fn all(conditions: &[Option<&Syntax>]) -> Option<Vec<Valuation>> {
    let mut terms = Terms::default();
    let rewrite =
        |condition: &Option<&Syntax>| terms.rewrite(condition.unwrap_or(&Syntax::Bool(true)));
    let conditions: Vec<_> = conditions.iter().map(rewrite).collect::<Option<_>>()?;
    let mut rows = vec![Vec::new()];
    for (term, literals) in &terms.0 {
        let values = representatives(term, literals);
        (rows.len() * values.len() <= MAX_VALUATIONS).then_some(())?;
        let extend =
            |row: &Vec<Value>, value: &Value| [&row[..], std::slice::from_ref(value)].concat();
        rows = rows.iter().flat_map(|row| values.iter().map(|value| extend(row, value))).collect();
    }
    let valuation = |row: Vec<Value>| {
        let value_of = |name: &str| row.get(name.parse::<usize>().ok()?).cloned();
        let truth = |condition: &Syntax| match condition.evaluate(&value_of, START_MS) {
            Ok(Value::Bool(truth)) => Some(truth),
            _ => None,
        };
        let pairs = || terms.0.iter().zip(&row);
        let words: Option<Vec<_>> = pairs().map(|((term, _), value)| words(term, value)).collect();
        Valuation {
            truths: conditions.iter().map(truth).collect(),
            is_expected: pairs()
                .all(|((_, literals), value)| *value != Value::Null || literals.contains(value)),
            words: words.map(|words| words.join(" and ")),
        }
    };
    Some(rows.into_iter().map(valuation).collect())
}

impl Terms {
    /// The name that stands for a term: its place in the list.
    fn name(&mut self, term: &Syntax, literals: impl IntoIterator<Item = Value>) -> Option<Syntax> {
        let at = self.0.iter().position(|(known, _)| known == term).unwrap_or(self.0.len());
        if at == self.0.len() {
            (1 << at <= MAX_VALUATIONS && !is_random(term)).then_some(())?;
            self.0.push((term.clone(), BTreeSet::new()));
        }
        self.0[at].1.extend(literals);
        Some(Syntax::Name(format_smolstr!("{at}")))
    }

    /// The same condition over the names of terms.
    fn rewrite(&mut self, syntax: &Syntax) -> Option<Syntax> {
        Some(match syntax {
            Syntax::Bool(_) => syntax.clone(),
            Syntax::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                binary(*operator, self.rewrite(&operands[0])?, self.rewrite(&operands[1])?)
            }
            Syntax::Binary(operator, operands) if operator.is_comparison() => {
                self.comparison(*operator, operands)?
            }
            Syntax::Call(function, _) if let Some(negand) = argument_of("not", syntax) => {
                Syntax::Call(function.clone(), vec![(None, self.rewrite(negand)?)])
            }
            _ if let Some(term) = argument_of("is defined", syntax) => {
                binary(Operator::NotEqual, self.name(term, [Value::Null])?, Syntax::Null)
            }
            Syntax::Between(parts) if let Some(ends) = literals(&parts[1..], true) => {
                let [term, low, high] = &**parts;
                Syntax::Between(Box::new([self.name(term, ends)?, low.clone(), high.clone()]))
            }
            Syntax::In(term, tests) if let Some(literals) = literals_of_tests(tests) => {
                Syntax::In(Box::new(self.name(term, literals)?), tests.clone())
            }
            _ => self.name(syntax, [Value::Bool(true)])?,
        })
    }

    /// Where neither side is a literal, the term is their difference.
    fn comparison(&mut self, operator: Operator, [left, right]: &[Syntax; 2]) -> Option<Syntax> {
        let is_ordered = !matches!(operator, Operator::Equal | Operator::NotEqual);
        let (zero, reversed) =
            (Syntax::Number(0.into()), binary(Operator::Subtract, right.clone(), left.clone()));
        let (left, right) = match (literal(left, is_ordered), literal(right, is_ordered)) {
            (Some(_), Some(_)) => (left.clone(), right.clone()),
            (None, Some(value)) => (self.name(left, [value])?, right.clone()),
            (Some(value), None) => (left.clone(), self.name(right, [value])?),
            _ if self.0.iter().any(|(term, _)| *term == reversed) => {
                (zero, self.name(&reversed, [Value::Int(0)])?)
            }
            _ => {
                let difference = binary(Operator::Subtract, left.clone(), right.clone());
                (self.name(&difference, [Value::Int(0)])?, zero)
            }
        };
        Some(binary(operator, left, right))
    }
}

fn binary(operator: Operator, left: Syntax, right: Syntax) -> Syntax {
    Syntax::Binary(operator, Box::new([left, right]))
}

/// The one argument, if it is a call of this function.
fn argument_of<'a>(name: &str, call: &'a Syntax) -> Option<&'a Syntax> {
    let Syntax::Call(function, arguments) = call else { return None };
    let [(_, argument)] = &arguments[..] else { return None };
    matches!(&**function, Syntax::Name(own) if own == name).then_some(argument)
}

/// Of the literals that are ordered, only numbers have representatives in between.
fn literal(syntax: &Syntax, is_ordered: bool) -> Option<Value> {
    let value = match syntax {
        Syntax::Number(number) => Value::from(*number),
        _ if is_ordered => return None,
        Syntax::Null => Value::Null,
        Syntax::Bool(truth) => Value::Bool(*truth),
        Syntax::String(text) => Value::String(text.clone()),
        _ => return None,
    };
    as_number(&value).is_none_or(|number| number.abs() < MAX_LITERAL).then_some(value)
}

fn literals(items: &[Syntax], is_ordered: bool) -> Option<Vec<Value>> {
    items.iter().map(|item| literal(item, is_ordered)).collect()
}

/// `None` unless each test of an `in` is made of literals.
fn literals_of_tests(tests: &[Syntax]) -> Option<Vec<Value>> {
    let of_test = |test: &Syntax| match test {
        Syntax::List(items) => literals(items, false),
        Syntax::Range(ends, _) => literals(&ends[..], true),
        Syntax::Binary(operator, operands)
            if operator.is_comparison() && operands[0] == Syntax::Name(Syntax::INPUT.into()) =>
        {
            literals(&operands[1..], true)
        }
        _ => literal(test, false).map(|value| vec![value]),
    };
    Some(tests.iter().map(of_test).collect::<Option<Vec<_>>>()?.concat())
}

/// One value from each class that the comparisons can tell apart.
fn representatives(term: &Syntax, literals: &BTreeSet<Value>) -> BTreeSet<Value> {
    let mut numbers: Vec<_> = literals.iter().filter_map(as_number).collect();
    numbers.sort_by(f64::total_cmp);
    let between = numbers.windows(2).map(|pair| match pair[0].floor() + 1.0 {
        whole if whole < pair[1] => whole,
        _ => pair[0].midpoint(pair[1]),
    });
    let below = numbers.first().map(|low| low.ceil() - 1.0);
    let above = numbers.last().map(|high| high.floor() + 1.0);
    let opposites = literals.iter().filter_map(|literal| match literal {
        Value::Bool(truth) => Some(Value::Bool(!truth)),
        Value::String(_) => Some(OTHER_TEXT.into()),
        Value::Null if literals.len() == 1 => Some(OTHER_TEXT.into()),
        _ => None,
    });
    let is_length = ["count", "string length"].iter().any(|name| argument_of(name, term).is_some());
    let any_length = (is_length && numbers.iter().all(|&it| it < 0.0)).then_some(0.0);
    let others = between.chain(below).chain(above).chain(any_length);
    let others = others.map(Value::from).chain(opposites);
    let can_be = |value: &Value| !is_length || matches!(value, Value::Int(0..));
    literals.iter().cloned().chain(others).filter(can_be).chain([Value::Null]).collect()
}

fn words(term: &Syntax, value: &Value) -> Option<String> {
    let path = Vec::from_iter(term.as_path()?.iter().map(|key| key.as_str())).join(".");
    let value =
        if *value == OTHER_TEXT.into() { "something else".into() } else { value.to_string() };
    Some(format!("{path} is {value}"))
}
