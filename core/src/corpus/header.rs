//! What a stored case says of itself.

use serde::{Deserialize, Serialize};

use crate::search::Size;
use crate::{Failure, Signature};

/// The part of `case.json` that every kind of case has. A case written by hand may leave it out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// What is expected of it.
    pub status: Status,
    /// What a person wrote about it.
    pub note: Option<String>,
    /// The subject that it was found on; any, when absent.
    pub subject: Option<String>,
    /// The planted faults that were on. Without them it must pass.
    pub faults: Vec<String>,
    /// Its signature.
    pub signature: Option<Signature>,
    /// How it failed.
    pub failure: Option<Failure>,
    /// Where it came from.
    pub origin: Option<Origin>,
}

/// What is expected of a stored case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It failed, and waits for triage.
    Pending,
    /// It must pass.
    #[default]
    Fixed,
    /// It shows a known bug, and does not fail a run.
    Known,
}

/// The generated case that a stored one was shrunk from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    /// The run's seed.
    pub seed: u64,
    /// Its number in that run, from 1. A case made from a fuzzer's input has 0.
    pub number: u64,
    /// Its size.
    pub size: Size,
}
