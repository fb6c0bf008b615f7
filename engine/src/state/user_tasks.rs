//! Native user tasks.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::Variables;
use twinrun_bpmn::model::ListenerEvent;

use super::families;
use crate::Key;
use crate::records::{Deferral, UserTaskRecord};

families! {
    /// The native user tasks that are not yet done.
    pub(crate) struct UserTasks {
        /// Each task, without the changes that listeners have yet to approve.
        USER_TASKS tasks: Table<Key, Box<UserTaskRecord>>,
        /// The task of each element instance that has one.
        USER_TASK_BY_ELEMENT by_element: Table<Key, Key>,
        /// The transition that is under way, for each task that has one.
        USER_TASK_INTERMEDIATE_STATES transitions: Table<Key, Transition>,
        /// What else a transition has to do at its end, if anything.
        USER_TASK_DEFERRALS deferred: Table<Key, Box<Deferral>>,
    }
}

/// A change of a user task that waits for listeners.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Transition {
    /// The kind of change.
    pub event: ListenerEvent,
    /// The task as it is to become.
    pub intended: Box<UserTaskRecord>,
}

impl UserTasks {
    /// The variables of the command whose transition an element instance's user task is in.
    pub fn pending_variables(&self, element_key: Key) -> Option<&Variables> {
        let key = self.by_element.get(&element_key)?;
        match self.deferred.get(key).map(Box::as_ref) {
            Some(Deferral::Variables(document)) => Some(&document.variables),
            _ => Some(&self.transitions.get(key)?.intended.variables),
        }
    }

    /// An element instance's user task, and its key.
    pub fn of_element(&self, element_key: Key) -> Option<(Key, &UserTaskRecord)> {
        let key = *self.by_element.get(&element_key)?;
        Some((key, self.tasks.get(&key)?))
    }
}
