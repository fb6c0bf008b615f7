//! A server of our own, from the installed binaries, that lasts as long as a run.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::Error;

pub(crate) const USER: &str = "twinrun";
/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;
const SHOWN_LOG_LINES: usize = 6;

/// Packages keep the server's binaries off the `PATH`, in a folder for each version: the parent of
/// those folders, and how their names begin.
const VERSIONED_FOLDERS: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql@"),
    ("/usr/local/opt", "postgresql@"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// Runs the server until its input closes, and so also until we are killed. `$0` is the folder of
/// the binaries. The server listens on no port, and only its owner can enter the socket's folder.
const KEEPER: &str = r#"
trap '' PIPE
folder=$PWD
"$0/initdb" -D data -U "$1" -A trust -E UTF8 --locale=C --no-sync </dev/null >/dev/null &&
    cat >>data/postgresql.conf <<SETTINGS &&
listen_addresses = ''
unix_socket_directories = '$folder'
max_connections = 500
fsync = off
SETTINGS
    "$0/pg_ctl" -D data -s -w start </dev/null >&2
printf %s "$?"
read -r _
"$0/pg_ctl" -D data -s -w -m immediate stop
rm -rf "$folder"
"#;

pub(crate) struct Throwaway {
    keeper: Child,
    pub folder: TempDir,
}

impl Throwaway {
    pub fn start() -> Result<Throwaway, Error> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let binaries = find_binaries(&path, &VERSIONED_FOLDERS)?;
        Throwaway::start_from(&binaries).map_err(|cause| {
            let binaries = binaries.display();
            Error::new(format!(
                "cannot start a PostgreSQL server from {binaries}: {cause}\n\
                 Name a running one with --store postgres://..."
            ))
        })
    }

    fn start_from(binaries: &Path) -> io::Result<Throwaway> {
        let folder = tempfile::Builder::new()
            .prefix("twinrun-postgres-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let log = folder.path().join("log");
        let mut keeper = Command::new("sh");
        keeper.args(["-c", KEEPER]).arg(binaries).arg(USER).current_dir(&folder);
        // The user's PG* variables are about another server. Ctrl-C must not reach this one.
        keeper.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C").process_group(0);
        keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log)?);
        if folder.path().metadata()?.uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY))?;
            keeper.uid(NOBODY).gid(NOBODY);
        }
        let mut throwaway = Throwaway { keeper: keeper.spawn()?, folder };
        let mut status = [0];
        throwaway.keeper.stdout.take().expect("it is piped").read_exact(&mut status)?;
        if status == *b"0" {
            return Ok(throwaway);
        }
        let log = fs::read_to_string(log)?;
        Err(io::Error::other(Vec::from_iter(log.lines().take(SHOWN_LOG_LINES)).join("\n  ")))
    }
}

impl Drop for Throwaway {
    fn drop(&mut self) {
        // Waiting closes the keeper's input.
        let _ = self.keeper.wait();
    }
}

/// The folder of the `initdb` on the path, or else of the newest version that is installed.
fn find_binaries(path: &OsStr, versioned: &[(&str, &str)]) -> Result<PathBuf, Error> {
    let mut installed = Vec::new();
    for (parent, prefix) in versioned {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let version = name.to_str().and_then(|it| it.strip_prefix(prefix)?.parse::<u32>().ok());
            installed.extend(version.map(|version| (version, entry.path().join("bin"))));
        }
    }
    installed.sort();
    let newest_first = installed.into_iter().rev().map(|(_, folder)| folder);
    let mut folders = std::env::split_paths(path).chain(newest_first);
    let initdb = folders.find_map(|folder| folder.join("initdb").canonicalize().ok());
    initdb.and_then(|initdb| Some(initdb.parent()?.to_owned())).ok_or_else(|| {
        Error::new(
            "this needs a PostgreSQL server, and none is installed. Install one (`apt install \
             postgresql`, `dnf install postgresql-server` or `brew install postgresql@17`), or \
             name a running one with --store postgres://...",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_comes_first_then_the_newest_version_then_advice() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let versioned = [(root.to_str().unwrap(), "pg-")];
        let find = |path: &str| find_binaries(root.join(path).as_os_str(), &versioned);
        assert!(find("own").unwrap_err().to_string().contains("apt install postgresql"));
        for folder in ["pg-9/bin", "pg-17/bin", "own"] {
            fs::create_dir_all(root.join(folder)).unwrap();
            fs::write(root.join(folder).join("initdb"), "").unwrap();
        }
        // This version has only the client's programs.
        fs::create_dir_all(root.join("pg-18/bin")).unwrap();
        assert_eq!(find("own").unwrap(), root.join("own"));
        assert_eq!(find("other").unwrap(), root.join("pg-17/bin"));
    }
}
