//! Deployments, and the definitions that they make.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use twinrun_bpmn::{ElementId, Text};

use super::{Rejection, intents};
use crate::{Key, Release};

/// A file's bytes. In a text format they are a string, if they are UTF-8.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Content(pub Arc<[u8]>);

/// A `.bpmn`, `.dmn` or `.form` file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    /// The file's name.
    pub resource_name: Text,
    /// The file's content.
    pub resource: Content,
}

/// Files to deploy, all or none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Deployment {
    /// The files.
    pub resources: Vec<Resource>,
}

/// What came of a deployment. The record's key is the deployment's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentRecord {
    /// The definition of each of the deployment's processes.
    pub processes_metadata: Vec<ProcessMetadata>,
    /// Whether they were all deployed already, so that nothing changed.
    pub duplicate: bool,
}

/// The ids and the version of a definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessMetadata {
    /// The id of the definition's process.
    pub bpmn_process_id: ElementId,
    /// The definition's version, from 1.
    pub version: u32,
    /// The definition's key, which is the same on every partition.
    pub process_definition_key: Key,
    /// The deployment that made it.
    pub deployment_key: Key,
    /// The definition's `zeebe:versionTag`.
    pub version_tag: Option<Text>,
}

/// A definition: one version of a process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessRecord {
    /// The definition's ids and version.
    pub metadata: ProcessMetadata,
    /// The file that the definition is in. The content is empty if an earlier definition of the
    /// same deployment holds the file for both.
    pub file: Resource,
    /// The release that deployed the definition. Every later release reads the model by that one's
    /// rules.
    pub release: Release,
}

/// How a client names a definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Selector {
    /// By its key.
    Key(Key),
    /// The newest version of a process.
    Newest(ElementId),
    /// One version of a process.
    Version(ElementId, u32),
}

intents! {
    /// The commands that deploy. They go to the first partition.
    pub enum DeploymentCommand {
        /// Deploys files.
        Create(Deployment),
    }
}

intents! {
    /// The events of deployments.
    pub enum DeploymentEvent {
        /// The files are deployed.
        Created(DeploymentRecord),
    }
}

intents! {
    /// The commands that delete definitions. They go to the first partition.
    pub enum ResourceDeletionCommand {
        /// Deletes a definition. Its instances run to their end.
        Delete(Selector),
    }
}

intents! {
    /// The events of definitions. The record's key is the definition's.
    pub enum ProcessEvent {
        /// The definition is the newest version of its process.
        Created(Box<ProcessRecord>),
        /// The definition gets no more instances.
        Deleting(ProcessMetadata),
        /// The definition's last instance on this partition has ended, and it is gone.
        Deleted(ProcessMetadata),
    }
}

impl ProcessRecord {
    /// Whether another definition holds its file. No file that can be deployed is empty.
    pub(crate) fn borrows_file(&self) -> bool {
        self.file.resource.0.is_empty()
    }
}

impl Selector {
    /// One version of a process, or its newest.
    pub fn of(process_id: ElementId, version: Option<u32>) -> Self {
        match version {
            Some(version) => Selector::Version(process_id, version),
            None => Selector::Newest(process_id),
        }
    }

    pub(crate) fn not_found(&self) -> Rejection {
        Rejection::not_found(match self {
            Selector::Key(key) => format!("definition {key} is not deployed"),
            Selector::Newest(id) => format!("process {id} is not deployed"),
            Selector::Version(id, version) => format!("process {id} has no version {version}"),
        })
    }
}

impl Default for Selector {
    fn default() -> Self {
        Selector::Key(Key::NONE)
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

impl Serialize for Content {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable().then(|| str::from_utf8(&self.0)) {
            Some(Ok(text)) => serializer.serialize_str(text),
            _ => serializer.serialize_bytes(&self.0),
        }
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_bytes::deserialize(deserializer).map(|bytes: Cow<[u8]>| Content(bytes.into()))
    }
}
