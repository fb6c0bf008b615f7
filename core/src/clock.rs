//! The time within a case, which only the case's steps move.

/// The clock at the start of every case: 2025-01-01T00:00:00Z.
pub const START_MS: i64 = 1_735_689_600_000;

/// How far the clock of a replica is ahead of the processing engine's.
pub const REPLICA_AHEAD_MS: i64 = 3 * 60 * 60 * 1_000;

/// A length of time in words, in its largest whole unit.
pub fn duration(ms: i64) -> String {
    let units = [(86_400_000, "day"), (3_600_000, "hour"), (60_000, "minute"), (1_000, "second")];
    match units.into_iter().find(|(unit_ms, _)| ms != 0 && ms % unit_ms == 0) {
        Some((unit_ms, unit)) if ms == unit_ms => format!("1 {unit}"),
        Some((unit_ms, unit)) => format!("{} {unit}s", ms / unit_ms),
        None => format!("{ms} ms"),
    }
}
