//! Between milliseconds since 1970 and the values of a `TIMESTAMPTZ` column.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The parameter for a `TIMESTAMPTZ`.
pub fn to_timestamp(time_ms: i64) -> SystemTime {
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
