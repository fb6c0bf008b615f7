//! The writes of which BPMN does not say how far they reach.
//!
//! The world holds the value that Camunda 8 has. Whoever reads such a variable relies on a rule.

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Text, Variables};

use super::{Access, Id, Resource, Role, World};
use crate::Rule;

/// The rules that decide how far a write reaches.
const RULES: [Rule; 2] = [Rule::LoopWritesPropagate, Rule::CallsKeepWrites];

impl World {
    /// Notes, before a write, which variables another engine may give another value by it.
    pub(super) fn note_open_writes(&mut self, writer: Id, from: Id, variables: &Variables) {
        if !RULES.iter().any(|&rule| self.waives(rule)) && self.open_writes.is_empty() {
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
            if is_alone {
                self.open_writes.remove(&(holder, name.clone(), Rule::ErrorsCarryVariables));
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

    /// Another engine may write a boundary event's variables from its activity, so that a local
    /// variable of the same name takes the value.
    pub(crate) fn note_skipped_locals(&self, host: Id, event: &Node, payload: &Variables) {
        let (
            NodeKind::Boundary { interrupting, .. },
            Some(Trigger::Message(_) | Trigger::Signal(_)),
        ) = (&event.kind, event.trigger())
        else {
            return;
        };
        let host = self.untraced(host);
        // A loop and its children need not be separate scopes.
        let items = host.children.ids().filter(|_| host.role == Role::Body);
        let holders = items.map(|&item| self.untraced(item)).chain([host]);
        let locals = |name: &Text| -> Vec<_> {
            holders.clone().filter_map(|holder| holder.variables.get(name)).collect()
        };
        for (name, value) in payload {
            if let Some(scope) = host.scope()
                && self.waives_where(Rule::BoundariesSkipLocals, || !locals(name).is_empty())
            {
                let outer = self.untraced(self.destination(scope, name)).variables.get(name);
                let changes_local = !interrupting && locals(name).iter().any(|&it| it != value);
                if outer != Some(value) || changes_local {
                    self.rely_on(Rule::BoundariesSkipLocals);
                }
            }
        }
    }

    /// Another engine may write the variables of a job's error from its task, as those of a result.
    pub(crate) fn note_error_variables(
        &mut self,
        task: Id,
        catcher: Id,
        event: NodeIndex,
        variables: &Variables,
    ) {
        let rule = Rule::ErrorsCarryVariables;
        if !self.waives_where(rule, || !variables.is_empty()) {
            return;
        }
        let catcher = self.untraced(catcher);
        let event = &catcher.definition.process()[event];
        let is_start = matches!(event.kind, NodeKind::Start { .. });
        let has_outputs = !event.outputs.is_empty();
        let scope = catcher.scope().filter(|_| !is_start).unwrap_or(catcher.id);
        for (name, value) in variables {
            let (holder, from_task) = (self.destination(scope, name), self.destination(task, name));
            let changes = |id| self.untraced(id).variables.get(name) != Some(value);
            let is_new = changes(holder);
            let misses_catcher = (is_start || has_outputs) && is_new && holder != from_task;
            if misses_catcher || changes(from_task) && self.is_watched(task, name) {
                self.rely_on(rule);
            }
            // A start event with no output mappings writes the variable in either engine.
            if is_new && (!is_start || has_outputs) {
                self.touch(Access::Write, Resource::Variable(holder, name));
                self.open_writes.insert((holder, name.clone(), rule));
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
