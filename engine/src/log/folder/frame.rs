//! Checksummed frames, and telling a torn write from damage.
//!
//! A frame is its payload's length, the payload's checksum, a checksum of those two, and the
//! payload. Numbers are 32 bits, little-endian.

use std::io::{self, Read};

pub(super) const HEADER_BYTES: usize = 12;
const SECTOR_BYTES: u64 = 512;

/// Appends a frame.
pub(super) fn append(bytes: &mut Vec<u8>, payload: &[u8]) -> io::Result<()> {
    let length =
        u32::try_from(payload.len()).map_err(|_| io::Error::other("over 4 GiB at once"))?;
    let start = bytes.len();
    bytes.extend(length.to_le_bytes());
    bytes.extend(crc32fast::hash(payload).to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes[start..]).to_le_bytes());
    bytes.extend_from_slice(payload);
    Ok(())
}

struct Header {
    length: usize,
    checksum: u32,
    is_intact: bool,
}

impl Header {
    fn of(bytes: &[u8; HEADER_BYTES]) -> Header {
        let (numbers, _) = bytes.as_chunks::<4>();
        let [length, checksum, own] = [0, 1, 2].map(|index| u32::from_le_bytes(numbers[index]));
        Header { length: length as usize, checksum, is_intact: own == crc32fast::hash(&bytes[..8]) }
    }
}

/// Reads the next frame into `payload`. Says whether there was a whole and intact one.
pub(super) fn read(reader: &mut impl Read, payload: &mut Vec<u8>) -> io::Result<bool> {
    payload.clear();
    reader.take(HEADER_BYTES as u64).read_to_end(payload)?;
    let Some(header) = payload.first_chunk().map(Header::of).filter(|it| it.is_intact) else {
        return Ok(false);
    };
    payload.clear();
    reader.take(header.length as u64).read_to_end(payload)?;
    Ok(payload.len() == header.length && crc32fast::hash(payload) == header.checksum)
}

/// Whether `rest`, which begins at `offset` with no intact frame and runs to the end of the file,
/// is what a crash leaves of one write: too short, or with sectors that never reached the disk.
pub(super) fn is_torn(rest: &[u8], offset: u64) -> bool {
    let Some((header, payload)) = rest.split_first_chunk() else { return true };
    let header = Header::of(header);
    // A write begins only once the one before is synced, so nothing may follow a torn one.
    if header.is_intact && header.length != payload.len() {
        return header.length > payload.len();
    }
    if (1..rest.len()).any(|at| rest[at..].first_chunk().is_some_and(|it| Header::of(it).is_intact))
    {
        return false;
    }
    let first_sector_bytes = (SECTOR_BYTES - offset % SECTOR_BYTES) as usize;
    let (first, others) = rest.split_at(first_sector_bytes.min(rest.len()));
    let mut sectors = std::iter::once(first).chain(others.chunks(SECTOR_BYTES as usize));
    sectors.any(|sector| sector.iter().all(|&byte| byte == 0))
}
