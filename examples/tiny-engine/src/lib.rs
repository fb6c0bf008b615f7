//! An example of testing an engine with twinrun.
//!
//! [`Engine`] is the engine, and [`Engine::with_bug`] has one replay bug. [`Tiny`] makes it a
//! subject; yours can live with your tests.

mod engine;
mod subject;

pub use engine::{Engine, Event, Node, Spot, State};
pub use subject::Tiny;

/// The guide's snippets, which run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing-your-engine.md")]
struct Guide;
