//! Tells the statements that steer a transaction from those that use data.

use crate::lexer::{self, Token};

/// A statement that steers a transaction, and reads no data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Control {
    Begin,
    SetTransaction,
    Commit,
    Rollback,
    RollbackToSavepoint,
}

impl Control {
    /// What the statement with these tokens does to its transaction.
    pub fn of(tokens: &[Token]) -> Option<Control> {
        let is = |index, words| lexer::is_at(tokens, index, words);
        match () {
            () if is(0, &["BEGIN", "START"]) => Some(Control::Begin),
            () if is(0, &["SET"]) && is(1, &["TRANSACTION"]) => Some(Control::SetTransaction),
            () if is(0, &["COMMIT", "END"]) => Some(Control::Commit),
            () if is(0, &["ROLLBACK"]) && (is(1, &["TO"]) || is(2, &["TO"])) => {
                Some(Control::RollbackToSavepoint)
            }
            () if is(0, &["ROLLBACK", "ABORT"]) => Some(Control::Rollback),
            () => None,
        }
    }

    /// The same for the text of one statement.
    pub fn of_text(statement: &str) -> Option<Control> {
        Control::of(&lexer::tokens(statement))
    }
}

#[cfg(test)]
mod tests {
    use super::Control::{self, *};

    #[test]
    fn each_spelling_is_recognised() {
        for (expected, statements) in [
            (Some(Begin), &["begin", "/* pool */ BEGIN;", "START\nTRANSACTION READ ONLY"][..]),
            (Some(Commit), &["COMMIT", "commit work;", "END"]),
            (Some(Rollback), &["ROLLBACK;", "ROLLBACK WORK", "abort"]),
            (Some(RollbackToSavepoint), &["ROLLBACK TO a", "rollback work to a"]),
            (Some(SetTransaction), &["SET TRANSACTION READ ONLY"]),
            (None, &["SET a = 1", "SELECT 'COMMIT'", ""]),
        ] {
            for statement in statements {
                assert_eq!(Control::of_text(statement), expected, "{statement}");
            }
        }
    }
}
