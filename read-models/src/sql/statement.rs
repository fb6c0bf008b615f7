//! A user's statements, with `:name` parameters.

use std::collections::BTreeMap;
use std::error::Error;

use bytes::BytesMut;
use serde_json::Value;
use twinrun_postgres::driver::types::{Format, FromSql, IsNull, ToSql, Type, to_sql_checked};
use twinrun_postgres::{Row, quote_identifier};

use super::lexer::{self, Kind};
use crate::{Connection, Sql, SqlError};

/// What a handler may run. Anything else could end its transaction or reach beyond its database.
const VERBS: [&str; 10] =
    ["SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "CALL", "LOCK", "VALUES", "TRUNCATE"];

/// The parameters that are times. Left to itself, the server reads `:now - interval` as an interval.
const TIMES: [&str; 2] = ["timestamp", "now"];

/// A parameter's value.
#[derive(Clone, Debug)]
enum Argument {
    /// Sent as text, which the server reads as whatever type the statement needs.
    Json(Value),
    /// A column of an earlier statement, sent back as it came.
    Column(Option<Vec<u8>>),
}

impl ToSql for Argument {
    fn to_sql(
        &self,
        wanted: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        let is_json = [Type::JSON, Type::JSONB].contains(wanted);
        match self {
            Argument::Json(Value::Null) | Argument::Column(None) => return Ok(IsNull::Yes),
            Argument::Json(Value::String(text)) if !is_json => out.extend(text.as_bytes()),
            Argument::Json(value) => out.extend(value.to_string().as_bytes()),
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

#[derive(Debug)]
struct Statement {
    text: String,
    parameters: Vec<String>,
    columns: Vec<String>,
}

/// Statements that run in order. The columns of one's first row are parameters of the later ones.
#[derive(Debug)]
pub(super) struct Script {
    place: String,
    statements: Vec<Statement>,
    /// The fields of the objects that it gives, if it was prepared `as_json`.
    pub fields: Vec<String>,
}

impl Script {
    /// Has the server check each statement. With `as_json`, the last gives its rows as objects.
    pub fn prepare(
        connection: &mut Connection,
        place: String,
        sql: &str,
        is_known: &dyn Fn(&str) -> bool,
        as_json: bool,
    ) -> Result<Script, SqlError> {
        let mut script = Script { place, statements: Vec::new(), fields: Vec::new() };
        let mut column_types = BTreeMap::<String, String>::new();
        let statements = lexer::statements(sql);
        for (index, tokens) in statements.iter().enumerate() {
            let blame = |error| script.blame(index, error);
            if !tokens[0].is_one_of(&VERBS) {
                let cause =
                    format!("it begins with {}, not one of {}", tokens[0].text, VERBS.join(", "));
                return Err(blame(SqlError::new(cause)));
            }
            let (mut text, mut parameters, mut copied) =
                (String::new(), Vec::new(), tokens[0].range.start);
            for token in tokens.iter().filter(|token| token.kind == Kind::Parameter) {
                let name = &token.text[1..];
                let cast = match column_types.get(name) {
                    Some(column_type) => column_type,
                    None if !is_known(name) => {
                        let cause =
                            format!(":{name} is neither a field nor an earlier statement's column");
                        return Err(blame(SqlError::new(cause)));
                    }
                    None if TIMES.contains(&name) => "::timestamptz",
                    None => "",
                };
                // A number for each use, so that each may have a type of its own.
                parameters.push(name.to_owned());
                text += &format!("{}${}{cast}", &sql[copied..token.range.start], parameters.len());
                copied = token.range.end;
            }
            text += &sql[copied..tokens[tokens.len() - 1].range.end];
            let mut prepare = |text: &str| {
                connection.prepare(text).map_err(|error| blame(name_parameter(error, &parameters)))
            };
            let mut prepared = prepare(&text)?;
            if as_json && index + 1 == statements.len() {
                let fields = prepared.columns().iter().map(|it| it.name().into()).collect();
                text = format!("WITH found AS ({text}) SELECT to_jsonb(found) FROM found");
                prepared = prepare(&text)?;
                script.fields = fields;
            }
            for column in prepared.columns() {
                let [schema, name] =
                    [column.type_().schema(), column.type_().name()].map(quote_identifier);
                column_types.insert(column.name().into(), format!("::{schema}.{name}"));
            }
            let columns = prepared.columns().iter().map(|column| column.name().into()).collect();
            script.statements.push(Statement { text, parameters, columns });
        }
        Ok(script)
    }

    fn blame(&self, index: usize, error: SqlError) -> SqlError {
        error.context(format!("{}, statement {}", self.place, index + 1))
    }

    /// Runs the statements, and gives the rows of the last.
    pub fn run(
        &self,
        sql: &mut dyn Sql,
        value_of: &dyn Fn(&str) -> Value,
    ) -> Result<Vec<Row>, SqlError> {
        let (mut columns, mut rows) = (BTreeMap::<&str, Argument>::new(), Vec::new());
        for (index, statement) in self.statements.iter().enumerate() {
            let argument = |name: &String| {
                columns
                    .get(name.as_str())
                    .cloned()
                    .unwrap_or_else(|| Argument::Json(value_of(name)))
            };
            let arguments: Vec<_> = statement.parameters.iter().map(argument).collect();
            let parameters: Vec<_> = arguments.iter().map(|it| it as &(dyn ToSql + Sync)).collect();
            rows = sql
                .query(&statement.text, &parameters)
                .map_err(|error| self.blame(index, error))?;
            for (place, name) in statement.columns.iter().enumerate() {
                columns.insert(
                    name,
                    rows.first().map_or(Argument::Column(None), |row| row.get(place)),
                );
            }
        }
        Ok(rows)
    }
}

/// The server knows a parameter only by its number.
fn name_parameter(error: SqlError, parameters: &[String]) -> SqlError {
    let number = error
        .to_string()
        .rsplit_once("parameter $")
        .and_then(|(_, number)| number.parse::<usize>().ok());
    match number.and_then(|number| parameters.get(number.checked_sub(1)?)) {
        Some(name) => error.context(format!("give :{name} a type, as in :{name}::text")),
        None => error,
    }
}
