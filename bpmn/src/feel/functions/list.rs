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
    ("sublist(list, start, length?)", |call| {
        let list = call.list(0)?;
        let start = index(position(call)?, list.len());
        let length = if call.any(2).is_some() { call.whole(2)? } else { i64::MAX };
        let [start, end] = [start, start.saturating_add(length)].map(|it| within(it, list.len()));
        (start..end).map(|index| list.get(index)).collect()
    }),
    ("append(list, items...)", |call| {
        Some(call.list(0)?.iter().chain(call.list(1)?.iter()).collect())
    }),
    ("concatenate(lists...)", |call| concatenated(call).map(Datum::from)),
    ("insert before(list, position, newItem)", |call| {
        let mut items = call.items(0)?;
        items
            .insert(within(index(position(call)?, items.len()), items.len()), call.any(2)?.clone());
        Some(items.into())
    }),
    ("remove(list, position)", |call| {
        let items = call.items(0)?;
        let position = position(call)?;
        let place = |position| within(index(position, items.len()), items.len());
        Some(
            [&items[..place(position)], &items[place(position.saturating_add(1))..]]
                .concat()
                .into(),
        )
    }),
    ("reverse(list)", |call| Some(call.list(0)?.iter().rev().collect())),
    ("union(lists...)", |call| Some(repeated(concatenated(call)?, 1))),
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

/// The second argument as a position, of which there is no 0.
fn position(call: &Call<'_, '_>) -> Option<i64> {
    call.whole(1).filter(|_| call.number(1) != Some(0.into()))
}

fn within(index: i64, length: usize) -> usize {
    index.clamp(0, length as i64) as usize
}

fn positions<'s>(call: &Call<'_, 's>) -> Option<impl Iterator<Item = Datum<'s>>> {
    let wanted = call.any(1)?;
    let numbered = call.list(0)?.iter().zip(1_i64..);
    Some(numbered.filter(move |(item, _)| same(item, wanted)).map(|(_, position)| position.into()))
}

fn extreme<'s>(call: &mut Call<'_, 's>, wanted: Ordering) -> Option<Datum<'s>> {
    let items = call.items(0)?;
    if items.len() > 1 && items.iter().all(|item| item.as_list().is_some()) {
        return call.fail("cannot compare lists");
    }
    let keep = |best, item| Some(if order(item, best)? == wanted { item } else { best });
    items.iter().try_fold(items.first()?, keep).cloned()
}

fn quantify<'s>(call: &Call<'_, 's>, decisive: bool) -> Option<Datum<'s>> {
    decide(decisive, call.items(0)?.iter().map(Datum::as_bool)).map(Datum::from)
}

fn concatenated<'s>(call: &Call<'_, 's>) -> Option<Vec<Datum<'s>>> {
    let mut items = Vec::new();
    for part in call.list(0)?.iter() {
        match part {
            Datum::List(list) => items.extend(list.iter()),
            single => items.push(single),
        }
    }
    Some(items)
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
    (precedes.content.parameters.len() == 2).then_some(())?;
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
