//! Reads and writes dates, times and durations as ISO 8601, with FEEL's `@zone`.

use std::fmt;

use jiff::fmt::temporal::{DateTimeParser, SpanParser};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, SpanRelativeTo};

use super::temporal::Temporal;

/// An offset such as `+02:00` or `Z`, or a zone id.
pub(super) fn parse_zone(text: &str) -> Option<TimeZone> {
    match text {
        "Z" => Some(TimeZone::fixed(Offset::UTC)),
        _ => DateTimeParser::new().parse_time_zone(text).ok(),
    }
}

/// An ISO 8601 duration with any units.
pub(crate) fn parse_span(text: &str) -> Option<Span> {
    SpanParser::new().parse_span(text).ok()
}

impl Temporal {
    /// Tells the kind from the text.
    pub(crate) fn parse(text: &str) -> Option<Temporal> {
        if text.trim_start_matches('-').starts_with('P') {
            return parse_duration(text);
        }
        let text = text.strip_prefix('T').unwrap_or(text);
        if text.get(2..3) == Some(":") {
            let (time, offset, zone) = parse_time(text)?;
            return Some(Temporal::Time(time, zone.or(offset)));
        }
        let (date, time) = text.split_once('T').map_or((text, None), |(a, b)| (a, Some(b)));
        let date =
            jiff::civil::Date::strptime("%Y-%m-%d", date).ok().filter(|_| date.len() >= 10)?;
        let Some(time) = time else { return Some(Temporal::Date(date)) };
        let (time, offset, zone) = parse_time(time)?;
        match (offset, zone) {
            // The offset names the instant, as it does in Java.
            (Some(offset), Some(zone)) => {
                let instant = offset.to_zoned_datetime(date.to_datetime(time)).ok()?;
                Some(Temporal::Zoned(instant.with_time_zone(zone)))
            }
            (offset, zone) => Temporal::date_and_time(date.to_datetime(time), zone.or(offset)),
        }
    }
}

/// A time, then perhaps an offset, then perhaps `@zone` or `[zone]`.
fn parse_time(text: &str) -> Option<(jiff::civil::Time, Option<TimeZone>, Option<TimeZone>)> {
    let bracketed = || text.strip_suffix(']')?.split_once('[');
    let (text, zone) = match text.split_once('@').or_else(bracketed) {
        Some((text, zone)) => (text, Some(parse_zone(zone)?)),
        None => (text, None),
    };
    let (time, offset) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let offset = if offset.is_empty() { None } else { Some(parse_zone(offset)?) };
    Some((time.parse().ok().filter(|_| time.contains(':'))?, offset, zone))
}

fn parse_duration(text: &str) -> Option<Temporal> {
    let span = parse_span(text)?;
    if !text.contains(['W', 'D', 'T']) {
        return Some(Temporal::Months(
            i64::from(span.get_years()) * 12 + i64::from(span.get_months()),
        ));
    }
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok().map(Temporal::Duration)
}

fn write_zone(f: &mut fmt::Formatter<'_>, zone: &TimeZone) -> fmt::Result {
    match (zone.to_fixed_offset().map(Offset::seconds), zone.iana_name()) {
        (Ok(0), _) => f.write_str("Z"),
        (Ok(seconds), _) => {
            let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
            write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60)
        }
        (Err(_), name) => write!(f, "@{}", name.unwrap_or_default()),
    }
}

fn write_duration(f: &mut fmt::Formatter<'_>, duration: SignedDuration) -> fmt::Result {
    const SECONDS_PER_DAY: i64 = 86_400;
    f.write_str(if duration.is_negative() { "-P" } else { "P" })?;
    let days = (duration.as_secs() / SECONDS_PER_DAY).abs();
    let rest = SignedDuration::new(duration.as_secs() % SECONDS_PER_DAY, duration.subsec_nanos());
    if days > 0 {
        write!(f, "{days}D")?;
    }
    if days == 0 || !rest.is_zero() {
        f.write_str(rest.abs().to_string().trim_start_matches('P'))?;
    }
    Ok(())
}

impl fmt::Display for Temporal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Temporal::Date(date) => date.fmt(f),
            Temporal::Local(local) => local.fmt(f),
            Temporal::Time(time, zone) => {
                time.fmt(f)?;
                zone.iter().try_for_each(|zone| write_zone(f, zone))
            }
            Temporal::Zoned(zoned) => {
                zoned.datetime().fmt(f)?;
                write_zone(f, zoned.time_zone())
            }
            Temporal::Duration(duration) => write_duration(f, *duration),
            Temporal::Months(count) => {
                let sign = if *count < 0 { "-" } else { "" };
                match (count.unsigned_abs() / 12, count.unsigned_abs() % 12) {
                    (0, months) => write!(f, "{sign}P{months}M"),
                    (years, 0) => write!(f, "{sign}P{years}Y"),
                    (years, months) => write!(f, "{sign}P{years}Y{months}M"),
                }
            }
        }
    }
}
