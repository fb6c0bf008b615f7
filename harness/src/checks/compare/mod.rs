//! What the recovery checks share: comparing states, transcripts and logs, and saying how they differ.

mod states;
mod transcripts;
mod twin;

pub(crate) use states::log_of;
pub(super) use states::{Replica, Witness};
pub(super) use transcripts::{Divergence, changes};
pub(super) use twin::Twin;
pub(super) use twinrun_core::diff::side_by_side;
