//! Logs that last for one case, in a folder or in PostgreSQL.

use std::path::PathBuf;

pub use twinrun_engine::log::Location;
use twinrun_engine::log::{FolderStore, StoreError};
use twinrun_engine::{Log, PartitionId};
#[cfg(feature = "postgres")]
use {twinrun_engine::log::Database, twinrun_postgres::Scratch};

use crate::Error;

/// Small, so that even a short case begins new files and has some to compact.
const SEGMENT_BYTES: u64 = 16 << 10;

const FOLDER_PREFIX: &str = "twinrun-scratch-";

/// One worker's place for logs: a folder or a database of its own, which goes with this value.
/// Nothing else at the location is touched.
pub struct ScratchLogs(Place);

enum Place {
    Memory,
    Folder(PathBuf),
    #[cfg(feature = "postgres")]
    Postgres {
        database: Database,
        scratch: Box<Scratch>,
    },
}

impl ScratchLogs {
    /// Makes the place.
    pub fn create(location: &Location) -> Result<ScratchLogs, Error> {
        Ok(ScratchLogs(match location {
            Location::Memory => Place::Memory,
            Location::Folder(path) => {
                let make = || tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir_in(path);
                let folder = std::fs::create_dir_all(path).and_then(|()| make());
                Place::Folder(folder.map_err(|error| Error::file(path, error))?.keep())
            }
            #[cfg(feature = "postgres")]
            Location::Postgres(server) => {
                let scratch = Box::new(Scratch::create(server)?);
                Place::Postgres { database: Database::create(scratch.server())?, scratch }
            }
            #[cfg(not(feature = "postgres"))]
            #[allow(
                unreachable_patterns,
                reason = "another crate may have switched the engine's feature on"
            )]
            _ => return Err(Error::Unusable("this needs the cargo feature `postgres`".into())),
        }))
    }

    /// The place's name, for [`ScratchLogs::adopt`].
    pub(crate) fn name(&self) -> &str {
        match &self.0 {
            Place::Memory => "",
            Place::Folder(folder) => folder.file_name().and_then(|it| it.to_str()).unwrap_or(""),
            #[cfg(feature = "postgres")]
            Place::Postgres { scratch, .. } => scratch.name(),
        }
    }

    /// Takes over the place that a killed process made.
    pub(crate) fn adopt(location: &Location, name: &str) -> Result<ScratchLogs, Error> {
        let random = name.strip_prefix(FOLDER_PREFIX);
        let is_ours = random.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        Ok(ScratchLogs(match location {
            Location::Folder(path) if is_ours => Place::Folder(path.join(name)),
            #[cfg(feature = "postgres")]
            Location::Postgres(server) => {
                let scratch = Box::new(Scratch::adopt(server, name)?);
                Place::Postgres { database: Database::open(scratch.server())?, scratch }
            }
            _ => {
                return Err(Error::Unusable(format!("{name:?} is no scratch place of {location}")));
            }
        }))
    }

    /// An empty log for a partition, in place of its last one, which must be out of use.
    pub fn empty_log(&self, partition: PartitionId) -> Result<Log, StoreError> {
        match &self.0 {
            Place::Memory => {}
            Place::Folder(folder) => {
                let path = folder.join(partition.to_string());
                if let Err(error) = std::fs::remove_dir_all(&path)
                    && error.kind() != std::io::ErrorKind::NotFound
                {
                    return Err(StoreError::Unavailable(format!("{}: {error}", path.display())));
                }
            }
            #[cfg(feature = "postgres")]
            Place::Postgres { database, .. } => database.delete(partition)?,
        }
        self.log(partition)
    }

    /// A partition's log as it is stored.
    pub(crate) fn log(&self, partition: PartitionId) -> Result<Log, StoreError> {
        Ok(match &self.0 {
            Place::Memory => Log::in_memory(),
            Place::Folder(folder) => {
                let store = FolderStore::open(folder.join(partition.to_string()))?;
                Log::new(store.with_segment_bytes(SEGMENT_BYTES))
            }
            #[cfg(feature = "postgres")]
            Place::Postgres { database, .. } => Log::new(database.store(partition)),
        })
    }
}

impl Drop for ScratchLogs {
    fn drop(&mut self) {
        if let Place::Folder(folder) = &self.0 {
            // A folder that stays is only clutter, and there is nobody left to tell.
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}
