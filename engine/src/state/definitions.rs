//! Deployed definitions, as XML.

use twinrun_bpmn::model::Binding;
use twinrun_bpmn::{ElementId, Text};

use super::families;
use crate::records::{ProcessRecord, Resource, Selector};
use crate::{Key, RequestId};

families! {
    /// The definitions. A deleted one is in no index, and stays only while it has instances.
    pub(crate) struct Definitions {
        /// Each definition.
        PROCESS_CACHE processes: Table<Key, Box<ProcessRecord>>,
        /// Each definition by process id and version.
        PROCESS_CACHE_BY_ID_AND_VERSION by_version: Table<(ElementId, u32), Key>,
        /// Each definition by process id and deployment.
        PROCESS_DEFINITION_KEY_BY_PROCESS_ID_AND_DEPLOYMENT_KEY by_deployment:
            Table<(ElementId, Key), Key>,
        /// Each tagged definition by process id, tag and version.
        PROCESS_DEFINITION_KEY_BY_PROCESS_ID_AND_VERSION_TAG by_tag:
            Table<(ElementId, Text, u32), Key>,
        /// The highest version that each process id has ever had.
        PROCESS_VERSION highest_versions: Table<ElementId, u32>,
        /// The newest file of each form.
        FORMS forms: Table<Text, Resource>,
        /// The id of each form, with each deployment that it came in.
        FORM_KEY_BY_FORM_ID_AND_DEPLOYMENT_KEY forms_by_deployment: Table<(Text, Key), ()>,
        /// The id of each form, with each tag that one of its versions has.
        FORM_KEY_BY_FORM_ID_AND_VERSION_TAG forms_by_tag: Table<(Text, Text), ()>,
        /// The request that awaits each process instance's result, if one does.
        AWAIT_WORKFLOW_RESULT awaited: Table<Key, RequestId>,
    }
}

impl Definitions {
    /// Whether there is a form that a task of this deployment can link to.
    pub fn has_form(&self, id: Text, binding: &Binding, deployment_key: Key) -> bool {
        match binding {
            Binding::Latest => self.forms.contains(&id),
            Binding::Deployment => self.forms_by_deployment.contains(&(id, deployment_key)),
            Binding::VersionTag(tag) => self.forms_by_tag.contains(&(id, tag.clone())),
        }
    }

    /// The newest version of a process that is not deleted.
    pub fn newest(&self, id: &ElementId) -> Option<Key> {
        let versions = (id.clone(), 0)..=(id.clone(), u32::MAX);
        self.by_version.range(versions).next_back().map(|(_, &key)| key)
    }

    /// The newest version of a process with this tag that is not deleted.
    pub fn newest_tagged(&self, id: &ElementId, tag: &Text) -> Option<Key> {
        let versions = (id.clone(), tag.clone(), 0)..=(id.clone(), tag.clone(), u32::MAX);
        self.by_tag.range(versions).next_back().map(|(_, &key)| key)
    }

    /// The definition that a client names, unless it is deleted.
    pub fn select(&self, selector: &Selector) -> Option<Key> {
        match selector {
            Selector::Key(key) => self.is_available(*key).then_some(*key),
            Selector::Newest(id) => self.newest(id),
            Selector::Version(id, version) => self.by_version.get(&(id.clone(), *version)).copied(),
        }
    }

    /// The oldest definition that a deployment made from a file with this name, and its key. It
    /// holds the file for those that borrow it.
    pub fn file_holder(&self, deployment_key: Key, name: &Text) -> Option<(Key, &ProcessRecord)> {
        // A deployment gets its key just before its definitions get theirs.
        let rows = self.processes.range(deployment_key..).map(|(&key, row)| (key, &**row));
        rows.take_while(|(_, row)| row.metadata.deployment_key == deployment_key)
            .find(|(_, row)| row.file.resource_name == *name)
    }

    /// Whether a definition exists, and is not deleted.
    pub fn is_available(&self, key: Key) -> bool {
        self.processes.get(&key).is_some_and(|process| {
            let metadata = &process.metadata;
            self.by_version.contains(&(metadata.bpmn_process_id.clone(), metadata.version))
        })
    }
}
