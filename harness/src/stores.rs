//! Logs that last for one case, in a folder or in PostgreSQL.

use std::path::Path;

use tempfile::TempDir;
pub use twinrun_engine::log::Location;
use twinrun_engine::log::{FolderStore, StoreError};
use twinrun_engine::{Log, PartitionId};
#[cfg(feature = "postgres")]
use {twinrun_engine::log::Database, twinrun_postgres::Scratch};

use crate::Error;

/// Small, so that even a short case begins new files and has some to compact.
const SEGMENT_BYTES: u64 = 16 << 10;

/// One worker's place for logs: a folder or a database of its own, which goes with this value.
/// Nothing else at the location is touched.
pub struct ScratchLogs(Place);

enum Place {
    Memory,
    Folder(TempDir),
    #[cfg(feature = "postgres")]
    Postgres {
        database: Database,
        _scratch: Box<Scratch>,
    },
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Error::Unusable(error.to_string())
    }
}

impl ScratchLogs {
    /// Makes the place.
    pub fn create(location: &Location) -> Result<ScratchLogs, Error> {
        Ok(ScratchLogs(match location {
            Location::Memory => Place::Memory,
            Location::Folder(path) => {
                let make = || tempfile::Builder::new().prefix("twinrun-scratch-").tempdir_in(path);
                let folder = std::fs::create_dir_all(path).and_then(|()| make());
                Place::Folder(folder.map_err(|error| Error::file(path, error))?)
            }
            #[cfg(feature = "postgres")]
            Location::Postgres(server) => {
                let scratch = Box::new(Scratch::create(server)?);
                Place::Postgres { database: Database::create(scratch.server())?, _scratch: scratch }
            }
            #[cfg(not(feature = "postgres"))]
            #[allow(
                unreachable_patterns,
                reason = "another crate may have switched the engine's feature on"
            )]
            _ => return Err(Error::Unusable("this needs the cargo feature `postgres`".into())),
        }))
    }

    /// An empty log for a partition, in place of its last one, which must be out of use.
    pub fn empty_log(&self, partition: PartitionId) -> Result<Log, StoreError> {
        match &self.0 {
            Place::Memory => Ok(Log::in_memory()),
            Place::Folder(folder) => empty_folder_log(&folder.path().join(partition.to_string())),
            #[cfg(feature = "postgres")]
            Place::Postgres { database, .. } => {
                database.delete(partition)?;
                Ok(Log::new(database.store(partition)))
            }
        }
    }
}

fn empty_folder_log(path: &Path) -> Result<Log, StoreError> {
    match std::fs::remove_dir_all(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(StoreError::Unavailable(format!("{}: {error}", path.display())))
        }
        _ => Ok(Log::new(FolderStore::open(path)?.with_segment_bytes(SEGMENT_BYTES))),
    }
}
