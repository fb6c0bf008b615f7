//! Tests of the crate through its public API.

mod reference;
mod written_files;
mod real_models;
