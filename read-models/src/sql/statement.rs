//! A user's statements, with `:name` parameters.

use std::collections::BTreeMap;

use serde_json::Value;
use twinrun_postgres::Row;
use twinrun_postgres::driver::types::ToSql;

use super::parameter::{Argument, ParameterType, Use, type_name, with_types};
use crate::lexer::{self, Kind, Token};
use crate::{Connection, Sql, SqlError};

/// What a handler may run. Anything else could end its transaction or reach beyond its database.
pub(crate) const VERBS: [&str; 10] =
    ["SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "CALL", "LOCK", "VALUES", "TRUNCATE"];

/// Gives the type of the parameter with this name, if the event has one.
pub(super) type TypeOf<'a> = &'a dyn Fn(&str) -> Option<ParameterType>;

/// The names of SQL types, by column.
type ColumnTypes = BTreeMap<String, String>;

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
    pub fields: ColumnTypes,
}

impl Script {
    /// Has the server check each statement. With `as_json`, the last gives its rows as objects.
    pub fn prepare(
        connection: &mut Connection,
        place: String,
        sql: &str,
        type_of: TypeOf,
        as_json: bool,
    ) -> Result<Script, SqlError> {
        let mut script = Script { place, statements: Vec::new(), fields: ColumnTypes::new() };
        let mut column_types = ColumnTypes::new();
        let statements = lexer::statements(sql);
        for (index, tokens) in statements.iter().enumerate() {
            let blame = |error| script.blame(index, error);
            if !tokens[0].is_one_of(&VERBS) {
                let cause =
                    format!("it begins with {}, not one of {}", tokens[0].text, VERBS.join(", "));
                return Err(blame(SqlError::new(cause)));
            }
            let uses = uses(tokens, type_of, &column_types).map_err(blame)?;
            let range = lexer::range_of(tokens);
            let mut text = with_types(connection, sql, range, &uses).map_err(blame)?;
            let mut prepared = connection.prepare(&text).map_err(blame)?;
            let types =
                prepared.columns().iter().map(|it| (it.name().into(), type_name(it.type_())));
            let types: ColumnTypes = types.collect();
            if as_json && index + 1 == statements.len() {
                text = format!("WITH found AS ({text}) SELECT to_jsonb(found) FROM found");
                prepared = connection.prepare(&text).map_err(blame)?;
                script.fields = types;
            } else {
                column_types.extend(types);
            }
            let parameters = uses.iter().map(|it| it.name.into()).collect();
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

/// The parameters of one statement, each with the type of the field or the column that it names.
fn uses<'a>(
    tokens: &[Token<'a>],
    type_of: TypeOf,
    column_types: &ColumnTypes,
) -> Result<Vec<Use<'a>>, SqlError> {
    let mut uses = Vec::new();
    for (index, token) in tokens.iter().enumerate().filter(|(_, it)| it.kind == Kind::Parameter) {
        let name = &token.text[1..];
        let has_own_cast = tokens.get(index + 1).is_some_and(|next| next.text == "::");
        let parameter_type = match (column_types.get(name), type_of(name)) {
            (Some(column_type), None) => ParameterType::Fixed(column_type.clone()),
            (None, Some(ParameterType::Preferred(_))) if has_own_cast => ParameterType::Unknown,
            (None, Some(field_type)) => field_type,
            (Some(_), Some(_)) => {
                return Err(SqlError::new(format!(
                    ":{name} is both the event's and an earlier statement's column; \
                     give the column another name with AS"
                )));
            }
            (None, None) => {
                let cause = format!(":{name} is neither a field nor an earlier statement's column");
                return Err(SqlError::new(cause));
            }
        };
        uses.push(Use { name, range: token.range.clone(), parameter_type });
    }
    Ok(uses)
}
