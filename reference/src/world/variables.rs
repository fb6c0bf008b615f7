//! Reading and writing variables, and evaluating expressions.

use twinrun_bpmn::{Expression, Text, Value, Variables};

use super::{Access, Element, Id, Resource, World};
use crate::Rule;
use crate::observation::ErrorType;

/// A result, or the incident that its failure raises.
pub(crate) type OrIncident<T = ()> = Result<T, ErrorType>;

/// Evaluates an expression that lies in no instance.
pub(crate) fn evaluate_alone(
    expression: &Expression,
    variables: &Variables,
    now_ms: i64,
) -> Option<Value> {
    expression.evaluate(&|name| variables.get(name).cloned(), now_ms).ok()
}

fn has_fraction(value: &Value) -> bool {
    match value {
        Value::Float(_) => true,
        Value::List(items) => items.iter().any(has_fraction),
        Value::Object(entries) => entries.values().any(has_fraction),
        _ => false,
    }
}

impl World {
    /// An instance, then the scopes around it up to its process instance.
    pub(crate) fn scopes(&self, id: Id) -> impl Iterator<Item = &Element> {
        std::iter::successors(Some(self.untraced(id)), |element| {
            element.scope().map(|scope| self.untraced(scope))
        })
    }

    /// The nearest scope that has this variable.
    fn holder(&self, id: Id, name: &str) -> Option<&Element> {
        self.scopes(id).find(|scope| {
            self.touch(Access::Read, Resource::Variable(scope.id, name));
            scope.variables.contains_key(name)
        })
    }

    pub(crate) fn variable(&self, id: Id, name: &str) -> Option<Value> {
        let scope = self.destination(id, name);
        self.read_newest(scope, Some(name));
        self.untraced(scope).variables.get(name).cloned()
    }

    pub(crate) fn local_variables(&self, id: Id) -> Variables {
        self.touch(Access::Read, Resource::AllVariables(id));
        self.read_newest(id, None);
        self.untraced(id).variables.clone()
    }

    pub(crate) fn visible_variables(&self, id: Id) -> Variables {
        let mut visible = Variables::new();
        for scope in self.scopes(id) {
            self.touch(Access::Read, Resource::AllVariables(scope.id));
            self.read_newest(scope.id, None);
            for (name, value) in &scope.variables {
                visible.entry(name.clone()).or_insert_with(|| value.clone());
            }
        }
        visible
    }

    pub(crate) fn write_local(&mut self, id: Id, variables: &Variables) {
        self.write(variables, |_, _| id);
    }

    /// Writes each variable to the nearest scope that has another value of it, or else to the
    /// process instance.
    pub(crate) fn propagate(&mut self, from: Id, variables: &Variables) {
        self.propagate_for(from, from, variables);
    }

    /// Propagates from the scope around an instance, and so leaves out its own variables.
    pub(crate) fn propagate_outward(&mut self, id: Id, variables: &Variables) {
        self.propagate_for(id, self.untraced(id).scope().unwrap_or(id), variables);
    }

    fn propagate_for(&mut self, writer: Id, from: Id, variables: &Variables) {
        if variables.is_empty() {
            return;
        }
        self.note_open_writes(writer, from, variables);
        if self.waives(Rule::SharedVariables) {
            self.keep_outdated_values(writer, from, variables);
        }
        // Zeebe compares encodings, and a client and an expression encode a fraction differently.
        let meets_equal_fraction = variables.iter().any(|(name, value)| {
            has_fraction(value)
                && self.holder(from, name).is_some_and(|holder| {
                    holder.scope().is_some() && holder.variables.get(name) == Some(value)
                })
        });
        let stops_at_fractions = meets_equal_fraction && self.choose(2) == 1;
        self.write(variables, |world, name| {
            let mut scope = world.destination(from, name);
            let stops_at_equal_value = stops_at_fractions && has_fraction(&variables[name]);
            while !stops_at_equal_value
                && let holder = world.untraced(scope)
                && holder.variables.get(name) == variables.get(name)
                && let Some(outer) = holder.scope()
                && !world.waives(Rule::EqualWritePasses)
            {
                scope = world.destination(outer, name);
            }
            scope
        });
    }

    /// The nearest scope that has this variable, or else the process instance.
    pub(super) fn destination(&self, from: Id, name: &str) -> Id {
        self.holder(from, name).or_else(|| self.scopes(from).last()).map_or(from, |scope| scope.id)
    }

    fn write(&mut self, variables: &Variables, scope_of: impl Fn(&World, &str) -> Id) {
        let mut changes = Vec::new();
        for (name, value) in variables {
            let id = scope_of(self, name);
            self.touch(Access::Write, Resource::Variable(id, name));
            self.touch(Access::Add, Resource::AllVariables(id));
            self.meet_write(id, name, value);
            let scope = self.untraced_mut(id);
            let old = scope.variables.insert(name.clone(), value.clone());
            if old.as_ref() != Some(value) && self.is_watched(id, name) {
                changes.push((id, name, old.is_none()));
            }
        }
        self.recheck_conditions(&changes);
    }

    pub(crate) fn evaluate(&self, id: Id, expression: &Expression) -> OrIncident<Value> {
        self.evaluate_with(id, expression, &|_| None)
    }

    /// Evaluates with some names that come before any variable.
    pub(crate) fn evaluate_with(
        &self,
        id: Id,
        expression: &Expression,
        first: &dyn Fn(&str) -> Option<Value>,
    ) -> OrIncident<Value> {
        let reads_clock = |word| expression.source().contains(word);
        if self.is_traced() && ["now", "today", "random", "uuid"].into_iter().any(reads_clock) {
            self.touch(Access::Read, Resource::Clock);
        }
        let variable = |name: &str| first(name).or_else(|| self.variable(id, name));
        let value = expression.evaluate(&variable, self.now_ms);
        let value = value.map_err(|_| ErrorType::ExtractValueError)?;
        // A name or a path builds nothing.
        let value = if expression.root_name().is_some() { value } else { self.within_limit(value) };
        self.suspect_big_number(&value);
        Ok(value)
    }

    pub(crate) fn text(&self, id: Id, expression: &Expression) -> OrIncident<Text> {
        match self.evaluate(id, expression)? {
            Value::String(text) => Ok(text),
            _ => Err(ErrorType::ExtractValueError),
        }
    }

    pub(crate) fn truth(&self, id: Id, expression: &Expression) -> OrIncident<bool> {
        self.truth_in(&Variables::new(), id, expression)
    }

    /// The same, for a path that sees these values in place of the newest.
    pub(crate) fn truth_in(
        &self,
        view: &Variables,
        id: Id,
        expression: &Expression,
    ) -> OrIncident<bool> {
        match self.evaluate_with(id, expression, &|name| view.get(name).cloned())? {
            Value::Bool(truth) => Ok(truth),
            _ => Err(ErrorType::ExtractValueError),
        }
    }

    /// A number, which may also be given as static digits.
    pub(crate) fn number(&self, id: Id, expression: &Expression) -> OrIncident<f64> {
        let number = match expression.as_static() {
            Some(digits) => digits.trim().parse::<f64>().ok(),
            None => match self.evaluate(id, expression)? {
                Value::Int(number) => Some(number as f64),
                Value::Float(number) => Some(number.0),
                _ => None,
            },
        };
        number.ok_or(ErrorType::ExtractValueError)
    }
}
