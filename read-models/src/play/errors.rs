//! What a handler's errors mean.

use twinrun_core::{Error, Failure};

use crate::SqlError;
use crate::database::Places;

/// The SQLSTATE of a statement that was cancelled, as the conductor does to break a deadlock.
pub(super) const CANCELLED: &str = "57014";

/// An error's kind in words, with nothing of the case in them.
pub(super) fn kind_of(error: &SqlError) -> String {
    match error.code() {
        "" => "error".into(),
        "23503" => "foreign key violation".into(),
        "23505" => "unique violation".into(),
        "40001" => "serialization failure".into(),
        "40P01" | CANCELLED => "deadlock".into(),
        code => format!("SQLSTATE {code}"),
    }
}

/// A failure of one type's handler. The type is its place, so that a known bug in one handler is
/// not taken for the same bug in another.
pub(crate) fn handler_failure(
    check: &str,
    rule: &str,
    event_type: &str,
    headline: String,
) -> Failure {
    let differs_in = Places::from([format!("{check}/{rule} in the handler of {event_type}")]);
    Failure { differs_in, ..Failure::new(check, rule, headline) }
}

/// Ends the run if a statement cannot run at all or the server is lost. Neither is a handler's bug.
pub(crate) fn refuse_if_unusable(error: &SqlError) -> Result<(), Error> {
    const INVALID_TEXT: [&str; 2] = ["22P02", "22007"];
    let class = error.code().get(..2).unwrap_or_default();
    let is_bad_sql = ["42", "0A", "3F"].contains(&class) || INVALID_TEXT.contains(&error.code());
    if is_bad_sql || error.is_disconnected() { Err(error.clone().into()) } else { Ok(()) }
}

/// Whether another transaction was in the way: a serialization failure, a deadlock, the cancel that
/// breaks one, or a lock that was not to be waited for.
pub(super) fn is_conflict(error: &SqlError) -> bool {
    error.code().starts_with("40") || [CANCELLED, "55P03"].contains(&error.code())
}
