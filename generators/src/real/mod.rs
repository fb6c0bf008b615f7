//! Users' own models: which files run together, which values steer them, and paths through them.
//!
//! [`Group::all`] gives each file the processes that it calls. A [`ValueFinder`] learns from a
//! group's expressions what its variables should hold. A [`Seeker`] walks a group with those values.

mod assumed;
pub(crate) mod branches;
mod connector;
mod finder;
pub(crate) mod graph;
mod group;
mod inference;
mod needs;
mod route;
mod seeker;
mod shape;
pub(crate) mod solver;
mod uses;
mod valuations;
mod way;

pub use crate::played::reached;
pub(crate) use assumed::SOME_CODE;
pub use connector::Connector;
pub use finder::ValueFinder;
pub use group::Group;
pub use seeker::{Seeker, Tour};
