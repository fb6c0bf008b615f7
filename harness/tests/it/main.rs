//! Tests of the crate through its public API.

mod archives;
mod fresh_process;
mod guarantees;
mod known_bugs;
mod lagging_commits;
mod many_instances;
mod misbehaving_subjects;
mod properties;
mod recorded;
mod recovery_checks;
mod spoiled_subjects;
mod what_a_pass_means;
