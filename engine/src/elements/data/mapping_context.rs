//! An element's mappings as the one nested context that Zeebe makes of them.

use std::collections::BTreeMap;

use twinrun_bpmn::model::Mapping;
use twinrun_bpmn::{Expression, Text, Value, Variables};

use super::expressions::Evaluator;
use crate::elements::Failure;

/// One level of targets, each with its place in the order of evaluation.
#[derive(Default)]
pub(super) struct MappingContext<'a>(BTreeMap<&'a str, (usize, Entry<'a>)>);

enum Entry<'a> {
    Source(&'a Expression),
    Nested(MappingContext<'a>),
}

impl<'a> MappingContext<'a> {
    pub fn of(mappings: &'a [Mapping]) -> Self {
        let mut context = MappingContext::default();
        mappings.iter().for_each(|mapping| context.insert(&mapping.target, &mapping.source));
        context
    }

    /// A later mapping replaces whatever is at, inside or around its target, and keeps that place.
    fn insert(&mut self, target: &'a str, source: &'a Expression) {
        let (name, rest) =
            target.split_once('.').map_or((target, None), |(name, rest)| (name, Some(rest)));
        let place = self.0.len();
        let (_, entry) = self.0.entry(name).or_insert((place, Entry::Source(source)));
        match (rest, entry) {
            (None, entry) => *entry = Entry::Source(source),
            (Some(rest), Entry::Nested(inner)) => inner.insert(rest, source),
            (Some(rest), entry) => {
                let mut inner = MappingContext::default();
                inner.insert(rest, source);
                *entry = Entry::Nested(inner);
            }
        }
    }

    /// The results by root name. With `merges`, a dotted target adds to the visible variable.
    pub fn evaluate(&self, scope: Evaluator, merges: bool) -> Result<Variables, Failure> {
        self.level(scope, &Variables::new(), merges.then_some(&[]))
    }

    /// Evaluates one level. `outer` has the earlier results of the levels around it. `path` leads
    /// to this level, if nested levels add to what is visible at their paths.
    fn level(
        &self,
        scope: Evaluator,
        outer: &Variables,
        path: Option<&[&str]>,
    ) -> Result<Variables, Failure> {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_unstable_by_key(|(_, (place, _))| *place);
        let (mut seen, mut results) = (outer.clone(), Variables::new());
        for (&name, (_, entry)) in entries {
            let value = match entry {
                Entry::Source(source) => scope.with(&seen).value(source)?,
                Entry::Nested(inner) => {
                    let path = path.map(|path| [path, &[name]].concat());
                    let added = inner.level(scope, &seen, path.as_deref())?;
                    match path.and_then(|path| visible_at(scope.with(&seen), &path)) {
                        None | Some(Value::Null) => added.into(),
                        Some(Value::Object(fields)) => {
                            let fields = Variables::clone(&fields).into_iter();
                            Variables::from_iter(fields.chain(added)).into()
                        }
                        Some(_) => Value::Null,
                    }
                }
            };
            seen.insert(Text::new(name), value.clone());
            results.insert(Text::new(name), value);
        }
        Ok(results)
    }
}

/// The value at a path. In FEEL, a path through a list gives a list, whose items do not matter here.
fn visible_at(scope: Evaluator, path: &[&str]) -> Option<Value> {
    let (root, names) = path.split_first()?;
    names.iter().try_fold(scope.variable(root)?, |value, &name| match value {
        Value::Object(fields) => fields.get(name).cloned(),
        list @ Value::List(_) => Some(list),
        _ => None,
    })
}
