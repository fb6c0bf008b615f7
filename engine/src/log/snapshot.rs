//! A copy of the state, and its encoding.
//!
//! A snapshot is a format byte, two positions and a release, and then each family that has rows,
//! by name. So a family can be added without a new format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::batch::{Undecodable, after_format};
use crate::state::State;
use crate::{Position, Release, encoding};

const FORMAT: u8 = 1;

/// Enough for a few small definitions and their instances.
const USUAL_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Header {
    position: Position,
    last_processed: Position,
    migrated_by: Option<Release>,
}

/// An encoded copy of a state, without what a leader may lose. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    header: Header,
    families_offset: usize,
    bytes: Arc<[u8]>,
}

impl Snapshot {
    pub(crate) fn of(state: &State, position: Position) -> Self {
        let migrated_by = state.transient.migrated_by.get(&()).copied();
        let header = Header { position, last_processed: state.last_processed(), migrated_by };
        let mut bytes = Vec::with_capacity(USUAL_BYTES);
        bytes.push(FORMAT);
        encoding::append(&mut bytes, &header);
        let families_offset = bytes.len();
        state.each(|name, family| {
            if family.row_count() > 0 {
                encoding::append(&mut bytes, name);
                encoding::append_sized(&mut bytes, |bytes| family.encode(bytes));
            }
        });
        Snapshot { header, families_offset, bytes: bytes.into() }
    }

    /// Reads the header of [`Snapshot::bytes`]. The rows are decoded when they are asked for.
    pub fn decode(bytes: Arc<[u8]>) -> Result<Self, Undecodable> {
        let (header, families) = postcard::take_from_bytes(after_format(&bytes, FORMAT)?)?;
        Ok(Snapshot { header, families_offset: bytes.len() - families.len(), bytes })
    }

    /// The snapshot's encoding.
    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.bytes
    }

    /// How far into the log its engine had got.
    pub fn position(&self) -> Position {
        self.header.position
    }

    /// The last command whose effects it holds. Recovery reads the log from there.
    pub fn last_processed(&self) -> Position {
        self.header.last_processed
    }

    /// The state that the snapshot holds.
    pub fn state(&self) -> Result<State, Undecodable> {
        let mut state = State::default();
        if let Some(release) = self.header.migrated_by {
            state.transient.migrated_by.insert((), release);
        }
        let mut rest = &self.bytes[self.families_offset..];
        while !rest.is_empty() {
            let (name, sized): (&str, _) = postcard::take_from_bytes(rest)?;
            let rows;
            (rows, rest) = encoding::take_sized(sized)
                .ok_or_else(|| Undecodable(format!("it ends within the family {name}")))?;
            let mut decoded = None;
            state.each_mut(|known, family| {
                if known == name {
                    decoded = Some(family.decode(rows));
                }
            });
            decoded.ok_or_else(|| Undecodable(format!("it holds the unknown family {name}")))??;
        }
        Ok(state)
    }
}

/// These methods serve a store that keeps the transient family `MIGRATIONS_STATE` apart from the
/// others.
#[cfg(feature = "postgres")]
impl Snapshot {
    pub(super) fn migrated_by(&self) -> Option<Release> {
        self.header.migrated_by
    }

    pub(super) fn with_migrated_by(&self, migrated_by: Option<Release>) -> Snapshot {
        let (header, mut bytes) = (Header { migrated_by, ..self.header }, vec![FORMAT]);
        encoding::append(&mut bytes, &header);
        let families_offset = bytes.len();
        bytes.extend_from_slice(&self.bytes[self.families_offset..]);
        Snapshot { header, families_offset, bytes: bytes.into() }
    }
}
