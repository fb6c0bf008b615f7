//! Call activities.

use twinrun_bpmn::model::{Binding, Call, NodeIndex, NodeKind};
use twinrun_bpmn::{ElementId, Variables};

use crate::Defect;
use crate::observation::ErrorType;
use crate::world::{Detail, Element, Id, OrIncident, ProcessDetail, World};

/// The most call activities above one process instance.
const MAX_DEPTH: u32 = 1000;

impl World {
    pub(super) fn activate_call(&mut self, id: Id, call: &Call) -> OrIncident {
        let process_id = ElementId(self.text(id, &call.process_id)?);
        let caller = self[id].definition.clone();
        let depth = match self.scopes(id).last().map(|process| &process.detail) {
            Some(Detail::Process(process)) => process.depth + 1,
            _ => 1,
        };
        let callee = self.versions(&process_id).iter().rfind(|callee| match &call.binding {
            Binding::Latest => true,
            Binding::Deployment => callee.deployment == caller.deployment,
            Binding::VersionTag(tag) => callee.process().version_tag.as_ref() == Some(tag),
        });
        let callee = callee.filter(|callee| callee.default_start(NodeIndex::PROCESS).is_some());
        let callee = callee.filter(|_| depth <= MAX_DEPTH).cloned();
        let callee = callee.ok_or(ErrorType::CalledElementError)?;
        if let Binding::VersionTag(tag) = &call.binding
            && self.catalogue[&process_id].has_deleted_tag(tag)
            && self.may_play(Defect::DeletionHidesTag)
        {
            return Err(ErrorType::CalledElementError);
        }
        self.become_active(id)?;
        let variables = if call.propagate_parent_variables {
            self.visible_variables(id)
        } else if self[id].node().inputs.is_empty() {
            Variables::new()
        } else {
            self.local_variables(id)
        };
        let detail = ProcessDetail { depth, ..ProcessDetail::default() };
        let process = self.new_process(self[id].label.clone(), &callee, detail);
        self.queue_token(Element { parent: Some(id), variables, ..process });
        Ok(())
    }

    /// Carries on after the called instance has completed with these variables.
    pub(super) fn return_to_call(&mut self, id: Id, variables: Variables) {
        if self[id].taken.is_some() {
            self.suspect(Defect::CompletionTakesWrongTrigger);
        }
        let element = self.edit(id);
        let node = element.node();
        if !node.outputs.is_empty()
            || matches!(&node.kind, NodeKind::Call(call) if call.propagate_child_variables)
        {
            element.payload = variables;
        }
        self.path_ended(id);
    }
}
