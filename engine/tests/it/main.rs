//! Tests of the engine through its public API.

mod elements;
mod recovery;
