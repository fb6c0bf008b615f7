//! Call activities, and the processes that they call.

use twinrun_bpmn::model::{Binding, Call, NodeIndex, NodeKind, Process};
use twinrun_bpmn::{ElementId, Expression};

use super::builder::{Builder, OpenEnds, Place};
use super::triggers::Name;
use crate::Feature::*;
use crate::edit::numbered_id;

/// The version tag of every process or decision that is called by tag.
pub(super) const VERSION_TAG: &str = "stable";

/// A process that is called and not yet built. Only unbuilt processes get new callers, so no call
/// is recursive.
pub(super) struct Callee {
    id: ElementId,
    pub size: usize,
    depth: usize,
    /// What every one of its callers catches.
    caught: Vec<Name>,
    is_tagged: bool,
}

impl Builder<'_> {
    /// Builds a deployment's processes, each caller before what it calls.
    pub fn processes(&mut self, size: usize) -> Vec<Process> {
        let count = if self.choices.uses(SeveralProcesses, 30) { 2 } else { 1 };
        self.room = size + size / 3;
        let mut processes = Vec::new();
        for _ in 0..count {
            let id = self.new_process_id();
            self.caught.clear();
            processes.push(self.build_process(id, size / count, 0));
        }
        while !self.callees.is_empty() {
            let Callee { id, size, depth, caught, is_tagged } = self.callees.remove(0);
            self.caught = caught;
            let mut process = self.build_process(id, size, depth);
            process.version_tag = is_tagged.then(|| VERSION_TAG.into());
            processes.push(process);
        }
        processes
    }

    fn new_process_id(&mut self) -> ElementId {
        self.process_count += 1;
        numbered_id("process", self.process_count)
    }

    pub fn call_activity(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let kind = self.call();
        self.activity(place, open_ends, room, kind, Vec::new())
    }

    /// Which version of a process or a decision to call.
    pub fn binding(&mut self) -> Binding {
        match self.choices.uses(CallBinding, 25) {
            true if self.choices.chance(50) => Binding::Deployment,
            true => Binding::VersionTag(VERSION_TAG.into()),
            false => Binding::Latest,
        }
    }

    /// A call that still needs its [`callee`](Self::callee).
    pub fn call(&mut self) -> NodeKind {
        let binding = self.binding();
        // Without its caller's variables a process raises incidents.
        let holds_back = self.choices.has(Incident) && self.choices.uses(CallBinding, 10);
        NodeKind::Call(Call {
            process_id: Expression::text(""),
            binding,
            propagate_parent_variables: !holds_back,
            propagate_child_variables: !self.choices.uses(CallBinding, 25),
        })
    }

    /// Chooses what a call activity calls: a new process, one that is called already, or none.
    pub fn callee(&mut self, place: Place, activity: NodeIndex, size: usize) {
        let NodeKind::Call(Call { binding, .. }) = &self.process[activity].kind else { return };
        let is_tagged = matches!(binding, Binding::VersionTag(_));
        let id = if *binding != Binding::Deployment && self.choices.uses(Incident, 2) {
            "missing".into()
        } else {
            if self.callees.is_empty() || self.choices.chance(65) {
                let (id, caught) = (self.new_process_id(), self.caught.clone());
                let size = size.saturating_sub(2).max(1);
                self.callees.push(Callee { id, size, depth: 0, caught, is_tagged });
            }
            let Some(callee) = self.callees.last_mut() else { return };
            callee.caught.retain(|name| self.caught.contains(name));
            callee.depth = callee.depth.max(place.depth + 1);
            callee.is_tagged |= is_tagged;
            callee.id.clone()
        };
        let process_id = self.text(id.as_str());
        if let NodeKind::Call(call) = &mut self.process[activity].kind {
            call.process_id = process_id;
        }
    }
}
