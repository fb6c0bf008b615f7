//! Between milliseconds since 1970 and the values of a `TIMESTAMPTZ` column.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Round figures just inside the years that the column can hold, 4713 BC to 294276 AD.
const EARLIEST_MS: i64 = -200_000_000_000_000;
const LATEST_MS: i64 = 9_000_000_000_000_000;

/// The parameter for a `TIMESTAMPTZ`. A time beyond its range, such as "never", stands at its end.
pub fn to_timestamp(time_ms: i64) -> SystemTime {
    let time_ms = time_ms.clamp(EARLIEST_MS, LATEST_MS);
    let distance = Duration::from_millis(time_ms.unsigned_abs());
    if time_ms < 0 { UNIX_EPOCH - distance } else { UNIX_EPOCH + distance }
}

/// The milliseconds since 1970 in a `TIMESTAMPTZ`.
pub fn from_timestamp(timestamp: SystemTime) -> i64 {
    match timestamp.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_millis() as i64,
        Err(before) => -(before.duration().as_millis() as i64),
    }
}
