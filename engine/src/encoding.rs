//! The binary encoding that batches and snapshots share.

use serde::Serialize;

/// Appends a value's encoding.
pub(crate) fn append<T: Serialize + ?Sized>(bytes: &mut Vec<u8>, value: &T) {
    let encoded = postcard::to_extend(value, std::mem::take(bytes));
    *bytes = encoded.expect("records and rows hold only sequences of known length");
}
