//! When timers are due. The broker's zone is UTC.

use std::sync::Arc;

use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

use crate::feel::{Temporal, parse_span};
use crate::model::TimerKind;

/// When a timer is due whose time lies past the end of the calendar, in the year 9999.
const NEVER_MS: i64 = 253_402_300_800_000;

/// A timer's evaluated date, duration or cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    start_ms: Option<i64>,
    period: Period,
    repetitions: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
enum Period {
    /// Days in UTC are all alike, so only months need the calendar.
    Interval {
        months: i64,
        rest_ms: i64,
    },
    Cron(Arc<Cron>),
}

/// Why a timer's value cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TimerError(String);

impl Schedule {
    /// Reads a timer's value.
    pub fn parse(kind: TimerKind, text: &str) -> Result<Self, TimerError> {
        let text = text.trim();
        let once = |start_ms, period| Schedule { start_ms, period, repetitions: Some(1) };
        let (schedule, expected) = match kind {
            TimerKind::Date => (
                parse_date_ms(text)
                    .map(|due_ms| once(Some(due_ms), Period::Interval { months: 0, rest_ms: 0 })),
                "a date and time with an offset, such as 2030-10-01T12:00:00Z",
            ),
            TimerKind::Duration => (
                parse_interval(text).map(|period| once(None, period)),
                "an ISO 8601 duration, such as PT15M",
            ),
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

    /// When a timer that is set at `now_ms` is first due.
    pub fn first_due_ms(&self, now_ms: i64) -> i64 {
        self.start_ms.or_else(|| self.period.after_ms(now_ms)).unwrap_or(NEVER_MS)
    }

    /// The cycle's first slot after both `previous_due_ms` and `now_ms`.
    ///
    /// An interval that is not positive has a slot every millisecond.
    pub fn next_due_ms(&self, previous_due_ms: i64, now_ms: i64) -> i64 {
        let passed_ms = previous_due_ms.max(now_ms);
        let slot_ms = match self.period {
            Period::Cron(_) => self.period.after_ms(passed_ms),
            Period::Interval { months: 1.., .. } => {
                std::iter::successors(Some(previous_due_ms), |&ms| self.period.after_ms(ms))
                    .find(|&slot_ms| slot_ms > passed_ms)
            }
            Period::Interval { rest_ms, .. } => {
                let step_ms = rest_ms.max(1);
                passed_ms.checked_add(step_ms - passed_ms.saturating_sub(previous_due_ms) % step_ms)
            }
        };
        slot_ms.unwrap_or(NEVER_MS)
    }
}

impl Period {
    fn after_ms(&self, from_ms: i64) -> Option<i64> {
        let from = || Some(Offset::UTC.to_datetime(Timestamp::from_millisecond(from_ms).ok()?));
        let to_ms = |time: DateTime| Some(Offset::UTC.to_timestamp(time).ok()?.as_millisecond());
        match self {
            Period::Interval { months: 0, rest_ms } => from_ms.checked_add(*rest_ms),
            Period::Interval { months, rest_ms } => {
                let later = from()?.checked_add(Span::new().try_months(*months).ok()?).ok()?;
                to_ms(later)?.checked_add(*rest_ms)
            }
            Period::Cron(cron) => {
                let whole_second = from()?.with().subsec_nanosecond(0).build().ok()?;
                to_ms(cron.find_next_occurrence(&whole_second, false).ok()?)
            }
        }
    }
}

fn parse_date_ms(text: &str) -> Option<i64> {
    let Temporal::Zoned(date) = Temporal::parse(text)? else { return None };
    Some(date.timestamp().as_millisecond())
}

fn parse_interval(text: &str) -> Option<Period> {
    let span = parse_span(text)?;
    let months = i64::from(span.get_years()) * 12 + i64::from(span.get_months());
    let rest = span.years(0).months(0).to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    Some(Period::Interval { months, rest_ms: rest.as_millis().try_into().ok()? })
}

/// `[n]/[start/]duration`. A start's zone id may hold slashes of its own.
fn parse_repeating(text: &str) -> Option<Schedule> {
    let (count, rest) = text.split_once('/')?;
    let (start_ms, interval) = match rest.rsplit_once('/') {
        Some((start, interval)) => (Some(parse_date_ms(start)?), interval),
        None => (None, rest),
    };
    let repetitions = match count {
        "" | "-1" => None,
        count => Some(count.parse::<u32>().ok()?),
    };
    Some(Schedule { start_ms, period: parse_interval(interval)?, repetitions })
}

/// Spring's form: seconds first, no year, `0/5` as a step, and both day fields must match.
fn parse_cron(text: &str) -> Option<Schedule> {
    let parser = CronParser::builder().seconds(Seconds::Required).year(Year::Disallowed);
    let cron = parser.dom_and_dow(true).sloppy_ranges(true).build().parse(text).ok()?;
    Some(Schedule { start_ms: None, period: Period::Cron(Arc::new(cron)), repetitions: None })
}
