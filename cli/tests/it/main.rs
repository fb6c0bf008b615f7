//! Tests of the binary.

mod archive;
mod hunt;
mod limits;
mod nightly;
mod projection;
mod protocol;
mod report;
mod run;
mod rust_projection;
mod served_engine;
mod server;
mod signals;
mod signatures;
mod stored_cases;
mod stored_logs;
mod triage;
mod users_models;
mod workspace;
