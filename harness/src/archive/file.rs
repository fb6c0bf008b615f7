//! An archive on disk: one JSON object, compressed with gzip.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::{Archive, Recording};
use crate::Error;

const VERSION: u32 = 1;

/// The most that a file may hold once it is unpacked.
const MOST_BYTES: u64 = 256 << 20;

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
        let json = BufReader::new(GzDecoder::new(file).take(MOST_BYTES));
        let contents: Contents<Vec<Recording>> =
            serde_json::from_reader(json).map_err(|cause| {
                let limit_mb = MOST_BYTES >> 20;
                Error::file(path, format!("not an archive of at most {limit_mb} MiB: {cause}"))
            })?;
        match contents.version {
            VERSION => Ok(Archive { recordings: contents.logs }),
            other => Err(Error::file(path, format!("its version is {other}, not {VERSION}"))),
        }
    }

    /// Writes a new file. It refuses to replace one, since old logs cannot be recorded again.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let write = || -> std::io::Result<()> {
            let packer = GzEncoder::new(File::create_new(path)?, Compression::best());
            let mut json = BufWriter::new(packer);
            serde_json::to_writer(
                &mut json,
                &Contents { version: VERSION, logs: &self.recordings },
            )?;
            json.into_inner()?.finish()?.flush()
        };
        write().map_err(|cause| Error::file(path, cause))
    }
}

pub(super) mod base64_bytes {
    use base64::Engine;
    use base64::prelude::BASE64_STANDARD;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::subject::log::Bytes;

    pub fn serialize<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        let decoded = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        decoded.map(Bytes::from).map_err(serde::de::Error::custom)
    }
}
