//! A cache of each process's newest version, for the faults that let such a cache go stale.
//!
//! The sound engine has no such cache: it reads the newest version from the state.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::ElementId;

use crate::records::ProcessMetadata;
use crate::state::State;
use crate::{Fault, Faults, Key};

#[derive(Debug, Default)]
pub(crate) struct VersionCache {
    newest_keys: BTreeMap<ElementId, Key>,
    /// The processes whose version was read on a cache miss. They all share `shared_version`.
    read_on_miss: BTreeSet<ElementId>,
    shared_version: u32,
    deployed_here: BTreeSet<ElementId>,
}

impl VersionCache {
    pub fn on_created(&mut self, metadata: &ProcessMetadata, faults: Faults) {
        let id = &metadata.bpmn_process_id;
        self.newest_keys.remove(id);
        if faults.has(Fault::RejectedDeploymentStaysCached) {
            self.newest_keys.insert(id.clone(), metadata.process_definition_key);
        }
        if faults.has(Fault::CachedVersionsShareValue) {
            self.deployed_here.insert(id.clone());
        }
    }

    pub fn on_deleting(&mut self, metadata: &ProcessMetadata, faults: Faults) {
        if !faults.has(Fault::DeletedDefinitionStaysCached) {
            self.newest_keys.remove(&metadata.bpmn_process_id);
        }
    }

    /// The key of the version that the cache takes for the newest.
    pub fn newest(&mut self, state: &State, id: &ElementId, faults: Faults) -> Option<Key> {
        if let Some(&key) = self.newest_keys.get(id) {
            return Some(key);
        }
        let key = state.definitions.newest(id)?;
        if faults.has(Fault::CachedVersionsShareValue) && !self.deployed_here.contains(id) {
            if self.read_on_miss.insert(id.clone()) {
                self.shared_version = state.definitions.processes.get(&key)?.metadata.version;
            }
            return state.definitions.by_version.get(&(id.clone(), self.shared_version)).copied();
        }
        if faults.has(Fault::DeletedDefinitionStaysCached) {
            self.newest_keys.insert(id.clone(), key);
        }
        Some(key)
    }
}
