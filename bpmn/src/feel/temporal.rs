//! FEEL's dates, times and durations, and their arithmetic.

use std::cmp::Ordering;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};

use super::Number;
use super::datum::Datum;
use crate::time::iso;

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

#[derive(Clone, Debug)]
pub(crate) enum Temporal {
    Date(Date),
    Time(Time, Option<TimeZone>),
    Local(DateTime),
    Zoned(ZonedDateTime),
    /// A years and months duration.
    Months(i64),
    /// A days and time duration.
    Duration(SignedDuration),
}

/// A time has no date to look its zone's offset up by, so it takes that of 1 January 1970.
pub(super) fn time_offset(zone: &TimeZone) -> Offset {
    zone.to_offset(Timestamp::UNIX_EPOCH)
}

impl Temporal {
    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Temporal::Date(_) => "date",
            Temporal::Time(..) => "time",
            Temporal::Local(_) | Temporal::Zoned(_) => "date and time",
            Temporal::Months(_) => "years and months duration",
            Temporal::Duration(_) => "days and time duration",
        }
    }

    pub(super) fn date(&self) -> Option<Date> {
        match self {
            Temporal::Date(date) => Some(*date),
            Temporal::Local(local) => Some(local.date()),
            Temporal::Zoned(zoned) => Some(zoned.date()),
            _ => None,
        }
    }

    pub(super) fn time(&self) -> Option<(Time, Option<TimeZone>)> {
        match self {
            Temporal::Time(time, zone) => Some((*time, zone.clone())),
            Temporal::Local(local) => Some((local.time(), None)),
            Temporal::Zoned(zoned) => Some((zoned.time(), Some(zoned.time_zone().clone()))),
            _ => None,
        }
    }

    pub(super) fn date_and_time(local: DateTime, zone: Option<TimeZone>) -> Option<Temporal> {
        match zone {
            Some(zone) => zone.to_zoned_datetime(local).ok().map(Temporal::Zoned),
            None => Some(Temporal::Local(local)),
        }
    }

    pub(super) fn order(&self, other: &Temporal) -> Option<Ordering> {
        match (self, other) {
            (Temporal::Months(left), Temporal::Months(right)) => Some(left.cmp(right)),
            (Temporal::Duration(left), Temporal::Duration(right)) => Some(left.cmp(right)),
            _ => Some(self.since(other)?.cmp(&SignedDuration::ZERO)),
        }
    }

    fn since(&self, other: &Temporal) -> Option<SignedDuration> {
        use Temporal::{Date, Local, Time, Zoned};
        Some(match (self, other) {
            (Date(left), Date(right)) => left.duration_since(*right),
            (Local(left), Local(right)) => left.duration_since(*right),
            (Zoned(left), Zoned(right)) => left.duration_since(right),
            (Time(left, None), Time(right, None)) => left.duration_since(*right),
            (Time(left, Some(left_zone)), Time(right, Some(right_zone))) => {
                let shift = time_offset(left_zone).duration_since(time_offset(right_zone));
                left.duration_since(*right) - shift
            }
            _ => return None,
        })
    }

    pub(super) fn plus(&self, duration: &Temporal) -> Option<Temporal> {
        use Temporal::{Date, Duration, Local, Months, Time, Zoned};
        let months = |count: &i64| Span::new().try_months(*count).ok();
        Some(match (self, duration) {
            (Months(left), Months(right)) => Months(left.checked_add(*right)?),
            (Duration(left), Duration(right)) => Duration(left.checked_add(*right)?),
            (Date(date), Months(count)) => Date(date.checked_add(months(count)?).ok()?),
            (Local(local), Months(count)) => Local(local.checked_add(months(count)?).ok()?),
            (Zoned(zoned), Months(count)) => Zoned(zoned.checked_add(months(count)?).ok()?),
            (Date(date), Duration(by)) => Date(date.at(0, 0, 0, 0).checked_add(*by).ok()?.date()),
            (Local(local), Duration(by)) => Local(local.checked_add(*by).ok()?),
            (Zoned(zoned), Duration(by)) => Zoned(zoned.checked_add(*by).ok()?),
            (Time(time, zone), Duration(by)) => Time(time.wrapping_add(*by), zone.clone()),
            _ => return None,
        })
    }

    pub(super) fn minus(&self, other: &Temporal) -> Option<Temporal> {
        match other.length() {
            Some(length) => self.plus(&other.with_length(length.negated())?),
            None => self.since(other).map(Temporal::Duration),
        }
    }

    /// A duration's months or seconds.
    pub(super) fn length(&self) -> Option<Number> {
        match self {
            Temporal::Months(count) => Some((*count).into()),
            Temporal::Duration(duration) => Number::from(i64::from(duration.subsec_nanos()))
                .divided_by(NANOSECONDS_PER_SECOND.into())?
                .plus(duration.as_secs().into()),
            _ => None,
        }
    }

    /// A duration of the same kind, with this many months or seconds.
    pub(super) fn with_length(&self, length: Number) -> Option<Temporal> {
        let whole = length.truncated()?;
        if let Temporal::Months(_) = self {
            return Some(Temporal::Months(whole));
        }
        let fraction = length.minus(whole.into())?.times(NANOSECONDS_PER_SECOND.into())?;
        Some(Temporal::Duration(SignedDuration::new(whole, fraction.truncated()? as i32)))
    }

    pub(super) fn property<'s>(&self, key: &str) -> Option<Datum<'s>> {
        let whole: i64 = match (self, key) {
            (Temporal::Months(count), "years") => count / 12,
            (Temporal::Months(count), "months") => count % 12,
            (Temporal::Duration(duration), "days") => duration.as_hours() / 24,
            (Temporal::Duration(duration), "hours") => duration.as_hours() % 24,
            (Temporal::Duration(duration), "minutes") => duration.as_mins() % 60,
            (Temporal::Duration(duration), "seconds") => duration.as_secs() % 60,
            (_, "year") => self.date()?.year().into(),
            (_, "month") => self.date()?.month().into(),
            (_, "day") => self.date()?.day().into(),
            (_, "weekday") => self.date()?.weekday().to_monday_one_offset().into(),
            (_, "hour") => self.time()?.0.hour().into(),
            (_, "minute") => self.time()?.0.minute().into(),
            (_, "second") => self.time()?.0.second().into(),
            (_, "timezone") => return Some(iso::zone_name(&self.time()?.1?)?.into()),
            (_, "time offset") => {
                let offset = match self {
                    Temporal::Zoned(zoned) => zoned.offset(),
                    _ => time_offset(&self.time()?.1?),
                };
                return Some(Temporal::Duration(offset.duration_since(Offset::UTC)).into());
            }
            _ => return None,
        };
        Some(whole.into())
    }
}
