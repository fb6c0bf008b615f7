//! What FEEL's operators make of two values. `None` is FEEL's null.

use std::cmp::Ordering;

use super::Operator;
use super::datum::{Datum, Range};

pub(super) fn apply<'s>(operator: Operator, left: &Datum<'s>, right: &Datum<'s>) -> Datum<'s> {
    match operator {
        Operator::Or => decide(true, [left.as_bool(), right.as_bool()]).into(),
        Operator::And => decide(false, [left.as_bool(), right.as_bool()]).into(),
        Operator::Equal => equal(left, right).into(),
        Operator::NotEqual => equal(left, right).map(|is_equal| !is_equal).into(),
        Operator::Less => order(left, right).map(Ordering::is_lt).into(),
        Operator::LessOrEqual => order(left, right).map(Ordering::is_le).into(),
        Operator::Greater => order(left, right).map(Ordering::is_gt).into(),
        Operator::GreaterOrEqual => order(left, right).map(Ordering::is_ge).into(),
        _ => calculate(operator, left, right).into(),
    }
}

/// Three-valued logic: one `decisive` answer settles it, and else one unknown leaves it unknown.
pub(super) fn decide(
    decisive: bool,
    answers: impl IntoIterator<Item = Option<bool>>,
) -> Option<bool> {
    let mut result = Some(!decisive);
    for answer in answers {
        if answer == Some(decisive) {
            return answer;
        }
        result = result.and(answer);
    }
    result
}

/// Null equals only itself; any other two types cannot be compared.
fn equal<'s>(left: &Datum<'s>, right: &Datum<'s>) -> Option<bool> {
    Some(match (left, right) {
        (Datum::Null, other) | (other, Datum::Null) => other.is_null(),
        (Datum::Bool(left), Datum::Bool(right)) => left == right,
        (Datum::List(left), Datum::List(right)) => {
            left.len() == right.len() && left.iter().zip(right.iter()).all(|(a, b)| same(&a, &b))
        }
        (Datum::Context(left), Datum::Context(right)) => {
            let (left, right) = (left.entries(), right.entries());
            left.keys().eq(right.keys())
                && left.values().zip(right.values()).all(|(a, b)| same(a, b))
        }
        (Datum::Range(left), Datum::Range(right)) => {
            let (left, right) = (&left.content, &right.content);
            left.included == right.included
                && left.ends.iter().zip(&right.ends).all(|(a, b)| same(a, b))
        }
        _ => order(left, right)?.is_eq(),
    })
}

pub(crate) fn same<'s>(left: &Datum<'s>, right: &Datum<'s>) -> bool {
    equal(left, right) == Some(true)
}

pub(super) fn order(left: &Datum<'_>, right: &Datum<'_>) -> Option<Ordering> {
    match (left, right) {
        (Datum::Number(left), Datum::Number(right)) => Some(left.cmp(right)),
        (Datum::String(left), Datum::String(right)) => Some(left.cmp(right)),
        (Datum::Temporal(left), Datum::Temporal(right)) => left.order(right),
        _ => None,
    }
}

pub(super) fn is_within(value: &Datum<'_>, range: &Range<'_>) -> Option<bool> {
    let gaps = [order(&range.ends[0], value)?, order(value, &range.ends[1])?];
    Some(gaps.iter().zip(range.included).all(|(gap, is_in)| gap.is_lt() || gap.is_eq() && is_in))
}

/// Whether `value in test` holds, for a test that does not mention `?`.
pub(super) fn passes<'s>(value: &Datum<'s>, test: &Datum<'s>) -> Option<bool> {
    match test {
        Datum::Range(range) => is_within(value, &range.content),
        Datum::List(list) => Some(same(value, test) || list.iter().any(|item| same(value, &item))),
        // A test that is a condition of its own passes every value when it holds.
        Datum::Bool(holds) => Some(*holds || same(value, test)),
        _ => equal(value, test),
    }
}

pub(super) fn negate<'s>(value: &Datum<'s>) -> Datum<'s> {
    value.as_number().map(super::Number::negated).into()
}

/// `value.key`, which reaches into each item of a list.
pub(super) fn property<'s>(value: &Datum<'s>, key: &str) -> Datum<'s> {
    match value {
        Datum::Context(context) => context.get(key).into(),
        Datum::List(list) => list.iter().map(|item| property(&item, key)).collect(),
        Datum::Temporal(temporal) => temporal.property(key).into(),
        _ => Datum::Null,
    }
}

fn calculate<'s>(operator: Operator, left: &Datum<'s>, right: &Datum<'s>) -> Option<Datum<'s>> {
    use Datum::{Number, String, Temporal};
    use Operator::{Add, Divide, Multiply, Power, Subtract};
    Some(match (left, operator, right) {
        (Number(left), Add, Number(right)) => left.plus(*right)?.into(),
        (Number(left), Subtract, Number(right)) => left.minus(*right)?.into(),
        (Number(left), Multiply, Number(right)) => left.times(*right)?.into(),
        (Number(left), Divide, Number(right)) => left.divided_by(*right)?.into(),
        (Number(left), Power, Number(right)) => left.power(*right)?.into(),
        (String(left), Add, String(right)) => String([left.as_str(), right].into_iter().collect()),
        (Temporal(left), Add, Temporal(right)) => {
            left.plus(right).or_else(|| right.plus(left))?.into()
        }
        (Temporal(left), Subtract, Temporal(right)) => left.minus(right)?.into(),
        // Camunda drops the fraction of a duration's factor, and of the quotient of two durations.
        (Temporal(duration), Multiply, Number(factor))
        | (Number(factor), Multiply, Temporal(duration)) => {
            duration.with_length(duration.length()?.times(factor.truncated()?.into())?)?.into()
        }
        (Temporal(duration), Divide, Number(divisor)) => {
            duration.with_length(duration.length()?.divided_by(*divisor)?)?.into()
        }
        (Temporal(left), Divide, Temporal(right)) if left.type_name() == right.type_name() => {
            left.length()?.divided_by(right.length()?)?.truncated()?.into()
        }
        _ => return None,
    })
}
