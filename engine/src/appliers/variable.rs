//! Applies the events of variables.

use super::Applier;
use crate::Key;
use crate::records::VariableEvent;
use crate::state::Variable;

impl Applier<'_> {
    pub(super) fn variable(&mut self, key: Key, event: &VariableEvent) {
        let store = &mut self.state.variables;
        match event {
            VariableEvent::Created(variable) | VariableEvent::Updated(variable) => {
                let (scope_key, name) = (variable.scope_key, &variable.name);
                let items = store.items.prefix2(scope_key, name.clone());
                for item in items.map(|(item, _)| item.clone()).collect::<Vec<_>>() {
                    store.items.remove(&item);
                }
                let value = variable.value.clone();
                store.values.insert((scope_key, name.clone()), Variable { key, value });
            }
            VariableEvent::ItemUpdated(item) => {
                let place = (item.scope_key, item.name.clone(), item.index);
                store.items.insert(place, item.value.clone());
            }
        }
    }
}
