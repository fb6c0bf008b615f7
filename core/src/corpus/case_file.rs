//! Reads a case's folder: `case.json` and the files that it names.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use super::encoded::{Encoded, json};
use super::own_files::OwnFiles;
use super::{Header, Origin, Status};
use crate::input::{read_bytes, read_text};
use crate::search::{CaseKind, Parts};
use crate::{Error, Failure, Signature};

/// The name of the file that makes a folder a case.
pub const CASE_FILE: &str = "case.json";
pub(super) const TRANSCRIPT_FILE: &str = "transcript.txt";
pub(super) const PLAYBACK_FILE: &str = "playback.json";
/// The kind of a case that names none.
const DEFAULT_KIND: &str = "process";
pub(super) const FORMAT_VERSION: u32 = 1;
const MAX_STEPS: usize = 1_000_000;
/// For all the files that a case names together.
const MAX_BYTES: usize = 128 << 20;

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
    if file.steps.len() > MAX_STEPS {
        return Err(Error::file(path, format!("it has more than the limit of {MAX_STEPS} steps")));
    }
    Ok((file.kind().to_owned(), file.header()))
}

impl<C: CaseKind> Stored<C> {
    /// Reads a case's folder. Without `files` in `case.json`, its files are those in the folder
    /// that have one of its kind's extensions.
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
        let names = file.files.map_or_else(|| files_in(folder, C::FILE_EXTENSIONS), Ok)?;
        let mut total_bytes = 0;
        let read = |name: String| {
            let bytes = read_bytes(&file_to_read(folder, &name)?)?;
            total_bytes += bytes.len();
            if total_bytes > MAX_BYTES {
                let cause =
                    format!("its files are over the limit of {} MiB in all", MAX_BYTES >> 20);
                return Err(Error::file(&path, cause));
            }
            Ok((name, bytes))
        };
        let files = names.into_iter().map(read).collect::<Result<_, Error>>()?;
        let parts = Parts { settings: file.settings.unwrap_or_default(), steps: file.steps, files };
        Ok(Stored { header, case: C::from_parts(parts, folder)? })
    }

    /// Writes it into a folder, in place of a case that twinrun wrote there. If that would replace
    /// what a person wrote or edited, it goes into `FOLDER-2` instead. Returns where it is.
    pub fn write(&self, folder: &Path) -> Result<PathBuf, Error> {
        Encoded::new(self.case.to_parts()).write(&self.header, folder, |_| false)
    }

    /// The same for two cases with the same settings, steps and files, whatever their headers.
    pub fn digest(&self) -> u128 {
        Encoded::new(self.case.to_parts()).digest()
    }
}

/// The text of a case's `case.json` with another status and note, for a case of any kind. Its
/// steps stay as they were typed, except that each path of a file goes through `change_path`.
pub(super) fn with_status(
    folder: &Path,
    status: Status,
    note: Option<String>,
    change_path: impl Fn(&str) -> String,
) -> Result<String, Error> {
    let path = folder.join(CASE_FILE);
    let file = CaseFile::<Box<RawValue>, Box<RawValue>>::parse(&path, &read_text(&path)?)?;
    let header = Header { status, note: note.or(file.note.clone()), ..file.header() };
    let paths = file.files.as_ref().map(|paths| paths.iter().map(|it| change_path(it)).collect());
    let changed = file.files.iter().flatten().map(|path| (json(path), json(&change_path(path))));
    let mut changed: Vec<_> = changed.filter(|(old, new)| old != new).collect();
    // A shortened path may equal another's old one, so the shorter ones are changed first.
    changed.sort_by_key(|(old, _)| old.len());
    let change_step = |step: &RawValue| {
        let text =
            changed.iter().fold(step.get().to_owned(), |it, (old, new)| it.replace(old, new));
        RawValue::from_string(text).map_err(|error| Error::file(&path, error))
    };
    let steps = file.steps.iter().map(|step| change_step(step)).collect::<Result<Vec<_>, _>>()?;
    Ok(Encoded::of_fields(file.kind(), paths, &file.settings, &steps).text(&header))
}

/// The files that twinrun writes for the pending failure in this folder; none for any other case.
pub(super) fn files_of_pending_case(folder: &Path) -> Vec<String> {
    let file = outline(folder).filter(|it| it.status == Status::Pending && it.signature.is_some());
    let Some(file) = file else { return Vec::new() };
    let named = file.files.into_iter().flatten().filter(|name| is_plain_name(name));
    named.chain([CASE_FILE, TRANSCRIPT_FILE, PLAYBACK_FILE].map(str::to_owned)).collect()
}

/// Whether twinrun wrote this file for the case beside it, as a generated model or a copy.
pub fn is_generated_case_file(path: &Path) -> bool {
    let (folder, name) = (path.with_file_name(""), path.file_name().unwrap_or_default());
    let name = name.to_string_lossy();
    // An accepted case has no manifest, but it still records how it was found.
    let is_named_by_found_case = outline(&folder).is_some_and(|file| {
        (file.signature.is_some() || file.origin.is_some())
            && file.files.is_some_and(|files| files.iter().any(|file| *file == name))
    });
    is_named_by_found_case || OwnFiles::in_folder(&folder).contains(&name)
}

/// A case without its settings and steps, if the folder holds one that can be read.
fn outline(folder: &Path) -> Option<CaseFile<IgnoredAny, IgnoredAny>> {
    let path = folder.join(CASE_FILE);
    CaseFile::parse(&path, &read_text(&path).ok()?).ok()
}

/// Whether it names a file directly in a folder, and so cannot lead out of it.
pub(super) fn is_plain_name(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|plain| plain == name)
}

/// A file that a case names. It may lie elsewhere in the user's project, since it is only read.
fn file_to_read(folder: &Path, name: &str) -> Result<PathBuf, Error> {
    let path = Path::new(name);
    if path.has_root() || path.file_name().is_none_or(|plain| plain == CASE_FILE) {
        let cause = format!("{name:?} is not the path of a model, starting at the case's folder");
        return Err(Error::file(&folder.join(CASE_FILE), cause));
    }
    Ok(folder.join(name))
}

fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<String>, Error> {
    let is_model = |path: &PathBuf| {
        let extension = path.extension().unwrap_or_default();
        extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
    };
    let models = super::entries(folder)?.into_iter().filter(is_model);
    Ok(models.filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect())
}
