//! Tests of the binary.

mod projection;
mod protocol;
mod served_engine;
mod server;
mod stored_logs;
