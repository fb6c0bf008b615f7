//! A partition's log and snapshots, and the stores that keep them.

mod batch;
mod folder;
mod location;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
mod snapshot;
mod store;

use std::sync::Arc;

pub(crate) use batch::Frames;
pub use batch::{Batch, Header, Undecodable};
pub use folder::FolderStore;
pub use location::Location;
use memory::MemoryStore;
#[cfg(feature = "postgres")]
pub use postgres::{Database, PostgresStore};
pub use snapshot::Snapshot;
pub use store::{Epoch, Store, StoreError};

use crate::Position;

/// How many batches a reader asks a store for at once.
const PAGE_BATCHES: usize = 512;

/// One partition's committed batches and newest snapshot. Its clones share them.
#[derive(Clone)]
pub struct Log(Arc<dyn Store>);

impl Log {
    /// An empty log in memory.
    pub fn in_memory() -> Self {
        Log::new(MemoryStore::default())
    }

    /// The log that a store keeps.
    pub fn new(store: impl Store + 'static) -> Self {
        Log(Arc::new(store))
    }

    /// The log's store.
    pub fn store(&self) -> &dyn Store {
        &*self.0
    }

    /// Reads the batches that end after a position, a page at a time.
    pub fn read(&self, after: Position) -> Reader {
        Reader { log: self.clone(), after, page: Vec::new().into_iter() }
    }

    /// Cuts what neither recovery from the newest snapshot nor a read model still needs.
    pub fn compact(&self) -> Result<(), StoreError> {
        let Some(snapshot) = self.0.snapshot()? else { return Ok(()) };
        let checkpoint = self.0.lowest_checkpoint()?.unwrap_or(snapshot.last_processed());
        self.0.compact(checkpoint.min(snapshot.last_processed()))
    }
}

/// Reads a log in order. After it has ended, it yields whatever has been committed since.
pub struct Reader {
    log: Log,
    after: Position,
    page: std::vec::IntoIter<Batch>,
}

impl Iterator for Reader {
    type Item = Result<Batch, StoreError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.page.len() == 0 {
            match self.log.0.read(self.after, PAGE_BATCHES) {
                Ok(page) => self.page = page.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
        let batch = self.page.next()?;
        self.after = batch.last_position();
        Some(Ok(batch))
    }
}
