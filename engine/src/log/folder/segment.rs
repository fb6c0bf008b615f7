//! One file of batches. After its head, each frame is one append: an epoch and some batches.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::files::{Folder, damaged, failed, read_head};
use super::frame;
use crate::log::{Batch, Epoch, StoreError};
use crate::{Position, encoding};

#[derive(Debug, Serialize, Deserialize)]
struct Head {
    epoch: u64,
    /// Kept in the file so that every process agrees on when the next segment may exist.
    full_bytes: u64,
}

/// A place between two frames of a segment.
#[derive(Debug)]
pub(super) struct Cursor {
    path: PathBuf,
    file: File,
    writer: Option<File>,
    full_bytes: u64,
    offset: u64,
    /// The segment's first position.
    pub first: Position,
    /// The last position before the cursor.
    pub end: Position,
    /// The newest epoch before the cursor.
    pub epoch: Epoch,
}

impl Cursor {
    /// Makes a segment that follows `end`.
    pub fn create(
        folder: &Folder,
        end: Position,
        epoch: Epoch,
        full_bytes: u64,
    ) -> Result<Cursor, StoreError> {
        folder.replace(&folder.segment_path(end.plus(1)), &Head { epoch: epoch.0, full_bytes })?;
        Cursor::open(folder, end.plus(1))
    }

    /// Stands before a segment's first batch.
    pub fn open(folder: &Folder, first: Position) -> Result<Cursor, StoreError> {
        let path = folder.segment_path(first);
        let mut file = File::open(&path).map_err(failed(&path))?;
        let (Head { epoch, full_bytes }, offset) =
            read_head(&mut file).map_err(|cause| damaged(&path, first, cause))?;
        let (end, epoch) = (Position(first.0 - 1), Epoch(epoch));
        Ok(Cursor { path, file, writer: None, full_bytes, offset, first, end, epoch })
    }

    /// Whether what follows goes to another segment.
    pub fn is_full(&self) -> bool {
        self.offset >= self.full_bytes && self.end >= self.first
    }

    /// Whether this cursor has been used to write.
    pub fn has_appended(&self) -> bool {
        self.writer.is_some()
    }

    /// Moves on, a frame at a time, while `take` wants more and there is more. It stops before a
    /// torn write, and says whether it did.
    pub fn advance(
        &mut self,
        mut take: impl FnMut(Vec<Batch>) -> bool,
    ) -> Result<bool, StoreError> {
        let length = self.file.metadata().map_err(failed(&self.path))?.len();
        if length == self.offset {
            return Ok(false);
        }
        let mut reader = BufReader::with_capacity(1 << 16, &self.file);
        reader.seek(SeekFrom::Start(self.offset)).map_err(failed(&self.path))?;
        let mut payload = Vec::new();
        while self.offset != length {
            let broken = |cause: String| damaged(&self.path, self.end.plus(1), cause);
            if !frame::read(&mut reader, &mut payload).map_err(failed(&self.path))? {
                payload.clear();
                reader.seek(SeekFrom::Start(self.offset)).map_err(failed(&self.path))?;
                reader.read_to_end(&mut payload).map_err(failed(&self.path))?;
                if self.offset < length && frame::is_torn(&payload, self.offset) {
                    return Ok(true);
                }
                return Err(broken(format!("the checksum at byte {} is wrong", self.offset)));
            }
            let (epoch, batches) = decode(&payload).map_err(|cause| broken(cause.to_string()))?;
            self.end = StoreError::check_append(epoch, self.end, epoch, &batches)
                .map_err(|cause| broken(cause.to_string()))?;
            self.epoch = epoch;
            self.offset += (frame::HEADER_BYTES + payload.len()) as u64;
            if !take(batches) {
                break;
            }
        }
        Ok(false)
    }

    /// Writes and syncs one frame at the cursor, which must be at the end of the segment.
    pub fn append(&mut self, epoch: Epoch, batches: &[Batch]) -> Result<(), StoreError> {
        let (mut bytes, mut payload) = (Vec::new(), epoch.0.to_le_bytes().to_vec());
        for batch in batches {
            encoding::append_sized(&mut payload, |payload| payload.extend(batch.bytes().iter()));
        }
        frame::append(&mut bytes, &payload).map_err(failed(&self.path))?;
        let writer = self.writer()?;
        if let Err(error) = writer.write_all(&bytes).and_then(|()| writer.sync_data()) {
            // What was not acknowledged must not be read as committed.
            self.cut()?;
            return Err(failed(&self.path)(error));
        }
        self.offset += bytes.len() as u64;
        self.epoch = epoch;
        self.end = batches.last().map_or(self.end, Batch::last_position);
        Ok(())
    }

    /// Cuts whatever follows the cursor, and syncs what stays.
    pub fn cut(&mut self) -> Result<(), StoreError> {
        let offset = self.offset;
        let writer = self.writer()?;
        writer.set_len(offset).and_then(|()| writer.sync_data()).map_err(failed(&self.path))
    }

    /// The file is opened for writing only when needed, so that a log can be read without the right
    /// to write it.
    fn writer(&mut self) -> Result<&mut File, StoreError> {
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => File::options().append(true).open(&self.path).map_err(failed(&self.path))?,
        };
        Ok(self.writer.insert(writer))
    }
}

fn decode(payload: &[u8]) -> Result<(Epoch, Vec<Batch>), Box<dyn std::error::Error>> {
    let (epoch, mut rest) = payload.split_first_chunk().ok_or("the frame has no epoch")?;
    let mut batches = Vec::new();
    while !rest.is_empty() {
        let bytes;
        (bytes, rest) = encoding::take_sized(rest).ok_or("the frame ends within a batch")?;
        batches.push(Batch::decode(bytes.into())?);
    }
    Ok((Epoch(u64::from_le_bytes(*epoch)), batches))
}
