//! A system that is written in Rust. twinrun supplies its log, its clock and its snapshots.

mod by_serde;
mod commands;
mod earlier;
mod in_process;
mod json;
mod log;

use std::cell::Cell;
use std::fmt::Debug;

pub use by_serde::BySerde;
pub use in_process::InProcess;
use proptest::strategy::Strategy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::commands::{Commands, FromBytes, FromState, FromStrategy};
use self::earlier::Earlier;
use super::{Command, SystemSearch};
use crate::clock::START_MS;

/// The state of an event-sourced system, such as an aggregate, with its processor and its applier.
///
/// A case starts from the default state. Two states are the same if they are equal, and events and
/// snapshots are stored as serde writes them in JSON.
pub trait EventSourced:
    Default + Clone + PartialEq + Debug + Serialize + DeserializeOwned + 'static
{
    /// What clients ask for.
    type Command: Command;
    /// What the log holds.
    type Event: Serialize + DeserializeOwned;

    /// Whether [`EventSourced::process`] has already applied the events that it returns. If not,
    /// twinrun applies them.
    const APPLIES_ITS_EVENTS: bool = false;

    /// Decides which events a command gives, or rejects it.
    fn process(&mut self, command: Self::Command) -> Result<Vec<Self::Event>, Rejection>;

    /// Changes the state as an event says, when it is written and whenever it is replayed.
    fn apply(&mut self, event: Self::Event);
}

/// Why a command is refused: any error, or a text with `.into()`.
pub type Rejection = Box<dyn std::error::Error>;

thread_local! {
    static NOW_MS: Cell<i64> = const { Cell::new(START_MS) };
}

/// The time within the case that this thread runs, in milliseconds since 1970. Give it to your
/// system as its clock. Only a case's steps move it, and during replay it is hours ahead.
pub fn now_ms() -> i64 {
    NOW_MS.get()
}

/// Tests an [`EventSourced`] system. Give it to [`test`](crate::test()).
pub type System<S> = SystemSearch<InProcess<S>>;

impl<S: EventSourced> System<S> {
    /// Draws commands as proptest does, such as by proptest-derive's `#[derive(Arbitrary)]`.
    #[expect(clippy::new_without_default, reason = "it is one of three ways to draw commands")]
    pub fn new() -> Self
    where
        S::Command: proptest::arbitrary::Arbitrary,
    {
        Self::drawing(|| Box::new(FromStrategy(proptest::arbitrary::any::<S::Command>())))
    }

    /// Draws commands from bytes, by the `Arbitrary` of the crate `arbitrary`.
    pub fn from_bytes() -> Self
    where
        S::Command: for<'a> arbitrary::Arbitrary<'a>,
    {
        Self::drawing(|| Box::new(FromBytes))
    }

    /// Draws each command from the strategy that suits the state before it.
    pub fn with_strategy<T: Strategy<Value = S::Command> + 'static>(strategy: fn(&S) -> T) -> Self {
        Self::drawing(move || Box::new(FromState(strategy)))
    }

    fn drawing(commands: impl Fn() -> Box<dyn Commands<S>> + Sync + 'static) -> Self {
        SystemSearch::with_workers(move |_| Ok(InProcess::new(commands())))
    }

    /// Adds a rule that every state must keep. Its name is a fixed word or phrase.
    #[must_use]
    pub fn invariant(self, name: &'static str, holds: fn(&S) -> bool) -> Self {
        self.changing_subjects(move |subject| subject.invariants.push((name, holds)))
    }

    /// Delivers accepted commands again, those that `is_once_only`. That must change no state.
    #[must_use]
    pub fn repeating(self, is_once_only: fn(&S::Command) -> bool) -> Self {
        self.changing_subjects(move |subject| subject.is_once_only = Some(is_once_only))
    }

    /// Starts some cases on an earlier release of the system. The current one must replay that log
    /// to the same state, in the fields that both have.
    #[must_use]
    pub fn upgrading_from<Old: EventSourced>(self) -> Self {
        self.changing_subjects(|subject| subject.earlier = Some(Earlier::of::<Old, S>()))
    }

    /// Names the system in its stored cases, in the place of its type's name.
    #[must_use]
    pub fn named(self, name: &'static str) -> Self {
        self.changing_subjects(move |subject| subject.name = name.to_owned())
    }
}
