//! The JSON values that variables hold.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ordered_float::OrderedFloat;
use serde::ser::{SerializeMap, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Text;

/// Well above the nesting that JSON input and FEEL results may have.
const MAX_DECODED_DEPTH: usize = 512;

thread_local! {
    static DECODING_DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Variables by name.
pub type Variables = BTreeMap<Text, Value>;

/// A variable's value. It is cheap to clone, and equal values have one representation.
///
/// It serializes as plain JSON in a text format and as a tagged enum in a binary one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub enum Value {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A finite number that is not an `i64`. Make one with `Value::from`.
    Float(OrderedFloat<f64>),
    /// A string.
    String(Text),
    /// A list.
    List(Arc<Vec<Value>>),
    /// An object, its keys in order.
    Object(Arc<Variables>),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return Value::serialize(self, serializer);
        }
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Int(value) => serializer.serialize_i64(*value),
            Value::Float(value) => serializer.serialize_f64(value.0),
            Value::String(value) => serializer.serialize_str(value),
            Value::List(items) => {
                let mut list = serializer.serialize_seq(Some(items.len()))?;
                items.iter().try_for_each(|item| list.serialize_element(item))?;
                list.end()
            }
            Value::Object(entries) => {
                let mut map = serializer.serialize_map(Some(entries.len()))?;
                entries.iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
                map.end()
            }
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            serde_json::Value::deserialize(deserializer).map(Value::from)
        } else {
            // The depth is limited, so that damaged bytes cannot overflow the stack.
            let depth = DECODING_DEPTH.get();
            if depth > MAX_DECODED_DEPTH {
                return Err(serde::de::Error::custom("a value is nested too deeply"));
            }
            DECODING_DEPTH.set(depth + 1);
            let value = Value::deserialize(deserializer);
            DECODING_DEPTH.set(depth);
            value
        }
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::Bool(value),
            Json::Number(number) => match number.as_i64() {
                Some(whole) => Value::Int(whole),
                None => number.as_f64().map_or(Value::Null, Value::from),
            },
            Json::String(text) => Value::String(text.into()),
            Json::Array(items) => items.into_iter().map(Value::from).collect::<Vec<_>>().into(),
            Json::Object(entries) => {
                let entries = entries.into_iter().map(|(name, value)| (name.into(), value.into()));
                entries.collect::<Variables>().into()
            }
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        const I64_RANGE: std::ops::Range<f64> = i64::MIN as f64..i64::MAX as f64;
        if !number.is_finite() {
            Value::Null
        } else if number.fract() == 0.0 && I64_RANGE.contains(&number) {
            Value::Int(number as i64)
        } else {
            Value::Float(OrderedFloat(number))
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Value::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Value::Int(value)
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Value::String(value.into())
    }
}

impl From<Text> for Value {
    fn from(value: Text) -> Self {
        Value::String(value)
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Value::List(Arc::new(items))
    }
}

impl From<Variables> for Value {
    fn from(entries: Variables) -> Self {
        Value::Object(Arc::new(entries))
    }
}

/// Compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
