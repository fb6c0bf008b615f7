//! PostgreSQL connections for twinrun's log store, read models and checks.
//!
//! A [`Server`] is a parsed URL that never prints its password. It opens a [`Connection`], which
//! runs [`Sql`], or makes a [`Scratch`] database, which is dropped with its value.

mod connection;
mod error;
mod options;
mod password_file;
mod scratch;
mod server;
#[cfg(unix)]
mod throwaway;
mod time;
mod tls;
#[cfg(feature = "wire")]
pub mod wire;

pub use connection::{Connection, Parameters, Sql, quote_identifier, transaction};
pub use error::Error;
pub use postgres::{self as driver, Row};
pub use scratch::{Scratch, drop_scratch_databases};
pub use server::Server;
pub use time::{from_timestamp, to_timestamp};
