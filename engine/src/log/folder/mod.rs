//! The store that keeps a log in a folder.

mod acknowledged;
mod files;
mod frame;
mod segment;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use files::{Folder, damaged, failed};
use segment::Cursor;

use super::{Batch, Epoch, Snapshot, Store, StoreError};
use crate::Position;

const SNAPSHOT: &str = "snapshot";
const CHECKPOINTS: &str = "checkpoints";
const DEFAULT_SEGMENT_BYTES: u64 = 8 << 20;

/// A store remembers where this many readers stopped, so that they need not read a segment from its
/// start again.
const REMEMBERED_READERS: usize = 8;

/// Keeps a log in a folder of checksummed files. Any number of processes may open it.
///
/// An append is synced before it returns. What a crash leaves of an unfinished one is passed over
/// by readers and cut by the next writer; any other damage is an error that names its position.
#[derive(Debug)]
pub struct FolderStore {
    folder: Folder,
    segment_bytes: u64,
    cursors: Mutex<Cursors>,
}

#[derive(Debug, Default)]
struct Cursors {
    /// Where the log ended when this process last looked.
    tail: Option<Cursor>,
    readers: Vec<Cursor>,
    acknowledged: acknowledged::Writer,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

impl FolderStore {
    /// Opens the log in a folder, which is made if it does not exist.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let path = &std::path::absolute(&path).map_err(failed(path.as_ref()))?;
        let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(path).map_err(failed(path))?;
        for parent in path.ancestors().skip(1).take(missing) {
            File::open(parent).and_then(|parent| parent.sync_all()).map_err(failed(parent))?;
        }
        let folder = Folder { path: path.clone(), handle: File::open(path).map_err(failed(path))? };
        Ok(FolderStore { folder, segment_bytes: DEFAULT_SEGMENT_BYTES, cursors: Mutex::default() })
    }

    /// Sets the size at which a new file is begun, 8 MiB by default. Compaction deletes whole
    /// files.
    #[must_use]
    pub fn with_segment_bytes(self, segment_bytes: u64) -> Self {
        FolderStore { segment_bytes, ..self }
    }

    /// Keeps other threads and processes out, so that none sees a write before it is synced.
    fn locked<T>(
        &self,
        access: Access,
        work: impl FnOnce(&mut Cursors) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut cursors = self.cursors.lock().unwrap_or_else(PoisonError::into_inner);
        let Folder { path, handle } = &self.folder;
        if access == Access::Write { handle.lock() } else { handle.lock_shared() }
            .map_err(failed(path))?;
        let result = work(&mut cursors);
        handle.unlock().map_err(failed(path))?;
        result
    }

    /// Brings the tail up to date with what other processes wrote. An empty folder has none.
    fn catch_up(&self, tail: &mut Option<Cursor>, access: Access) -> Result<(), StoreError> {
        let mut is_torn = tail.as_mut().map(|tail| tail.advance(|_| true)).transpose()?;
        if tail.as_ref().is_none_or(Cursor::is_full)
            && let Some(last) = self.folder.segments()?.pop()
            && tail.as_ref().is_none_or(|tail| tail.first != last)
        {
            is_torn = Some(tail.insert(Cursor::open(&self.folder, last)?).advance(|_| true)?);
        }
        // A writer was checked before its first append, and need not read the file before each.
        if is_torn != Some(false) || !tail.as_ref().is_some_and(Cursor::has_appended) {
            self.check_acknowledged(tail.as_ref())?;
        }
        match tail {
            Some(tail) if is_torn == Some(true) && access == Access::Write => tail.cut(),
            _ => Ok(()),
        }
    }

    /// Refuses a log that ends before something that was acknowledged.
    fn check_acknowledged(&self, tail: Option<&Cursor>) -> Result<(), StoreError> {
        let (end, epoch) = tail.map(|tail| (tail.end, tail.epoch)).unwrap_or_default();
        let (acknowledged_end, acknowledged_epoch) = acknowledged::read(&self.folder)?;
        if end >= acknowledged_end && epoch >= acknowledged_epoch {
            return Ok(());
        }
        let cause = format!(
            "the log was acknowledged up to position {acknowledged_end} and epoch {}, but its end \
             cannot be read; restore it, or delete the file `{}` to go on without that end",
            acknowledged_epoch.0,
            acknowledged::FILE_NAME
        );
        Err(damaged(&self.folder.path, end.plus(1), cause))
    }

    /// The end of the log, in a segment that has room.
    fn writable<'a>(&self, tail: &'a mut Option<Cursor>) -> Result<&'a mut Cursor, StoreError> {
        self.catch_up(tail, Access::Write)?;
        let cursor = match tail.take() {
            Some(cursor) if !cursor.is_full() => cursor,
            mut full => {
                // Its writer may have been killed before it synced the last frame.
                full.as_mut().map_or(Ok(()), Cursor::cut)?;
                let (end, epoch) = full.map(|full| (full.end, full.epoch)).unwrap_or_default();
                Cursor::create(&self.folder, end, epoch, self.segment_bytes)?
            }
        };
        Ok(tail.insert(cursor))
    }

    fn checkpoints(&self) -> Result<BTreeMap<String, Position>, StoreError> {
        Ok(self.folder.load(CHECKPOINTS)?.unwrap_or_default())
    }

    fn load_snapshot(&self) -> Result<Option<Snapshot>, StoreError> {
        let Some(bytes) = self.folder.load::<Vec<u8>>(SNAPSHOT)? else { return Ok(None) };
        let unreadable = |cause| damaged(&self.folder.path.join(SNAPSHOT), Position::START, cause);
        Snapshot::decode(bytes.into()).map(Some).map_err(unreadable)
    }
}

impl Store for FolderStore {
    fn begin_epoch(&self) -> Result<Epoch, StoreError> {
        self.locked(Access::Write, |cursors| {
            let tail = self.writable(&mut cursors.tail)?;
            tail.append(Epoch(tail.epoch.0 + 1), &[])?;
            cursors.acknowledged.note(&self.folder, tail.end, tail.epoch);
            Ok(tail.epoch)
        })
    }

    fn append(&self, epoch: Epoch, batches: &[Batch]) -> Result<(), StoreError> {
        self.locked(Access::Write, |cursors| {
            let tail = self.writable(&mut cursors.tail)?;
            StoreError::check_append(tail.epoch, tail.end, epoch, batches)?;
            tail.append(epoch, batches)?;
            cursors.acknowledged.note(&self.folder, tail.end, tail.epoch);
            Ok(())
        })
    }

    fn read(&self, after: Position, limit: usize) -> Result<Vec<Batch>, StoreError> {
        self.locked(Access::Read, |Cursors { tail, readers, .. }| {
            // What lies before any damage can still be read.
            let caught_up = self.catch_up(tail, Access::Read);
            if tail.as_ref().is_none_or(|tail| tail.end <= after) || limit == 0 {
                return caught_up.map(|()| Vec::new());
            }
            let segments = self.folder.segments()?;
            let Some(&first) = segments.iter().rfind(|&&first| first <= after.plus(1)) else {
                let through = Position(segments.first().map_or(0, |first| first.0 - 1));
                return Err(StoreError::Compacted { through });
            };
            let nearest = (0..readers.len())
                .filter(|&index| readers[index].first == first && readers[index].end <= after)
                .max_by_key(|&index| readers[index].end);
            let mut cursor = match nearest {
                Some(index) => readers.remove(index),
                None => Cursor::open(&self.folder, first)?,
            };
            let mut page = Vec::new();
            let advanced = cursor.advance(|batches| {
                // Stopping short of the limit, at a frame's end, lets the next page start here.
                // So it reads on only while a frame four times as long as this one would fit.
                let frame_batches = batches.len();
                page.extend(batches.into_iter().filter(|batch| batch.last_position() > after));
                page.is_empty() || page.len() + 4 * frame_batches <= limit
            });
            if page.is_empty() {
                advanced?;
                let path = self.folder.segment_path(first);
                return Err(damaged(
                    &path,
                    cursor.end.plus(1),
                    "it ends early, or the next file is gone",
                ));
            }
            if readers.len() == REMEMBERED_READERS {
                readers.remove(0);
            }
            readers.push(cursor);
            page.truncate(limit);
            Ok(page)
        })
    }

    fn end(&self) -> Result<Position, StoreError> {
        self.locked(Access::Read, |Cursors { tail, .. }| {
            self.catch_up(tail, Access::Read)?;
            Ok(tail.as_ref().map_or(Position::START, |tail| tail.end))
        })
    }

    fn save_snapshot(&self, snapshot: &Snapshot) -> Result<(), StoreError> {
        self.locked(Access::Write, |_| {
            // A stored snapshot that cannot be read is of no use, so any new one replaces it.
            let kept = self.load_snapshot().ok().flatten();
            if kept.is_some_and(|kept| kept.position() > snapshot.position()) {
                return Ok(());
            }
            self.folder.replace(&self.folder.path.join(SNAPSHOT), &&snapshot.bytes()[..])
        })
    }

    fn snapshot(&self) -> Result<Option<Snapshot>, StoreError> {
        self.load_snapshot()
    }

    fn save_checkpoint(&self, reader: &str, position: Position) -> Result<(), StoreError> {
        self.locked(Access::Write, |_| {
            let mut checkpoints = self.checkpoints()?;
            checkpoints.insert(reader.to_owned(), position);
            self.folder.replace(&self.folder.path.join(CHECKPOINTS), &checkpoints)
        })
    }

    fn lowest_checkpoint(&self) -> Result<Option<Position>, StoreError> {
        Ok(self.checkpoints()?.into_values().min())
    }

    fn compact(&self, through: Position) -> Result<(), StoreError> {
        self.locked(Access::Write, |_| {
            let segments = self.folder.segments()?;
            for pair in segments.windows(2).take_while(|pair| pair[1] <= through.plus(1)) {
                let path = self.folder.segment_path(pair[0]);
                // Each is synced, so that a crash leaves no gap between the files that remain.
                fs::remove_file(&path)
                    .and_then(|()| self.folder.handle.sync_all())
                    .map_err(failed(&path))?;
            }
            Ok(())
        })
    }
}
