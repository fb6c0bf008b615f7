//! Ad-hoc subprocesses.

use std::sync::Arc;

use twinrun_bpmn::model::{AdHoc, NodeIndex, NodeKind};
use twinrun_bpmn::{ElementId, Process, Value, Variables};

use super::user_task::strings;
use crate::case::AdHocResult;
use crate::observation::ErrorType;
use crate::world::{Detail, Element, Id, Interruption, OrIncident, Phase, Role, World};

/// The elements that can be activated in an ad-hoc subprocess.
fn elements(process: &Process, ad_hoc: NodeIndex) -> impl Iterator<Item = NodeIndex> {
    process[ad_hoc].children.iter().copied().filter(|&child| {
        let node = &process[child];
        node.incoming.is_empty()
            && !node.is_for_compensation
            && !matches!(node.kind, NodeKind::Boundary { .. } | NodeKind::EventSubProcess)
    })
}

fn appended(mut list: Value, item: Value) -> Value {
    if let Value::List(items) = &mut list {
        Arc::make_mut(items).push(item);
    }
    list
}

impl World {
    pub(super) fn set_ad_hoc_variables(&mut self, id: Id, ad_hoc: &AdHoc) {
        let (definition, index) = self.place(id);
        let process = definition.process();
        let describe = |element: NodeIndex| {
            let node = &process[element];
            Value::from(Variables::from([
                ("elementId".into(), node.id.0.clone().into()),
                ("elementName".into(), node.name.clone().unwrap_or_default().into()),
            ]))
        };
        let described: Vec<_> = elements(process, index).map(describe).collect();
        let mut locals = Variables::from([("adHocSubProcessElements".into(), described.into())]);
        locals.extend(ad_hoc.output.iter().map(|it| (it.collection.clone(), Vec::new().into())));
        self.write_local(id, &locals);
    }

    /// The nodes with these ids, if each can be activated in this ad-hoc subprocess.
    pub(crate) fn ad_hoc_elements(&self, id: Id, wanted: &[ElementId]) -> Option<Vec<NodeIndex>> {
        let element = &self[id];
        let process = element.definition.process();
        let find =
            |id: &ElementId| elements(process, element.index).find(|&node| process[node].id == *id);
        wanted.iter().map(find).collect()
    }

    pub(super) fn activate_ad_hoc(&mut self, id: Id, ad_hoc: &AdHoc) -> OrIncident {
        let job = ad_hoc.job.as_ref().map(|job| self.evaluate_job(id, job)).transpose()?;
        let mut nodes = Vec::new();
        if let (Some(list), None) = (&ad_hoc.active_elements, &job) {
            let ids: Vec<_> =
                strings(&self.evaluate(id, list)?)?.into_iter().map(ElementId).collect();
            nodes = self.ad_hoc_elements(id, &ids).ok_or(ErrorType::ExtractValueError)?;
        }
        let (definition, index) = self.place(id);
        let subprocesses = self.evaluate_waits(id, definition.subprocess_starts(index))?;
        self.become_active(id)?;
        self.open_waits(id, subprocesses);
        self.edit(id).detail = Detail::AdHoc { is_done: false, job: job.clone() };
        self.set_job(id, job);
        self.activate_inside(id, &nodes);
        Ok(())
    }

    /// Queues each of these elements in an inner scope of its own.
    pub(crate) fn activate_inside(&mut self, id: Id, nodes: &[NodeIndex]) {
        for &node in nodes {
            self.reopen(id);
            let inner = self.child_of(id, self[id].index);
            let inner = self.insert(Element { role: Role::Inner, phase: Phase::Active, ..inner });
            let token = self.child_of(inner, node);
            self.queue_token(token);
        }
    }

    pub(super) fn complete_inner(&mut self, id: Id, ad_hoc: &AdHoc) -> OrIncident {
        let Some(scope) = self[id].scope() else { return Ok(()) };
        let mut item = None;
        if let Some(output) = &ad_hoc.output {
            item = Some((&output.collection, self.evaluate(id, &output.element)?));
            if !matches!(self.variable(scope, &output.collection), Some(Value::List(_))) {
                return Err(ErrorType::ExtractValueError);
            }
        }
        let condition = ad_hoc.completion_condition.as_ref().filter(|_| ad_hoc.job.is_none());
        let longer = |name: &str| {
            let (_, value) = item.as_ref().filter(|(collection, _)| *collection == name)?;
            Some(appended(self.variable(scope, name)?, value.clone()))
        };
        let holds = condition.map(|condition| self.evaluate_with(id, condition, &longer));
        let Value::Bool(holds) = holds.transpose()?.unwrap_or(Value::Bool(false)) else {
            return Err(ErrorType::ExtractValueError);
        };
        if let Some((name, value)) = item {
            // Taking the list out of its scope first lets it grow without being copied.
            let own = self.untraced_mut(scope).variables.get_mut(name).map(std::mem::take);
            let list = own.or_else(|| self.variable(scope, name)).unwrap_or_default();
            self.write_local(scope, &[(name.clone(), appended(list, value))].into());
        }
        self.remove_completed(id);
        if holds {
            self.finish_ad_hoc(scope, ad_hoc.cancel_remaining);
            return Ok(());
        }
        if let Detail::AdHoc { is_done: false, job: job @ Some(_) } = self[scope].detail.clone() {
            self.edit(scope).incident = None;
            self.set_job(scope, job);
        }
        self.path_ended(scope);
        Ok(())
    }

    fn finish_ad_hoc(&mut self, id: Id, cancels_remaining: bool) {
        if cancels_remaining {
            return self.interrupt(id, Interruption::Ending);
        }
        if let Detail::AdHoc { is_done, .. } = &mut self.edit(id).detail {
            *is_done = true;
        }
        self.path_ended(id);
    }

    /// Does what the worker of an ad-hoc subprocess has decided, which is valid.
    pub(crate) fn apply_worker_result(&mut self, id: Id, result: &AdHocResult) {
        if result.complete {
            self.finish_ad_hoc(id, result.cancel_remaining);
        } else if let Some(nodes) = self.ad_hoc_elements(id, &result.activate) {
            self.activate_inside(id, &nodes);
        }
    }
}
