//! Deployed `.dmn` files, as XML.

use twinrun_bpmn::Text;
use twinrun_bpmn::model::Binding;

use super::families;
use crate::Key;
use crate::records::DecisionRequirementsRecord;

families! {
    /// Every version of every `.dmn` file. No command deletes one.
    pub(crate) struct Decisions {
        /// Each version of a file.
        DMN_DECISION_REQUIREMENTS files: Table<Key, Box<DecisionRequirementsRecord>>,
        /// The file of each decision, by decision id and version.
        DMN_DECISION_BY_ID_AND_VERSION by_version: Table<(Text, u32), Key>,
        /// The file of each decision, by decision id and deployment.
        DMN_DECISION_BY_ID_AND_DEPLOYMENT_KEY by_deployment: Table<(Text, Key), Key>,
        /// The file of each tagged decision, by decision id, tag and version.
        DMN_DECISION_BY_ID_AND_VERSION_TAG by_tag: Table<(Text, Text, u32), Key>,
    }
}

impl Decisions {
    /// The newest version of a decision, and the key of its file.
    pub fn newest(&self, id: &Text) -> Option<(u32, Key)> {
        let versions = (id.clone(), 0)..=(id.clone(), u32::MAX);
        self.by_version.range(versions).next_back().map(|(&(_, version), &key)| (version, key))
    }

    /// The key of the file whose decision a task calls, if the task came with this deployment.
    pub fn bound(&self, id: &Text, binding: &Binding, deployment_key: Key) -> Option<Key> {
        match binding {
            Binding::Latest => self.newest(id).map(|(_, key)| key),
            Binding::Deployment => self.by_deployment.get(&(id.clone(), deployment_key)).copied(),
            Binding::VersionTag(tag) => {
                let versions = (id.clone(), tag.clone(), 0)..=(id.clone(), tag.clone(), u32::MAX);
                self.by_tag.range(versions).next_back().map(|(_, &key)| key)
            }
        }
    }
}
