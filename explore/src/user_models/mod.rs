//! Users' own models: which files run together, which values steer them, and paths through them.
//!
//! [`Group::all`] gives each file the processes, decisions and forms that it names. A `ValueFinder`
//! learns from a group's expressions what its variables should hold. A [`CaseGenerator`] walks a
//! group with those values.

mod arithmetic;
pub(crate) mod assumed;
pub(crate) mod branches;
mod case_generator;
mod catchers;
mod cheapest_path;
mod connector;
pub(crate) mod decision;
pub(crate) mod engine_names;
pub(crate) mod graph;
mod group;
mod inference;
pub(crate) mod known;
pub(crate) mod library;
pub(crate) mod near_miss;
mod needs;
mod nodes;
mod parameters;
mod pattern;
mod payload;
pub(crate) mod requirement;
mod route;
mod shape;
pub(crate) mod solver;
pub(crate) mod supply;
mod tracing;
pub(crate) mod uses;
mod valuations;
mod value_finder;

pub(crate) use assumed::SOME_CODE;
pub(crate) use case_generator::TourResult;
pub use case_generator::{CaseGenerator, Tour};
pub(crate) use cheapest_path::Aim;
pub(crate) use connector::Connector;
pub use group::Group;
pub use library::Resource;
pub(crate) use value_finder::ValueFinder;
