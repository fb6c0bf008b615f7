//! Fields that name a value of an earlier event, such as `{ earlier = "Added.product" }`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use twinrun_core::Choices;

use super::{Shape, Times, field};
use crate::Emitted;

/// How one field is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EarlierValue {
    /// An event's type, a dot and one of its fields.
    earlier: String,
    /// Whether the events of this part of the shape name each earlier event once at most.
    #[serde(default)]
    once: bool,
    /// Whether the earlier event may be of another stream.
    #[serde(default)]
    any_stream: bool,
}

/// All that one type of event takes from another. Its fields come from one and the same event.
#[derive(Default)]
struct Link<'a> {
    /// The path of each of its own fields, with the name of the field that it is taken from.
    fields: Vec<(Vec<&'a str>, String)>,
    once: bool,
    any_stream: bool,
}

/// The events that were named with `once`: the part that named each, and its index in the log.
type Taken = BTreeSet<(usize, usize)>;

impl EarlierValue {
    /// Whether a field is written as one, rightly or not.
    pub fn is_meant_by(field: &Value) -> bool {
        field.get("earlier").is_some_and(Value::is_string)
    }

    pub fn read(field: &Value) -> Result<EarlierValue, String> {
        EarlierValue::deserialize(field).map_err(|error| error.to_string())
    }

    /// The type and the field that it names. Both may have dots of their own.
    pub fn source<'a>(&self, shape: &'a Shape) -> Option<(&'a str, &str)> {
        shape.types.keys().rev().find_map(|name| {
            Some((name.as_str(), self.earlier.strip_prefix(name)?.strip_prefix('.')?))
        })
    }
}

impl Link<'_> {
    fn reaches(&self, earlier: &Emitted, later: &Emitted) -> bool {
        self.any_stream || earlier.stream == later.stream
    }

    fn joins(&self, earlier: &Emitted, later: &Emitted) -> bool {
        self.reaches(earlier, later)
            && self.fields.iter().all(|(path, source)| {
                let own = path.iter().try_fold(&later.payload, |value, name| value.get(name));
                own.unwrap_or(&Value::Null)
                    == field(&earlier.payload, source).unwrap_or(&Value::Null)
            })
    }
}

impl Shape {
    /// The fields of a type that are meant to name an earlier value, with their paths.
    fn earlier_fields(&self, event_type: &str) -> Vec<(Vec<&str>, &Value)> {
        let mut found = Vec::new();
        let mut unvisited =
            Vec::from_iter(self.types.get(event_type).map(|it| (vec![], &it.fields)));
        while let Some((path, value)) = unvisited.pop() {
            if !path.is_empty() && EarlierValue::is_meant_by(value) {
                found.push((path, value));
                continue;
            }
            for (name, inner) in value.as_object().into_iter().flatten() {
                unvisited.push(([&path[..], &[name.as_str()]].concat(), inner));
            }
        }
        found
    }

    /// A type's links, by the type that each leads to.
    fn links(&self, event_type: &str) -> BTreeMap<&str, Link<'_>> {
        let mut links = BTreeMap::<_, Link>::new();
        for (path, value) in self.earlier_fields(event_type) {
            if let Ok(value) = EarlierValue::read(value)
                && let Some((source_type, source_field)) = value.source(self)
            {
                let link = links.entry(source_type).or_default();
                link.fields.push((path, source_field.to_owned()));
                link.once |= value.once;
                link.any_stream |= value.any_stream;
            }
        }
        links
    }

    /// Refuses a field that names what no earlier event can have.
    pub(crate) fn validate_earlier_values(&self) -> Result<(), String> {
        for name in self.types.keys() {
            for (path, value) in self.earlier_fields(name) {
                let place = format!("events.{name}.fields.{}", path.join("."));
                let value =
                    EarlierValue::read(value).map_err(|cause| format!("{place}: {cause}"))?;
                let source = value.source(self).filter(|it| !self.values_of(it.0, it.1).is_empty());
                let Some((source_type, _)) = source else {
                    let earlier = &value.earlier;
                    return Err(format!("{place}: {earlier:?} is not an event's type and field"));
                };
                let parts = self.part_of(source_type).zip(self.part_of(name));
                let can_be_earlier = parts.is_some_and(|((first, source), (second, own))| {
                    value.any_stream
                        || first < second
                        || (first == second && own.times == Times::PerItem)
                        || [source.times, own.times].contains(&Times::Any)
                });
                if !can_be_earlier {
                    return Err(format!(
                        "{place}: no {source_type} comes before {name} in a stream"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Whether `later` has values that it may have taken from `earlier`.
    pub(crate) fn names(&self, earlier: &Emitted, later: &Emitted) -> bool {
        let links = self.links(&later.event_type);
        links.get(earlier.event_type.as_str()).is_some_and(|link| link.joins(earlier, later))
    }

    /// Gives each such field of a log its value.
    ///
    /// An event that has nothing to name does not happen. If its stream cannot do without it, the
    /// stream is left out too, so that streams stay whole.
    pub(crate) fn fill_earlier_values(&self, log: &mut Vec<Emitted>, choices: &mut Choices) {
        let (mut index, mut taken) = (0, Taken::new());
        while index < log.len() {
            if self.fill_event(log, index, &mut taken, choices).is_some() {
                index += 1;
                continue;
            }
            let gone = log.remove(index);
            if self.part_of(&gone.event_type).is_some_and(|(_, part)| !part.times.is_optional()) {
                log.retain(|event| event.stream != gone.stream);
                (index, taken) = (0, Taken::new());
            }
        }
    }

    fn fill_event(
        &self,
        log: &mut [Emitted],
        index: usize,
        taken: &mut Taken,
        choices: &mut Choices,
    ) -> Option<()> {
        let (before, [event, ..]) = log.split_at_mut(index) else { return None };
        let part = self.part_of(&event.event_type).map_or(0, |(part, _)| part);
        for (source_type, link) in self.links(&event.event_type) {
            let source = choices.among((0..index).filter(|&source| {
                before[source].event_type == source_type
                    && link.reaches(&before[source], event)
                    && !(link.once && taken.contains(&(part, source)))
            }))?;
            if link.once {
                taken.insert((part, source));
            }
            for (path, name) in link.fields {
                let own =
                    path.iter().try_fold(&mut event.payload, |value, name| value.get_mut(name))?;
                *own = field(&before[source].payload, &name).cloned().unwrap_or_default();
            }
        }
        Some(())
    }

    /// Whether each such field of a log has a value that an earlier event gave it.
    pub(crate) fn has_earlier_values(&self, log: &[&Emitted]) -> bool {
        let mut taken = Taken::new();
        log.iter().enumerate().all(|(index, event)| {
            let part = self.part_of(&event.event_type).map_or(0, |(part, _)| part);
            self.links(&event.event_type).iter().all(|(source_type, link)| {
                (0..index).any(|source| {
                    log[source].event_type == *source_type
                        && link.joins(log[source], event)
                        && (!link.once || taken.insert((part, source)))
                })
            })
        })
    }
}
