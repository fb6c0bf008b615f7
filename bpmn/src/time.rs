//! When timers are due. The broker's zone is UTC.

use crate::model::TimerKind;

/// A timer's evaluated date, duration or cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {}

/// Why a timer's value cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TimerError(String);

impl Schedule {
    /// Reads a timer's value.
    pub fn parse(_kind: TimerKind, _text: &str) -> Result<Self, TimerError> {
        unimplemented!()
    }

    /// How often it fires; `None` is endless.
    pub fn repetitions(&self) -> Option<u32> {
        unimplemented!()
    }

    /// When a timer that is set at `now_ms` is first due.
    pub fn first_due_ms(&self, _now_ms: i64) -> i64 {
        unimplemented!()
    }

    /// The cycle's first slot after both `previous_due_ms` and `now_ms`.
    pub fn next_due_ms(&self, _previous_due_ms: i64, _now_ms: i64) -> i64 {
        unimplemented!()
    }
}
