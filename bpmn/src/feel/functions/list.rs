//! Functions on lists.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::{Builtin, Call, index};
use crate::feel::datum::Datum;
use crate::feel::operators::{decide, order, same};

pub(super) const ALL: &[Builtin] = &[
    ("count(list)", |call| Some(call.list(0)?.len().into())),
    ("is empty(list)", |call| Some((call.list(0)?.len() == 0).into())),
    ("list contains(list, element)", |call| Some(positions(call)?.next().is_some().into())),
    ("index of(list, match)", |call| Some(positions(call)?.collect())),
    ("min(list...)", |call| extreme(call, Ordering::Less)),
    ("max(list...)", |call| extreme(call, Ordering::Greater)),
    ("all(list...)", |call| quantify(call, false)),
    ("and(list...)", |call| quantify(call, false)),
    ("any(list...)", |call| quantify(call, true)),
    ("or(list...)", |call| quantify(call, true)),
    ("sublist(list, start position, length?)", |call| {
        let list = call.list(0)?;
        call.span(list.len())?.map(|index| list.get(index)).collect()
    }),
    ("append(list, items...)", |call| {
        Some(call.list(0)?.iter().chain(call.arguments[1..].iter().cloned()).collect())
    }),
    ("concatenate(lists...)", |call| Some(concatenated(call).into())),
    ("insert before(list, position, newItem)", |call| {
        let mut items: Vec<_> = call.list(0)?.iter().collect();
        let position = call.whole(1)?;
        let place = index(position, items.len() + usize::from(position > 0))?;
        items.insert(place, call.any(2)?.clone());
        Some(items.into())
    }),
    ("remove(list, position)", |call| {
        let mut items: Vec<_> = call.list(0)?.iter().collect();
        items.remove(index(call.whole(1)?, items.len())?);
        Some(items.into())
    }),
    ("reverse(list)", |call| Some(call.list(0)?.iter().rev().collect())),
    ("union(list...)", |call| Some(repeated(concatenated(call), 1))),
    ("distinct values(list)", |call| Some(repeated(call.list(0)?.iter().collect(), 1))),
    ("duplicate values(list)", |call| Some(repeated(call.list(0)?.iter().collect(), 2))),
    ("flatten(list)", flatten),
    ("partition(list, size)", |call| {
        let items: Vec<_> = call.list(0)?.iter().collect();
        let size = usize::try_from(call.whole(1)?).ok().filter(|&size| size > 0)?;
        Some(items.chunks(size).map(|chunk| chunk.to_vec().into()).collect())
    }),
    ("sort(list, precedes)", |call| {
        let items = call.list(0)?.iter().collect();
        sorted(call, items).map(Datum::from)
    }),
];

fn positions<'s>(call: &Call<'_, 's>) -> Option<impl Iterator<Item = Datum<'s>>> {
    let wanted = call.any(1)?;
    let numbered = call.list(0)?.iter().zip(1_i64..);
    Some(numbered.filter(move |(item, _)| same(item, wanted)).map(|(_, position)| position.into()))
}

fn extreme<'s>(call: &Call<'_, 's>, wanted: Ordering) -> Option<Datum<'s>> {
    let items = call.items();
    let keep = |best, item| Some(if order(item, best)? == wanted { item } else { best });
    items.iter().try_fold(items.first()?, keep).cloned()
}

fn quantify<'s>(call: &Call<'_, 's>, decisive: bool) -> Option<Datum<'s>> {
    decide(decisive, call.items().iter().map(Datum::as_bool)).map(Datum::from)
}

fn concatenated<'s>(call: &Call<'_, 's>) -> Vec<Datum<'s>> {
    let mut items = Vec::new();
    for argument in call.arguments {
        match argument {
            Datum::List(list) => items.extend(list.iter()),
            single => items.push(single.clone()),
        }
    }
    items
}

/// Each item that occurs at least `least` times, in the order of their first places.
fn repeated(items: Vec<Datum<'_>>, least: usize) -> Datum<'_> {
    let key = |item: &Datum<'_>| (item.type_name(), item.to_string());
    let mut counts = BTreeMap::<_, usize>::new();
    items.iter().for_each(|item| *counts.entry(key(item)).or_default() += 1);
    items.into_iter().filter(|item| counts.remove(&key(item)) >= Some(least)).collect()
}

fn flatten<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let mut pending: Vec<_> = call.list(0)?.iter().rev().collect();
    let mut flat = Vec::new();
    while let Some(item) = pending.pop() {
        call.spend(1)?;
        match item {
            Datum::List(inner) => pending.extend(inner.iter().rev()),
            single => flat.push(single),
        }
    }
    Some(flat.into())
}

/// A merge sort of our own: the standard one may panic when a user's function is not an order.
fn sorted<'s>(call: &mut Call<'_, 's>, mut items: Vec<Datum<'s>>) -> Option<Vec<Datum<'s>>> {
    let Datum::Function(precedes) = call.any(1)? else { return None };
    let mut width = 1;
    while width < items.len() {
        let mut merged = Vec::with_capacity(items.len());
        for pair in items.chunks(2 * width) {
            let (mut left, mut right) = pair.split_at(width.min(pair.len()));
            while let ([first, ..], [second, ..]) = (left, right) {
                let swaps =
                    call.evaluator.invoke(&precedes.content, vec![second.clone(), first.clone()]);
                let side = if call.attempt(swaps)?.as_bool()? { &mut right } else { &mut left };
                merged.extend(side.split_off_first().cloned());
            }
            merged.extend(left.iter().chain(right).cloned());
        }
        (items, width) = (merged, 2 * width);
    }
    Some(items)
}
