//! The values that a path may still see, in an engine that gives each path its own variables.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::{Text, Value, Variables};

use super::{Id, World};
use crate::Rule;

/// With more ways than this to see a gateway's variables, the judge abstains.
const MAX_VIEWS: usize = 256;

/// The values that variables have had, and which writes came before each path.
#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Outdated {
    /// For a scope's variable, oldest first. The last is its value now.
    versions: BTreeMap<(Id, Text), Vec<Version>>,
    /// The writes that led up to an instance or a token. Under a scope's `emptied` id are those of
    /// the children that have completed in it.
    writes_before: BTreeMap<Id, BTreeSet<Id>>,
}

#[derive(Clone, Debug, Hash)]
struct Version {
    value: Value,
    /// The write that made it; `Id::NONE` if every path has seen that.
    write: Id,
    /// The writes that came after it on one path. Whoever comes after one of those cannot see it.
    replaced_by: Vec<Id>,
}

impl Version {
    fn is_visible_after(&self, writes: &BTreeSet<Id>) -> bool {
        !self.replaced_by.iter().any(|write| writes.contains(write))
    }
}

impl World {
    fn writes_before(&self, id: Id) -> BTreeSet<Id> {
        let own = self.scopes(id).map(|scope| scope.id).chain([id.emptied()]);
        own.filter_map(|id| self.outdated.writes_before.get(&id)).flatten().copied().collect()
    }

    /// Notes that an instance or token comes after another, which may have gone.
    pub(crate) fn comes_after(&mut self, later: Id, earlier: Id) {
        self.comes_after_start_of(later, earlier);
        self.comes_after_start_of(later, earlier.emptied());
    }

    /// The same, but not after what happened inside the other.
    pub(crate) fn comes_after_start_of(&mut self, later: Id, earlier: Id) {
        if let Some(writes) = self.outdated.writes_before.get(&earlier).cloned() {
            self.outdated.writes_before.entry(later).or_default().extend(writes);
        }
    }

    pub(super) fn has_other_path(&self, id: Id) -> bool {
        self.scopes(id).any(|scope| {
            // The path from a boundary event need not see what its activity wrote inside.
            scope.children.len() + scope.parked.len() + scope.node().boundaries.len() > 1
                && !scope.is_empty()
        })
    }

    /// Remembers what a write replaces, if another path may miss the write.
    pub(super) fn keep_outdated_values(&mut self, writer: Id, from: Id, variables: &Variables) {
        let (has_other_path, seen) = (self.has_other_path(from), self.writes_before(writer));
        let write = self.fresh_id();
        for (name, value) in variables {
            let scope = self.destination(from, name);
            let old = self.untraced(scope).variables.get(name).cloned().unwrap_or_default();
            let variable = (scope, name.clone());
            if !has_other_path {
                self.outdated.versions.remove(&variable);
            } else if old != *value || self.outdated.versions.contains_key(&variable) {
                let first = Version { value: old, write: Id::NONE, replaced_by: Vec::new() };
                let versions = self.outdated.versions.entry(variable).or_insert(vec![first]);
                for version in versions.iter_mut() {
                    if version.write == Id::NONE || seen.contains(&version.write) {
                        version.replaced_by.push(write);
                    }
                }
                versions.push(Version { value: value.clone(), write, replaced_by: Vec::new() });
                self.outdated.writes_before.entry(writer).or_default().insert(write);
            }
        }
        self.forget_writes_if_none_matters();
    }

    /// Forgets the values that an instance cannot see, if it is the only path that is left.
    pub(crate) fn forget_unseen_values(&mut self, id: Id) {
        if !self.has_outdated_values() || self.has_other_path(id) {
            return;
        }
        let seen = self.writes_before(id);
        let scopes: BTreeSet<_> = self.scopes(id).map(|scope| scope.id).collect();
        self.outdated.versions.retain(|(scope, _), versions| {
            versions.retain(|version| !scopes.contains(scope) || version.is_visible_after(&seen));
            versions.len() > 1
        });
        self.forget_writes_if_none_matters();
    }

    fn forget_writes_if_none_matters(&mut self) {
        if !self.has_outdated_values() {
            self.outdated.writes_before.clear();
        }
    }

    pub(crate) fn has_outdated_values(&self) -> bool {
        !self.outdated.versions.is_empty()
    }

    /// Notes that something other than a gateway reads these variables of a scope, or all of them.
    pub(super) fn read_newest(&self, scope: Id, name: Option<&str>) {
        self.read_open_writes(scope, name);
        let is_read = |(id, it): &(Id, Text)| *id == scope && name.is_none_or(|name| it == name);
        if self.outdated.versions.keys().any(is_read) {
            self.rely_on(Rule::SharedVariables);
        }
    }

    /// Each way in which an instance may see those of these variables that have outdated values,
    /// the newest first. It is empty if there are no such variables, or too many ways.
    pub(crate) fn views<'a>(
        &self,
        id: Id,
        names: impl Iterator<Item = &'a Text>,
    ) -> Vec<Variables> {
        if !self.has_outdated_values() {
            return Vec::new();
        }
        let seen = self.writes_before(id);
        let mut views = vec![Variables::new()];
        for name in names {
            let scope = self.destination(id, name);
            self.read_open_writes(scope, Some(name));
            let Some(versions) = self.outdated.versions.get(&(scope, name.clone())) else {
                continue;
            };
            if views[0].contains_key(name) {
                continue;
            }
            let mut values: Vec<_> = self.untraced(scope).variables.get(name).into_iter().collect();
            for version in versions.iter().filter(|version| version.is_visible_after(&seen)) {
                if !values.contains(&&version.value) {
                    values.push(&version.value);
                }
            }
            if views.len() * values.len() > MAX_VIEWS {
                return Vec::new();
            }
            let mut wider = Vec::new();
            for value in values {
                wider.extend(views.iter().cloned().map(|mut view| {
                    view.insert(name.clone(), value.clone());
                    view
                }));
            }
            views = wider;
        }
        views
    }
}
