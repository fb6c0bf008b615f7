//! Dates and durations in the part of ISO 8601 that Java reads, and so Zeebe.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, ZonedDateTime};
use regex_lite::Regex;

const MAX_OFFSET_SECONDS: u64 = 18 * 3600;
const UTC_ALIAS: &str = "Etc/UTC";

/// A duration, split into the parts whose length depends on the calendar and the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Length {
    pub months: i64,
    pub days: i64,
    pub rest: SignedDuration,
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The amount before each of the units, which may be left out but must come in this order.
fn amounts<const N: usize>(mut text: &str, units: [char; N]) -> Option<[Option<&str>; N]> {
    let is_empty = text.is_empty();
    let amounts = units.map(|unit| {
        let end = text.find(char::is_alphabetic)?;
        let rest = text[end..].strip_prefix([unit, unit.to_ascii_lowercase()])?;
        Some(&std::mem::replace(&mut text, rest)[..end])
    });
    (text.is_empty() && !is_empty).then_some(amounts)
}

fn whole(amount: Option<&str>) -> Option<i64> {
    amount.map_or(Some(0), |amount| amount.parse().ok())
}

fn nanoseconds(fraction: &str) -> Option<i32> {
    (fraction.len() <= 9 && is_digits(fraction)).then(|| format!("{fraction:0<9}").parse().ok())?
}

/// Each amount may have a sign of its own, and only seconds may have a fraction.
pub(crate) fn parse_length(text: &str) -> Option<Length> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let text = text.strip_prefix(['-', '+']).unwrap_or(text).strip_prefix(['P', 'p'])?;
    let (calendar, clock) = text.split_once('T').map_or((text, None), |(a, b)| (a, Some(b)));
    let mut length = Length::default();
    if !calendar.is_empty() || clock.is_none() {
        let small = |amount| i32::try_from(whole(amount)?).ok().map(i64::from);
        let [years, months, weeks, days] = amounts(calendar, ['Y', 'M', 'W', 'D'])?.map(small);
        length.months = sign * (12 * years? + months?);
        length.days = sign * (7 * weeks? + days?);
    }
    if let Some(clock) = clock {
        let [hours, minutes, seconds] = amounts(clock, ['H', 'M', 'S'])?;
        let seconds = seconds.unwrap_or("0");
        let (seconds, fraction) = seconds.split_once(['.', ',']).unwrap_or((seconds, ""));
        let fraction = nanoseconds(fraction)? * if seconds.starts_with('-') { -1 } else { 1 };
        let minutes = whole(hours)?.checked_mul(60)?.checked_add(whole(minutes)?)?;
        let seconds = minutes.checked_mul(60)?.checked_add(seconds.parse().ok()?)?;
        let rest = SignedDuration::from_secs(seconds);
        let rest = rest.checked_add(SignedDuration::from_nanos(fraction.into()))?;
        length.rest = rest.checked_mul(sign as i32)?;
    }
    Some(length)
}

/// `2030-10-01`.
pub(crate) fn parse_date(text: &str) -> Option<Date> {
    let (year, rest) = text.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    let is_padded = [year, month, day].map(str::len) == [4, 2, 2];
    (is_padded && [year, month, day].into_iter().all(is_digits)).then_some(())?;
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}

/// `12:30`, perhaps with seconds and their fraction.
pub(crate) fn parse_time(text: &str) -> Option<Time> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\d\d):(\d\d)(?::(\d\d)(?:\.(\d*))?)?$").expect("the pattern is valid")
    });
    let parts = FORM.captures(text)?;
    let part = |place| parts.get(place).map_or("0", |part| part.as_str());
    let [hour, minute, second] = [1, 2, 3].map(|place| part(place).parse().ok());
    Time::new(hour?, minute?, second?, nanoseconds(part(4))?).ok()
}

/// `Z`, or a sign and hours, perhaps with minutes and seconds after colons.
pub(crate) fn parse_offset(text: &str) -> Option<Offset> {
    if text.eq_ignore_ascii_case("Z") {
        return Some(Offset::UTC);
    }
    let digits = text.strip_prefix(['+', '-'])?;
    let time =
        if digits.len() == 2 { parse_time(&format!("{digits}:00")) } else { parse_time(digits) };
    let sign = if text.starts_with('-') { -1 } else { 1 };
    offset_of(sign * time?.duration_since(Time::midnight()).as_secs())
}

pub(crate) fn offset_of(seconds: i64) -> Option<Offset> {
    (seconds.unsigned_abs() <= MAX_OFFSET_SECONDS)
        .then(|| Offset::from_seconds(seconds as i32).ok())?
}

/// An offset, or a zone's id in its exact spelling.
pub(crate) fn parse_zone(text: &str) -> Option<TimeZone> {
    match parse_offset(text) {
        Some(offset) => Some(TimeZone::fixed(offset)),
        None if text == "UTC" => Some(named_utc()),
        None => TimeZone::get(text).ok().filter(|zone| zone.iana_name() == Some(text)),
    }
}

/// Java tells the zone `UTC` from the offset `Z` and jiff does not, so an alias stands for the zone.
pub(crate) fn named_utc() -> TimeZone {
    static ZONE: LazyLock<TimeZone> =
        LazyLock::new(|| TimeZone::get(UTC_ALIAS).expect("the zones are compiled in"));
    ZONE.clone()
}

/// A zone's id. A mere offset has none.
pub(crate) fn zone_name(zone: &TimeZone) -> Option<&str> {
    match zone.iana_name()? {
        "UTC" => None,
        UTC_ALIAS => Some("UTC"),
        name => Some(name),
    }
}

/// A date, a time and an offset, perhaps with a zone in brackets. The offset names the instant.
pub(crate) fn parse_instant(text: &str) -> Option<ZonedDateTime> {
    let (text, zone) = match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
        Some((text, zone)) => (text, Some(parse_zone(zone)?)),
        None => (text, None),
    };
    let (date, rest) = text.split_once(['T', 't'])?;
    let (time, offset) = rest.split_at(rest.find(['Z', 'z', '+', '-'])?);
    let local = parse_date(date)?.to_datetime(parse_time(time)?);
    let instant = TimeZone::fixed(parse_offset(offset)?).to_zoned_datetime(local).ok()?;
    Some(match zone {
        Some(zone) => instant.with_time_zone(zone),
        None => instant,
    })
}
