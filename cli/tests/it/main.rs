//! Tests of the binary.

mod any_system;
mod archive;
mod ci_commands;
mod hunt;
mod limits;
mod merge;
mod nightly;
mod other_processes;
mod own_files;
mod projection;
mod protocol;
mod report;
mod result_files;
mod run;
mod rust_projection;
mod served_engine;
mod server;
mod settings_file;
mod signals;
mod signatures;
mod stored_cases;
mod stored_logs;
mod stored_systems;
mod triage;
mod users_models;
mod workspace;
