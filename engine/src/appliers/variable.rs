//! Applies the events of variables.

use super::Applier;
use crate::Key;
use crate::records::VariableEvent;
use crate::state::{TwoFields, Variable};

impl Applier<'_> {
    pub(super) fn variable(&mut self, key: Key, event: &VariableEvent) {
        let store = &mut self.state.variables;
        match event {
            VariableEvent::Created(variable) | VariableEvent::Updated(variable) => {
                let (scope_key, name) = (variable.scope_key, &variable.name);
                store.items.remove_prefix(TwoFields(scope_key, name.clone()));
                let value = variable.value.clone();
                store.values.insert((scope_key, name.clone()), Variable { key, value });
            }
            VariableEvent::ItemUpdated(item) | VariableEvent::ItemAppended(item) => {
                let place = (item.scope_key, item.name.clone(), item.index);
                store.items.insert(place, item.value.clone());
            }
        }
    }
}
