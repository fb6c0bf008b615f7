//! The writes of which BPMN does not say how far they reach.
//!
//! The world holds the value that Camunda 8 has. Whoever reads such a variable relies on a rule.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::NodeKind;

use super::{Access, Id, Resource, Role, World};
use crate::Rule;

/// The rules that decide how far a write reaches.
const RULES: [Rule; 2] = [Rule::LoopWritesPropagate, Rule::CallsKeepWrites];

impl World {
    /// Notes, before a write, which variables another engine may give another value by it.
    pub(super) fn note_open_writes(&mut self, writer: Id, from: Id, variables: &Variables) {
        if !RULES.iter().any(|&rule| self.waives(rule)) {
            return;
        }
        // Beside another path, the value that is in doubt may still be the one that a path sees.
        let is_alone = !self.has_other_path(from);
        let returns = matches!(self.untraced(writer).node().kind, NodeKind::Call(_));
        for (name, value) in variables {
            let holder = self.destination(from, name);
            let leaves_loop = (self.scopes(from).take_while(|scope| scope.id != holder))
                .any(|it| matches!(it.role, Role::Item(_)));
            let mut doubts = Vec::new();
            if leaves_loop {
                doubts.push((holder, Rule::LoopWritesPropagate));
            } else if is_alone {
                self.open_writes.remove(&(holder, name.clone(), Rule::LoopWritesPropagate));
            }
            if is_alone || returns {
                self.open_writes.remove(&(holder, name.clone(), Rule::CallsKeepWrites));
            }
            let caller = |id: &Id| self.scopes(*id).last()?.parent;
            let calls = std::iter::successors(caller(&from), caller);
            doubts.extend(calls.map(|call| (self.destination(call, name), Rule::CallsKeepWrites)));
            for (scope, rule) in doubts {
                if self.waives(rule) && self.untraced(scope).variables.get(name) != Some(value) {
                    self.touch(Access::Write, Resource::Variable(scope, name));
                    self.open_writes.insert((scope, name.clone(), rule));
                }
            }
        }
    }

    /// Notes that something reads this variable of a scope, or all of them.
    pub(super) fn read_open_writes(&self, scope: Id, name: Option<&str>) {
        for (id, written, rule) in &self.open_writes {
            if *id == scope && name.is_none_or(|name| written == name) {
                self.rely_on(*rule);
            }
        }
    }
}
