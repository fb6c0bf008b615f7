//! Functions on contexts.

use super::{Builtin, Call};
use crate::Text;
use crate::feel::MAX_VALUE_DEPTH;
use crate::feel::datum::{Context, Datum, Entries};

pub(super) const ALL: &[Builtin] = &[
    ("get value(context, key)", get),
    ("get value(context, keys)", |call| call.list(1).and_then(|_| get(call))),
    ("get value(m, key)", get),
    ("get entries(context)", get_entries),
    ("get entries(m)", get_entries),
    ("context put(context, key, value)", put),
    ("context put(context, keys, value)", |call| call.list(1).and_then(|_| put(call))),
    ("put(context, key, value)", put),
    ("context merge(contexts...)", merge),
    ("put all(contexts...)", merge),
    ("context(entries)", |call| {
        let entries = call.list(0)?.iter().map(|entry| {
            let entry = entry.as_context()?;
            Some((entry.get("key")?.as_text()?.clone(), entry.get("value")?))
        });
        entries.collect::<Option<Entries>>().map(Datum::from)
    }),
];

/// The second argument: one key, or a list of them that leads into nested contexts.
fn keys(call: &Call<'_, '_>) -> Option<Vec<Text>> {
    match call.any(1)? {
        Datum::List(keys) if (1..=MAX_VALUE_DEPTH).contains(&keys.len()) => {
            keys.iter().map(|key| key.as_text().cloned()).collect()
        }
        key => Some(vec![key.as_text()?.clone()]),
    }
}

fn get<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    keys(call)?.iter().try_fold(call.any(0)?.clone(), |outer, key| outer.as_context()?.get(key))
}

fn get_entries<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let pair = |(key, value)| [("key".into(), Datum::String(key)), ("value".into(), value)];
    let entries = call.context(0)?.entries().into_iter();
    Some(entries.map(|entry| Entries::from(pair(entry)).into()).collect())
}

fn put<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    Some(put_at(Some(call.context(0)?), &keys(call)?, call.any(2)?))
}

fn put_at<'s>(context: Option<&Context<'s>>, keys: &[Text], value: &Datum<'s>) -> Datum<'s> {
    let Some((key, deeper)) = keys.split_first() else { return value.clone() };
    let mut entries = context.map(Context::entries).unwrap_or_default();
    let inner = put_at(entries.get(key).and_then(Datum::as_context), deeper, value);
    entries.insert(key.clone(), inner);
    entries.into()
}

fn merge<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let mut merged = Entries::new();
    for context in call.items(0)? {
        merged.extend(context.as_context()?.entries());
    }
    Some(merged.into())
}
