//! Finds a number that makes two sides of a comparison meet.

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::{Text, Value, Variables};
use twinrun_reference::case::START_MS;

use super::shape::as_number;

/// The secant method needs two steps for a line, and this many for the curves that models have.
const MAX_STEPS: usize = 24;
/// Only this many of the numbers in the variables are varied.
const MAX_NUMBERS: usize = 8;

/// The same value with its nth number changed. `nth` counts down as numbers are passed.
fn with_number(value: &Value, nth: &mut isize, number: f64) -> Value {
    match value {
        Value::List(items) => {
            Vec::from_iter(items.iter().map(|it| with_number(it, nth, number))).into()
        }
        Value::Object(entries) => {
            let entries =
                entries.iter().map(|(key, it)| (key.clone(), with_number(it, nth, number)));
            entries.collect::<Variables>().into()
        }
        Value::Int(_) | Value::Float(_) => {
            *nth -= 1;
            if *nth == -1 { number.into() } else { value.clone() }
        }
        _ => value.clone(),
    }
}

/// Where a function is zero, as far as the secant method gets.
fn root(function: &dyn Fn(f64) -> Option<f64>) -> Option<f64> {
    let (mut before, mut now) = ((1.0, function(1.0)?), (2.0, function(2.0)?));
    for _ in 0..MAX_STEPS {
        let next = now.0 - now.1 * (now.0 - before.0) / (now.1 - before.1);
        if !next.is_finite() || now.1 == 0.0 {
            break;
        }
        (before, now) = (now, (next, function(next)?));
    }
    Some(now.0)
}

/// Variants of the variables, each with one number at or beside the point where the sides are equal.
pub(super) fn near_equality(sides: [&Syntax; 2], variables: &Variables) -> Vec<Variables> {
    let names: Vec<Text> = sides.iter().flat_map(|side| side.free_names()).collect();
    let read = variables.iter().filter(|(name, _)| names.contains(name));
    let read: Value =
        read.map(|(name, it)| (name.clone(), it.clone())).collect::<Variables>().into();
    let mut variants = Vec::new();
    for nth in 0..MAX_NUMBERS as isize {
        let with = |number: f64| {
            let mut variant = variables.clone();
            if let Value::Object(changed) = with_number(&read, &mut { nth }, number) {
                variant.extend((*changed).clone());
            }
            variant
        };
        if with(1.0) == with(2.0) {
            break;
        }
        let difference = |number: f64| {
            let variant = with(number);
            let [left, right] = sides.map(|side| {
                as_number(&side.evaluate(&|name| variant.get(name).cloned(), START_MS).ok()?)
            });
            Some(left? - right?)
        };
        if let Some(root) = root(&difference) {
            let (whole, thousandths) = (root.round(), (root * 1e3).round() / 1e3);
            variants.extend([whole, whole + 1.0, whole - 1.0, thousandths].map(with));
        }
    }
    variants
}
