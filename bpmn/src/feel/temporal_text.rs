//! Reads and writes dates, times and durations as Camunda does: ISO 8601, with FEEL's `@zone`.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::Time;
use jiff::tz::{Offset, TimeZone};

use super::temporal::{Temporal, time_offset};
use crate::time::iso;

const SECONDS_PER_DAY: i64 = 86_400;

impl Temporal {
    /// Tells the kind from the text.
    pub(super) fn parse(text: &str) -> Option<Temporal> {
        if text.trim_start_matches('-').starts_with('P') {
            return parse_duration(text);
        }
        let time = text.strip_prefix('T').unwrap_or(text);
        if time.get(2..3) == Some(":") {
            let midnight = time.strip_prefix("24:00:00").map(|rest| format!("00:00:00{rest}"));
            let (parsed, offset, zone) = parse_time(midnight.as_deref().unwrap_or(time))?;
            let zone = zone.or(offset);
            // A time with a zone needs its seconds.
            let is_whole = zone.is_none() || time.get(5..6) == Some(":");
            return is_whole.then_some(Temporal::Time(parsed, zone));
        }
        let Some((date, time)) = text.split_once('T') else {
            return iso::parse_date(text).map(Temporal::Date);
        };
        let (time, offset, zone) = parse_time(time)?;
        let local = iso::parse_date(date)?.to_datetime(time);
        match (offset, zone) {
            // The offset names the instant, as it does in Java.
            (Some(offset), Some(zone)) => {
                Some(Temporal::Zoned(offset.to_zoned_datetime(local).ok()?.with_time_zone(zone)))
            }
            (offset, zone) => Temporal::date_and_time(local, zone.or(offset)),
        }
    }

    /// The text that a variable holds of it, which differs from what `string()` gives.
    pub(super) fn stored(&self) -> String {
        match self {
            Temporal::Time(time, None) => {
                let places = [(1_000_000_000, 0), (1_000_000, 3), (1_000, 6), (1, 9)];
                let fits = places.iter().find(|(unit, _)| time.subsec_nanosecond() % unit == 0);
                let text = format!("{time:.*}", fits.map_or(9, |(_, count)| *count));
                text.strip_suffix(":00").unwrap_or(&text).to_owned()
            }
            Temporal::Zoned(zoned) => {
                let zone = iso::zone_name(zoned.time_zone()).map(|name| format!("[{name}]"));
                let (local, offset) = (zoned.datetime(), offset_text(zoned.offset()));
                format!("{local}{offset}{}", zone.unwrap_or_default())
            }
            _ => self.to_string(),
        }
    }

    /// The text that `to json()` writes.
    pub(super) fn in_json(&self) -> String {
        match self {
            Temporal::Time(time, Some(zone)) => format!("{time}{}", offset_text(time_offset(zone))),
            Temporal::Time(..) => self.to_string(),
            Temporal::Duration(duration) if duration.is_negative() => {
                let text = duration.abs().to_string().replace('T', "T-");
                text.replace('H', "H-").replace('M', "M-").trim_end_matches('-').to_owned()
            }
            Temporal::Duration(duration) => duration.to_string(),
            Temporal::Months(0) => "P0D".into(),
            Temporal::Months(..0) => {
                let text = self.to_string().replace("-P", "P-").replace('Y', "Y-");
                text.trim_end_matches('-').to_owned()
            }
            _ => self.stored(),
        }
    }
}

/// A time, and then perhaps `@zone`, or an offset with perhaps `[zone]` after it.
fn parse_time(text: &str) -> Option<(Time, Option<TimeZone>, Option<TimeZone>)> {
    if let Some((time, zone)) = text.split_once('@') {
        return Some((iso::parse_time(time)?, None, Some(iso::parse_zone(zone)?)));
    }
    let Some(end) = text.find(['Z', '+', '-']) else {
        return Some((iso::parse_time(text)?, None, None));
    };
    let (offset, zone) = match text[end..].strip_suffix(']').and_then(|it| it.split_once('[')) {
        Some((offset, zone)) => (offset, Some(iso::parse_zone(zone)?)),
        None => (&text[end..], None),
    };
    let offset = iso::parse_offset(offset).filter(|_| matches!(offset.len(), 1 | 6))?;
    Some((iso::parse_time(&text[..end])?, Some(TimeZone::fixed(offset)), zone))
}

/// Either years and months, or days and less. Unlike a timer's, it has no weeks.
fn parse_duration(text: &str) -> Option<Temporal> {
    let is_odd = |character: char| character.is_lowercase() || matches!(character, 'W' | '+');
    let length = iso::parse_length(text).filter(|_| !text.contains(is_odd))?;
    if !text.contains(['D', 'T']) {
        return Some(Temporal::Months(length.months));
    }
    let has_months = text.split('T').next()?.contains(['Y', 'M']);
    let days = SignedDuration::from_secs(length.days * SECONDS_PER_DAY);
    length.rest.checked_add(days).filter(|_| !has_months).map(Temporal::Duration)
}

fn offset_text(offset: Offset) -> String {
    let (sign, seconds) = (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs());
    let text = format!("{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
    match (seconds, seconds % 60) {
        (0, _) => "Z".into(),
        (_, 0) => text,
        (_, rest) => format!("{text}:{rest:02}"),
    }
}

fn write_zone(f: &mut fmt::Formatter<'_>, zone: &TimeZone) -> fmt::Result {
    match iso::zone_name(zone) {
        Some(name) => write!(f, "@{name}"),
        None => f.write_str(&offset_text(time_offset(zone))),
    }
}

fn write_duration(f: &mut fmt::Formatter<'_>, duration: SignedDuration) -> fmt::Result {
    f.write_str(if duration.is_negative() { "-P" } else { "P" })?;
    let days = (duration.as_secs() / SECONDS_PER_DAY).abs();
    let rest = SignedDuration::new(duration.as_secs() % SECONDS_PER_DAY, duration.subsec_nanos());
    if days > 0 || rest.is_zero() {
        write!(f, "{days}D")?;
    }
    if !rest.is_zero() {
        f.write_str(rest.abs().to_string().trim_start_matches('P'))?;
    }
    Ok(())
}

/// What `string()` gives.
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
                    (years, 0) => write!(f, "{sign}P{years}Y"),
                    (0, months) => write!(f, "{sign}P{months}M"),
                    (years, months) => write!(f, "{sign}P{years}Y{months}M"),
                }
            }
        }
    }
}
