//! The values that a model's own scripts and mappings have put in its variables.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::model::NodeIndex;
use twinrun_bpmn::{Expression, Text, Value, Variables};
use twinrun_core::clock::START_MS;

/// At most this many variables are followed at once, so that a long path costs only its length.
const MAX_VARIABLES: usize = 64;
/// The same for the nodes that a value is traced back to.
const MAX_WRITERS: usize = 16;
/// The functions whose results differ from run to run.
const VARYING_FUNCTIONS: [&str; 4] = ["now", "today", "random number", "uuid"];

/// What is known of an expression's value before any instance runs.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Known {
    /// It depends on what comes from outside.
    Nothing,
    Value(Value),
    /// It is an object with exactly these keys. An entry is `None` if it depends on the outside.
    Keys(BTreeMap<Text, Option<Value>>),
    /// The evaluation fails, as that of a false `assert` does.
    Failure,
}

/// The variables of which something is known at one point of one path.
#[derive(Clone, Debug, Default)]
pub(super) struct OwnValues {
    /// Each value comes with the nodes that computed it.
    by_name: BTreeMap<Text, (Known, BTreeSet<NodeIndex>)>,
}

impl OwnValues {
    /// Whether the same is known in both, whichever nodes wrote it.
    pub fn knows_the_same_as(&self, other: &OwnValues) -> bool {
        let same = |name: &Text, known: &Known| other.get(name) == Some(known);
        self.by_name.len() == other.by_name.len()
            && self.by_name.iter().all(|(name, (known, _))| same(name, known))
    }

    fn get(&self, name: &str) -> Option<&Known> {
        self.by_name.get(name).map(|(known, _)| known)
    }

    fn value(&self, name: &str) -> Option<Value> {
        if let Some(Known::Value(value)) = self.get(name) { Some(value.clone()) } else { None }
    }

    /// Forgets the variable that a name or a dotted path starts at.
    pub fn forget(&mut self, path: &str) {
        self.by_name.remove(path.split_once('.').map_or(path, |(root, _)| root));
    }

    /// Notes that `writer` sets a variable to an expression, which it evaluates in `scope`.
    pub fn assign(&mut self, target: &Text, source: &Expression, scope: &Self, writer: NodeIndex) {
        let known = scope.evaluate(source);
        self.forget(target);
        let is_useful = matches!(known, Known::Value(_) | Known::Keys(_));
        if is_useful && !target.contains('.') && self.by_name.len() < MAX_VARIABLES {
            let earlier = scope.writers([source]).into_iter().take(MAX_WRITERS - 1);
            self.by_name.insert(target.clone(), (known, earlier.chain([writer]).collect()));
        }
    }

    /// The nodes that computed the values that these expressions read.
    pub fn writers<'e>(
        &self,
        expressions: impl IntoIterator<Item = &'e Expression>,
    ) -> BTreeSet<NodeIndex> {
        let names = expressions.into_iter().flat_map(Expression::variable_names);
        names.filter_map(|name| self.by_name.get(name)).flat_map(|it| &it.1).copied().collect()
    }

    /// The variables that these expressions read, as far as their whole value is known.
    pub fn read_by<'e>(&self, expressions: impl IntoIterator<Item = &'e Expression>) -> Variables {
        let names = expressions.into_iter().flat_map(Expression::variable_names);
        names.filter_map(|name| Some((name.clone(), self.value(name)?))).collect()
    }

    pub fn evaluate(&self, expression: &Expression) -> Known {
        match expression.syntax() {
            Some(syntax) => self.evaluate_syntax(syntax),
            None => Known::Value(expression.source().into()),
        }
    }

    fn evaluate_syntax(&self, syntax: &Syntax) -> Known {
        let is_fixed = syntax.free_names().iter().all(|name| self.value(name).is_some())
            && !VARYING_FUNCTIONS.iter().any(|function| syntax.mentions(function));
        if is_fixed {
            let value = syntax.evaluate(&|name| self.value(name), START_MS);
            return value.map_or(Known::Failure, Known::Value);
        }
        match syntax {
            Syntax::Name(name) => self.get(name).cloned().unwrap_or(Known::Nothing),
            Syntax::Path(outer, key) => match self.evaluate_syntax(outer) {
                Known::Keys(mut entries) => {
                    let entry = entries.remove(key).unwrap_or(Some(Value::Null));
                    entry.map_or(Known::Nothing, Known::Value)
                }
                _ => Known::Nothing,
            },
            Syntax::Context(entries) => {
                let mut known = BTreeMap::new();
                for (key, entry) in entries {
                    // A name that is also an earlier key means that entry, not the variable.
                    let reads_entry = entry.free_names().iter().any(|it| known.contains_key(it));
                    let value = match self.evaluate_syntax(entry) {
                        Known::Value(value) if !reads_entry => Some(value),
                        _ => None,
                    };
                    known.insert(key.clone(), value);
                }
                Known::Keys(known)
            }
            _ => Known::Nothing,
        }
    }
}
