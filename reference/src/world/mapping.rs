//! Input and output mappings, which an element evaluates together as one nested context.

use std::sync::Arc;

use twinrun_bpmn::model::Mapping;
use twinrun_bpmn::{Expression, Value, Variables};

use super::{Id, OrIncident, World};
use crate::observation::ErrorType;

/// What is mapped to each name of one level, in the order in which the names first appear.
#[derive(Default)]
struct Targets<'a>(Vec<(&'a str, Source<'a>)>);

enum Source<'a> {
    Expression(&'a Expression),
    Fields(Targets<'a>),
}

impl<'a> Targets<'a> {
    /// A later mapping replaces whatever an earlier one put at its target.
    fn add(&mut self, target: &'a str, source: &'a Expression) {
        let (name, rest) = target.split_once('.').map_or((target, None), |(a, b)| (a, Some(b)));
        let place = self.0.iter().position(|(other, _)| *other == name).unwrap_or_else(|| {
            self.0.push((name, Source::Expression(source)));
            self.0.len() - 1
        });
        match (rest, &mut self.0[place].1) {
            (None, slot) => *slot = Source::Expression(source),
            (Some(rest), Source::Fields(fields)) => fields.add(rest, source),
            (Some(rest), slot) => {
                let mut fields = Targets::default();
                fields.add(rest, source);
                *slot = Source::Fields(fields);
            }
        }
    }
}

/// The names that come before any variable.
type Earlier<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// What a path of FEEL gives for one more name. A list gives a list, whatever is in it.
fn step(value: Value, name: &str) -> Value {
    match value {
        Value::Object(object) => object.get(name).cloned().unwrap_or_default(),
        Value::List(_) => value,
        _ => Value::Null,
    }
}

impl World {
    /// The variables that mappings give. An output's dotted target merges into what is visible.
    pub(crate) fn map(
        &self,
        id: Id,
        mappings: &[Mapping],
        are_outputs: bool,
    ) -> OrIncident<Variables> {
        let mut targets = Targets::default();
        mappings.iter().for_each(|mapping| targets.add(&mapping.target, &mapping.source));
        let results = self.map_level(id, &targets, &|_| None, are_outputs.then_some(&[]));
        results.map_err(|_| ErrorType::IoMappingError)
    }

    /// `path` leads to this level, if its targets merge.
    fn map_level(
        &self,
        id: Id,
        targets: &Targets,
        outer: Earlier,
        path: Option<&[&str]>,
    ) -> OrIncident<Variables> {
        let mut results = Variables::new();
        for (name, source) in &targets.0 {
            let earlier = |name: &str| results.get(name).cloned().or_else(|| outer(name));
            let value = match source {
                Source::Expression(source) => self.evaluate_with(id, source, &earlier)?,
                Source::Fields(fields) => {
                    let path = path.map(|path| [path, &[name]].concat());
                    let mapped = self.map_level(id, fields, &earlier, path.as_deref())?;
                    let existing = path.and_then(|path| {
                        let root = earlier(path[0]).or_else(|| self.variable(id, path[0]))?;
                        Some(path[1..].iter().copied().fold(root, step))
                    });
                    self.within_limit(match existing {
                        None | Some(Value::Null) => mapped.into(),
                        Some(Value::Object(mut object)) => {
                            Arc::make_mut(&mut object).extend(mapped);
                            Value::Object(object)
                        }
                        // FEEL's `context merge` gives null for what is not a context.
                        Some(_) => Value::Null,
                    })
                }
            };
            results.insert((*name).into(), value);
        }
        Ok(results)
    }
}
