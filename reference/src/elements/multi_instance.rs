//! Multi-instance bodies and their children.

use std::sync::Arc;

use twinrun_bpmn::model::{MultiInstance, Output};
use twinrun_bpmn::{Text, Value, Variables};

use crate::Defect;
use crate::observation::ErrorType;
use crate::world::{
    Access, Detail, Element, Id, OrIncident, Progress, Resource, Role, Work, World,
};

const LOOP_COUNTER: &str = "loopCounter";

impl World {
    /// Notes a body that starts in a multi-instance ad-hoc subprocess.
    pub(super) fn suspect_nested_body(&self, id: Id) {
        let inner = self[id].scope().map(|scope| self.untraced(scope));
        if inner.is_some_and(|it| it.role == Role::Inner && it.node().multi_instance.is_some()) {
            self.suspect(Defect::AdHocInMultiInstance);
        }
    }

    pub(super) fn activate_body(&mut self, id: Id, multi_instance: &MultiInstance) -> OrIncident {
        let Value::List(items) = self.evaluate(id, &multi_instance.input_collection)? else {
            return Err(ErrorType::ExtractValueError);
        };
        let count = items.len();
        self.become_active(id)?;
        if let Some(Output { collection, .. }) = &multi_instance.output {
            self.write_local(id, &[(collection.clone(), vec![Value::Null; count].into())].into());
        }
        self.edit(id).detail = Detail::Body(Progress { items, ..Progress::default() });
        if count == 0 {
            self.path_ended(id);
        } else if multi_instance.is_sequential {
            self.queue_item(id);
        } else {
            let activations = std::iter::from_fn(|| self.next_item(id)).collect();
            self.push(Work::Batch(activations));
        }
        Ok(())
    }

    fn queue_item(&mut self, id: Id) {
        if let Some(activation) = self.next_item(id) {
            self.push(activation);
        }
    }

    /// Makes the token of the next child, if an item is left, and gives its activation.
    fn next_item(&mut self, id: Id) -> Option<Work> {
        let Element { index, detail: Detail::Body(progress), .. } = self.untraced_mut(id) else {
            return None;
        };
        let (node, role) = (*index, Role::Item(progress.created));
        progress.items.get(progress.created)?;
        progress.created += 1;
        let token = Element { role, ..self.child_of(id, node) };
        Some(Work::Activate(self.insert(token)))
    }

    fn body_of(&self, item: Id) -> Option<(Id, &Progress)> {
        let body = self.untraced(self.untraced(item).parent?);
        match &body.detail {
            Detail::Body(progress) => Some((body.id, progress)),
            _ => None,
        }
    }

    pub(super) fn set_item_variables(&mut self, id: Id, index: usize) {
        let Some(multi_instance) = &self[id].node().multi_instance else { return };
        let Some((_, progress)) = self.body_of(id) else { return };
        let mut locals = Variables::new();
        let output = multi_instance.output.as_ref().and_then(|output| output.element.root_name());
        locals.extend(output.map(|name| (name.clone(), Value::Null)));
        let input = multi_instance.input_element.clone();
        locals.extend(input.map(|name| (name, progress.items[index].clone())));
        locals.insert(LOOP_COUNTER.into(), Value::Int(index as i64 + 1));
        self.write_local(id, &locals);
    }

    /// Stores a child's output element early, if its output mappings read the list.
    pub(super) fn store_output_for_mappings(&mut self, id: Id, index: usize) {
        let node = self[id].node();
        let output = node.multi_instance.as_ref().and_then(|it| it.output.as_ref());
        let mut names = node.outputs.iter().flat_map(|mapping| mapping.source.variable_names());
        if output.is_some_and(|output| names.any(|name| *name == output.collection))
            && !self.plays(Defect::OutputListOneBehind)
        {
            // The mappings may be what defines the output element, so it can fail here.
            self.store_output(id, index).ok();
        }
    }

    /// Puts a child's output element into its body's list.
    fn store_output(&mut self, id: Id, index: usize) -> OrIncident {
        let (definition, node) = self.place(id);
        let multi_instance = definition.process()[node].multi_instance.as_ref();
        let Some(output) = multi_instance.and_then(|it| it.output.as_ref()) else { return Ok(()) };
        let Some((body, _)) = self.body_of(id) else { return Ok(()) };
        let value = self.evaluate(id, &output.element)?;
        let list = self.untraced(body).variables.get(&output.collection);
        let value = self.item_within_limit(list, index, value);
        // Each child has its own place in the list, so their order is free unless someone watches.
        let is_watched = self.is_watched(id, &output.collection);
        let access = if is_watched { Access::Write } else { Access::Add };
        self.touch(access, Resource::Variable(body, &output.collection));
        self.touch(Access::Add, Resource::AllVariables(body));
        let slot = match self.untraced_mut(body).variables.get_mut(&output.collection) {
            Some(Value::List(list)) => Arc::make_mut(list).get_mut(index),
            _ => None,
        };
        let slot = slot.ok_or(ErrorType::ExtractValueError)?;
        if std::mem::replace(slot, value) != *slot && is_watched {
            self.recheck_conditions(&[(body, &output.collection, false)]);
        }
        Ok(())
    }

    pub(super) fn complete_item(&mut self, id: Id, index: usize) -> OrIncident {
        self.store_output(id, index)?;
        let meets_completion_condition = self.meets_completion_condition(id)?;
        let body = self.remove_completed(id);
        if let Detail::Body(progress) = &mut self.untraced_mut(body).detail {
            progress.completed += 1;
        }
        if meets_completion_condition {
            self.end_early(body, true);
        } else {
            self.queue_item(body);
            self.path_ended(body);
        }
        Ok(())
    }

    /// Whether the completion condition holds once this child counts as completed.
    fn meets_completion_condition(&mut self, id: Id) -> OrIncident<bool> {
        let (definition, index) = self.place(id);
        let multi_instance = definition.process()[index].multi_instance.as_ref();
        let condition = multi_instance.and_then(|it| it.completion_condition.as_ref());
        let (Some(condition), Some((body, progress))) = (condition, self.body_of(id)) else {
            return Ok(false);
        };
        let Progress { mut created, completed, terminated, .. } = *progress;
        let counts_created =
            |name: &Text| name == "numberOfInstances" || name == "numberOfActiveInstances";
        if condition.variable_names().iter().any(counts_created) {
            let children = self.untraced(body).children.ids();
            let queued = children.filter(|&&child| self.untraced(child).is_token()).count();
            // An engine may create a child only when it activates it.
            if queued > 0 && self.does_as_zeebe() {
                created -= queued;
            }
        }
        let count = |name: &str| {
            let count = match name {
                "numberOfInstances" => created,
                "numberOfActiveInstances" => created - completed - terminated - 1,
                "numberOfCompletedInstances" => completed + 1,
                "numberOfTerminatedInstances" => terminated,
                _ => return None,
            };
            self.touch(Access::Read, Resource::Children(body));
            Some(Value::Int(count as i64))
        };
        match self.evaluate_with(id, condition, &count)? {
            Value::Bool(holds) => Ok(holds),
            _ => Err(ErrorType::ExtractValueError),
        }
    }
}
