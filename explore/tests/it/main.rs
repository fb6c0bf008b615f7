//! Tests of the crate through its public API.

mod drawn;
mod explore;
mod user_models;
