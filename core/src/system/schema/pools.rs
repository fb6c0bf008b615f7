//! The few values that texts and numbers are drawn from, so that two commands often name one thing.

use serde_json::Value;

use super::{Length, NumberRules};
use crate::Choices;

pub(super) const NAMES: [&str; 3] = ["a", "b", "c"];
const AWKWARD_TEXTS: [&str; 5] = ["", "A", " a", "\u{e9}\u{1f600}", "a\"b\\c\n"];

/// Every language reads whole numbers up to this one exactly.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

/// Some texts of a format. The hosts and addresses are those that are set aside to lead nowhere.
pub(super) fn of_format(format: &str) -> Option<&'static [&'static str]> {
    Some(match format {
        "uuid" | "uuid4" => &[
            "00000000-0000-4000-8000-000000000001",
            "00000000-0000-4000-8000-000000000002",
            "00000000-0000-4000-8000-000000000003",
        ],
        "date" => &["2024-02-29", "2025-01-01", "2025-01-02"],
        "date-time" => &["2024-02-29T23:59:59Z", "2025-01-01T00:00:00Z", "2025-01-02T12:00:00Z"],
        "time" => &["00:00:00Z", "12:00:00Z", "23:59:59Z"],
        "duration" => &["P1D", "PT1H", "PT1S"],
        "email" => &["a@example.com", "b@example.com", "c@example.com"],
        "hostname" => &["a.invalid", "b.invalid", "c.invalid"],
        "uri" | "url" | "uri-reference" => {
            &["https://a.invalid/", "https://b.invalid/", "https://c.invalid/"]
        }
        "ipv4" => &["192.0.2.1", "192.0.2.2", "192.0.2.3"],
        "ipv6" => &["2001:db8::1", "2001:db8::2", "2001:db8::3"],
        _ => return None,
    })
}

/// The lowest and the highest number of a format.
pub(super) fn range_of_format(format: &str) -> Option<(f64, f64)> {
    Some(match format {
        "int8" => (i8::MIN.into(), i8::MAX.into()),
        "int16" => (i16::MIN.into(), i16::MAX.into()),
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        "uint8" => (0.0, u8::MAX.into()),
        "uint16" => (0.0, u16::MAX.into()),
        "uint32" => (0.0, u32::MAX.into()),
        "uint" | "uint64" => (0.0, MAX_EXACT),
        "int" | "int64" | "float" | "double" => (-MAX_EXACT, MAX_EXACT),
        _ => return None,
    })
}

/// Mostly one of three names, repeated until it is long enough.
pub(super) fn text(choices: &mut Choices, length: Length) -> String {
    let text =
        if choices.chance(4) { choices.one_of(AWKWARD_TEXTS) } else { choices.one_of(NAMES) };
    text.chars().cycle().take(length.clamp(text.chars().count())).collect()
}

/// Mostly one of the few numbers nearest to 1, and at times a larger one or a bound.
pub(super) fn number(choices: &mut Choices, rules: &NumberRules, is_whole: bool) -> Value {
    let unit = match rules.multiple_of {
        Some(unit) => unit,
        None if is_whole => 1.0,
        None => choices.one_of([1.0, 1.0, 0.1, 0.01]),
    };
    let units = |&(bound, _): &(f64, bool)| bound / unit;
    let low = rules.lower_bounds.iter().map(units).fold(-MAX_EXACT, f64::max).ceil();
    let high = rules.upper_bounds.iter().map(units).fold(MAX_EXACT, f64::min).floor();
    let origin = low.max(1.0).min(high);
    let direction = if origin < high { 1.0 } else { -1.0 };
    let count = match choices.below(20) {
        0..12 => origin + direction * choices.below(3) as f64,
        12..17 => origin + direction * choices.below(100) as f64,
        17 => origin - choices.between(1, 3) as f64,
        18 if rules.lower_bounds.is_empty() => -1_000_000.0,
        18 => low,
        _ if rules.upper_bounds.is_empty() => 1_000_000.0,
        _ => high,
    };
    let count = count.max(low).min(high);
    // Dividing gives 0.3 where multiplying gives 0.30000000000000004.
    from_float(if unit < 1.0 { count / unit.recip() } else { count * unit })
}

/// A whole number is written without a point.
fn from_float(number: f64) -> Value {
    let is_whole = number.fract() == 0.0 && number.abs() <= MAX_EXACT;
    if is_whole { (number as i64).into() } else { number.into() }
}
