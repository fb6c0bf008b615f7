//! Ad-hoc subprocesses.

use std::sync::Arc;

use twinrun_bpmn::model::{AdHoc, NodeIndex, NodeKind};
use twinrun_bpmn::{ElementId, Process, Value, Variables};

use super::user_task::strings;
use crate::Defect;
use crate::case::AdHocResult;
use crate::observation::ErrorType;
use crate::world::{Detail, Element, Id, OrIncident, Phase, Role, Work, World};

/// The variable that lists what can be activated.
pub(crate) const AD_HOC_ELEMENTS: &str = "adHocSubProcessElements";

/// The elements that can be activated in an ad-hoc subprocess.
fn elements(process: &Process, ad_hoc: NodeIndex) -> impl Iterator<Item = NodeIndex> {
    process[ad_hoc].children.iter().copied().filter(|&child| {
        let node = &process[child];
        node.incoming.is_empty()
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
        let mut locals = Variables::from([(AD_HOC_ELEMENTS.into(), self.describe_elements(id))]);
        locals.extend(ad_hoc.output.iter().map(|it| (it.collection.clone(), Vec::new().into())));
        self.write_local(id, &locals);
    }

    /// Any order is right. The judge sorts an engine's list by id, as this one is.
    pub(crate) fn describe_elements(&self, id: Id) -> Value {
        let (process, index) = (self[id].definition.process(), self[id].index);
        let mut nodes: Vec<_> = elements(process, index).map(|node| &process[node]).collect();
        nodes.sort_by_key(|node| node.id.as_str());
        let described = nodes.into_iter().map(|node| {
            let mut fields = Variables::from([("elementId".into(), node.id.0.clone().into())]);
            let name = node.name.clone().filter(|name| !name.is_empty() && *name != node.id.0);
            fields.extend(name.map(|name| ("elementName".into(), name.into())));
            Value::from(fields)
        });
        described.collect::<Vec<_>>().into()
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
        self.become_active(id)?;
        self.edit(id).detail = Detail::AdHoc { is_done: false };
        self.set_job(id, job);
        self.activate_inside(id, &nodes);
        Ok(())
    }

    /// Queues each of these elements in an inner scope of its own.
    pub(crate) fn activate_inside(&mut self, id: Id, nodes: &[NodeIndex]) {
        let (definition, index) = self.place(id);
        let NodeKind::AdHoc(ad_hoc) = &definition.process()[index].kind else { return };
        let output = ad_hoc.output.as_ref().and_then(|output| output.element.root_name());
        let locals = output.map(|name| (name.clone(), Value::Null)).into_iter().collect();
        for &node in nodes {
            self.reopen(id);
            let inner = self.child_of(id, index);
            let inner = self.insert(Element { role: Role::Inner, phase: Phase::Active, ..inner });
            self.write_local(inner, &locals);
            let token = self.child_of(inner, node);
            self.queue_token(token);
        }
    }

    /// Completes an inner scope or an event subprocess of an ad-hoc subprocess.
    pub(super) fn complete_inner(&mut self, id: Id, ad_hoc: &AdHoc) -> OrIncident {
        let Some(scope) = self[id].scope() else { return Ok(()) };
        let mut item = None;
        if let Some(output) = &ad_hoc.output {
            let value = self.evaluate(id, &output.element)?;
            if !self.untraced(scope).variables.contains_key(&output.collection) {
                self.suspect(Defect::AdHocWithoutOutputList);
            }
            let list = self.variable(scope, &output.collection);
            let Some(Value::List(items)) = &list else { return Err(ErrorType::ExtractValueError) };
            let value = self.item_within_limit(list.as_ref(), items.len(), value);
            item = Some((&output.collection, value));
        }
        let condition = ad_hoc.completion_condition.as_ref().filter(|_| ad_hoc.job.is_none());
        let longer = |name: &str| {
            let (_, value) = item.as_ref().filter(|(collection, _)| *collection == name)?;
            Some(appended(self.variable(scope, name)?, value.clone()))
        };
        let holds = match condition.map(|it| self.evaluate_with(scope, it, &longer)) {
            None => Ok(matches!(self[scope].detail, Detail::AdHoc { is_done: true })),
            Some(Ok(Value::Bool(holds))) => Ok(holds),
            Some(_) => Err(ErrorType::ExtractValueError),
        };
        if let Some((name, value)) = item
            && (holds.is_ok() || self.plays(Defect::AdHocOutputTwice))
        {
            // Taking the list out of its scope first lets it grow without being copied.
            let own = self.untraced_mut(scope).variables.get_mut(name).map(std::mem::take);
            let list = own.or_else(|| self.variable(scope, name)).unwrap_or_default();
            self.write_local(scope, &[(name.clone(), appended(list, value))].into());
        }
        let holds = holds?;
        self.remove_completed(id);
        if self[scope].interruption.is_some() {
            self.path_ended(scope);
            return Ok(());
        } else if let Some(job) = &ad_hoc.job {
            self.stop_working(scope);
            let job = (!holds).then(|| self.evaluate_job(scope, job).ok()).flatten();
            self.set_job(scope, job);
        } else if condition.is_some() {
            self.edit(scope).detail = Detail::AdHoc { is_done: holds };
        }
        if holds && ad_hoc.cancel_remaining {
            self.end_early(scope, true);
        } else {
            self.path_ended(scope);
        }
        Ok(())
    }

    /// Does what the worker of an ad-hoc subprocess has decided.
    pub(crate) fn apply_worker_result(&mut self, id: Id, result: &AdHocResult) {
        if !self.find(id).is_some_and(Element::is_open) {
            return;
        }
        if result.complete {
            self.edit(id).detail = Detail::AdHoc { is_done: true };
            if result.cancel_remaining {
                return self.end_early(id, true);
            }
            self.path_ended(id);
        } else if let Some(nodes) = self.ad_hoc_elements(id, &result.activate) {
            if result.cancel_remaining && !nodes.is_empty() {
                self.reopen(id);
                for child in self[id].children.to_vec() {
                    self.push(Work::Terminate(child));
                }
            }
            self.activate_inside(id, &nodes);
        }
    }
}
