//! Functions on strings.

use regex_lite::{Captures, Regex, RegexBuilder};

use super::{Builtin, Call, index};
use crate::feel::datum::{Datum, text_weight};

/// What compiling a pattern costs, beside its length.
const PATTERN_STEPS: u64 = 200;
/// Counted repeats make a short pattern large, and so slow.
const MAX_PATTERN_BYTES: usize = 100_000;

pub(super) const ALL: &[Builtin] = &[
    ("substring(string, start position, length?)", substring),
    // Camunda counts a character beyond the first 65,536 as two, as Java does.
    ("string length(string)", |call| Some(call.text(0)?.encode_utf16().count().into())),
    ("upper case(string)", |call| Some(call.text(0)?.to_uppercase().into())),
    ("lower case(string)", |call| Some(call.text(0)?.to_lowercase().into())),
    ("substring before(string, match)", |call| {
        Some(call.text(0)?.split_once(call.text(1)?).unwrap_or_default().0.into())
    }),
    ("substring after(string, match)", |call| {
        Some(call.text(0)?.split_once(call.text(1)?).unwrap_or_default().1.into())
    }),
    ("contains(string, match)", |call| Some(call.text(0)?.contains(call.text(1)?).into())),
    ("starts with(string, match)", |call| Some(call.text(0)?.starts_with(call.text(1)?).into())),
    ("ends with(string, match)", |call| Some(call.text(0)?.ends_with(call.text(1)?).into())),
    ("trim(string)", |call| Some(call.text(0)?.trim().into())),
    ("is blank(string)", |call| Some(call.text(0)?.trim().is_empty().into())),
    ("matches(input, pattern, flags?)", |call| {
        Some(pattern(call, 2)?.is_match(call.text(0)?).into())
    }),
    ("replace(input, pattern, replacement, flags?)", replace),
    ("split(string, delimiter)", split),
    ("extract(input, pattern)", |call| {
        Some(all_matches(&pattern(call, 2)?, call.text(0)?).map(|found| found[0].into()).collect())
    }),
    ("string join(list, delimiter?)", join),
    ("string join(list, delimiter, prefix, suffix)", join),
    ("uuid()", |call| {
        const VERSION_AND_VARIANT_MASK: u128 = 0xF << 76 | 0b11 << 62;
        let bits = call.evaluator.draw() & !VERSION_AND_VARIANT_MASK | 4 << 76 | 0b10 << 62;
        let digits = format!("{bits:032x}");
        Some([0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-").into())
    }),
];

fn substring<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let units: Vec<_> = call.text(0)?.encode_utf16().collect();
    let start = index(call.whole(1)?, units.len());
    let length = if call.any(2).is_some() { call.whole(2)? } else { i64::MAX };
    let end = start.saturating_add(length).min(units.len() as i64);
    if start < 0 || start > end {
        return call.fail("reaches outside its string");
    }
    Some(String::from_utf16_lossy(&units[start as usize..end as usize]).into())
}

/// The matches as Java finds them: an empty one may follow right after another.
fn all_matches<'t>(pattern: &Regex, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
    let mut next_start = Some(0);
    std::iter::from_fn(move || {
        let groups = pattern.captures_at(text, next_start?)?;
        let found = groups.get(0)?;
        next_start = match found.is_empty() {
            true => text[found.end()..].chars().next().map(|next| found.end() + next.len_utf8()),
            false => Some(found.end()),
        };
        Some(groups)
    })
}

fn split<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let (text, delimiter) = (call.text(0)?, pattern(call, 2)?);
    let (mut parts, mut start) = (Vec::new(), 0);
    // A match of no width at the start splits nothing off.
    for found in all_matches(&delimiter, text).filter_map(|it| it.get(0)).filter(|it| it.end() > 0)
    {
        parts.push(Datum::from(&text[start..found.start()]));
        start = found.end();
    }
    parts.push(text[start..].into());
    Some(parts.into())
}

/// The second argument as a regular expression, to be run over the first.
fn pattern(call: &mut Call<'_, '_>, flags_place: usize) -> Option<Regex> {
    let (input, pattern) = (call.text(0)?, call.text(1)?);
    let flags = if call.any(flags_place).is_some() { call.text(flags_place)? } else { "" };
    call.spend(PATTERN_STEPS + text_weight(input.len()) * text_weight(pattern.len()))?;
    RegexBuilder::new(pattern)
        .size_limit(MAX_PATTERN_BYTES)
        .dot_matches_new_line(flags.contains('s'))
        .multi_line(flags.contains('m'))
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'))
        .build()
        .ok()
}

fn replace<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let (input, pattern, replacement) = (call.text(0)?, pattern(call, 3)?, call.text(2)?);
    let mut result = String::new();
    let mut copied = 0;
    for groups in all_matches(&pattern, input) {
        let found = groups.get(0)?;
        result.push_str(&input[copied..found.start()]);
        copied = found.end();
        // Java's rules: a backslash quotes, and `$1a` is group 1 and an `a`.
        let mut characters = replacement.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => result.push(characters.next()?),
                '$' => {
                    let number = characters.next()?.to_digit(10)? as usize;
                    let group = (number < groups.len()).then(|| groups.get(number))?;
                    result.push_str(group.map_or("", |group| group.as_str()));
                    call.spend(text_weight(found.len()))?;
                }
                _ => result.push(character),
            }
        }
        call.spend(text_weight(replacement.len()))?;
    }
    Some((result + &input[copied..]).into())
}

fn join<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let optional = |place| match call.any(place) {
        None | Some(Datum::Null) => Some(""),
        Some(_) => call.text(place),
    };
    let (delimiter, prefix, suffix) = (optional(1)?, optional(2)?, optional(3)?);
    // The prefix and the suffix may be null only together.
    (call.text(2).is_some() == call.text(3).is_some()).then_some(())?;
    let items = call.list(0)?.iter().filter(|item| !item.is_null());
    let texts = items.map(|item| item.as_text().cloned()).collect::<Option<Vec<_>>>()?;
    call.spend(text_weight(texts.iter().map(|text| text.len() + delimiter.len()).sum()))?;
    Some([prefix, &texts.join(delimiter), suffix].concat().into())
}
