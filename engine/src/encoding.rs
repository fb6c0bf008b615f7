//! The binary encoding that batches and snapshots share.

use postcard::ser_flavors::Flavor;
use serde::Serialize;

/// Lets postcard write to a buffer that is reused.
struct Appending<'a>(&'a mut Vec<u8>);

impl Flavor for Appending<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        // Most numbers take one byte and keys take eight, and a copy of known length needs no call.
        match bytes.len() {
            1 => self.0.push(bytes[0]),
            8 => self.0.extend_from_slice(&bytes[..8]),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Appends a value's encoding.
pub(crate) fn append<T: Serialize + ?Sized>(bytes: &mut Vec<u8>, value: &T) {
    postcard::serialize_with_flavor(value, Appending(bytes))
        .expect("records and rows hold only sequences of known length");
}

const LENGTH_BYTES: usize = size_of::<u32>();

/// Appends what `write` appends, after its length.
pub(crate) fn append_sized(bytes: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    bytes.extend_from_slice(&[0; LENGTH_BYTES]);
    let start = bytes.len();
    write(bytes);
    let length = u32::try_from(bytes.len() - start).expect("no record or family reaches 4 GiB");
    bytes[start - LENGTH_BYTES..start].copy_from_slice(&length.to_le_bytes());
}

/// Splits what [`append_sized`] wrote from the rest.
pub(crate) fn take_sized(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk::<LENGTH_BYTES>()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}
