//! What a step touched, which tells whether its order among other steps can matter.

use twinrun_bpmn::{ElementId, Text};

use super::{Id, World, digest};
use crate::case::Label;

/// A part of the world that steps can race for.
#[derive(Hash)]
pub(crate) enum Resource<'a> {
    /// An element instance, but for its variables and children.
    Element(Id),
    /// The instances that a target with these names could mean.
    Named(&'a Label, Option<&'a ElementId>),
    /// Whether a scope is empty, or a compensation throw has handlers left.
    Children(Id),
    /// Which tokens a scope holds, as far as clients change that.
    Tokens(Id),
    /// One flow into a join.
    Arrival(Id, u32),
    Compensable(Id),
    Variable(Id, &'a str),
    AllVariables(Id),
    Jobs(&'a Text),
    Mailbox(&'a Text, &'a Text),
    StartLock(&'a ElementId, &'a Text),
    Signal(&'a Text),
    /// The set of root instances.
    Roots,
    Definitions,
    Clock,
}

/// How a step uses a resource.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read = 1,
    /// A change that commutes with others of its kind, such as adding to a set.
    Add = 2,
    Write = 3,
}

/// Resources, sorted, each with the union of its accesses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Footprint(Vec<(u64, u8)>);

/// What one step did, as the search for races needs it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub footprint: Footprint,
    /// The steps that it queued, and the conditions that it alone met.
    pub causes: Vec<Id>,
    /// The conditions that it helped to meet.
    pub helps: Vec<Id>,
    /// The conditions that had to be met before it could run.
    pub needs: Vec<Id>,
}

impl Footprint {
    fn insert(&mut self, resource: u64, access: u8) {
        match self.0.binary_search_by_key(&resource, |entry| entry.0) {
            Ok(place) => self.0[place].1 |= access,
            Err(place) => self.0.insert(place, (resource, access)),
        }
    }

    pub fn absorb(&mut self, other: &Footprint) {
        other.0.iter().for_each(|&(resource, access)| self.insert(resource, access));
    }

    /// Whether absorbing the other would change nothing.
    pub fn covers(&self, other: &Footprint) -> bool {
        let mut own = self.0.iter();
        other.0.iter().all(|&(resource, access)| {
            let entry = own.find(|entry| entry.0 >= resource);
            entry.is_some_and(|entry| *entry == (resource, entry.1 | access))
        })
    }

    /// Whether the order of two steps with these footprints can matter.
    pub fn conflicts_with(&self, other: &Footprint) -> bool {
        self.0.iter().any(|&(resource, access)| {
            let place = other.0.binary_search_by_key(&resource, |entry| entry.0);
            place.is_ok_and(|place| access | other.0[place].1 == Access::Write as u8)
        })
    }
}

impl World {
    pub(crate) fn is_traced(&self) -> bool {
        self.trace.borrow().is_some()
    }

    #[inline]
    pub(crate) fn touch(&self, access: Access, resource: Resource) {
        if self.is_traced() {
            self.add_to_footprint(access, resource);
        }
    }

    #[cold]
    fn add_to_footprint(&self, access: Access, resource: Resource) {
        if let Some(trace) = self.trace.borrow_mut().as_mut() {
            trace.footprint.insert(digest(resource), access as u8);
        }
    }

    /// Notes that whichever step later needs `condition` comes after this one.
    pub(crate) fn causes(&self, condition: Id) {
        if let Some(trace) = self.trace.borrow_mut().as_mut() {
            trace.causes.push(condition);
        }
    }

    /// The same, for a condition that several steps meet together.
    pub(crate) fn helps(&self, condition: Id) {
        if let Some(trace) = self.trace.borrow_mut().as_mut() {
            trace.helps.push(condition);
        }
    }

    /// Notes that this step could not have run before those that caused `condition`.
    ///
    /// The search then looks for no race between the two steps. So a wrong call of this method
    /// loses outcomes, while a missing call only costs time.
    pub(crate) fn needs(&self, condition: Id) {
        if let Some(trace) = self.trace.borrow_mut().as_mut() {
            trace.needs.push(condition);
        }
    }

    /// Reads what decides nothing, and so races with nothing.
    pub(crate) fn without_trace<T>(&self, read: impl FnOnce() -> T) -> T {
        let trace = self.trace.take();
        let result = read();
        self.trace.replace(trace);
        result
    }

    pub(crate) fn start_trace(&mut self) {
        self.trace.replace(Some(Trace::default()));
    }

    pub(crate) fn take_trace(&mut self) -> Trace {
        self.trace.take().unwrap_or_default()
    }
}
