//! Rebuilding a log's events from its commands alone.

use super::Leader;
use super::processing::INJECTED_ERROR;
use crate::log::{Batch, Log};
use crate::records::{Body, Record};
use crate::{Config, Error, ParsedFiles};

/// Processes a log's commands again in a fresh engine, each at its recorded time and as its
/// recorded release. A deterministic engine with the same limits writes the same batches.
pub struct Reprocessor(Leader);

impl Reprocessor {
    /// Starts before the first batch of a log.
    pub fn start(config: Config) -> Result<Self, Error> {
        // Another process would order its hash maps another way.
        #[cfg(feature = "faults")]
        let config = Config { faults: config.faults.with_other_hash_order(), ..config };
        Leader::start(&Log::in_memory(), config).map(Reprocessor)
    }

    /// Lets the reprocessor take parsed files from a memo, and add to it.
    pub fn share_files(&mut self, files: &ParsedFiles) {
        self.0.share_files(files);
    }

    /// What the reprocessor writes in place of the log's next batch; nothing if it has no command
    /// to process.
    pub fn redo(&mut self, batch: &Batch) -> Result<Option<Batch>, Error> {
        self.0.machine.config.release = batch.header().release;
        self.0.redo(batch)?;
        Ok(self.0.uncommitted.take_newest())
    }
}

impl Leader {
    /// Does what led another leader to write this batch, at the batch's time: it takes the same
    /// command from outside, or processes the next one. It commits nothing.
    pub fn redo(&mut self, batch: &Batch) -> Result<(), Error> {
        let header = batch.header();
        self.set_clock(header.timestamp_ms);
        // Only a short batch can be an outside command or the mark of an injected error.
        let is_short = batch.last_position() <= header.first_position.plus(1);
        let first = if is_short { batch.records().next() } else { None };
        match &first {
            Some(Err(cause)) => return Err(Error::damaged(header.first_position, cause)),
            Some(Ok((_, Record { key, body: Body::Command { command, origin } })))
                if header.source_position.is_none() =>
            {
                self.write(*key, command.clone(), *origin);
            }
            Some(Ok((_, Record { body: Body::Rejection { rejection, .. }, .. })))
                if rejection.reason == INJECTED_ERROR =>
            {
                self.fail_next(0);
            }
            _ => {
                self.process_next();
            }
        }
        Ok(())
    }
}
