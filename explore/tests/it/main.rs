//! Tests of the crate through its public API.

mod data;
mod drawn;
mod explore;
mod reported_models;
mod user_models;
