//! libpq's password file, whose lines are `host:port:database:user:password`.

use std::path::{Path, PathBuf};

use crate::options::{Environment, Options, name_in_password_file};

/// The password that the file has for these options.
///
/// The driver sends one password to every host, so there is none unless all hosts have the same.
pub(crate) fn find(options: &Options, environment: Environment) -> Option<String> {
    let default = || environment("HOME").map(|home| Path::new(&home).join(".pgpass"));
    let path = options.get("passfile").map(PathBuf::from).or_else(default)?;
    // libpq passes over a file that other users may read.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&path.metadata().ok()?) & 0o077 != 0 {
        return None;
    }
    let text = std::fs::read_to_string(path).ok()?;
    let user = options.get("user").map(str::to_owned).or_else(|| environment("USER"))?;
    let database = options.get("dbname").unwrap_or(&user);
    let mut passwords = options.servers().map(|(host, port)| {
        let wanted = [name_in_password_file(host), port, database, &user];
        let mut lines = text.lines().filter(|line| !line.starts_with('#')).map(fields);
        let is_match = |fields: &Vec<String>| {
            fields.len() > wanted.len()
                && fields.iter().zip(wanted).all(|(field, value)| field == "*" || field == value)
        };
        lines.find(is_match).map(|mut fields| fields.swap_remove(wanted.len()))
    });
    let first = passwords.next()?;
    if passwords.all(|other| other == first) { first } else { None }
}

/// Splits a line at each colon that no backslash escapes.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut letters) = (Vec::new(), String::new(), line.chars());
    while let Some(letter) = letters.next() {
        match letter {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(letters.next().unwrap_or('\\')),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}
