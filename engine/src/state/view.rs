//! What other crates can read of a state. The tables themselves are private.

use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{ElementId, Text, Value, Variables};

use super::{Family, JobState, NameSubscriptions, Row, State};
use crate::Key;
use crate::records::{IncidentRecord, JobRecord, ProcessInstanceRecord, UserTaskRecord};

/// A live element instance.
#[derive(Clone, Copy)]
pub struct InstanceView<'a> {
    /// The instance's key.
    pub key: Key,
    /// Which element the instance is, and where it lies.
    pub record: &'a ProcessInstanceRecord,
    state: &'a State,
}

/// An event that an element instance is subscribed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscription<'a> {
    /// A timer, with the instant at which it is due.
    Timer(i64),
    /// A message, with its name and its correlation key.
    Message(&'a Text, &'a Text),
    /// A signal, with its name.
    Signal(&'a Text),
    /// A condition.
    Condition,
}

/// One column family of a state.
#[derive(Clone, Copy)]
pub struct FamilyView<'a> {
    /// The family's name, such as `JOB_DEADLINES`.
    pub name: &'static str,
    family: &'a dyn Family,
}

impl State {
    /// The families that are compared, empty ones included.
    pub fn families(&self) -> impl Iterator<Item = FamilyView<'_>> {
        self.tables().into_iter().map(|(name, family)| FamilyView { name, family })
    }

    /// The live element instance with this key.
    pub fn element_instance(&self, key: Key) -> Option<InstanceView<'_>> {
        Some(InstanceView { key, record: &self.instances.elements.get(&key)?.value, state: self })
    }

    /// Every live element instance, oldest first.
    pub fn element_instances(&self) -> impl Iterator<Item = InstanceView<'_>> {
        let rows = self.instances.elements.iter();
        rows.map(|(&key, instance)| InstanceView { key, record: &instance.value, state: self })
    }

    /// The live process instances that no call activity called, by definition and then oldest
    /// first.
    pub fn root_instances(&self) -> impl Iterator<Item = InstanceView<'_>> {
        let keys = self.instances.by_definition.iter().map(|(&(_, key), _)| key);
        let processes = keys.filter_map(|key| self.element_instance(key));
        processes.filter(|process| process.record.parent_key().is_none())
    }

    /// The process instances that an unexpected error has ever banned.
    pub fn banned_instances(&self) -> impl Iterator<Item = Key> {
        self.bookkeeping.banned.iter().map(|(&key, ())| key)
    }
}

impl<'a> InstanceView<'a> {
    /// The instance's scope, or the call activity that called it.
    pub fn parent(self) -> Option<Self> {
        self.state.element_instance(self.record.parent_key()?)
    }

    /// The instances directly in it, oldest first. A call activity holds the process that it
    /// called.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let keys = self.state.instances.children_of(self.key);
        keys.filter_map(move |key| self.state.element_instance(key))
    }

    /// The variables of the instance's own scope.
    pub fn local_variables(self) -> Variables {
        self.state.variables.locals(self.key)
    }

    /// The variable that the instance sees under a name, in its own scope or the nearest around it.
    pub fn variable(self, name: &str) -> Option<Value> {
        self.state.variable(self.key, name)
    }

    /// The instance's job, with the job's key and state.
    pub fn job(self) -> Option<(Key, &'a JobRecord, JobState)> {
        let (key, job) = self.state.jobs.of_element(self.key)?;
        Some((key, &job.value, job.state))
    }

    /// The instance's user task, with the task's key and the transition that waits for listeners,
    /// if one does.
    pub fn user_task(self) -> Option<(Key, &'a UserTaskRecord, Option<ListenerEvent>)> {
        let (key, task) = self.state.user_tasks.of_element(self.key)?;
        Some((key, task, self.state.user_tasks.transitions.get(&key).map(|it| it.event)))
    }

    /// The instance's incidents, each with its key.
    pub fn incidents(self) -> impl Iterator<Item = (Key, &'a IncidentRecord)> {
        self.state.incidents.of_element(self.key)
    }

    /// The events that the instance waits for, each with the id of its element.
    pub fn subscriptions(self) -> impl Iterator<Item = (&'a ElementId, Subscription<'a>)> {
        use Subscription::{Condition, Message, Signal, Timer};
        let State { timers, process_subscriptions: messages, signals, conditions, .. } = self.state;
        let timers = timers.of_owner(self.key);
        let messages = messages.of_owner(self.key);
        (timers.map(|(_, it)| (&it.target_element_id, Timer(it.due_date))))
            .chain(messages.map(|(_, it)| {
                (&it.catch_event_id, Message(&it.message_name, &it.correlation_key))
            }))
            .chain(signals.of_owner(self.key).map(|(_, it)| (&it.catch_event_id, Signal(&it.name))))
            .chain(conditions.of_owner(self.key).map(|(_, it)| (&it.catch_event_id, Condition)))
    }
}

impl FamilyView<'_> {
    /// A number that is equal for equal rows, and 0 for none. It may differ between builds.
    pub fn digest(self) -> u64 {
        self.family.digest()
    }

    /// The number of rows.
    pub fn row_count(self) -> usize {
        self.family.row_count()
    }

    /// The rows as JSON, in the order of their keys.
    pub fn rows(self) -> Vec<Row> {
        self.family.rows()
    }
}
