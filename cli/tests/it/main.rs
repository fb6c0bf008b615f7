//! Tests of the binary.

mod projection;
mod protocol;
mod served_engine;
mod run;
mod server;
mod signals;
mod stored_cases;
mod stored_logs;
mod triage;
mod workspace;
