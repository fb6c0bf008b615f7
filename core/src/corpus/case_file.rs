//! A case's folder: `case.json`, one step a line, and the files that it names.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{Header, Origin, Status};
use crate::input::{read_bytes, read_text};
use crate::search::{CaseKind, Parts};
use crate::{Error, Failure, Signature};

/// The name of the file that makes a folder a case.
pub const CASE_FILE: &str = "case.json";
const TRANSCRIPT_FILE: &str = "transcript.txt";
const PLAYBACK_FILE: &str = "playback.json";
/// The kind of a case that names none.
const DEFAULT_KIND: &str = "process";
const FORMAT_VERSION: u32 = 1;
const MOST_STEPS: usize = 1_000_000;
/// For all the files that a case names together.
const MOST_BYTES: usize = 128 << 20;

/// A case with what is recorded about it.
#[derive(Clone, Debug)]
pub struct Stored<C> {
    /// What is recorded.
    pub header: Header,
    /// The case.
    pub case: C,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"version\" and \"steps\"")]
struct CaseFile<Settings, Step> {
    version: u32,
    kind: Option<String>,
    #[serde(default)]
    status: Status,
    note: Option<String>,
    subject: Option<String>,
    #[serde(default)]
    faults: Vec<String>,
    signature: Option<Signature>,
    failure: Option<Failure>,
    origin: Option<Origin>,
    files: Option<Vec<String>>,
    settings: Option<Settings>,
    steps: Vec<Step>,
}

impl<Settings: DeserializeOwned, Step: DeserializeOwned> CaseFile<Settings, Step> {
    fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let parsed = serde_json::from_str::<Self>(text);
        // The version comes first, since a newer format may have fields that we would refuse.
        let version = match &parsed {
            Ok(file) => Some(file.version),
            Err(_) => serde_json::from_str::<Versioned>(text).ok().map(|file| file.version),
        };
        if let Some(version) = version.filter(|&version| version != FORMAT_VERSION) {
            let cause = format!("it has version {version}; this twinrun reads {FORMAT_VERSION}");
            return Err(Error::file(path, cause));
        }
        parsed.map_err(|error| Error::file(path, error))
    }

    fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or(DEFAULT_KIND)
    }

    fn header(&self) -> Header {
        Header {
            status: self.status,
            note: self.note.clone(),
            subject: self.subject.clone(),
            faults: self.faults.clone(),
            signature: self.signature.clone(),
            failure: self.failure.clone(),
            origin: self.origin,
        }
    }
}

/// The folder of a case that a user named by its folder or by its `case.json`.
pub fn folder_of(path: &Path) -> PathBuf {
    match path.parent() {
        Some(folder) if path.ends_with(CASE_FILE) && folder.as_os_str().is_empty() => ".".into(),
        Some(folder) if path.ends_with(CASE_FILE) => folder.to_owned(),
        _ => path.to_owned(),
    }
}

/// Reads the kind and the header of a case of any kind.
pub fn read_header(folder: &Path) -> Result<(String, Header), Error> {
    let path = folder.join(CASE_FILE);
    skim(&path, &read_text(&path)?)
}

/// The kind and the header. Steps are only counted, which is quick enough for any number.
fn skim(path: &Path, text: &str) -> Result<(String, Header), Error> {
    let file = CaseFile::<IgnoredAny, IgnoredAny>::parse(path, text)?;
    if file.steps.len() > MOST_STEPS {
        return Err(Error::file(path, format!("it has more than the limit of {MOST_STEPS} steps")));
    }
    Ok((file.kind().to_owned(), file.header()))
}

impl<C: CaseKind> Stored<C> {
    /// Reads a case's folder. Without `files` in `case.json`, its files are those with its kind's extension.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(CASE_FILE);
        let text = read_text(&path)?;
        let (kind, mut header) = skim(&path, &text)?;
        if let Some(failure) = &mut header.failure {
            failure.transcript = read_text(&folder.join(TRANSCRIPT_FILE)).ok();
            // It only illustrates the case, so one that cannot be read is as good as none.
            let playback = read_bytes(&folder.join(PLAYBACK_FILE)).ok();
            failure.playback = playback.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        }
        if kind != C::KIND {
            return Err(Error::file(&path, format!("it is a {kind} case, not a {} one", C::KIND)));
        }
        let file = CaseFile::<C::Settings, C::Step>::parse(&path, &text)?;
        let names = file.files.map_or_else(|| files_in(folder, C::FILE_EXTENSION), Ok)?;
        let mut total_bytes = 0;
        let read = |name: String| {
            let bytes = read_bytes(&inside(folder, &name)?)?;
            total_bytes += bytes.len();
            if total_bytes > MOST_BYTES {
                let cause =
                    format!("its files are over the limit of {} MiB in all", MOST_BYTES >> 20);
                return Err(Error::file(&path, cause));
            }
            Ok((name, bytes))
        };
        let files = names.into_iter().map(read).collect::<Result<_, Error>>()?;
        let parts = Parts { settings: file.settings.unwrap_or_default(), steps: file.steps, files };
        Ok(Stored { header, case: C::from_parts(parts, folder)? })
    }

    /// Writes it into a folder, which is made if need be.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        Encoded::new(self.case.to_parts()).write(&self.header, folder)
    }
}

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
        let mut body = String::new();
        field(&mut body, "files", &parts.files.iter().map(|(name, _)| name).collect::<Vec<_>>());
        field(&mut body, "settings", &parts.settings);
        body.push_str("  \"steps\": [");
        for (index, step) in parts.steps.iter().enumerate() {
            body.push_str(if index == 0 { "\n    " } else { ",\n    " });
            body.push_str(&json(step));
        }
        body.push_str("\n  ]");
        let files = parts.files.into_iter().map(|(name, bytes)| (name, bytes.into()));
        Encoded { kind: C::KIND.to_owned(), body, files: files.collect() }
    }

    pub fn write(&self, header: &Header, folder: &Path) -> Result<(), Error> {
        fs::create_dir_all(folder).map_err(|error| Error::file(folder, error))?;
        for (name, bytes) in &self.files {
            let path = inside(folder, name)?;
            fs::write(&path, bytes).map_err(|error| Error::file(&path, error))?;
        }
        let Header { status, note, subject, faults, signature, failure, origin } = header;
        if let Some(transcript) = failure.as_ref().and_then(|it| it.transcript.as_ref()) {
            let path = folder.join(TRANSCRIPT_FILE);
            fs::write(&path, transcript).map_err(|error| Error::file(&path, error))?;
        }
        let playback = failure.as_ref().and_then(|it| it.playback.as_ref());
        if let Some(playback) = playback.filter(|_| *status != Status::Fixed) {
            let path = folder.join(PLAYBACK_FILE);
            let bytes = serde_json::to_vec(playback).map_err(|error| Error::file(&path, error))?;
            fs::write(&path, bytes).map_err(|error| Error::file(&path, error))?;
        }
        let mut fields = String::new();
        field(&mut fields, "version", &FORMAT_VERSION);
        field(&mut fields, "kind", &self.kind);
        field(&mut fields, "status", status);
        field(&mut fields, "note", note);
        field(&mut fields, "subject", subject);
        field(&mut fields, "faults", faults);
        field(&mut fields, "signature", signature);
        field(&mut fields, "failure", failure);
        field(&mut fields, "origin", origin);
        let path = folder.join(CASE_FILE);
        let text = format!("{{\n{fields}{}\n}}\n", self.body);
        fs::write(&path, text).map_err(|error| Error::file(&path, error))
    }
}

fn field(text: &mut String, name: &str, value: &impl Serialize) {
    let value = json(value);
    if !matches!(value.as_str(), "null" | "[]") {
        let _ = writeln!(text, "  \"{name}\": {value},");
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every part of a case has a form in JSON")
}

/// A file of the case. Its name must not lead out of the folder.
fn inside(folder: &Path, name: &str) -> Result<PathBuf, Error> {
    if Path::new(name).file_name().is_none_or(|plain| plain != name) || name == CASE_FILE {
        let cause = format!("{name:?} is not the plain name of a file beside it");
        return Err(Error::file(&folder.join(CASE_FILE), cause));
    }
    Ok(folder.join(name))
}

fn files_in(folder: &Path, extension: Option<&str>) -> Result<Vec<String>, Error> {
    let is_model = |path: &PathBuf| {
        path.extension().zip(extension).is_some_and(|(it, wanted)| it.eq_ignore_ascii_case(wanted))
    };
    let models = super::entries(folder)?.into_iter().filter(is_model);
    Ok(models.filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect())
}
