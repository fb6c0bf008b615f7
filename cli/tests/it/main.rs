//! Tests of the binary.

mod projection;
mod served_engine;
mod server;
mod stored_logs;
