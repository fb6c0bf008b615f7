//! Read models in TOML, checked on a real server.

mod clock;
mod counts;
mod flyway;
mod known_bugs;
mod model;
mod parameters;
mod retries;
mod serial_ids;
mod streams;
mod sweepers;
