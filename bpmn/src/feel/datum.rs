//! The values that exist while an expression is evaluated: JSON's, and FEEL's own.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::evaluator::{Evaluated, Evaluator};
use super::temporal::Temporal;
use super::{Number, Syntax};
use crate::{Text, Value, Variables};

/// A value that is cheap to clone. Functions borrow their bodies from the syntax tree.
#[derive(Clone, Default)]
pub(crate) enum Datum<'s> {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(Text),
    Temporal(Rc<Temporal>),
    List(List<'s>),
    Context(Context<'s>),
    Range(Rc<Measured<Range<'s>>>),
    Function(Rc<Measured<Function<'s>>>),
}

/// A variable's list is used as it is, so that `items[3]` does not cost its length.
#[derive(Clone)]
pub(crate) enum List<'s> {
    Stored(Arc<Vec<Value>>),
    Built(Rc<Measured<Vec<Datum<'s>>>>),
}

#[derive(Clone)]
pub(crate) enum Context<'s> {
    Stored(Arc<Variables>),
    Built(Rc<Measured<Entries<'s>>>),
}

pub(crate) type Entries<'s> = BTreeMap<Text, Datum<'s>>;

pub(crate) struct Range<'s> {
    pub ends: [Datum<'s>; 2],
    pub included: [bool; 2],
}

pub(crate) struct Function<'s> {
    pub parameters: &'s [Text],
    pub body: Body<'s>,
    pub captured: Entries<'s>,
}

#[derive(Clone, Copy)]
pub(crate) enum Body<'s> {
    Syntax(&'s Syntax),
    Foreign(&'s dyn ForeignBody),
}

/// The body of a function that is not written in FEEL, such as a decision table.
pub(crate) trait ForeignBody {
    /// Evaluates it, with its parameters bound.
    fn evaluate<'s>(&'s self, evaluator: &mut Evaluator<'s>) -> Evaluated<Datum<'s>>;
}

/// Sharing lets a few steps build a huge or very deep value, so each container knows its size.
pub(crate) struct Measured<T> {
    pub content: T,
    size: Size,
}

#[derive(Clone, Copy)]
pub(crate) struct Size {
    /// About the steps that it takes to read all of it.
    pub weight: u64,
    pub depth: usize,
}

impl Size {
    pub(crate) fn around<'d, 's: 'd>(parts: impl IntoIterator<Item = &'d Datum<'s>>) -> Size {
        parts.into_iter().map(Datum::size).fold(Size { weight: 1, depth: 1 }, |all, part| Size {
            weight: all.weight.saturating_add(part.weight),
            depth: all.depth.max(part.depth + 1),
        })
    }
}

pub(crate) fn text_weight(byte_count: usize) -> u64 {
    1 + byte_count as u64 / 8
}

impl<'s> List<'s> {
    pub(crate) fn len(&self) -> usize {
        match self {
            List::Stored(items) => items.len(),
            List::Built(items) => items.content.len(),
        }
    }

    pub(crate) fn get(&self, index: usize) -> Option<Datum<'s>> {
        match self {
            List::Stored(items) => items.get(index).map(Datum::from),
            List::Built(items) => items.content.get(index).cloned(),
        }
    }

    /// The item at a position, which counts from 1, or from -1 at the end.
    pub(crate) fn at(&self, position: Number) -> Option<Datum<'s>> {
        let shift = if position > 0.into() { -1 } else { self.len() as i64 };
        let index = position.plus(shift.into()).filter(|&index| index >= 0.into())?;
        self.get(usize::try_from(index.truncated()?).ok()?)
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = Datum<'s>> + use<'s> {
        let list = self.clone();
        (0..self.len()).filter_map(move |index| list.get(index))
    }
}

impl<'s> Context<'s> {
    pub(crate) fn get(&self, key: &str) -> Option<Datum<'s>> {
        match self {
            Context::Stored(entries) => entries.get(key).map(Datum::from),
            Context::Built(entries) => entries.content.get(key).cloned(),
        }
    }

    pub(crate) fn entries(&self) -> Entries<'s> {
        match self {
            Context::Stored(entries) => {
                entries.iter().map(|(key, value)| (key.clone(), value.into())).collect()
            }
            Context::Built(entries) => entries.content.clone(),
        }
    }
}

impl<'s> Datum<'s> {
    pub(crate) fn size(&self) -> Size {
        let flat = |weight| Size { weight, depth: 0 };
        match self {
            Datum::Null | Datum::Bool(_) | Datum::Number(_) | Datum::Temporal(_) => flat(1),
            Datum::String(text) => flat(text_weight(text.len())),
            Datum::List(List::Stored(items)) => flat(1 + items.len() as u64),
            Datum::Context(Context::Stored(entries)) => flat(1 + entries.len() as u64),
            Datum::List(List::Built(built)) => built.size,
            Datum::Context(Context::Built(built)) => built.size,
            Datum::Range(range) => range.size,
            Datum::Function(function) => function.size,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Datum::Null)
    }

    pub(crate) fn as_bool(&self) -> Option<bool> {
        if let Datum::Bool(value) = self { Some(*value) } else { None }
    }

    pub(crate) fn as_number(&self) -> Option<Number> {
        if let Datum::Number(number) = self { Some(*number) } else { None }
    }

    pub(crate) fn as_text(&self) -> Option<&Text> {
        if let Datum::String(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_temporal(&self) -> Option<&Temporal> {
        if let Datum::Temporal(temporal) = self { Some(temporal) } else { None }
    }

    pub(crate) fn as_list(&self) -> Option<&List<'s>> {
        if let Datum::List(list) = self { Some(list) } else { None }
    }

    pub(crate) fn as_context(&self) -> Option<&Context<'s>> {
        if let Datum::Context(context) = self { Some(context) } else { None }
    }

    /// The name that `instance of` knows its type by.
    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Datum::Null => "null",
            Datum::Bool(_) => "boolean",
            Datum::Number(_) => "number",
            Datum::String(_) => "string",
            Datum::Temporal(temporal) => temporal.type_name(),
            Datum::List(_) => "list",
            Datum::Context(_) => "context",
            Datum::Range(_) => "range",
            Datum::Function(_) => "function",
        }
    }

    /// What a variable holds of it. Ranges and functions cannot be stored.
    pub(crate) fn to_value(&self) -> Value {
        self.to_value_with(Temporal::stored)
    }

    pub(crate) fn to_value_with(&self, text_of: fn(&Temporal) -> String) -> Value {
        match self {
            Datum::Null | Datum::Range(_) | Datum::Function(_) => Value::Null,
            Datum::Bool(value) => Value::Bool(*value),
            Datum::Number(number) => (*number).into(),
            Datum::String(text) => Value::String(text.clone()),
            Datum::Temporal(temporal) => text_of(temporal).as_str().into(),
            Datum::List(List::Stored(items)) => Value::List(items.clone()),
            Datum::List(List::Built(items)) => {
                Vec::from_iter(items.content.iter().map(|item| item.to_value_with(text_of))).into()
            }
            Datum::Context(Context::Stored(entries)) => Value::Object(entries.clone()),
            Datum::Context(Context::Built(entries)) => {
                let kept =
                    entries.content.iter().filter(|(_, it)| !matches!(it, Datum::Function(_)));
                let kept = kept.map(|(key, value)| (key.clone(), value.to_value_with(text_of)));
                kept.collect::<Variables>().into()
            }
        }
    }
}

impl From<&Value> for Datum<'_> {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Datum::Null,
            Value::Bool(value) => Datum::Bool(*value),
            Value::Int(whole) => Datum::Number((*whole).into()),
            Value::Float(float) => Number::from_f64(float.0).into(),
            Value::String(text) => Datum::String(text.clone()),
            Value::List(items) => Datum::List(List::Stored(items.clone())),
            Value::Object(entries) => Datum::Context(Context::Stored(entries.clone())),
        }
    }
}

impl<'s, T: Into<Datum<'s>>> From<Option<T>> for Datum<'s> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Datum::Null, Into::into)
    }
}

macro_rules! datum_from {
    ($($source:ty => |$value:ident| $datum:expr;)*) => {$(
        impl<'s> From<$source> for Datum<'s> {
            fn from($value: $source) -> Self {
                $datum
            }
        }
    )*};
}

datum_from! {
    bool => |value| Datum::Bool(value);
    Number => |number| Datum::Number(number);
    i64 => |whole| Datum::Number(whole.into());
    usize => |count| Datum::from(count as i64);
    &str => |text| Datum::String(text.into());
    String => |text| Datum::String(text.into());
    Temporal => |temporal| Datum::Temporal(Rc::new(temporal));
    Vec<Datum<'s>> => |content| {
        Datum::List(List::Built(Rc::new(Measured { size: Size::around(&content), content })))
    };
    Entries<'s> => |content| {
        let size = Size::around(content.values());
        Datum::Context(Context::Built(Rc::new(Measured { size, content })))
    };
    Range<'s> => |content| {
        Datum::Range(Rc::new(Measured { size: Size::around(&content.ends), content }))
    };
    Function<'s> => |content| {
        let size = Size::around(content.captured.values());
        Datum::Function(Rc::new(Measured { size, content }))
    };
}

impl<'s> FromIterator<Datum<'s>> for Datum<'s> {
    fn from_iter<I: IntoIterator<Item = Datum<'s>>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

/// What `string()` shows of a value inside a list or context.
impl fmt::Display for Datum<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Datum::Null => f.write_str("null"),
            Datum::Bool(value) => value.fmt(f),
            Datum::Number(number) => number.fmt(f),
            Datum::String(text) => write!(f, "\"{text}\""),
            Datum::Temporal(temporal) => temporal.fmt(f),
            Datum::List(list) => {
                let items: Vec<_> = list.iter().map(|item| item.to_string()).collect();
                write!(f, "[{}]", items.join(", "))
            }
            Datum::Context(context) => {
                let entries = context.entries().into_iter();
                let entries: Vec<_> =
                    entries.map(|(key, value)| format!("{key}:{value}")).collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
            Datum::Range(range) => {
                let Range { ends: [start, end], included } = &range.content;
                let open = if included[0] { '[' } else { '(' };
                write!(f, "{open}{start}..{end}{}", if included[1] { ']' } else { ')' })
            }
            Datum::Function(function) => {
                write!(f, "function({})", function.content.parameters.join(", "))
            }
        }
    }
}
