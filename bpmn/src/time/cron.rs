//! Cron expressions as Zeebe reads them: Spring's form, with seconds first and no year.
//!
//! Libraries for cron differ from Zeebe's in `L-3`, in ranges that wrap and in what they refuse.

use jiff::civil::{Date, DateTime, Time};

/// The rarest day that can be named, such as a Monday that is 29 February, recurs within 40 years.
const MAX_MONTHS_AHEAD: usize = 12 * 50;

const MONTHS: [&str; 12] =
    ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS: [&str; 7] = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"];
const NICKNAMES: [(&str, &str); 7] = [
    ("@yearly", "0 0 0 1 1 *"),
    ("@annually", "0 0 0 1 1 *"),
    ("@monthly", "0 0 0 1 * *"),
    ("@weekly", "0 0 0 * * 0"),
    ("@daily", "0 0 0 * * *"),
    ("@midnight", "0 0 0 * * *"),
    ("@hourly", "0 0 * * * *"),
];

/// The numbers that a field allows, one bit each.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Numbers(u64);

/// The days that one of the two day fields allows.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Days {
    OfMonth(Numbers),
    /// `L` and `L-3`.
    BeforeLast(i8),
    /// `15W`, or `LW` for the last day.
    NearestWorkday(Option<i8>),
    /// Monday is 1, and Sunday is both 0 and 7.
    OfWeek(Numbers),
    /// `MON#2`.
    NthWeekday(i8, i8),
    /// `5L`.
    LastWeekday(i8),
}

/// A parsed expression. A day must suit both of its day fields.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Cron {
    seconds: Numbers,
    minutes: Numbers,
    hours: Numbers,
    months: Numbers,
    days: [Days; 2],
}

/// What a field may hold.
struct Field {
    least: i8,
    most: i8,
    /// The names of the numbers from 1.
    names: &'static [&'static str],
}

const SIXTY: Field = Field { least: 0, most: 59, names: &[] };
const HOUR: Field = Field { least: 0, most: 23, names: &[] };
const DAY: Field = Field { least: 1, most: 31, names: &[] };
const MONTH: Field = Field { least: 1, most: 12, names: &MONTHS };
const WEEKDAY: Field = Field { least: 0, most: 7, names: &WEEKDAYS };

impl Numbers {
    fn has(self, number: i8) -> bool {
        self.0 >> number & 1 == 1
    }

    fn iter(self) -> impl Iterator<Item = i8> {
        (0..60).filter(move |&number| self.has(number))
    }
}

impl Field {
    fn number(&self, text: &str) -> Option<i8> {
        let named = self.names.iter().position(|name| *name == text).map(|place| place as i8 + 1);
        named.or_else(|| text.parse().ok()).filter(|it| (self.least..=self.most).contains(it))
    }

    fn numbers(&self, text: &str) -> Option<Numbers> {
        let mut bits = 0;
        for part in text.split(',') {
            let (range, step) = match part.split_once('/') {
                Some((range, step)) => (range, Some(self.number(step).filter(|&it| it > 0)?)),
                None => (part, None),
            };
            let (first, last) = match range.split_once('-') {
                Some((first, last)) => (self.number(first)?, self.number(last)?),
                None if range == "*" => (self.least, self.most),
                None if step.is_some() => (self.number(range)?, self.most),
                None => (self.number(range)?, self.number(range)?),
            };
            let numbers: Vec<_> = match (self.least, self.most) {
                _ if first <= last => (first..=last).collect(),
                (_, 7) => (first..=7).chain(1..=last).collect(),
                // Zeebe accepts `NOV-FEB` and `25-5`, but keeps only their first number.
                (1, _) => vec![first],
                _ => return None,
            };
            let stepped = numbers.into_iter().step_by(step.unwrap_or(1) as usize);
            bits |= stepped.fold(0, |bits, number| bits | 1 << number);
        }
        Some(Numbers(bits))
    }
}

fn days_of_month(text: &str) -> Option<Days> {
    Some(match text {
        "?" => Days::OfMonth(DAY.numbers("*")?),
        "L" => Days::BeforeLast(0),
        "LW" => Days::NearestWorkday(None),
        _ if let Some(count) = text.strip_prefix("L-") => Days::BeforeLast(DAY.number(count)?),
        _ if let Some(day) = text.strip_suffix('W') => Days::NearestWorkday(Some(DAY.number(day)?)),
        // Zeebe passes over an `L` in a list.
        _ => Days::OfMonth(DAY.numbers(text.trim_start_matches("L,").trim_end_matches(",L"))?),
    })
}

fn days_of_week(text: &str) -> Option<Days> {
    Some(match text {
        "?" => Days::OfWeek(WEEKDAY.numbers("*")?),
        "L" => Days::OfWeek(WEEKDAY.numbers("SUN")?),
        _ if let Some(day) = text.strip_suffix('L') => Days::LastWeekday(WEEKDAY.number(day)?),
        _ if let Some((day, nth)) = text.split_once('#') => {
            Days::NthWeekday(WEEKDAY.number(day)?, WEEKDAY.number(nth)?)
        }
        _ => Days::OfWeek(WEEKDAY.numbers(text)?),
    })
}

impl Days {
    fn has(self, date: Date) -> bool {
        let (day, last) = (date.day(), date.days_in_month());
        let weekday = date.weekday().to_monday_one_offset();
        match self {
            Days::OfMonth(days) => days.has(day),
            Days::BeforeLast(count) => day == last - count,
            Days::NearestWorkday(wanted) => {
                let wanted = wanted.unwrap_or(last);
                // The nearest day is sought within the month.
                let shift = match (weekday + wanted - day).rem_euclid(7) {
                    6 if wanted == 1 => 2,
                    6 => -1,
                    0 if wanted == last => -2,
                    0 => 1,
                    _ => 0,
                };
                wanted <= last && day == wanted + shift
            }
            Days::OfWeek(days) => days.has(weekday) || days.has(weekday % 7),
            Days::NthWeekday(wanted, nth) => wanted % 7 == weekday % 7 && (day + 6) / 7 == nth,
            Days::LastWeekday(wanted) => wanted % 7 == weekday % 7 && day + 7 > last,
        }
    }
}

impl Cron {
    pub(super) fn parse(text: &str) -> Option<Cron> {
        let nickname = NICKNAMES.iter().find(|(name, _)| *name == text);
        let text = nickname.map_or(text, |(_, fields)| fields).to_ascii_uppercase();
        let fields: Vec<_> = text.split_whitespace().collect();
        let [seconds, minutes, hours, days, months, weekdays] = fields[..] else { return None };
        // Zeebe finds no slot if neither day is given.
        let months = MONTH.numbers(months)?;
        let months = if (days, weekdays) == ("?", "?") { Numbers(0) } else { months };
        Some(Cron {
            seconds: SIXTY.numbers(seconds)?,
            minutes: SIXTY.numbers(minutes)?,
            hours: HOUR.numbers(hours)?,
            months,
            days: [days_of_month(days)?, days_of_week(weekdays)?],
        })
    }

    /// The first slot after this time, if there is one.
    pub(super) fn next_after(&self, after: DateTime) -> Option<DateTime> {
        let next_month = |first: &Date| first.last_of_month().tomorrow().ok();
        let months = std::iter::successors(Some(after.date().first_of_month()), next_month);
        let months = months.take(MAX_MONTHS_AHEAD).filter(|first| self.months.has(first.month()));
        let dates = months.flat_map(|first| {
            (1..=31).filter_map(move |day| Date::new(first.year(), first.month(), day).ok())
        });
        dates
            .filter(|&date| date >= after.date() && self.days.iter().all(|days| days.has(date)))
            .find_map(|date| {
                let passed = (date == after.date()).then(|| after.time());
                Some(date.to_datetime(self.first_time(passed)?))
            })
    }

    fn first_time(&self, passed: Option<Time>) -> Option<Time> {
        let passed = passed.map(|time| [time.hour(), time.minute(), time.second()]);
        for hour in self.hours.iter() {
            for minute in self.minutes.iter().filter(|&minute| Some([hour, minute, 60]) > passed) {
                let is_ahead = |&second: &i8| Some([hour, minute, second]) > passed;
                if let Some(second) = self.seconds.iter().find(is_ahead) {
                    return Time::new(hour, minute, second, 0).ok();
                }
            }
        }
        None
    }
}
