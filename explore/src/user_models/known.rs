//! What is known of a value before any instance runs.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::{Text, Value};

/// Of more alternatives than this, only their common type is kept.
const MAX_ALTERNATIVES: usize = 32;

/// The functions whose results differ from run to run.
pub(crate) const VARYING_FUNCTIONS: [&str; 4] = ["now", "today", "random number", "uuid"];

/// Those of them that no clock decides.
const RANDOM_FUNCTIONS: [&str; 2] = ["random number", "uuid"];

/// Whether it draws a random value, and so can give another result each time.
pub(crate) fn is_random(syntax: &Syntax) -> bool {
    RANDOM_FUNCTIONS.iter().any(|function| syntax.mentions(function))
}

/// A set of values. Each type also stands for null, which FEEL gives for a wrong operand.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Known {
    /// It comes from outside, and is taken to have the type that is needed.
    Any,
    Value(Value),
    Boolean,
    Number,
    /// A string. Dates and durations are stored as strings.
    Text,
    List(Box<Known>),
    /// An object with exactly these keys.
    Object(BTreeMap<Text, Known>),
    /// One of at least two alternatives, none of which is `Any` or `OneOf`.
    OneOf(BTreeSet<Known>),
    /// The evaluation fails, as that of a false `assert` does.
    Failure,
}

impl Known {
    pub const NULL: Known = Known::Value(Value::Null);

    pub fn list_of(item: Known) -> Known {
        Known::List(Box::new(item))
    }

    /// An object with the keys that an expression spells out, at every depth.
    pub fn keys_of(syntax: &Syntax) -> Known {
        let Syntax::Context(entries) = syntax else { return Known::Any };
        let entries = entries.iter().map(|(key, value)| (key.clone(), Known::keys_of(value)));
        Known::Object(entries.collect())
    }

    /// Whatever any of these can be.
    pub fn one_of(all: impl IntoIterator<Item = Known>) -> Known {
        let mut alternatives = BTreeSet::new();
        for known in all {
            match known {
                Known::Any => return Known::Any,
                Known::OneOf(inner) => alternatives.extend(inner),
                other => drop(alternatives.insert(other)),
            }
        }
        match alternatives.len() {
            0 | 1 => alternatives.pop_first().unwrap_or(Known::Any),
            ..=MAX_ALTERNATIVES => Known::OneOf(alternatives),
            _ => Known::OneOf(alternatives).type_only(),
        }
    }

    /// Itself, or each of its alternatives.
    pub fn alternatives(&self) -> Vec<&Known> {
        match self {
            Known::OneOf(all) => all.iter().collect(),
            _ => vec![self],
        }
    }

    /// Its type, and for an object its keys. Null has no type.
    pub fn type_only(&self) -> Known {
        let object = |keys: Vec<&Text>| {
            Known::Object(keys.into_iter().map(|key| (key.clone(), Known::Any)).collect())
        };
        match self {
            Known::Value(Value::Bool(_)) | Known::Boolean => Known::Boolean,
            Known::Value(Value::Int(_) | Value::Float(_)) | Known::Number => Known::Number,
            Known::Value(Value::String(_)) | Known::Text => Known::Text,
            Known::Value(Value::List(_)) | Known::List(_) => Known::list_of(Known::Any),
            Known::Value(Value::Object(entries)) => object(entries.keys().collect()),
            Known::Object(entries) => object(entries.keys().collect()),
            Known::OneOf(all) => {
                let types = all.iter().filter(|it| **it != Known::NULL).map(Known::type_only);
                let mut types: BTreeSet<_> = types.collect();
                types.pop_first().filter(|_| types.is_empty()).unwrap_or(Known::Any)
            }
            Known::Value(Value::Null) | Known::Any | Known::Failure => Known::Any,
        }
    }

    /// Its entries, if it is an object.
    pub fn entries(&self) -> Option<BTreeMap<Text, Known>> {
        match self {
            Known::Object(entries) => Some(entries.clone()),
            Known::Value(Value::Object(entries)) => Some(
                entries.iter().map(|(key, it)| (key.clone(), Known::Value(it.clone()))).collect(),
            ),
            _ => None,
        }
    }

    /// What its items are, if it is a list with any.
    pub fn item(&self) -> Known {
        Known::one_of(self.alternatives().into_iter().map(|list| match list {
            Known::List(item) => (**item).clone(),
            Known::Value(Value::List(items)) => {
                Known::one_of(items.iter().cloned().map(Known::Value))
            }
            _ => Known::Any,
        }))
    }

    /// What `.key` gives. A string may stand for a date, which has properties.
    pub fn entry(&self, key: &str) -> Known {
        Known::one_of(self.alternatives().into_iter().map(|known| match known.entries() {
            Some(mut entries) => entries.remove(key).unwrap_or(Known::NULL),
            None if *known == Known::NULL => Known::NULL,
            None => match known.type_only() {
                Known::Boolean | Known::Number => Known::NULL,
                Known::List(_) => Known::list_of(known.item().entry(key)),
                _ => Known::Any,
            },
        }))
    }

    /// The same after a dotted path in it has been set.
    pub fn with_entry(&self, path: &str, value: &Known) -> Known {
        Known::one_of(self.alternatives().into_iter().map(|known| {
            if *known != Known::NULL && known.entries().is_none() {
                return Known::Any;
            }
            let mut entries = known.entries().unwrap_or_default();
            let (key, value) = match path.split_once('.') {
                None => (path, value.clone()),
                Some((key, rest)) => {
                    (key, entries.get(key).unwrap_or(&Known::NULL).with_entry(rest, value))
                }
            };
            entries.insert(key.into(), value);
            Known::Object(entries)
        }))
    }

    /// How many values and characters it is made of.
    pub fn size(&self) -> usize {
        1 + match self {
            Known::Value(Value::String(text)) => text.len(),
            Known::Value(value @ (Value::List(_) | Value::Object(_))) => value.to_string().len(),
            Known::List(item) => item.size(),
            Known::Object(entries) => entries.values().map(Known::size).sum(),
            Known::OneOf(all) => all.iter().map(Known::size).sum(),
            _ => 0,
        }
    }

    /// It in words, as in "gives a number".
    pub fn words(&self) -> String {
        match self {
            Known::Value(value) => value.to_string(),
            Known::Boolean => "true or false".into(),
            Known::Number => "a number".into(),
            Known::Text => "a string".into(),
            Known::List(_) => "a list".into(),
            Known::Object(_) => "an object".into(),
            Known::OneOf(all) => Vec::from_iter(all.iter().map(Known::words)).join(" or "),
            Known::Any | Known::Failure => "anything".into(),
        }
    }
}
