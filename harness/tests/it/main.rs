//! Tests of the crate through its public API.

mod recorded;
mod recovery_checks;
