//! When timers are due. The broker's zone is UTC.

mod cron;
pub(crate) mod iso;

use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp};

use self::cron::Cron;
use self::iso::Length;
use crate::model::TimerKind;

/// When a timer is due whose time lies past the end of the calendar, in the year 9999.
const NEVER_MS: i64 = 253_402_300_800_000;
const MILLISECONDS_PER_DAY: i64 = 86_400_000;

/// A timer's evaluated date, duration or cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    start_ms: Option<i64>,
    period: Period,
    repetitions: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
enum Period {
    /// A date has none.
    None,
    /// A length that is the same wherever it starts.
    Fixed {
        length_ms: i64,
    },
    /// Months, or days in a zone that changes its clocks.
    Calendar(Length, TimeZone),
    Cron(Cron),
}

/// Why a timer's value cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TimerError(String);

impl Schedule {
    /// Reads a timer's value.
    pub fn parse(kind: TimerKind, text: &str) -> Result<Self, TimerError> {
        let (schedule, expected) = match kind {
            TimerKind::Date => (
                iso::parse_instant(text).map(|due| Schedule {
                    start_ms: Some(due.timestamp().as_millisecond()),
                    period: Period::None,
                    repetitions: Some(1),
                }),
                "a date and time with an offset, such as 2030-10-01T12:00:00Z",
            ),
            TimerKind::Duration => {
                (parse_interval(text, Some(1)), "an ISO 8601 duration, such as PT15M")
            }
            TimerKind::Cycle => (
                text.strip_prefix('R').map_or_else(|| parse_cron(text), parse_repeating),
                "a repeating interval such as R3/PT10S, or a cron expression of six fields",
            ),
        };
        schedule.ok_or_else(|| TimerError(format!("`{text}` is not {expected}")))
    }

    /// How often it fires; `None` is endless.
    pub fn repetitions(&self) -> Option<u32> {
        self.repetitions
    }

    /// When a timer that is set at `now_ms` is first due. A cycle whose start has passed starts now.
    pub fn first_due_ms(&self, now_ms: i64) -> i64 {
        match (self.start_ms, &self.period) {
            (Some(date_ms), Period::None) => date_ms,
            (Some(start_ms), _) => start_ms.max(now_ms),
            (None, period) => period.after_ms(now_ms).unwrap_or(NEVER_MS),
        }
    }

    /// The cycle's first slot after both `previous_due_ms` and `now_ms`.
    ///
    /// An interval that is not positive has a slot every millisecond.
    pub fn next_due_ms(&self, previous_due_ms: i64, now_ms: i64) -> i64 {
        let passed_ms = previous_due_ms.max(now_ms);
        let slot_ms = match self.period {
            Period::None | Period::Cron(_) => self.period.after_ms(passed_ms),
            Period::Calendar(..) => {
                let next = |&slot_ms: &i64| {
                    let next_ms = self.period.after_ms(slot_ms)?;
                    if next_ms > slot_ms { Some(next_ms) } else { passed_ms.checked_add(1) }
                };
                std::iter::successors(Some(previous_due_ms), next).find(|&ms| ms > passed_ms)
            }
            Period::Fixed { length_ms } => {
                let step_ms = length_ms.max(1);
                passed_ms.checked_add(step_ms - passed_ms.saturating_sub(previous_due_ms) % step_ms)
            }
        };
        slot_ms.unwrap_or(NEVER_MS)
    }
}

impl Period {
    fn after_ms(&self, from_ms: i64) -> Option<i64> {
        let from = || Timestamp::from_millisecond(from_ms).ok();
        match self {
            Period::None => None,
            Period::Fixed { length_ms } => from_ms.checked_add(*length_ms),
            Period::Calendar(length, zone) => {
                let mut due = from()?.to_zoned_datetime(zone.clone());
                for span in
                    [Span::new().try_months(length.months), Span::new().try_days(length.days)]
                {
                    due = due.checked_add(span.ok()?).ok()?;
                }
                Some(due.checked_add(length.rest).ok()?.timestamp().as_millisecond())
            }
            Period::Cron(cron) => {
                let due = cron.next_after(Offset::UTC.to_datetime(from()?))?;
                Some(Offset::UTC.to_timestamp(due).ok()?.as_millisecond())
            }
        }
    }
}

/// `[start/]duration`. A start's zone id may hold slashes of its own.
fn parse_interval(text: &str, repetitions: Option<u32>) -> Option<Schedule> {
    let (start, length) = match text.rsplit_once('/') {
        Some((start, length)) => (Some(iso::parse_instant(start)?), iso::parse_length(length)?),
        None => (None, iso::parse_length(text)?),
    };
    let zone = start.as_ref().map_or(TimeZone::UTC, |start| start.time_zone().clone());
    let period = if length.months == 0 && (length.days == 0 || zone.to_fixed_offset().is_ok()) {
        let rest_ms = i64::try_from(length.rest.as_millis()).ok()?;
        Period::Fixed { length_ms: rest_ms.checked_add(length.days * MILLISECONDS_PER_DAY)? }
    } else {
        Period::Calendar(length, zone)
    };
    let start_ms = start.map(|start| start.timestamp().as_millisecond());
    Some(Schedule { start_ms, period, repetitions })
}

/// `[n]/interval`. As on Zeebe, even `R0` fires once.
fn parse_repeating(text: &str) -> Option<Schedule> {
    let (count, interval) = text.split_once('/')?;
    let repetitions = match count {
        "" | "-1" => None,
        count => Some(count.parse::<i32>().ok()?.max(1).unsigned_abs()),
    };
    parse_interval(interval, repetitions)
}

fn parse_cron(text: &str) -> Option<Schedule> {
    Some(Schedule { start_ms: None, period: Period::Cron(Cron::parse(text)?), repetitions: None })
}
