//! What a client is told.

use twinrun_bpmn::Variables;

use super::{Event, Rejection};
use crate::Key;

/// An answer to a client. It is sent once its batch is committed, and is not in the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// The command took effect on this entity, or made it.
    Accepted(Key),
    /// The command took effect, and this event, with its key, tells the client what it asked for.
    Event(Key, Box<Event>),
    /// An awaited instance completed with these variables. It follows the creation's response.
    Result(Key, Variables),
    /// The command was refused.
    Rejected(Rejection),
}
