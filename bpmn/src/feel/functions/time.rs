//! Functions that make and read dates, times and durations.

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, Unit, ZonedDateTime};

use super::{Builtin, Call};
use crate::feel::datum::Datum;
use crate::feel::temporal::Temporal;
use crate::time::iso;

pub(super) const ALL: &[Builtin] = &[
    ("now()", |call| Some(Temporal::Zoned(now(call)?).into())),
    ("today()", |call| Some(Temporal::Date(now(call)?.date()).into())),
    ("date(from)", |call| match call.text(0) {
        Some(text) => parse_as(text, "date"),
        None => Some(Temporal::Date(date(call, 0)?).into()),
    }),
    ("date(year, month, day)", |call| {
        let date = Date::new(field(call, 0)?, field(call, 1)?, field(call, 2)?).ok()?;
        Some(Temporal::Date(date).into())
    }),
    ("time(from)", |call| match call.text(0) {
        Some(text) => parse_as(text, "time"),
        None => match call.temporal(0)? {
            Temporal::Date(_) => Some(Temporal::Time(Time::midnight(), Some(TimeZone::UTC)).into()),
            Temporal::Time(..) => None,
            both => both.time().map(|(time, zone)| Temporal::Time(time, zone).into()),
        },
    }),
    ("time(hour, minute, second, offset?)", time_from_fields),
    ("date and time(from)", |call| match Temporal::parse(call.text(0)?)? {
        Temporal::Date(date) => Some(Temporal::Local(date.into()).into()),
        both @ (Temporal::Local(_) | Temporal::Zoned(_)) => Some(both.into()),
        _ => None,
    }),
    ("date and time(date, time)", date_and_time),
    ("duration(from)", |call| {
        Temporal::parse(call.text(0)?).filter(|parsed| parsed.length().is_some()).map(Datum::from)
    }),
    ("years and months duration(from, to)", |call| {
        let span = date(call, 0)?.until((Unit::Month, date(call, 1)?)).ok()?;
        Some(Temporal::Months(span.get_months().into()).into())
    }),
    ("day of week(date)", |call| Some(date(call, 0)?.strftime("%A").to_string().into())),
    ("month of year(date)", |call| Some(date(call, 0)?.strftime("%B").to_string().into())),
    ("day of year(date)", |call| Some(i64::from(date(call, 0)?.day_of_year()).into())),
    ("week of year(date)", |call| Some(i64::from(date(call, 0)?.iso_week_date().week()).into())),
    ("last day of month(date)", |call| Some(Temporal::Date(date(call, 0)?.last_of_month()).into())),
    ("cycle(repetitions, interval)", |call| match call.any(0)? {
        Datum::Null => cycle(call, "", 1),
        _ => cycle(call, &call.whole(0)?.to_string(), 1),
    }),
    // The only parameter is the interval, whatever Zeebe calls it.
    ("cycle(repetitions)", |call| cycle(call, "", 0)),
];

/// The second argument is a time, or a zone for the first.
fn date_and_time<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    if let Some(Temporal::Time(time, zone)) = call.temporal(1) {
        let local = date(call, 0)?.to_datetime(*time);
        return Temporal::date_and_time(local, zone.clone()).map(Datum::from);
    }
    match (call.temporal(0)?, iso::parse_zone(call.text(1)?)) {
        (Temporal::Zoned(zoned), Some(zone)) => {
            Some(Temporal::Zoned(zoned.with_time_zone(zone)).into())
        }
        (Temporal::Local(local), zone @ Some(_)) => {
            Temporal::date_and_time(*local, zone).map(Datum::from)
        }
        (Temporal::Zoned(_) | Temporal::Local(_), None) => call.fail("does not know the zone"),
        _ => None,
    }
}

fn now(call: &Call<'_, '_>) -> Option<ZonedDateTime> {
    Some(
        Timestamp::from_millisecond(call.evaluator.now_ms)
            .ok()?
            .to_zoned_datetime(iso::named_utc()),
    )
}

fn date(call: &Call<'_, '_>, place: usize) -> Option<Date> {
    call.temporal(place)?.date()
}

fn field<T: TryFrom<i64>>(call: &Call<'_, '_>, place: usize) -> Option<T> {
    call.whole(place)?.try_into().ok()
}

fn parse_as<'s>(text: &str, type_name: &str) -> Option<Datum<'s>> {
    Temporal::parse(text).filter(|parsed| parsed.type_name() == type_name).map(Datum::from)
}

fn time_from_fields<'s>(call: &mut Call<'_, 's>) -> Option<Datum<'s>> {
    let fraction = call.number(2)?.minus(call.whole(2)?.into())?;
    let nanosecond = fraction.times(1_000_000_000.into())?.truncated()? as i32;
    let time = Time::new(field(call, 0)?, field(call, 1)?, field(call, 2)?, nanosecond).ok()?;
    let zone = match call.any(3) {
        None | Some(Datum::Null) => None,
        Some(offset) => {
            let Temporal::Duration(offset) = offset.as_temporal()? else { return None };
            Some(iso::offset_of(offset.as_secs())?.to_time_zone())
        }
    };
    Some(Temporal::Time(time, zone).into())
}

/// The text of a timer's repeating interval.
fn cycle<'s>(call: &Call<'_, 's>, repetitions: &str, interval_place: usize) -> Option<Datum<'s>> {
    let interval = call.temporal(interval_place).filter(|interval| interval.length().is_some())?;
    Some(format!("R{repetitions}/{interval}").into())
}
