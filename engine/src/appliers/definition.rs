//! Applies the events of definitions, and of the results that clients await.

use super::Applier;
use crate::records::{CreationEvent, ProcessEvent, ProcessMetadata};
use crate::{Fault, Key};

impl Applier<'_> {
    pub(super) fn process_definition(&mut self, key: Key, event: &ProcessEvent) {
        let (definitions, cache) = (&mut self.state.definitions, &mut *self.definition_cache);
        match event {
            ProcessEvent::Created(process) => {
                let ProcessMetadata { bpmn_process_id: id, version, .. } = &process.metadata;
                definitions.processes.insert(key, process.clone());
                definitions.highest_versions.insert(id.clone(), *version);
                definitions.by_version.insert((id.clone(), *version), key);
                definitions
                    .by_deployment
                    .insert((id.clone(), process.metadata.deployment_key), key);
                if let Some(tag) = &process.metadata.version_tag {
                    definitions.by_tag.insert((id.clone(), tag.clone(), *version), key);
                }
                cache.forget(key);
                #[cfg(feature = "faults")]
                cache.faulty_versions.get_mut().on_created(&process.metadata, self.faults);
            }
            ProcessEvent::Deleting(names) => {
                let id = &names.bpmn_process_id;
                definitions.by_version.remove(&(id.clone(), names.version));
                definitions.by_deployment.remove(&(id.clone(), names.deployment_key));
                if let Some(tag) = &names.version_tag {
                    definitions.by_tag.remove(&(id.clone(), tag.clone(), names.version));
                }
                #[cfg(feature = "faults")]
                cache.faulty_versions.get_mut().on_deleting(names, self.faults);
            }
            ProcessEvent::Deleted(_) => {
                definitions.processes.remove(&key);
                if !self.faults.has(Fault::DeletedDefinitionStaysCached) {
                    cache.forget(key);
                }
            }
        }
    }

    pub(super) fn creation(&mut self, key: Key, CreationEvent::Created(record): &CreationEvent) {
        if let Some(request) = record.awaited_by {
            self.state.definitions.awaited.insert(key, request);
        }
    }

    pub(super) fn result(&mut self, key: Key) {
        self.state.definitions.awaited.remove(&key);
    }
}
