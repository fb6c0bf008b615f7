//! The tables that a schema made: putting them back, and reading them.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use twinrun_postgres::driver::types::Json;
use twinrun_postgres::{Connection, Sql};

use super::rows::{Places, Row, Rows, Table};
use super::serials::Serials;
use crate::{Contract, SqlError};

const FIND: &str = "
    SELECT class.oid::regclass::text, relname::text,
        ARRAY(SELECT attname::text FROM pg_attribute
              WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped),
        (SELECT coalesce(string_agg(quote_ident(attname), ', '), '') FROM pg_attribute
         WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''),
        ARRAY(SELECT attname::text FROM pg_attribute JOIN pg_index ON indrelid = attrelid
              WHERE attrelid = class.oid AND indisprimary AND attnum = ANY (indkey)),
        ARRAY(SELECT 'TRIGGER ' || quote_ident(tgname) FROM pg_trigger
              WHERE tgrelid = class.oid AND NOT tgisinternal AND tgenabled = 'O'
              UNION ALL SELECT 'RULE ' || quote_ident(rulename) FROM pg_rewrite
              WHERE ev_class = class.oid AND ev_enabled = 'O'),
        ARRAY(SELECT unnest(ARRAY[relid::text, whole.relname::text])
              FROM pg_partition_ancestors(class.oid) JOIN pg_class AS whole ON whole.oid = relid),
        row_security_active(class.oid),
        pg_partition_root(class.oid)::text,
        ARRAY(SELECT attname::text FROM pg_partition_ancestors(class.oid)
              JOIN pg_partitioned_table ON partrelid = relid
              JOIN pg_attribute ON attrelid = relid AND attnum = ANY (partattrs))
    FROM pg_class AS class JOIN pg_namespace AS space ON space.oid = relnamespace
    WHERE relkind = 'r' AND nspname !~ '^pg_' AND nspname <> 'information_schema'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = class.oid AND deptype = 'e')
    ORDER BY 1";

const SEQUENCES: &str = "
    SELECT format('SELECT setval(%s, %s, %L);', seqrelid,
                  coalesce(pg_sequence_last_value(seqrelid), seqstart),
                  pg_sequence_last_value(seqrelid) IS NOT NULL)
    FROM pg_sequence";

const LAST_VALUES: &str = "
    SELECT seqrelid, pg_sequence_last_value(seqrelid) FROM pg_sequence
    WHERE pg_sequence_last_value(seqrelid) IS NOT NULL";

/// A worker would keep its share of a sequence from one case to the next.
const UNCACHED_SEQUENCES: &str = "SELECT format('ALTER SEQUENCE %s CACHE 1;', seqrelid::regclass) FROM pg_sequence WHERE seqcache > 1";

/// A reader's own tables depend on the schedule, and are no part of the read model.
const READER_TABLES: [&str; 4] =
    ["projection_event", "projection_checkpoint", "projection_dead_letter", "projection_lease"];

struct Compared {
    name: String,
    ignored: Vec<String>,
    key: Vec<String>,
}

pub(super) struct Tables {
    names: Vec<String>,
    compared: Vec<Compared>,
    reset: String,
    select: String,
    pub serials: Serials,
    /// What is ignored, but is read all the same since other columns may refer to its serial ids.
    pub ignored_serials: Places,
    /// The last value of each sequence as the schema left it; absent if it has no sequence.
    first_values: Option<BTreeMap<u32, i64>>,
}

impl Tables {
    /// Finds the tables, and keeps a copy of the rows that the schema put in them.
    pub fn find(connection: &mut Connection, contract: &Contract) -> Result<Tables, SqlError> {
        let (mut names, mut compared, mut selects) = (Vec::new(), Vec::new(), Vec::new());
        let (mut deletes, mut inserts) = (Vec::new(), Vec::new());
        let (mut disable, mut enable) = (String::new(), String::new());
        let (serials, mut ignored_serials) = (Serials::find(connection)?, Places::new());
        let mut has_compared_column = false;
        let mut unmatched: Vec<&String> = contract.ignored.iter().collect();
        for (index, row) in connection.query(FIND, &[])?.iter().enumerate() {
            let (name, plain, stored): (String, &str, &str) = (row.get(0), row.get(1), row.get(3));
            if row.get(7) {
                let advice = "connect as a role with BYPASSRLS, or leave FORCE out of the schema";
                let cause = format!("row-level security would hide rows of {name} from the check");
                return Err(SqlError::new(format!("{cause}; {advice}")));
            }
            deletes.push(format!("delete_{index} AS (DELETE FROM ONLY {name})"));
            if !connection.query(&format!("SELECT FROM ONLY {name} LIMIT 1"), &[])?.is_empty() {
                let copy = format!("pg_temp.twinrun_seed_{index}");
                connection
                    .script(&format!("CREATE TABLE {copy} AS SELECT {stored} FROM ONLY {name}"))?;
                inserts.push(format!(
                    "insert_{index} AS (INSERT INTO {name} ({stored}) OVERRIDING SYSTEM VALUE TABLE {copy})"
                ));
            }
            for trigger_or_rule in row.get::<_, Vec<&str>>(5) {
                let _ = write!(disable, "ALTER TABLE {name} DISABLE {trigger_or_rule};");
                let _ = write!(enable, "ALTER TABLE {name} ENABLE {trigger_or_rule};");
            }

            let columns: Vec<String> = row.get(2);
            // A partition also goes by the names of the tables that it is a part of.
            let known_as = [vec![plain, &name], row.get(6)].concat();
            let covers = |pattern: &str, column: &str| match pattern.rsplit_once('.') {
                Some((table, own)) => known_as.contains(&table) && [column, "*"].contains(&own),
                None => pattern == column,
            };
            unmatched.retain(|pattern| !columns.iter().any(|column| covers(pattern, column)));
            let is_ignored =
                |column: &&String| contract.ignored.iter().any(|it| covers(it, column));
            // Which partition a row is in does not count if its key does not, so such a table is
            // compared as a whole.
            let has_loose_key = row
                .get::<_, Vec<String>>(9)
                .iter()
                .any(|column| is_ignored(&column) || serials.is_filled(&name, column));
            let is_all_ignored = columns.iter().all(|column| is_ignored(&column));
            let root = row.get::<_, Option<String>>(8).filter(|_| has_loose_key && !is_all_ignored);
            let shown = root.unwrap_or_else(|| name.clone());
            let (serial, ignored): (Vec<_>, Vec<_>) = columns
                .iter()
                .filter(is_ignored)
                .cloned()
                .partition(|it| serials.is_filled(&name, it));
            ignored_serials.extend(serial.iter().map(|column| format!("{shown}.{column}")));
            let is_readers = contract.also_through_reader && READER_TABLES.contains(&plain);
            if is_all_ignored {
                ignored_serials.insert(shown.clone());
            } else {
                has_compared_column |= !is_readers;
            }
            if ignored.len() < columns.len() && !is_readers {
                let number = compared.iter().position(|it: &Compared| it.name == shown);
                // As text, since JSON numbers would be rounded.
                selects.push(format!(
                    "SELECT {}, (SELECT jsonb_object_agg(key, value) FROM jsonb_each_text(to_jsonb(twinrun_row)))
                     FROM ONLY {name} AS twinrun_row",
                    number.unwrap_or(compared.len())
                ));
                if number.is_none() {
                    compared.push(Compared { name: shown, ignored, key: row.get(4) });
                }
            }
            names.push(name);
        }
        if let Some(pattern) = unmatched.first() {
            return Err(SqlError::new(format!("{pattern:?} is to be ignored, but is no column")));
        }
        if !has_compared_column {
            return Err(SqlError::new("the schema has no table with a column to compare"));
        }

        // One statement for all tables, so that foreign keys are checked only after it.
        let together = |parts: &[String]| match parts {
            [] => String::new(),
            parts => format!("WITH {} SELECT;", parts.join(", ")),
        };
        let uncaching = script_from(connection, UNCACHED_SEQUENCES)?;
        connection.script(&uncaching)?;
        let sequences = script_from(connection, SEQUENCES)?;
        let reset = format!(
            "{disable}{}{} SET CONSTRAINTS ALL IMMEDIATE; {enable}{sequences}",
            together(&deletes),
            together(&inserts)
        );
        let first_values = (!sequences.is_empty()).then(|| last_values(connection)).transpose()?;
        let select = selects.join(" UNION ALL ");
        Ok(Tables { names, compared, reset, select, serials, ignored_serials, first_values })
    }

    pub fn reset(&self, connection: &mut Connection, vacuums: bool) -> Result<(), SqlError> {
        connection.script(&self.reset)?;
        if vacuums {
            connection.script(&format!("VACUUM (SKIP_LOCKED) {}", self.names.join(", ")))?;
        }
        Ok(())
    }

    pub fn rows(&self, connection: &mut Connection) -> Result<Rows, SqlError> {
        let empty =
            |it: &Compared| Table { name: it.name.clone(), key: it.key.clone(), rows: vec![] };
        let mut tables: Vec<_> = self.compared.iter().map(empty).collect();
        for row in connection.query(&self.select, &[])? {
            let index = row.get::<_, i32>(0) as usize;
            let Json::<Row>(mut values) = row.try_get(1)?;
            values.retain(|column, _| !self.compared[index].ignored.contains(column));
            tables[index].rows.push(values);
        }
        tables.iter_mut().for_each(|table| table.rows.sort());
        let mut drawn = BTreeMap::new();
        if let Some(first_values) = &self.first_values {
            drawn = last_values(connection)?;
            drawn.retain(|sequence, value| first_values.get(sequence) != Some(value));
        }
        Ok(Rows { tables, drawn })
    }
}

fn last_values(connection: &mut Connection) -> Result<BTreeMap<u32, i64>, SqlError> {
    Ok(connection.query(LAST_VALUES, &[])?.iter().map(|row| (row.get(0), row.get(1))).collect())
}

/// The statements that a query gives, one a row.
fn script_from(connection: &mut Connection, query: &str) -> Result<String, SqlError> {
    Ok(connection.query(query, &[])?.iter().map(|row| row.get::<_, &str>(0)).collect())
}
