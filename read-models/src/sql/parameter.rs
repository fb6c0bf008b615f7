//! A statement's `:name` parameters: their types, and sending their values.

use std::error::Error;
use std::ops::Range;

use bytes::BytesMut;
use serde_json::Value;
use twinrun_postgres::driver::types::{Format, FromSql, IsNull, Kind, ToSql, Type, to_sql_checked};
use twinrun_postgres::quote_identifier;

use crate::streams::plain_text;
use crate::{Connection, SqlError};

const INDETERMINATE_TYPE: &str = "42P18";
const AMBIGUOUS_FUNCTION: &str = "42725";

/// What is known of a parameter's type.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum ParameterType {
    /// The server works it out.
    Unknown,
    /// Text, which the server may read as a uuid, a time or whatever else the statement needs.
    Text,
    /// This SQL type wherever the statement allows it, and elsewhere what the server works out.
    Preferred(String),
    /// Always this SQL type.
    Fixed(String),
}

impl ParameterType {
    /// The type of a field that can have these values.
    pub fn of_values(values: &[Value]) -> ParameterType {
        match sql_type(&Vec::from_iter(values)) {
            Some(name) if name == "text" => ParameterType::Text,
            Some(name) => ParameterType::Preferred(name),
            None => ParameterType::Unknown,
        }
    }
}

/// A column's type as a cast names it.
pub(super) fn type_name(column_type: &Type) -> String {
    [column_type.schema(), column_type.name()].map(quote_identifier).join(".")
}

/// The type that all these values have. A number's is the one that it would have as a literal.
fn sql_type(values: &[&Value]) -> Option<String> {
    let values: Vec<_> = values.iter().copied().filter(|value| !value.is_null()).collect();
    if values.first()?.is_array() && values.iter().all(|value| value.is_array()) {
        let items: Vec<_> = values.iter().filter_map(|value| value.as_array()).flatten().collect();
        let is_flat = |name: &String| name != "jsonb" && !name.ends_with("[]");
        return Some(sql_type(&items).filter(is_flat).map_or("jsonb".into(), |name| name + "[]"));
    }
    let all = |test: fn(&Value) -> bool| values.iter().copied().all(test);
    let types = [
        ("text", all(Value::is_string)),
        ("bool", all(Value::is_boolean)),
        ("int4", all(|value| value.as_i64().is_some_and(|it| i32::try_from(it).is_ok()))),
        ("int8", all(Value::is_i64)),
        ("numeric", all(Value::is_number)),
        ("jsonb", all(Value::is_object)),
    ];
    types.into_iter().find(|(_, fits)| *fits).map(|(name, _)| name.into())
}

/// One use of a parameter. Each has a number of its own, so that each may have its own type.
pub(super) struct Use<'a> {
    pub name: &'a str,
    /// Where it is in the script.
    pub range: Range<usize>,
    pub parameter_type: ParameterType,
}

/// A statement with `$1` and so on in place of its parameters, cast to as many of their types as
/// the server accepts. Left to itself, the server would compare 10 and 9 as text.
pub(super) fn with_types(
    connection: &mut Connection,
    script: &str,
    statement: Range<usize>,
    uses: &[Use],
) -> Result<String, SqlError> {
    let render = |casts: &[Option<&str>]| {
        let (mut text, mut copied, mut positions) = (String::new(), statement.start, Vec::new());
        for (number, (used, cast)) in (1..).zip(uses.iter().zip(casts)) {
            text += &script[copied..used.range.start];
            positions.push(text.chars().count() + 1);
            text += &format!("${number}{}", cast.map_or(String::new(), |name| format!("::{name}")));
            copied = used.range.end;
        }
        (text + &script[copied..statement.end], positions)
    };
    let own_type = |index: usize| match &uses[index].parameter_type {
        ParameterType::Preferred(name) | ParameterType::Fixed(name) => Some(name.as_str()),
        ParameterType::Unknown | ParameterType::Text => None,
    };
    let mut casts: Vec<_> = (0..uses.len()).map(own_type).collect();
    let (mut dropped, mut first_error) = (Vec::new(), None);
    // Each round changes one cast that no later round changes back.
    loop {
        let (text, positions) = render(&casts);
        let Err(error) = connection.prepare(&text) else { break };
        let untyped = untyped_parameter(&error).filter(|&index| index < uses.len());
        if let Some(index) = untyped
            && uses[index].parameter_type == ParameterType::Text
            && casts[index].replace("text").is_none()
        {
            continue;
        }
        let can_go = |&index: &usize| {
            casts[index].is_some()
                && matches!(uses[index].parameter_type, ParameterType::Preferred(_))
        };
        let distance = |&index: &usize| positions[index].abs_diff(error.position().unwrap_or(0));
        match (untyped, (0..uses.len()).filter(can_go).min_by_key(distance)) {
            (_, Some(nearest)) => {
                casts[nearest] = None;
                dropped.push(nearest);
                first_error.get_or_insert(error);
            }
            (Some(index), None) if !dropped.contains(&index) => {
                let name = uses[index].name;
                return Err(error.context(format!("give :{name} a type, as in :{name}::text")));
            }
            // These two errors come from the casts that were dropped, and would hide the real one.
            _ if [INDETERMINATE_TYPE, AMBIGUOUS_FUNCTION].contains(&error.code()) => {
                return Err(first_error.unwrap_or(error));
            }
            _ => return Err(error),
        }
    }
    // The parameter nearest to an error need not have been its cause.
    for index in dropped {
        casts[index] = own_type(index);
        if connection.prepare(&render(&casts).0).is_err() {
            casts[index] = None;
        }
    }
    Ok(render(&casts).0)
}

/// The index of the parameter whose type the server could not work out.
fn untyped_parameter(error: &SqlError) -> Option<usize> {
    let text = error.to_string();
    text.rsplit_once("parameter $")?.1.parse::<usize>().ok()?.checked_sub(1)
}

/// A parameter's value.
#[derive(Clone, Debug)]
pub(super) enum Argument {
    /// Sent as text, which the server reads as the parameter's type.
    Json(Value),
    /// A column of an earlier statement, sent back as it came.
    Column(Option<Vec<u8>>),
}

/// A value as the server reads it for this type.
fn literal(value: &Value, wanted: &Type) -> String {
    match (value, wanted.kind()) {
        (_, Kind::Domain(base)) => literal(value, base),
        _ if [Type::JSON, Type::JSONB].contains(wanted) => value.to_string(),
        (Value::Array(items), Kind::Array(item_type)) => {
            let item = |item: &Value| match item {
                Value::Null => "NULL".into(),
                Value::Array(_) if ![Type::JSON, Type::JSONB].contains(item_type) => {
                    literal(item, wanted)
                }
                _ => format!(
                    "\"{}\"",
                    literal(item, item_type).replace('\\', r"\\").replace('"', "\\\"")
                ),
            };
            format!("{{{}}}", items.iter().map(item).collect::<Vec<String>>().join(","))
        }
        _ => plain_text(value),
    }
}

impl ToSql for Argument {
    fn to_sql(
        &self,
        wanted: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self {
            Argument::Json(Value::Null) | Argument::Column(None) => return Ok(IsNull::Yes),
            Argument::Json(value) => out.extend(literal(value, wanted).as_bytes()),
            Argument::Column(Some(bytes)) => out.extend(bytes),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        if matches!(self, Argument::Json(_)) { Format::Text } else { Format::Binary }
    }

    to_sql_checked!();
}

impl FromSql<'_> for Argument {
    fn from_sql(_: &Type, bytes: &[u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Argument::Column(Some(bytes.to_vec())))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Argument::Column(None))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
