//! Where a cluster's logs are kept.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[cfg(feature = "postgres")]
use super::Database;
use super::{FolderStore, Log, StoreError};
use crate::{PartitionId, Position};

const FOLDER_PREFIX: &str = "partition-";

/// `memory`, a folder, or a `postgres://` URL. Its text never shows a password.
#[derive(Clone, Debug, Default)]
pub enum Location {
    /// In this process.
    #[default]
    Memory,
    /// In a folder that has `partition-1`, `partition-2` and so on.
    Folder(PathBuf),
    /// In a database.
    #[cfg(feature = "postgres")]
    Postgres(Box<twinrun_postgres::Server>),
}

impl Location {
    /// Opens the log of each partition, and makes those that do not exist. It refuses a place that
    /// is for another number of partitions, since messages are routed by that number.
    pub fn create(&self, partitions: u32) -> Result<Vec<Log>, StoreError> {
        let place = match self {
            #[cfg(feature = "postgres")]
            Location::Postgres(server) => OpenPlace::Postgres(Database::create(server)?),
            _ => self.open_place()?,
        };
        let held = place.partitions()?;
        // An interrupted call leaves fewer partitions, but then all of them are empty.
        let mut fits = held <= partitions;
        for log in if held < partitions { place.logs(held)? } else { Vec::new() } {
            fits &= log.store().end()? == Position::START;
        }
        if !fits {
            let cause = format!("{self} holds the logs of {held} partitions, not {partitions}");
            return Err(StoreError::Unavailable(cause));
        }
        #[cfg(feature = "postgres")]
        if let OpenPlace::Postgres(database) = &place {
            database.add_partitions(partitions)?;
        }
        place.logs(partitions)
    }

    /// Opens the logs that are there, of which there must be one, and changes nothing.
    pub fn open(&self) -> Result<Vec<Log>, StoreError> {
        let place = self.open_place()?;
        match place.partitions()? {
            0 => Err(StoreError::Unavailable(format!("{self} holds no log"))),
            partitions => place.logs(partitions),
        }
    }

    fn open_place(&self) -> Result<OpenPlace<'_>, StoreError> {
        Ok(match self {
            Location::Memory => OpenPlace::Memory,
            Location::Folder(path) => OpenPlace::Folder(path),
            #[cfg(feature = "postgres")]
            Location::Postgres(server) => OpenPlace::Postgres(Database::open(server)?),
        })
    }
}

/// A location that is in use, so that all work on a database shares one connection.
enum OpenPlace<'a> {
    Memory,
    Folder(&'a Path),
    #[cfg(feature = "postgres")]
    Postgres(Database),
}

impl OpenPlace<'_> {
    /// The highest number of a partition that has a log there.
    fn partitions(&self) -> Result<u32, StoreError> {
        match self {
            OpenPlace::Memory => Ok(0),
            OpenPlace::Folder(path) => partitions_in(path),
            #[cfg(feature = "postgres")]
            OpenPlace::Postgres(database) => {
                Ok(database.partitions()?.last().map_or(0, |highest| highest.0))
            }
        }
    }

    fn logs(&self, partitions: u32) -> Result<Vec<Log>, StoreError> {
        let log = |partition| match self {
            OpenPlace::Memory => Ok(Log::in_memory()),
            OpenPlace::Folder(path) => {
                FolderStore::open(path.join(folder_name(partition))).map(Log::new)
            }
            #[cfg(feature = "postgres")]
            OpenPlace::Postgres(database) => Ok(Log::new(database.store(partition))),
        };
        PartitionId::all(partitions).map(log).collect()
    }
}

fn folder_name(partition: PartitionId) -> String {
    format!("{FOLDER_PREFIX}{partition}")
}

fn partitions_in(folder: &Path) -> Result<u32, StoreError> {
    // What cannot be listed holds no log, and making one there gives the cause.
    let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let numbers = names.filter_map(|it| it.to_str()?.strip_prefix(FOLDER_PREFIX)?.parse().ok());
    let highest = numbers.max().unwrap_or(0);
    let mut paths = PartitionId::all(highest).map(|it| folder.join(folder_name(it)));
    match paths.find(|path| !path.is_dir()) {
        None => Ok(highest),
        Some(path) => Err(StoreError::Damaged {
            position: Position::START,
            cause: format!("{} is missing", path.display()),
        }),
    }
}

impl FromStr for Location {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        // A mistyped URL must not become a folder with a password in its name.
        let has_login = text.split_once('@').is_some_and(|(login, _)| login.contains(':'));
        let is_url = has_login || text.contains(":/") || text.contains("password=");
        match text {
            "memory" => Ok(Location::Memory),
            _ if !is_url => Ok(Location::Folder(text.into())),
            #[cfg(feature = "postgres")]
            _ => match text.parse() {
                Ok(server) => Ok(Location::Postgres(Box::new(server))),
                Err(error) => Err(StoreError::Unavailable(format!("{error}"))),
            },
            #[cfg(not(feature = "postgres"))]
            _ => Err(StoreError::Unavailable("a URL needs the cargo feature `postgres`".into())),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Memory => f.write_str("memory"),
            Location::Folder(path) => path.display().fmt(f),
            #[cfg(feature = "postgres")]
            Location::Postgres(server) => server.fmt(f),
        }
    }
}
