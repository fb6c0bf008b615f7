//! The files of a log's folder. Each begins with a format line and is then a run of frames.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frame;
use crate::log::StoreError;
use crate::{Position, encoding};

const FORMAT: &[u8; 14] = b"twinrun log 1\n";

/// Makes an I/O error name its file.
pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |cause| StoreError::Unavailable(format!("{}: {cause}", path.display()))
}

pub(super) fn damaged(path: &Path, position: Position, cause: impl ToString) -> StoreError {
    StoreError::Damaged { position, cause: format!("{}: {}", path.display(), cause.to_string()) }
}

/// Reads a file's format line and first frame. Gives the frame's value and where it ends.
pub(super) fn read_head<T: DeserializeOwned>(reader: &mut impl Read) -> io::Result<(T, u64)> {
    let mut format = [0; FORMAT.len()];
    reader.read_exact(&mut format)?;
    if format != *FORMAT {
        return Err(io::Error::other("it is not in format 1 of twinrun's log"));
    }
    let mut payload = Vec::new();
    if !frame::read(reader, &mut payload)? {
        return Err(io::Error::other("its checksum is wrong"));
    }
    let value = postcard::from_bytes(&payload).map_err(io::Error::other)?;
    Ok((value, (FORMAT.len() + frame::HEADER_BYTES + payload.len()) as u64))
}

/// A log's folder, held open to lock and to sync it.
#[derive(Debug)]
pub(super) struct Folder {
    pub path: PathBuf,
    pub handle: File,
}

impl Folder {
    pub fn segment_path(&self, first: Position) -> PathBuf {
        self.path.join(format!("{:020}.log", first.0))
    }

    /// The first position of each segment, in order.
    pub fn segments(&self) -> Result<Vec<Position>, StoreError> {
        let mut firsts = Vec::new();
        for entry in fs::read_dir(&self.path).map_err(failed(&self.path))? {
            let name = entry.map_err(failed(&self.path))?.file_name();
            let digits = name.to_str().and_then(|name| name.strip_suffix(".log"));
            let first = digits.filter(|it| it.len() == 20).and_then(|it| it.parse().ok());
            if let Some(first @ 1..) = first {
                firsts.push(Position(first));
            }
        }
        firsts.sort_unstable();
        Ok(firsts)
    }

    /// Puts a file of one frame in place, durably and all at once.
    pub fn replace(&self, path: &Path, value: &impl Serialize) -> Result<(), StoreError> {
        let (mut bytes, mut payload) = (FORMAT.to_vec(), Vec::new());
        encoding::append(&mut payload, value);
        let unfinished = self.path.join("unfinished");
        let mut write = || {
            frame::append(&mut bytes, &payload)?;
            let mut file = File::create(&unfinished)?;
            file.write_all(&bytes)?;
            file.sync_data()?;
            fs::rename(&unfinished, path)?;
            self.handle.sync_all()
        };
        write().map_err(failed(path))
    }

    /// The value in a file that [`Folder::replace`] wrote, if there is the file.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, StoreError> {
        let path = self.path.join(name);
        match File::open(&path).and_then(|mut file| read_head(&mut file)) {
            Ok((value, _)) => Ok(Some(value)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) if error.raw_os_error().is_some() => Err(failed(&path)(error)),
            Err(error) => Err(damaged(&path, Position::START, error)),
        }
    }
}
