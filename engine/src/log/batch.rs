//! The atomic unit of a log, and its encoding.
//!
//! A batch is a format byte, its header and a frame for each record. A frame is a kind, a length
//! and the record, so that replay passes over commands without decoding them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::records::{Body, Origin, Record};
use crate::{Key, Position, Release, encoding};

const FORMAT: u8 = 1;

/// More than the format byte, a header and a count can take.
const HEAD_ROOM_BYTES: usize = 64;

/// Enough for most batches, a deployment's included.
const USUAL_BATCH_BYTES: usize = 16 << 10;

/// What the records of a batch share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The position of the batch's first record. The others follow without a gap.
    pub first_position: Position,
    /// The command that the batch comes from; none for commands from outside the loop.
    pub source_position: Option<Position>,
    /// When the batch was written.
    pub timestamp_ms: i64,
    /// The highest key that the batch's partition had allocated by its end.
    pub highest_key: Key,
    /// The release that wrote it.
    pub release: Release,
}

/// Records that are committed together or not at all, encoded. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    header: Header,
    record_count: u32,
    frames_offset: usize,
    bytes: Arc<[u8]>,
}

/// Bytes that are not a batch or a snapshot that this build can read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Undecodable(pub(super) String);

impl From<postcard::Error> for Undecodable {
    fn from(error: postcard::Error) -> Self {
        Undecodable(format!("the bytes cannot be decoded: {error}"))
    }
}

/// What follows the format byte, if that is the one expected.
pub(super) fn after_format(bytes: &[u8], expected: u8) -> Result<&[u8], Undecodable> {
    match bytes {
        [format, rest @ ..] if *format == expected => Ok(rest),
        [format, ..] => Err(Undecodable(format!("its format is {format}, not {expected}"))),
        [] => Err(Undecodable("it is empty".to_owned())),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Event,
    WaitingCommand,
    Other,
}

/// The encoded records of a batch that is being built.
#[derive(Debug)]
pub(crate) struct Frames {
    /// Room for the head, and then the frames.
    bytes: Vec<u8>,
    count: u32,
}

impl Default for Frames {
    fn default() -> Self {
        let mut bytes = Vec::with_capacity(USUAL_BATCH_BYTES);
        bytes.resize(HEAD_ROOM_BYTES, 0);
        Frames { bytes, count: 0 }
    }
}

impl Frames {
    pub fn push(&mut self, record: &Record) {
        let kind = match record.body {
            Body::Event { .. } => Kind::Event,
            Body::Command { origin, .. } if origin != Origin::Processed => Kind::WaitingCommand,
            _ => Kind::Other,
        };
        self.bytes.push(kind as u8);
        encoding::append_sized(&mut self.bytes, |bytes| encoding::append(bytes, record));
        self.count += 1;
    }

    pub fn len_bytes(&self) -> usize {
        self.bytes.len() - HEAD_ROOM_BYTES
    }

    pub fn clear(&mut self) {
        self.bytes.truncate(HEAD_ROOM_BYTES);
        self.count = 0;
    }

    /// Makes the batch, and is then empty.
    pub fn seal(&mut self, header: Header) -> Batch {
        assert!(self.count > 0, "a batch takes at least one position");
        let end = self.bytes.len();
        self.bytes.push(FORMAT);
        encoding::append(&mut self.bytes, &(header, self.count));
        let frames_offset = self.bytes.len() - end;
        let start = HEAD_ROOM_BYTES - frames_offset;
        self.bytes.copy_within(end.., start);
        let bytes = self.bytes[start..end].into();
        let batch = Batch { header, record_count: self.count, frames_offset, bytes };
        self.clear();
        batch
    }
}

impl Batch {
    /// Encodes records, of which there must be at least one.
    pub fn new<'a>(header: Header, records: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut frames = Frames::default();
        records.into_iter().for_each(|record| frames.push(record));
        frames.seal(header)
    }

    /// Reads the header of [`Batch::bytes`]. The records are decoded when they are asked for.
    pub fn decode(bytes: Arc<[u8]>) -> Result<Self, Undecodable> {
        let ((header, record_count), frames): ((Header, u32), _) =
            postcard::take_from_bytes(after_format(&bytes, FORMAT)?)?;
        if record_count == 0 || record_count as usize > frames.len() {
            return Err(Undecodable(format!("it cannot hold {record_count} records")));
        }
        Ok(Batch { header, record_count, frames_offset: bytes.len() - frames.len(), bytes })
    }

    /// The batch's encoding.
    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.bytes
    }

    /// The batch's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The position of the batch's last record.
    pub fn last_position(&self) -> Position {
        self.header.first_position.plus(u64::from(self.record_count) - 1)
    }

    /// The batch's records, each with its position.
    pub fn records(&self) -> impl Iterator<Item = Result<(Position, Record), Undecodable>> {
        self.decoded(None)
    }

    /// The records that are events.
    pub fn events(&self) -> impl Iterator<Item = Result<(Position, Record), Undecodable>> {
        self.decoded(Some(Kind::Event))
    }

    /// The commands that were not processed within it.
    pub(crate) fn waiting_commands(
        &self,
    ) -> impl Iterator<Item = Result<(Position, Record), Undecodable>> {
        self.decoded(Some(Kind::WaitingCommand))
    }

    fn decoded(
        &self,
        wanted: Option<Kind>,
    ) -> impl Iterator<Item = Result<(Position, Record), Undecodable>> {
        let mut rest = &self.bytes[self.frames_offset..];
        (0..u64::from(self.record_count)).filter_map(move |index| {
            let frame = rest.split_first().and_then(|(&kind, sized)| {
                encoding::take_sized(sized).map(|(record, after)| (kind, record, after))
            });
            let Some((kind, record, after)) = frame else {
                return Some(Err(Undecodable("it ends within a record".to_owned())));
            };
            rest = after;
            wanted.is_none_or(|wanted| kind == wanted as u8).then(|| {
                Ok((self.header.first_position.plus(index), postcard::from_bytes(record)?))
            })
        })
    }
}
