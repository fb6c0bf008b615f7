//! Users' own models: which files run together, which values steer them, and paths through them.
//!
//! [`Group::all`] gives each file the processes that it calls. A `ValueFinder` learns from a
//! group's expressions what its variables should hold. A [`CaseGenerator`] walks a group with those
//! values.

mod assumed;
pub(crate) mod branches;
mod case_generator;
mod cheapest_path;
mod connector;
pub(crate) mod graph;
mod group;
mod inference;
mod needs;
pub(crate) mod requirement;
mod route;
mod shape;
pub(crate) mod solver;
pub(crate) mod uses;
mod valuations;
mod value_finder;

pub(crate) use assumed::SOME_CODE;
pub(crate) use case_generator::TourResult;
pub use case_generator::{CaseGenerator, Tour};
pub(crate) use connector::Connector;
pub use group::Group;
pub(crate) use value_finder::ValueFinder;
