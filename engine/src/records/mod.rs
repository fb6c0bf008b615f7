//! What a log holds: commands, events and rejections.

mod envelope;
mod error;
mod registry;
mod rejection;
mod response;

pub use envelope::{Body, Origin, Record};
pub use error::{ErrorEvent, ErrorRecord};
pub(crate) use registry::intents;
use registry::value_types;
pub use rejection::{Rejection, RejectionType};
pub use response::Response;

// A variant's place is its number in the log: add new ones at the end.
value_types! {
    /// A request to change the state.
    pub enum Command {
    }
}

value_types! {
    /// A change of the state that has happened.
    pub enum Event {
        Error(ErrorEvent),
    }
}
