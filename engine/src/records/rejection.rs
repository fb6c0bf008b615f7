//! Why a command is refused.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Why a command was refused.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[error("{kind}: {reason}")]
pub struct Rejection {
    /// The kind of cause.
    pub kind: RejectionType,
    /// The cause, as a plain sentence.
    pub reason: Cow<'static, str>,
}

macro_rules! rejection_types {
    ($($(#[$doc:meta])* $variant:ident $constructor:ident,)*) => {
        /// The kinds of rejection, by Camunda's names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        #[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
        pub enum RejectionType {
            $($(#[$doc])* $variant,)*
        }

        impl Rejection {
            $($(#[$doc])*
            pub(crate) fn $constructor(reason: impl Into<Cow<'static, str>>) -> Self {
                Rejection { kind: RejectionType::$variant, reason: reason.into() }
            })*
        }
    };
}

rejection_types! {
    /// The command itself is wrong.
    InvalidArgument invalid_argument,
    /// What it names does not exist.
    NotFound not_found,
    /// What it would make exists.
    AlreadyExists already_exists,
    /// What it names is not in a state to take it.
    InvalidState invalid_state,
    /// The engine failed while processing it. That bans the instance, if the command has one.
    ProcessingError unexpected,
    /// Its records would not fit in a batch.
    ExceededBatchRecordSize too_large,
}
