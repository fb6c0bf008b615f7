//! Tests of the crate through its public API.

mod feel;
mod feelin;
mod flow_graph;
mod markup;
mod plain;
mod public_data;
mod reading;
mod rules;
mod time;
