//! Tests of the crate through its public API.

mod drawn;
mod explore;
mod generated_models;
mod generated_paths;
mod real_models;
mod reference;
mod shrinking;
mod written_files;
