//! The due and follow-up dates of user tasks.

use crate::Text;
use crate::model::TimerKind;
use crate::time::Schedule;

/// A user task's date as Zeebe keeps it, or `None` if the text is no date and time with an offset.
///
/// Zeebe parses the date and writes it again as Java does. Blank text is no date, and stays empty.
///
/// ```
/// use twinrun_bpmn::user_task_date;
///
/// assert_eq!(user_task_date("2025-02-01T00:00:00+00:00").unwrap(), "2025-02-01T00:00Z");
/// assert_eq!(user_task_date("2025-02-01T00:00:00.5Z").unwrap(), "2025-02-01T00:00:00.500Z");
/// assert_eq!(user_task_date("2025-02-01"), None);
/// ```
pub fn user_task_date(text: &str) -> Option<Text> {
    if text.trim().is_empty() {
        return Some(Text::default());
    }
    Schedule::parse(TimerKind::Date, text).ok()?;
    let (date, rest) = text.split_once(['T', 't'])?;
    let (time, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-', '@'])?);
    let (time, fraction) = time.split_once('.').unwrap_or((time, ""));
    let fraction = fraction.trim_end_matches('0');
    let time = if fraction.is_empty() {
        time.strip_suffix(":00").filter(|rest| rest.contains(':')).unwrap_or(time).to_owned()
    } else {
        format!("{time}.{fraction:0<width$}", width = fraction.len().next_multiple_of(3))
    };
    let after_utc = ["+00:00", "-00:00", "z"].iter().find_map(|utc| zone.strip_prefix(utc));
    let zone = after_utc.map_or_else(|| zone.to_owned(), |name| format!("Z{name}"));
    Some(format!("{date}T{time}{zone}").into())
}
