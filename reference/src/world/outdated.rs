//! The values that a path may still see, in an engine that gives each path its own variables.

use twinrun_bpmn::{Text, Variables};

use super::{Id, World};
use crate::Rule;

/// With more ways than this to see a gateway's variables, the judge abstains.
const MAX_VIEWS: usize = 256;

impl World {
    /// Remembers what a write from this instance replaces, if another path may miss the write.
    pub(super) fn keep_outdated_values(&mut self, from: Id, variables: &Variables) {
        let has_other_path = self.scopes(from).any(|scope| {
            // The path from a boundary event need not see what its activity wrote inside.
            scope.children.len() + scope.parked.len() + scope.node().boundaries.len() > 1
                && !scope.is_empty()
        });
        for (name, value) in variables {
            let scope = self.destination(from, name);
            let old = self.untraced(scope).variables.get(name).cloned().unwrap_or_default();
            let variable = (scope, name.clone());
            if !has_other_path {
                self.outdated.remove(&variable);
            } else if old != *value {
                let values = self.outdated.entry(variable).or_default();
                if !values.contains(&old) {
                    values.push(old);
                }
            }
        }
    }

    pub(crate) fn has_outdated_values(&self) -> bool {
        !self.outdated.is_empty()
    }

    /// Notes that something other than a gateway reads these variables of a scope, or all of them.
    pub(super) fn read_newest(&self, scope: Id, name: Option<&str>) {
        let is_read = |(id, it): &(Id, Text)| *id == scope && name.is_none_or(|name| it == name);
        if self.outdated.keys().any(is_read) {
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
        if self.outdated.is_empty() {
            return Vec::new();
        }
        let mut views = vec![Variables::new()];
        for name in names {
            let scope = self.destination(id, name);
            let Some(older) = self.outdated.get(&(scope, name.clone())) else { continue };
            if views[0].contains_key(name) {
                continue;
            }
            if views.len() * (older.len() + 1) > MAX_VIEWS {
                return Vec::new();
            }
            let values = self.untraced(scope).variables.get(name).into_iter().chain(older);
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
