//! Applies the events of definitions, and of the results that clients await.

use super::Applier;
use crate::records::{CreationEvent, FormEvent, ProcessEvent, ProcessMetadata, ProcessRecord};
use crate::state::Definitions;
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
            ProcessEvent::Deleting(metadata) => {
                let id = &metadata.bpmn_process_id;
                definitions.by_version.remove(&(id.clone(), metadata.version));
                definitions.by_deployment.remove(&(id.clone(), metadata.deployment_key));
                if let Some(tag) = &metadata.version_tag {
                    definitions.by_tag.remove(&(id.clone(), tag.clone(), metadata.version));
                }
                #[cfg(feature = "faults")]
                cache.faulty_versions.get_mut().on_deleting(metadata, self.faults);
            }
            ProcessEvent::Deleted(_) => {
                if let Some(deleted) = definitions.processes.take(&key) {
                    pass_file_on(definitions, *deleted);
                }
                if !self.faults.has(Fault::DeletedDefinitionStaysCached) {
                    cache.forget(key);
                }
            }
        }
    }

    pub(super) fn form(&mut self, deployment_key: Key, FormEvent::Created(form): &FormEvent) {
        let (definitions, id) = (&mut self.state.definitions, &form.form_id);
        definitions.forms.insert(id.clone(), form.file.clone());
        definitions.forms_by_deployment.insert((id.clone(), deployment_key), ());
        if let Some(tag) = &form.version_tag {
            definitions.forms_by_tag.insert((id.clone(), tag.clone()), ());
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

/// Hands a deleted definition's file to the next definition that borrows it, if there is one.
fn pass_file_on(definitions: &mut Definitions, deleted: ProcessRecord) {
    let ProcessRecord { metadata, file, .. } = deleted;
    let first = definitions.file_holder(metadata.deployment_key, &file.resource_name);
    if let Some((key, _)) = first.filter(|(_, first)| first.borrows_file()) {
        definitions.processes.update(&key, |heir| heir.file = file);
    }
}
