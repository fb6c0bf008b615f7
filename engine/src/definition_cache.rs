//! Parsed definitions. The state holds only their XML.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use twinrun_bpmn::dmn::{self, DecisionGraph};
use twinrun_bpmn::model::Binding;
use twinrun_bpmn::{ElementId, Process, Refusal};
use xxhash_rust::xxh3::xxh3_128;

use crate::appliers::Applier;
use crate::context::Context;
use crate::elements::Routes;
use crate::parsed_files::ParsedFile;
use crate::records::{Content, Owner, ProcessMetadata, Rejection, Selector};
use crate::state::State;
use crate::{Key, ParsedFiles, Release};

/// One version of a process, parsed. It derefs to its graph.
#[derive(Debug)]
pub(crate) struct Definition {
    pub key: Key,
    pub version: u32,
    pub deployment_key: Key,
    /// The release that deployed it.
    pub release: Release,
    pub routes: Routes,
    file: Arc<ParsedFile>,
    place_in_file: usize,
}

impl Deref for Definition {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.file.graphs.processes[self.place_in_file]
    }
}

impl Definition {
    /// The owner of the subscriptions of the definition's start events.
    pub fn owner(&self) -> Owner {
        Owner {
            bpmn_process_id: self.id().clone(),
            process_definition_key: self.key,
            element_id: self.id().clone(),
            ..Owner::default()
        }
    }
}

/// Parses each file once. The cache starts empty, and is not compared or put in a snapshot, so
/// nothing that a client sees may depend on it.
///
/// A rollback can leave the cache as it is. Which definitions exist is always read from the state,
/// and the applier that uses a key again calls [`DefinitionCache::forget`].
#[derive(Debug, Default)]
pub(crate) struct DefinitionCache {
    by_key: RefCell<BTreeMap<Key, Arc<Definition>>>,
    decisions: RefCell<BTreeMap<Key, Arc<DecisionGraph>>>,
    /// The files that a definition still uses, by checksum.
    files: RefCell<BTreeMap<u128, Weak<ParsedFile>>>,
    pub shared: Option<ParsedFiles>,
    #[cfg(feature = "faults")]
    pub faulty_versions: RefCell<crate::faults::version_cache::VersionCache>,
}

impl DefinitionCache {
    /// A file, parsed.
    pub fn parse(&self, content: &Content) -> Result<Arc<ParsedFile>, Refusal> {
        let mut files = self.files.borrow_mut();
        let checksum = xxh3_128(&content.0);
        if let Some(file) = files.get(&checksum).and_then(Weak::upgrade) {
            return Ok(file);
        }
        let file = match &self.shared {
            Some(shared) => shared.parse(checksum, &content.0)?,
            None => ParsedFile::read(&content.0)?,
        };
        if files.len().is_power_of_two() {
            files.retain(|_, file| file.strong_count() > 0);
        }
        files.insert(checksum, Arc::downgrade(&file));
        Ok(file)
    }

    /// A `.dmn` file, parsed.
    pub fn parse_decisions(&self, content: &Content) -> Result<Arc<DecisionGraph>, Refusal> {
        match &self.shared {
            Some(shared) => shared.parse_decisions(&content.0),
            None => dmn::read(&content.0).map(Arc::new),
        }
    }

    /// The definition with a key that the state names.
    pub fn get(&self, state: &State, key: Key) -> Option<Arc<Definition>> {
        if let Some(definition) = self.by_key.borrow().get(&key) {
            return Some(definition.clone());
        }
        let stored = state.definitions.processes.get(&key)?;
        let ProcessMetadata { ref bpmn_process_id, version, deployment_key, .. } = stored.metadata;
        let file = if stored.borrows_file() {
            let holder = state.definitions.file_holder(deployment_key, &stored.file.resource_name);
            let (holder_key, _) = holder.filter(|(_, holder)| !holder.borrows_file())?;
            self.get(state, holder_key)?.file.clone()
        } else {
            self.parse(&stored.file.resource).ok()?
        };
        let place_in_file =
            file.graphs.processes.iter().position(|graph| graph.id() == bpmn_process_id)?;
        let release = stored.release;
        let definition = Definition {
            key,
            version,
            deployment_key,
            release,
            routes: Routes::default(),
            file,
            place_in_file,
        };
        let definition = Arc::new(definition);
        self.by_key.borrow_mut().insert(key, definition.clone());
        Some(definition)
    }

    /// The `.dmn` file with a key that the state names.
    pub fn decisions(&self, state: &State, key: Key) -> Option<Arc<DecisionGraph>> {
        let mut cached = self.decisions.borrow_mut();
        if let Some(graph) = cached.get(&key) {
            return Some(graph.clone());
        }
        let graph = self.parse_decisions(&state.decisions.files.get(&key)?.file.resource).ok()?;
        cached.insert(key, graph.clone());
        Some(graph)
    }

    /// Drops what is cached under a key that is deleted, or is used again after a rollback.
    pub fn forget(&mut self, key: Key) {
        self.by_key.get_mut().remove(&key);
        self.decisions.get_mut().remove(&key);
    }
}

impl Context<'_> {
    /// The definition of a live instance or an open subscription.
    pub fn definition(&self, key: Key) -> Result<Arc<Definition>, Rejection> {
        let definition = self.definition_cache.get(self.state(), key);
        definition.ok_or_else(|| Rejection::unexpected(format!("definition {key} is missing")))
    }

    /// The definition that a client names, unless it is deleted.
    pub fn select_definition(&self, selector: &Selector) -> Result<Arc<Definition>, Rejection> {
        let key = match selector {
            Selector::Newest(id) => self.newest_key(id),
            _ => self.state().definitions.select(selector),
        };
        self.definition(key.ok_or_else(|| selector.not_found())?)
    }

    /// The definition that a call activity in `caller` calls, unless it is deleted.
    pub fn called_definition(
        &self,
        id: &ElementId,
        binding: &Binding,
        caller: &Definition,
    ) -> Option<Arc<Definition>> {
        let definitions = &self.state().definitions;
        let key = match binding {
            Binding::Latest => self.newest_key(id),
            Binding::Deployment => {
                definitions.by_deployment.get(&(id.clone(), caller.deployment_key)).copied()
            }
            Binding::VersionTag(tag) => definitions.newest_tagged(id, tag),
        };
        self.definition(key?).ok()
    }

    #[cfg(not(feature = "faults"))]
    fn newest_key(&self, id: &ElementId) -> Option<Key> {
        self.state().definitions.newest(id)
    }

    #[cfg(feature = "faults")]
    fn newest_key(&self, id: &ElementId) -> Option<Key> {
        self.definition_cache.faulty_versions.borrow_mut().newest(
            self.state(),
            id,
            self.config.faults,
        )
    }
}

impl Applier<'_> {
    /// The definition of a live instance.
    pub fn definition(&self, key: Key) -> Option<Arc<Definition>> {
        self.definition_cache.get(self.state, key)
    }
}
