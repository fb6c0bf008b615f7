//! The file that says how far a log has been acknowledged.
//!
//! The bytes of a log cannot always tell damage to its end from a write that a crash tore. This
//! file can: a frame that it covers was synced, so the frame was not torn. The file is written
//! after each sync of the log, so it is never ahead of the log. It is synced before the append
//! returns, as otherwise a power failure could let the next writer cut a damaged end in silence.

use std::fs::File;
use std::io::{self, Seek, Write};

use super::files::{Folder, failed};
use super::frame;
use crate::Position;
use crate::log::{Epoch, StoreError};

pub(super) const FILE_NAME: &str = "acknowledged";

/// Writes the file, which it keeps open.
#[derive(Debug, Default)]
pub(super) struct Writer(Option<File>);

impl Writer {
    /// Notes that the log is durable up to this position and epoch.
    pub fn note(&mut self, folder: &Folder, end: Position, epoch: Epoch) {
        // The append is durable already and other processes can read it, so an error must not fail
        // it. The next append writes the file again.
        let _ = self.write(folder, end, epoch);
    }

    fn write(&mut self, folder: &Folder, end: Position, epoch: Epoch) -> io::Result<()> {
        let mut file = match self.0.take() {
            Some(file) => file,
            None => {
                let path = folder.path.join(FILE_NAME);
                let file = File::options().write(true).create(true).truncate(false).open(path)?;
                folder.handle.sync_all()?;
                file
            }
        };
        let mut bytes = Vec::new();
        frame::append(&mut bytes, [end.0, epoch.0].map(u64::to_le_bytes).as_flattened())?;
        file.rewind()?;
        file.write_all(&bytes)?;
        file.sync_data()?;
        self.0 = Some(file);
        Ok(())
    }
}

/// The position and the epoch that the log is known to have reached.
///
/// Nothing is known if the file is missing, as in a folder that an earlier release wrote, or if a
/// crash tore it.
pub(super) fn read(folder: &Folder) -> Result<(Position, Epoch), StoreError> {
    let (path, mut payload) = (folder.path.join(FILE_NAME), Vec::new());
    let is_intact = match File::open(&path) {
        Ok(mut file) => frame::read(&mut file, &mut payload).map_err(failed(&path))?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => false,
        Err(error) => return Err(failed(&path)(error)),
    };
    Ok(match payload.as_chunks() {
        (&[end, epoch], []) if is_intact => {
            (Position(u64::from_le_bytes(end)), Epoch(u64::from_le_bytes(epoch)))
        }
        _ => (Position::START, Epoch::default()),
    })
}
