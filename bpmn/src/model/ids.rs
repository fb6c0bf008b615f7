//! The names and indexes of elements.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Text;

/// The `id` of a process, flow node or sequence flow.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ElementId(pub Text);

impl ElementId {
    /// The id as it stands in the XML.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// An id behind its hash, which makes ids quick to sort and to search, in a meaningless order.
pub(crate) type IdKey<'a> = (u64, &'a str);

pub(crate) fn id_key(id: &str) -> IdKey<'_> {
    (xxhash_rust::xxh3::xxh3_64(id.as_bytes()), id)
}

impl From<&str> for ElementId {
    fn from(id: &str) -> Self {
        ElementId(id.into())
    }
}

impl fmt::Display for ElementId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A node's place in [`Process::nodes`](super::Process::nodes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeIndex(pub u32);

impl NodeIndex {
    /// The process itself, which is the outermost scope.
    pub const PROCESS: NodeIndex = NodeIndex(0);
}

/// A flow's place in [`Process::flows`](super::Process::flows).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FlowIndex(pub u32);
