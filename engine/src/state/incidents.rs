//! Open incidents.

use super::families;
use crate::Key;
use crate::records::IncidentRecord;

families! {
    /// The open incidents.
    pub(crate) struct Incidents {
        /// Each incident.
        INCIDENTS incidents: Table<Key, Box<IncidentRecord>>,
        /// Each incident under its element instance, a job's included.
        INCIDENT_PROCESS_INSTANCES by_element: Table<(Key, Key), ()>,
    }
}

impl Incidents {
    /// An element instance's incidents, with their keys.
    pub fn of_element(&self, element_key: Key) -> impl Iterator<Item = (Key, &IncidentRecord)> {
        let keys = self.by_element.prefix(element_key).map(|(&(_, key), _)| key);
        keys.filter_map(|key| Some((key, &**self.incidents.get(&key)?)))
    }
}
