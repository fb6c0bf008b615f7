//! When an event happened, by its timestamp and by the times in its payload.
//!
//! A sample's times may lie years from a case's. A handler that compares one with the clock shows
//! that only if it is run both near that time and long after it.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::Event;
use crate::streams::leaves;

/// From September 2001 to 2100. Any other number is hardly a time, and any other date is more
/// likely a birthday, or stands for "never".
const PLAUSIBLE_MS: std::ops::Range<i64> = 1_000_000_000_000..4_102_444_800_000;

/// A time at which neither the event's timestamp nor the earliest time in its payload is still to come.
pub(crate) fn happened_ms(event: &Event) -> i64 {
    earliest_in_payload(event).map_or(event.timestamp_ms, |it| it.max(event.timestamp_ms))
}

/// The earliest of the event's timestamp and the times in its payload.
pub(crate) fn earliest_ms(event: &Event) -> i64 {
    earliest_in_payload(event).map_or(event.timestamp_ms, |it| it.min(event.timestamp_ms))
}

fn earliest_in_payload(event: &Event) -> Option<i64> {
    leaves(&event.payload).into_iter().filter_map(|(_, value)| as_time_ms(value)).min()
}

/// Reads a date or time in ISO 8601, or a count of seconds or milliseconds since 1970.
fn as_time_ms(value: &Value) -> Option<i64> {
    let readings = match value {
        Value::Number(number) => {
            [number.as_i64(), number.as_i64().and_then(|it| it.checked_mul(1_000))]
        }
        Value::String(text) => {
            let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
            [text.parse::<Timestamp>().ok().or_else(in_utc).map(Timestamp::as_millisecond), None]
        }
        _ => return None,
    };
    readings.into_iter().flatten().find(|time_ms| PLAUSIBLE_MS.contains(time_ms))
}
