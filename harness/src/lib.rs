//! Finds bugs in event-sourced systems, workflow engines first.
//!
//! For an aggregate, implement [`EventSourced`], and give a [`System`] of it to [`test()`].
//!
//! For a workflow engine, implement [`Subject`]. A [`Harness`] then generates BPMN models and paths
//! through them, runs every [check](checks) that the subject supports, shrinks what fails and keeps
//! it in a corpus:
//!
//! ```
//! use twinrun::Harness;
//! use twinrun::builtin::BuiltIn;
//! use twinrun::runner::{Plan, run};
//!
//! let harness = Harness::new(BuiltIn::new);
//! let summary = run(&harness, &Plan { cases: Some(20), ..Plan::new(7) })?;
//! assert_eq!((summary.cases, summary.failures.len()), (20, 0));
//! # Ok::<(), twinrun::Error>(())
//! ```
//!
//! In a `#[test]`, call [`test()`] in place of `run`: it panics with each failure on one screen.
//! Your own engine needs none of this crate's default features.

pub mod archive;
#[cfg(feature = "builtin")]
pub mod builtin;
pub mod checks;
pub mod driver;
mod executed;
mod harness;
#[cfg(feature = "postgres")]
pub mod projection;
#[cfg(unix)]
pub mod protocol;
pub mod subject;

// The command line needs these three, and no user does.
#[doc(hidden)]
pub mod playback;
#[cfg(feature = "builtin")]
#[doc(hidden)]
pub mod stores;
#[cfg(feature = "user-models")]
#[doc(hidden)]
pub mod user_models;

pub use checks::Check;
pub use harness::{Harness, Worker};
pub use subject::Subject;
pub use twinrun_core::system::{BySerde, EventSourced, Rejection, System, now_ms};
pub use twinrun_core::{Error, Failure, Halt, test};
use twinrun_core::{Tally, panics, search};

/// The models that a case deploys.
pub mod bpmn {
    pub use twinrun_bpmn::{
        Definitions, ElementId, Expression, Process, Text, Value, Variables, model,
    };
}

/// Cases: what is in them, what an engine answers and shows, and how to generate them.
pub mod generators {
    pub use twinrun_generators::{
        Case, Cases, Choices, Exclusion, Feature, Features, Options, Restrictions, from_bytes,
        generate, path, smaller,
    };
    pub use twinrun_reference::{observation, transcript};

    /// The parts of a case.
    pub mod case {
        pub use twinrun_generators::case::{
            Action, Activation, AdHocResult, Command, ElementMapping, JobResult, Label, Model,
            Role, START_MS, Schedule, ScopedVariables, Settings, Step, Sweep, Target,
            UserTaskChanges,
        };
    }

    /// The reference model, and the rules by which it judges.
    pub mod reference {
        pub use twinrun_reference::{ConformanceProfile, Rule, World};
    }
}

/// A run whose summary you want to look at yourself.
pub mod runner {
    pub use twinrun_core::corpus::Corpus;
    pub use twinrun_core::runner::{Found, Plan, Summary, run};
}

/// Room for deep cases.
pub mod stack {
    pub use twinrun_core::stack::with_room;
}
