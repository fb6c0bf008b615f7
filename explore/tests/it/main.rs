//! Tests of the crate through its public API.

mod data;
mod decisions;
mod drawn;
mod explore;
mod reported_models;
mod team_rules;
mod user_models;
mod variables;
mod zeebe_bugs;
