//! Applies the events of `.dmn` files.

use super::Applier;
use crate::Key;
use crate::records::{DecisionMetadata, DecisionRequirementsEvent};

impl Applier<'_> {
    pub(super) fn decision_requirements(&mut self, key: Key, event: &DecisionRequirementsEvent) {
        let DecisionRequirementsEvent::Created(file) = event;
        let decisions = &mut self.state.decisions;
        decisions.files.insert(key, file.clone());
        for DecisionMetadata { decision_id: id, version, version_tag } in &file.decisions {
            decisions.by_version.insert((id.clone(), *version), key);
            decisions.by_deployment.insert((id.clone(), file.deployment_key), key);
            if let Some(tag) = version_tag {
                decisions.by_tag.insert((id.clone(), tag.clone(), *version), key);
            }
        }
        self.definition_cache.forget(key);
    }
}
