//! Deployed `.dmn` files, and the evaluations of their decisions.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{Text, Value};

use super::{Owner, Resource, intents};
use crate::Key;

/// One version of a `.dmn` file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionRequirementsRecord {
    /// The id of the file's `definitions`.
    pub decision_requirements_id: Text,
    /// The version's key, which is the same on every partition.
    pub decision_requirements_key: Key,
    /// The deployment that made it.
    pub deployment_key: Key,
    /// The new version of each decision in it.
    pub decisions: Vec<DecisionMetadata>,
    /// The file.
    pub file: Resource,
}

/// One version of a decision.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionMetadata {
    /// The id that a task calls it by.
    pub decision_id: Text,
    /// The version, from 1. It counts by id, whichever files the id has been in.
    pub version: u32,
    /// The decision's `zeebe:versionTag`.
    pub version_tag: Option<Text>,
}

/// What a business rule task decided. The record's key is the task's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionEvaluationRecord {
    /// The decision that the task called.
    pub decision_id: Text,
    /// The version of the file that it was taken from.
    pub decision_requirements_key: Key,
    /// The result; null after a failure.
    pub decision_output: Value,
    /// The task.
    pub owner: Owner,
}

intents! {
    /// The events of `.dmn` files. The record's key is the version's.
    pub enum DecisionRequirementsEvent {
        /// The file holds the newest version of each of its decisions.
        Created(Box<DecisionRequirementsRecord>),
    }
}

intents! {
    /// The events of evaluations. They change no state.
    pub enum DecisionEvaluationEvent {
        /// The decision gave a result.
        Evaluated(Box<DecisionEvaluationRecord>),
        /// The decision failed, and an incident says why.
        Failed(Box<DecisionEvaluationRecord>),
    }
}
