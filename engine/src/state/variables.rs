//! Variables, and reading them through scopes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{Text, Value, Variables};

use super::{State, families};
use crate::Key;

families! {
    /// The variables of the live element instances. Read them with [`VariableStore::local`].
    pub struct VariableStore {
        /// Each variable by scope and name, as it was last written whole.
        VARIABLES values: Table<(Key, Text), Variable>,
        /// The items of a list that were written singly since, by scope, name and index.
        VARIABLE_ITEMS items: Table<(Key, Text, u32), Value>,
    }
}

/// A variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variable {
    /// Its key.
    pub key: Key,
    /// Its value, but for the items that were written singly.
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

    fn with_items(&self, scope_key: Key, name: &Text, variable: &Variable) -> Value {
        let mut value = variable.value.clone();
        if let Value::List(list) = &mut value {
            for (&(_, _, index), item) in self.items.prefix2(scope_key, name.clone()) {
                if let Some(slot) = Arc::make_mut(list).get_mut(index as usize) {
                    *slot = item.clone();
                }
            }
        }
        value
    }
}

impl State {
    /// The variable that an element instance sees under a name: the nearest.
    pub fn variable(&self, key: Key, name: &str) -> Option<Value> {
        let name = Text::new(name);
        self.instances.scopes_from(key).find_map(|scope| self.variables.local(scope, &name))
    }

    /// Every variable that an element instance sees.
    pub fn visible_variables(&self, key: Key) -> Variables {
        let mut visible = Variables::new();
        for scope in self.instances.scopes_from(key) {
            for (name, value) in self.variables.locals(scope) {
                visible.entry(name).or_insert(value);
            }
        }
        visible
    }
}
