//! The engine's errors, states and violations, in the types that twinrun's checks use.

use twinrun_core::{Error, Failure, Halt};

use crate::Error as EngineError;
use crate::Violation;
use crate::log::StoreError;
use crate::state::State;

/// A store that cannot be reached ends the run. Any other error is the engine's failure.
impl From<EngineError> for Halt {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Store(StoreError::Unavailable(cause)) => Error::Unusable(cause).into(),
            _ => Failure::new("progress", "stopped", format!("the engine stopped: {error}")).into(),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Error::Unusable(error.to_string())
    }
}

impl From<Violation> for twinrun_core::Violation {
    fn from(Violation { rule, headline, details }: Violation) -> Self {
        Self { rule, headline, details }
    }
}

impl From<&State> for twinrun_core::log::State {
    fn from(state: &State) -> Self {
        let families = state.families().filter(|family| family.row_count() > 0).map(|family| {
            let rows = family.rows().into_iter().map(|row| (row.key.to_string(), row.value));
            (family.name.to_owned(), rows.collect())
        });
        Self(families.collect())
    }
}
