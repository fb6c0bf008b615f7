//! Deployed `.form` files.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::Text;

use super::{Resource, intents};

/// One version of a form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FormRecord {
    /// The form's id.
    pub form_id: Text,
    /// The tag by which a user task can link to this version.
    pub version_tag: Option<Text>,
    /// The file.
    pub file: Resource,
}

intents! {
    /// The events of forms. The record's key is the deployment's.
    pub enum FormEvent {
        /// The file is the newest version of its form.
        Created(Box<FormRecord>),
    }
}
