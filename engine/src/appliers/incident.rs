//! Applies the events of incidents.

use super::Applier;
use crate::Key;
use crate::records::{ErrorType, IncidentEvent};
use crate::state::JobState;

impl Applier<'_> {
    pub(super) fn incident(&mut self, key: Key, event: &IncidentEvent) {
        let incidents = &mut self.state.incidents;
        match event {
            IncidentEvent::Created(incident) => {
                incidents.incidents.insert(key, incident.clone());
                incidents.by_element.insert((incident.owner.element_instance_key, key), ());
                if incident.error_type == ErrorType::MessageSizeExceeded {
                    self.move_job(incident.job_key, JobState::Failed);
                }
            }
            IncidentEvent::Resolved(incident) => {
                incidents.incidents.remove(&key);
                incidents.by_element.remove(&(incident.owner.element_instance_key, key));
                self.move_job(incident.job_key, JobState::Activatable);
            }
            IncidentEvent::Migrated(incident) => incidents.incidents.insert(key, incident.clone()),
        }
    }
}
