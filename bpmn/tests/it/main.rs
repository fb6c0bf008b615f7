//! Tests of the crate through its public API.

mod conformance_kit;
mod dialects;
mod dmn;
mod feel;
mod feelin;
mod flow_graph;
mod form;
mod markup;
mod plain;
mod public_data;
mod reading;
mod rules;
mod time;
mod zeebe_answers;
