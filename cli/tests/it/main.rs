//! Tests of the binary.

mod projection;
mod server;
mod stored_logs;
