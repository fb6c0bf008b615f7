//! A folder of migrations, run as Flyway runs it on an empty database with its default settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use twinrun_core::Error;
use twinrun_core::input::read_text;

use super::schema::Migration;
use crate::{Connection, Sql, SqlError};

const MAX_FOLDER_DEPTH: usize = 16;

/// Flyway would run these between the statements of one file, which here runs as a whole.
const STATEMENT_CALLBACKS: [&str; 2] = ["beforeEachMigrateStatement", "afterEachMigrateStatement"];

/// The extensions of the files that hold Java migrations.
const JAVA_EXTENSIONS: [&str; 3] = ["java", "kt", "class"];

/// The values of `${name}`, by name in lower case.
pub(super) type Placeholders = BTreeMap<String, String>;

/// A version's numbers, each as its length and its digits, so that numbers of any size compare.
type Version = Vec<(usize, String)>;

/// What a file's name says that it is. Migrations run in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Baseline(Version),
    Versioned(Version),
    Repeatable { description: String },
    Callback { event: String, description: String },
}

impl Name {
    /// Flyway passes over a file whose name it cannot read.
    fn of(path: &Path) -> Option<Name> {
        let stem = path.file_stem()?.to_str()?;
        let (prefix, description) = stem.split_once("__").unwrap_or((stem, ""));
        let description = description.replace('_', " ");
        match prefix.split_at_checked(1)? {
            ("B", numbers) => version(numbers).map(Name::Baseline),
            ("V", numbers) => version(numbers).map(Name::Versioned),
            ("R", "") => Some(Name::Repeatable { description }),
            _ if prefix.starts_with("before") || prefix.starts_with("after") => {
                Some(Name::Callback { event: prefix.into(), description })
            }
            _ => None,
        }
    }
}

fn version(text: &str) -> Option<Version> {
    let mut version = Version::new();
    for number in text.split(['.', '_']) {
        if number.is_empty() || !number.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = number.trim_start_matches('0');
        version.push((digits.len(), digits.into()));
    }
    // 1.0 is the same version as 1.
    while version.pop_if(|(length, _)| *length == 0).is_some() {}
    Some(version)
}

/// The files to run, in order. `skipped` has the names of files to leave out. Without
/// `placeholders`, none is replaced.
pub(super) fn read(
    folder: &Path,
    skipped: &[String],
    placeholders: Option<&Placeholders>,
) -> Result<Vec<Migration>, Error> {
    let files = named_files(folder, skipped)?;
    let callbacks = |wanted: &str| {
        let is_wanted =
            |name: &Name| matches!(name, Name::Callback { event, .. } if event == wanted);
        Vec::from_iter(files.iter().filter(|(name, _)| is_wanted(name)))
    };
    let baseline = files.keys().rev().find_map(|name| match name {
        Name::Baseline(version) => Some(version),
        _ => None,
    });
    let (mut versioned, mut repeatable) = (Vec::new(), Vec::new());
    for file in &files {
        let list = match file.0 {
            Name::Baseline(version) if Some(version) == baseline => &mut versioned,
            Name::Versioned(version) if Some(version) > baseline => &mut versioned,
            Name::Repeatable { .. } => &mut repeatable,
            _ => continue,
        };
        list.extend([callbacks("beforeEachMigrate"), vec![file], callbacks("afterEachMigrate")]);
    }
    if versioned.is_empty() && repeatable.is_empty() {
        return Err(Error::file(folder, "it has no migration named like V1__tables.sql"));
    }
    if !repeatable.is_empty() {
        repeatable.insert(0, callbacks("beforeRepeatables"));
    }
    let order = [
        ["afterConnect", "beforeValidate", "afterValidate", "beforeMigrate"]
            .map(callbacks)
            .concat(),
        versioned.concat(),
        callbacks("afterVersioned"),
        repeatable.concat(),
        ["afterMigrateApplied", "afterMigrate"].map(callbacks).concat(),
    ];
    let mut migrations = Vec::new();
    for (name, path) in order.concat() {
        migrations.push(read_script(name, path, placeholders)?);
    }
    Ok(migrations)
}

/// The files that Flyway would consider, without those that their settings or `skipped` leave out.
fn named_files(folder: &Path, skipped: &[String]) -> Result<BTreeMap<Name, PathBuf>, Error> {
    let mut paths = files_under(folder, MAX_FOLDER_DEPTH)?;
    for sources in source_folders(folder) {
        paths.extend(files_under(&sources, MAX_FOLDER_DEPTH)?);
    }
    paths.sort();
    let mut files = BTreeMap::new();
    for path in paths {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let Some(name) = Name::of(&path).filter(|_| !skipped.contains(&file_name)) else {
            continue;
        };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let cannot_run = match &name {
            Name::Callback { event, .. } => {
                extension == "sql" && STATEMENT_CALLBACKS.contains(&&**event)
            }
            _ => JAVA_EXTENSIONS.contains(&&*extension),
        };
        if cannot_run {
            return Err(Error::file(
                &path,
                format!(
                    "Flyway would run it, and twinrun cannot; put its changes to the schema into \
                     schema.sql, and add to [schema]: skip = [{file_name:?}]"
                ),
            ));
        }
        if extension == "sql"
            && is_enabled(&path, "shouldExecute")?
            && let Some(other) = files.insert(name, path.clone())
        {
            let cause =
                format!("Flyway refuses it, as {} has the same version or name", other.display());
            return Err(Error::file(&path, cause));
        }
    }
    Ok(files)
}

/// Maven and Gradle keep the Java migrations of `resources/db/migration` in `java/db/migration`.
fn source_folders(folder: &Path) -> Vec<PathBuf> {
    let Ok(folder) = folder.canonicalize() else { return Vec::new() };
    let resources = folder.ancestors().find(|it| it.ends_with("resources"));
    let package = resources.and_then(|resources| folder.strip_prefix(resources).ok());
    let Some((resources, package)) = resources.zip(package) else { return Vec::new() };
    let folders = ["java", "kotlin"].map(|name| resources.with_file_name(name).join(package));
    folders.into_iter().filter(|folder| folder.is_dir()).collect()
}

/// Whether a setting is on for one script. Its settings are in a file with `.conf` after its name.
fn is_enabled(script: &Path, setting: &str) -> Result<bool, Error> {
    let path = script.with_added_extension("conf");
    let text = if path.exists() { read_text(&path)? } else { String::new() };
    let mut settings = text.lines().filter_map(|line| line.split_once('='));
    match settings.rfind(|(name, _)| name.trim() == setting).map(|(_, value)| value.trim()) {
        None | Some("true") => Ok(true),
        Some("false") => Ok(false),
        Some(_) => Err(Error::file(&path, format!("{setting} must be true or false here"))),
    }
}

fn read_script(
    name: &Name,
    path: &Path,
    placeholders: Option<&Placeholders>,
) -> Result<Migration, Error> {
    let mut migration = Migration::read(path)?;
    // Flyway puts these back for each migration. A dump, for one, empties the search path.
    if !matches!(name, Name::Callback { .. }) {
        migration.afterwards = "RESET search_path; RESET ROLE";
    }
    if let Some(placeholders) = placeholders
        && is_enabled(path, "placeholderReplacement")?
    {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut placeholders = placeholders.clone();
        placeholders.insert("flyway:filename".into(), file_name);
        migration.placeholders = Some(placeholders);
    }
    Ok(migration)
}

/// Replaces each `${name}` in a script, by the user's values and by Flyway's own.
pub(super) fn replace_placeholders(
    connection: &mut Connection,
    sql: &str,
    placeholders: &Placeholders,
) -> Result<String, SqlError> {
    const BUILT_IN: &str = "
        VALUES ('flyway:defaultschema', current_schema()::text), ('flyway:user', session_user::text),
               ('flyway:database', current_database()::text), ('flyway:table', 'flyway_schema_history'),
               ('flyway:timestamp', to_char(now(), 'YYYY-MM-DD HH24:MI:SS'))";
    if !sql.contains("${") {
        return Ok(sql.into());
    }
    let mut placeholders = placeholders.clone();
    for row in connection.query(BUILT_IN, &[])? {
        placeholders.entry(row.get(0)).or_insert(row.get::<_, Option<_>>(1).unwrap_or_default());
    }
    let (mut text, mut rest) = (String::new(), sql);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((name, after)) = after.split_once('}')
    {
        text += before;
        text += placeholders.get(&name.to_lowercase()).ok_or_else(|| {
            SqlError::new(format!(
                "${{{name}}} has no value; add to [schema]: placeholders = {{ {name:?} = \"...\" }}, \
                 or placeholders = false"
            ))
        })?;
        rest = after;
    }
    Ok(text + rest)
}

/// Flyway does not look into hidden folders.
fn files_under(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(|error| Error::file(folder, error))? {
        let entry = entry.map_err(|error| Error::file(folder, error))?;
        match entry.path() {
            _ if entry.file_name().to_string_lossy().starts_with('.') => {}
            path if path.is_dir() && depth > 0 => files.extend(files_under(&path, depth - 1)?),
            path => files.push(path),
        }
    }
    Ok(files)
}
