//! What went wrong, with its cause and without secrets.

use std::error::Error as _;
use std::fmt;

use postgres::error::ErrorPosition;

/// A failed connection, statement or handler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    code: String,
    position: Option<usize>,
}

const CONNECTION_FAILURE: &str = "08006";

impl Error {
    /// An error that trying again will not cure, such as a malformed event.
    pub fn new(message: impl Into<String>) -> Self {
        Error { message: message.into(), code: String::new(), position: None }
    }

    /// The server could not be reached, or the connection broke.
    pub fn disconnected(message: impl Into<String>) -> Self {
        Error { code: CONNECTION_FAILURE.into(), ..Error::new(message) }
    }

    /// The same error with this SQLSTATE.
    #[must_use]
    pub fn with_code(self, code: &str) -> Self {
        Error { code: code.into(), ..self }
    }

    /// Puts what was being done before the message.
    #[must_use]
    pub fn context(self, context: impl fmt::Display) -> Self {
        Error { message: format!("{context}: {}", self.message), ..self }
    }

    /// The five-character SQLSTATE, or nothing for an error made with [`Error::new`].
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The character of the statement at which the server stopped, counted from 1.
    pub fn position(&self) -> Option<usize> {
        self.position
    }

    /// Whether the connection is gone.
    pub fn is_disconnected(&self) -> bool {
        self.code.starts_with("08") || self.code.starts_with("57P")
    }

    /// Whether the data is to blame, so that the same work would fail again: a bad or oversized
    /// value, a broken constraint or a raised exception, as opposed to a deadlock, a full disk or a missing table.
    pub fn is_caused_by_data(&self) -> bool {
        matches!(self.code.get(..2), None | Some("22" | "23" | "P0")) || self.code == "54000"
    }
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            let parts = [Some(refusal.message()), refusal.detail(), refusal.hint()];
            return Error {
                message: parts.into_iter().flatten().collect::<Vec<_>>().join("; "),
                code: refusal.code().code().into(),
                position: match refusal.position() {
                    Some(ErrorPosition::Original(position)) => Some(*position as usize),
                    _ => None,
                },
            };
        }
        match error.source() {
            Some(cause) if cause.is::<std::io::Error>() => {
                Error::disconnected(format!("{error}: {cause}"))
            }
            Some(cause) => Error::new(format!("{error}: {cause}")),
            None if error.is_closed() => Error::disconnected(error.to_string()),
            None => Error::new(error.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

#[cfg(feature = "checks")]
impl From<Error> for twinrun_core::Error {
    fn from(error: Error) -> Self {
        Self::Unusable(error.to_string())
    }
}
