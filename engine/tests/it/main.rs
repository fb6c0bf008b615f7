//! Tests of the engine through its public API.

mod commands;
mod elements;
mod recovery;
mod stores;
