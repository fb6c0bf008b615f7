//! The steps that every element shares.

pub(crate) mod activation;
pub(super) mod catching;
pub(crate) mod completion;
pub(crate) mod incidents;
pub(super) mod jobs;
pub(crate) mod listeners;
pub(super) mod scope;
pub(super) mod subscriptions;
pub(crate) mod termination;
pub(super) mod tokens;
pub(crate) mod triggers;
