//! Variables, and reading them through scopes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{Text, Value, Variables};

use super::{State, families};
use crate::Key;

families! {
    /// The variables of the live element instances. Read them with [`VariableStore::local`].
    pub(crate) struct VariableStore {
        /// Each variable by scope and name, as it was last written whole.
        VARIABLES values: Table<(Key, Text), Variable>,
        /// The items of a list that were written or appended singly since, by scope, name and
        /// index.
        VARIABLE_ITEMS items: Table<(Key, Text, u32), Value>,
    }
}

/// A variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Variable {
    /// The variable's key.
    pub key: Key,
    /// The variable's value, but for the items that were written singly.
    pub value: Value,
}

impl VariableStore {
    /// A scope's own variable.
    pub fn local(&self, scope_key: Key, name: &Text) -> Option<Value> {
        let variable = self.values.get(&(scope_key, name.clone()))?;
        Some(self.with_items(scope_key, name, variable))
    }

    /// A scope's own variables.
    pub fn locals(&self, scope_key: Key) -> Variables {
        // `collect` would copy the rows to a vector and sort them first.
        let mut locals = Variables::new();
        for ((_, name), row) in self.values.prefix(scope_key) {
            locals.insert(name.clone(), self.with_items(scope_key, name, row));
        }
        locals
    }

    /// The key and the length of a scope's own variable, if that is a list.
    pub(crate) fn list(&self, scope_key: Key, name: &Text) -> Option<(Key, u32)> {
        let Variable { key, value: Value::List(list) } =
            self.values.get(&(scope_key, name.clone()))?
        else {
            return None;
        };
        let place = |index| (scope_key, name.clone(), index);
        let whole = list.len() as u32;
        let last_appended = self.items.range(place(whole)..=place(u32::MAX)).next_back();
        Some((*key, last_appended.map_or(whole, |(&(_, _, index), _)| index + 1)))
    }

    fn with_items(&self, scope_key: Key, name: &Text, variable: &Variable) -> Value {
        let mut value = variable.value.clone();
        if let Value::List(list) = &mut value {
            for (&(_, _, index), item) in self.items.prefix2(scope_key, name.clone()) {
                let list = Arc::make_mut(list);
                match list.get_mut(index as usize) {
                    Some(slot) => *slot = item.clone(),
                    None => list.push(item.clone()),
                }
            }
        }
        value
    }
}

impl State {
    /// The variable that an element instance sees under a name: the nearest.
    pub(crate) fn variable(&self, key: Key, name: &str) -> Option<Value> {
        let name = Text::new(name);
        self.instances.scopes_from(key).find_map(|scope| self.variables.local(scope, &name))
    }

    /// Every variable that an element instance sees.
    pub(crate) fn visible_variables(&self, key: Key) -> Variables {
        let mut visible = Variables::new();
        for scope in self.instances.scopes_from(key) {
            for (name, value) in self.variables.locals(scope) {
                visible.entry(name).or_insert(value);
            }
        }
        visible
    }
}
