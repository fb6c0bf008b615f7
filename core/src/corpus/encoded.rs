//! Writes a case's folder: `case.json`, one step a line, and the files that it names.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::case_file::{CASE_FILE, FORMAT_VERSION, PLAYBACK_FILE, TRANSCRIPT_FILE, is_plain_name};
use super::own_files::{self, Files, MANIFEST_FILE};
use super::{Header, Status};
use crate::Error;
use crate::search::{CaseKind, Parts};

const HAS_JSON: &str = "every part of a case has a form in JSON";
const USUAL_STEP_BYTES: usize = 200;

/// A case of any kind, ready to be written under any header.
#[derive(Serialize, Deserialize)]
pub(super) struct Encoded {
    kind: String,
    /// The fields of `case.json` that follow the header's.
    body: String,
    files: Vec<(String, serde_bytes::ByteBuf)>,
}

impl Encoded {
    pub fn new<C: CaseKind>(parts: Parts<C>) -> Self {
        let names: Vec<_> = parts.files.iter().map(|(name, _)| name.clone()).collect();
        let names = (!names.is_empty()).then_some(names);
        let files = parts.files.into_iter().map(|(name, bytes)| (name, bytes.into())).collect();
        Encoded { files, ..Encoded::of_fields(C::KIND, names, &parts.settings, &parts.steps) }
    }

    /// A `case.json` with these fields, without the files that it names.
    pub fn of_fields(
        kind: &str,
        files: Option<Vec<String>>,
        settings: &impl Serialize,
        steps: &[impl Serialize],
    ) -> Self {
        let mut body = String::new();
        field(&mut body, "files", &files);
        field(&mut body, "settings", settings);
        let mut lines = Vec::with_capacity(USUAL_STEP_BYTES * steps.len());
        for (index, step) in steps.iter().enumerate() {
            lines.extend(if index == 0 { "\n    " } else { ",\n    " }.as_bytes());
            serde_json::to_writer(&mut lines, step).expect(HAS_JSON);
        }
        let lines = str::from_utf8(&lines).expect("JSON is text");
        let body = [&body, "  \"steps\": [", lines, "\n  ]"].concat();
        Encoded { kind: kind.to_owned(), body, files: Vec::new() }
    }

    pub fn digest(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(json(self).as_bytes())
    }

    /// Writes it into the first of `FOLDER`, `FOLDER-2` and so on that it may replace, unless an
    /// earlier one of those `holds_as_good` a case. Returns the folder.
    pub fn write(
        &self,
        header: &Header,
        folder: &Path,
        holds_as_good: impl Fn(&Path) -> bool,
    ) -> Result<PathBuf, Error> {
        let files = self.all_files(header).map_err(|cause| Error::file(folder, cause))?;
        for candidate in own_files::numbered(folder) {
            if holds_as_good(&candidate) || own_files::put(&files, &candidate)? {
                return Ok(candidate);
            }
        }
        unreachable!("some number is free")
    }

    fn all_files(&self, header: &Header) -> Result<Files, String> {
        let mut files = Files::new();
        for (name, bytes) in &self.files {
            if !is_free_name(name) {
                return Err(format!("{name:?} cannot be the name of a case's file"));
            }
            files.push((name.clone(), bytes.to_vec()));
        }
        let failure = header.failure.as_ref();
        if let Some(transcript) = failure.and_then(|it| it.transcript.clone()) {
            files.push((TRANSCRIPT_FILE.to_owned(), transcript.into_bytes()));
        }
        let playback = failure.and_then(|it| it.playback.as_ref());
        for (name, text) in playback.iter().flat_map(|it| &it.files) {
            if self.files.iter().all(|(own, _)| own != name) {
                files.push((name.clone(), text.clone().into_bytes()));
            }
        }
        if let Some(playback) = playback.filter(|_| header.status != Status::Fixed) {
            files.push((PLAYBACK_FILE.to_owned(), json(playback).into_bytes()));
        }
        files.push((CASE_FILE.to_owned(), self.text(header).into_bytes()));
        Ok(files)
    }

    /// The text of its `case.json`.
    pub fn text(&self, header: &Header) -> String {
        let Header { status, note, subject, faults, signature, failure, origin } = header;
        let mut fields = String::new();
        field(&mut fields, "version", &FORMAT_VERSION);
        field(&mut fields, "kind", &self.kind);
        field(&mut fields, "status", status);
        field(&mut fields, "note", note);
        field(&mut fields, "subject", subject);
        field(&mut fields, "faults", &Some(faults).filter(|faults| !faults.is_empty()));
        field(&mut fields, "signature", signature);
        field(&mut fields, "failure", failure);
        field(&mut fields, "origin", origin);
        format!("{{\n{fields}{}\n}}\n", self.body)
    }
}

/// Whether a file with this name lies in a case's folder, and is none of those that every case has.
pub(crate) fn is_free_name(name: &str) -> bool {
    let reserved = [CASE_FILE, TRANSCRIPT_FILE, PLAYBACK_FILE, MANIFEST_FILE];
    is_plain_name(name) && !reserved.contains(&name)
}

fn field(text: &mut String, name: &str, value: &impl Serialize) {
    let value = json(value);
    if value != "null" {
        let _ = writeln!(text, "  \"{name}\": {value},");
    }
}

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect(HAS_JSON)
}
