//! Tests of the crate through its public API.

mod archives;
mod misbehaving_subjects;
mod properties;
mod recorded;
mod recovery_checks;
