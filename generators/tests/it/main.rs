//! Tests of the crate through its public API.

mod decisions;
mod generated_models;
mod generated_paths;
mod guide;
mod restrictions;
mod shrinking;
mod written_files;
