//! Reads the files that users hand over, up to a limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::Error;

/// The largest file that is read.
const MAX_BYTES: u64 = 64 << 20;

/// A file's content.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    // A pipe or a device has no length to ask for beforehand.
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::file(path, error))? as u64 > MAX_BYTES {
        return Err(Error::file(path, format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

/// A file's text, in the encoding of its byte order mark or else in UTF-8.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let bytes = read_bytes(path)?;
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let cause = format!("line {line} is not valid {}; save it as UTF-8", encoding.name());
        return Err(Error::file(path, cause));
    }
    Ok(text.into_owned())
}
