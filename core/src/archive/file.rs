//! An archive on disk: one JSON object, compressed with gzip.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::Archive;
use super::recording::Recording;
use crate::Error;

const VERSION: u32 = 1;

/// The most that a file may hold once it is unpacked.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents<R> {
    version: u32,
    logs: R,
}

impl Archive {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
        let json = BufReader::new(GzDecoder::new(file).take(MAX_BYTES));
        let contents: Contents<Vec<Recording>> =
            serde_json::from_reader(json).map_err(|cause| {
                let limit_mb = MAX_BYTES >> 20;
                Error::file(path, format!("not an archive of at most {limit_mb} MiB: {cause}"))
            })?;
        match contents.version {
            VERSION => {
                let entries = contents.logs.iter().flat_map(|recording| &recording.entries);
                let rows = entries.flat_map(|entry| &entry.written);
                let families = rows.map(|(family, ..)| family.clone()).collect();
                Ok(Archive { recordings: contents.logs, families, ..Archive::default() })
            }
            other => Err(Error::file(path, format!("its version is {other}, not {VERSION}"))),
        }
    }

    /// Writes a new file, whole or not at all. It refuses to replace one, since old logs cannot be
    /// recorded again, and to write an archive that is empty or too large to be read.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        if self.is_empty() {
            return Err(Error::file(path, "no case wrote a log that has rows, so it is not made"));
        }
        let contents = Contents { version: VERSION, logs: &self.recordings };
        let json = serde_json::to_vec(&contents).map_err(|cause| Error::file(path, cause))?;
        if json.len() as u64 > MAX_BYTES {
            let cause = format!("it would hold over {} MiB; keep fewer cases", MAX_BYTES >> 20);
            return Err(Error::file(path, cause));
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::default());
        let packed = packer.write_all(&json).and_then(|()| packer.finish());
        crate::output::write_new(path, &packed.map_err(|cause| Error::file(path, cause))?)
    }
}

pub(super) mod base64_bytes {
    use base64::Engine;
    use base64::prelude::BASE64_STANDARD;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::log::Bytes;

    pub fn serialize<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        let decoded = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        decoded.map(Bytes::from).map_err(serde::de::Error::custom)
    }
}
