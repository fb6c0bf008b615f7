//! What the engine's errors mean to a run of twinrun's checks.

use twinrun_core::{Error, Failure, Halt};

use crate::Error as EngineError;
use crate::log::StoreError;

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
