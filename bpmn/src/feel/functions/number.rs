//! Functions on numbers and on lists of them.

use fastnum::decimal::RoundingMode;

use super::{Builtin, Call};
use crate::feel::Number;
use crate::feel::datum::Datum;

pub(super) const ALL: &[Builtin] = &[
    ("decimal(n, scale)", |call| round(call, RoundingMode::HalfEven)),
    ("decimal(n, scale, mode)", round_in_mode),
    // Two functions have a misspelt parameter in Camunda, so the documented name gives null.
    ("floor(n, scala?)", |call| round(call, RoundingMode::Floor)),
    ("ceiling(n, scale?)", |call| round(call, RoundingMode::Ceiling)),
    ("round up(n, scale)", |call| round(call, RoundingMode::Up)),
    ("round down(n, scale)", |call| round(call, RoundingMode::Down)),
    ("round half up(n, scale)", |call| round(call, RoundingMode::HalfUp)),
    ("round half down(n, scala)", |call| round(call, RoundingMode::HalfDown)),
    ("abs(number)", absolute),
    ("abs(n)", absolute),
    ("modulo(dividend, divisor)", |call| match (call.number(0)?, call.number(1)?) {
        (_, divisor) if divisor == 0.into() => call.fail("divides by zero"),
        (dividend, divisor) => modulo(dividend, divisor).map(Datum::from),
    }),
    ("sqrt(number)", |call| {
        let number = call.number(0).filter(|&number| number >= 0.into());
        by_float(call, number?, f64::sqrt)
    }),
    ("log(number)", |call| by_float(call, call.number(0)?, f64::ln)),
    ("exp(number)", |call| by_float(call, call.number(0)?, f64::exp)),
    ("odd(number)", |call| Some((modulo(call.number(0)?, 2.into())? == 1.into()).into())),
    ("even(number)", |call| Some((modulo(call.number(0)?, 2.into())? == 0.into()).into())),
    ("random number()", |call| {
        const STEPS: i64 = 10_i64.pow(15);
        let step = (call.evaluator.draw() % STEPS as u128) as i64;
        Number::from(step).divided_by(STEPS.into()).map(Datum::from)
    }),
    ("sum(list...)", |call| fold(&numbers(call)?, Number::plus).map(Datum::from)),
    ("product(list...)", |call| fold(&numbers(call)?, Number::times).map(Datum::from)),
    ("mean(list...)", |call| mean(&numbers(call)?).map(Datum::from)),
    ("median(list...)", |call| {
        let sorted = sorted_numbers(call)?;
        mean(&sorted[sorted.len().checked_sub(1)? / 2..=sorted.len() / 2]).map(Datum::from)
    }),
    ("stddev(list...)", |call| {
        let numbers = numbers(call)?;
        let mean = mean(&numbers)?;
        let squares = numbers.iter().map(|number| number.minus(mean)?.power(2.into()));
        let sum = fold(&squares.collect::<Option<Vec<_>>>()?, Number::plus)?;
        let variance = sum.divided_by((numbers.len() as i64 - 1).into());
        let variance = variance.or_else(|| call.fail("needs two numbers"))?;
        by_float(call, variance, f64::sqrt)
    }),
    ("mode(list...)", |call| {
        let sorted = sorted_numbers(call)?;
        let runs = || sorted.chunk_by(Number::eq);
        let longest = runs().map(<[_]>::len).max();
        Some(runs().filter(|run| Some(run.len()) == longest).map(|run| run[0].into()).collect())
    }),
];

fn round<'s>(call: &Call<'_, 's>, mode: RoundingMode) -> Option<Datum<'s>> {
    let scale = if call.any(1).is_some() { call.whole(1)? } else { 0 };
    call.number(0)?.rounded(scale, mode).map(Datum::from)
}

fn round_in_mode<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let mode = match call.text(2)?.to_uppercase().as_str() {
        "UP" => RoundingMode::Up,
        "DOWN" => RoundingMode::Down,
        "CEILING" => RoundingMode::Ceiling,
        "FLOOR" => RoundingMode::Floor,
        "HALF_UP" => RoundingMode::HalfUp,
        "HALF_DOWN" => RoundingMode::HalfDown,
        "HALF_EVEN" => RoundingMode::HalfEven,
        "UNNECESSARY" if round(call, RoundingMode::Down)?.as_number() == call.number(0) => {
            RoundingMode::Down
        }
        _ => return None,
    };
    round(call, mode)
}

fn absolute<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let absolute = |number: Number| number.max(number.negated());
    match call.temporal(0) {
        Some(duration) => duration.with_length(absolute(duration.length()?)).map(Datum::from),
        None => Some(absolute(call.number(0)?).into()),
    }
}

/// The result has the divisor's sign.
fn modulo(dividend: Number, divisor: Number) -> Option<Number> {
    let whole = dividend.as_i64().zip(divisor.as_i64().filter(|&divisor| divisor > 0));
    if let Some((dividend, divisor)) = whole {
        return Some(dividend.rem_euclid(divisor).into());
    }
    dividend.minus(dividend.divided_by(divisor)?.rounded(0, RoundingMode::Floor)?.times(divisor)?)
}

/// Camunda computes these with floats too.
fn by_float<'s>(
    call: &mut Call<'_, 's>,
    number: Number,
    function: fn(f64) -> f64,
) -> Option<Datum<'s>> {
    let result = Number::from_f64(function(number.to_f64()));
    result.or_else(|| call.fail("has no finite result")).map(Datum::from)
}

fn numbers(call: &Call<'_, '_>) -> Option<Vec<Number>> {
    call.items(0)?.iter().map(Datum::as_number).collect()
}

fn sorted_numbers(call: &Call<'_, '_>) -> Option<Vec<Number>> {
    let mut numbers = numbers(call)?;
    numbers.sort_unstable();
    Some(numbers)
}

fn fold(numbers: &[Number], combine: fn(Number, Number) -> Option<Number>) -> Option<Number> {
    let (&first, rest) = numbers.split_first()?;
    rest.iter().copied().try_fold(first, combine)
}

fn mean(numbers: &[Number]) -> Option<Number> {
    fold(numbers, Number::plus)?.divided_by((numbers.len() as i64).into())
}
