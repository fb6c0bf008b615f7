//! Functions that relate points and ranges.

use std::cmp::Ordering;

use super::{Builtin, Call};
use crate::feel::datum::Datum;
use crate::feel::operators::order;

pub(super) const ALL: &[Builtin] = &[
    ("before(point1, point2)", |call| relate(call, 0, before)),
    ("before(point, range)", |call| relate(call, 0, before)),
    ("before(range1, range2)", |call| relate(call, 0, before)),
    ("after(point1, point2)", |call| relate(call, 1, before)),
    ("after(point, range)", |call| relate(call, 1, before)),
    ("after(range1, range2)", |call| relate(call, 1, before)),
    ("meets(range1, range2)", |call| relate(call, 0, meets)),
    ("met by(range1, range2)", |call| relate(call, 1, meets)),
    ("overlaps(range1, range2)", |call| relate(call, 0, overlaps)),
    ("overlaps before(range1, range2)", |call| relate(call, 0, overlaps_before)),
    ("overlaps after(range1, range2)", |call| relate(call, 1, overlaps_before)),
    ("finishes(point, range)", |call| relate(call, 0, finishes)),
    ("finishes(range1, range2)", |call| relate(call, 0, finishes)),
    ("finished by(point, range)", |call| relate(call, 1, finishes)),
    ("finished by(range1, range2)", |call| relate(call, 1, finishes)),
    ("during(point, range)", |call| relate(call, 0, during)),
    ("during(range1, range2)", |call| relate(call, 0, during)),
    ("includes(range, point)", |call| relate(call, 1, during)),
    ("includes(range1, range2)", |call| relate(call, 1, during)),
    ("starts(point, range)", |call| relate(call, 0, starts)),
    ("starts(range1, range2)", |call| relate(call, 0, starts)),
    ("started by(range, point)", |call| relate(call, 1, starts)),
    ("started by(range1, range2)", |call| relate(call, 1, starts)),
    ("coincides(point1, point2)", |call| relate(call, 0, coincides)),
    ("coincides(range1, range2)", |call| relate(call, 0, coincides)),
];

/// How the ends of a first interval lie to those of a second. A point is an interval too.
struct Pair {
    is_range: [bool; 2],
    starts: Ordering,
    ends: Ordering,
    end_to_start: Ordering,
    start_to_end: Ordering,
}

/// An end, and the side of its value that it lies on: an open end lies just inside.
type End<'d, 's> = (&'d Datum<'s>, i8);

fn ends<'d, 's>(value: &'d Datum<'s>) -> [End<'d, 's>; 2] {
    let Datum::Range(range) = value else { return [(value, 0); 2] };
    let ([start, end], included) = (&range.content.ends, range.content.included);
    [(start, i8::from(!included[0])), (end, -i8::from(!included[1]))]
}

/// Applies a relation to the arguments, the one at `first_place` first.
fn relate<'s>(
    call: &mut Call<'_, 's>,
    first_place: usize,
    relation: fn(&Pair) -> Option<bool>,
) -> Option<Datum<'s>> {
    let values = [call.any(first_place)?, call.any(1 - first_place)?];
    let [first, second] = values.map(ends);
    first[0].0.as_text().is_none().then_some(())?;
    let compare = |left: End, right: End| Some(order(left.0, right.0)?.then(left.1.cmp(&right.1)));
    let pair = Pair {
        is_range: values.map(|value| matches!(value, Datum::Range(_))),
        starts: compare(first[0], second[0])?,
        ends: compare(first[1], second[1])?,
        end_to_start: compare(first[1], second[0])?,
        start_to_end: compare(first[0], second[1])?,
    };
    relation(&pair).or_else(|| call.fail("needs a range where it has a point")).map(Datum::from)
}

fn coincides(pair: &Pair) -> Option<bool> {
    Some(pair.is_range[0] == pair.is_range[1] && pair.starts.is_eq() && pair.ends.is_eq())
}

fn before(pair: &Pair) -> Option<bool> {
    Some(pair.end_to_start.is_lt())
}

fn meets(pair: &Pair) -> Option<bool> {
    (pair.is_range == [true; 2]).then_some(pair.end_to_start.is_eq())
}

fn overlaps(pair: &Pair) -> Option<bool> {
    (pair.is_range == [true; 2]).then_some(pair.end_to_start.is_ge() && pair.start_to_end.is_le())
}

fn overlaps_before(pair: &Pair) -> Option<bool> {
    Some(overlaps(pair)? && pair.starts.is_lt() && pair.ends.is_le())
}

/// A point at an end counts even if the range runs backwards.
fn during(pair: &Pair) -> Option<bool> {
    let is_at_end = !pair.is_range[0] && (pair.starts.is_eq() || pair.ends.is_eq());
    pair.is_range[1].then_some(is_at_end || pair.starts.is_ge() && pair.ends.is_le())
}

fn starts(pair: &Pair) -> Option<bool> {
    Some(during(pair)? && pair.starts.is_eq())
}

fn finishes(pair: &Pair) -> Option<bool> {
    Some(during(pair)? && pair.ends.is_eq())
}
