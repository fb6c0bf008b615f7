//! The case that a worker is running, kept on disk so that an abort or a hang leaves it behind.
//!
//! Each worker overwrites one file of its own, and holds a lock on it. A file that nobody has locked
//! was left by a run that died. It becomes a pending case if that run aborted, not if it was killed.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::encoded::Encoded;
use super::{Corpus, Header, Status};
use crate::search::{CaseKind, Scope};
use crate::{Error, Failure, Signature};

const ABORT: &str = "abort";
const HANG: &str = "hang-in-process";
const CASE_SUFFIX: &str = ".case";

/// The subject, its planted faults and the case.
type Content = (String, Vec<String>, Encoded);

/// Whether this failure ends the process that meets it.
pub(crate) fn is_fatal(failure: &Failure) -> bool {
    failure.check == "progress" && [ABORT, HANG].contains(&failure.rule.as_str())
}

/// One worker's file. Dropping it removes it.
pub(crate) struct InFlight {
    scope: Scope,
    case: NamedTempFile,
    /// Empty until the process aborts.
    _abort_mark: AbortMark,
}

impl InFlight {
    pub fn new(corpus: &Corpus, scope: Scope) -> Result<Self, Error> {
        let folder = corpus.in_flight_folder();
        let _lock = corpus.lock()?;
        let open = || {
            fs::create_dir_all(&folder)?;
            let case = NamedTempFile::with_suffix_in(CASE_SUFFIX, &folder)?;
            case.as_file().lock()?;
            let _abort_mark = AbortMark::new(mark_of(case.path()))?;
            Ok::<_, std::io::Error>(InFlight { scope, case, _abort_mark })
        };
        open().map_err(|error| Error::file(&folder, error))
    }

    pub fn path(&self) -> &Path {
        self.case.path()
    }

    /// Notes the case that comes next. The file is not truncated, since a reader stops at its end.
    pub fn note(&mut self, case: &impl CaseKind) -> Result<(), Error> {
        let content = (&self.scope.subject, &self.scope.faults, Encoded::new(case.to_bare_parts()));
        let bytes =
            postcard::to_stdvec(&content).map_err(|error| Error::file(self.path(), error))?;
        let written = self.case.rewind().and_then(|()| self.case.write_all(&bytes));
        written.map_err(|error| Error::file(self.path(), error))
    }
}

impl Corpus {
    /// Keeps the case in a worker's file as one that hangs.
    pub(crate) fn keep_hang(
        &self,
        in_flight: &Path,
        headline: &str,
    ) -> Result<Option<PathBuf>, Error> {
        let _lock = self.lock()?;
        self.keep_in_flight(in_flight, Failure::new("progress", HANG, headline))
    }

    /// Makes the cases of aborted runs pending, and clears away the files of all dead runs.
    pub(super) fn recover_aborted(&self) -> Result<(), Error> {
        let files = self.files_of_dead_runs()?;
        if files.is_empty() {
            return Ok(());
        }
        let _lock = match self.lock() {
            Ok(lock) => lock,
            // The corpus is read-only, and the files hold nothing that must be shown.
            Err(_) if !files.iter().any(|path| has_aborted(path)) => return Ok(()),
            Err(error) => {
                let cause = format!(
                    "an aborted run left a case that cannot be made pending here ({error}); \
                     take it into another corpus with `twinrun triage --merge`"
                );
                return Err(Error::file(self.root(), cause));
            }
        };
        // List them again: before we held the corpus's lock, a starting worker's file looked dead.
        for path in self.files_of_dead_runs()? {
            if has_aborted(&path) {
                self.keep_in_flight(&path, abort_failure())?;
            }
            let _ = (fs::remove_file(mark_of(&path)), fs::remove_file(&path));
        }
        Ok(())
    }

    /// Makes the cases of aborted runs pending in another corpus. Returns their folders.
    pub(super) fn copy_aborted_to(&self, other: &Corpus) -> Result<Vec<PathBuf>, Error> {
        let aborted = self.files_of_dead_runs()?.into_iter().filter(|path| has_aborted(path));
        aborted
            .filter_map(|path| other.keep_in_flight(&path, abort_failure()).transpose())
            .collect()
    }

    fn files_of_dead_runs(&self) -> Result<Vec<PathBuf>, Error> {
        let folder = self.in_flight_folder();
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let files = fs::read_dir(&folder).map_err(|error| Error::file(&folder, error))?;
        let is_dead_runs = |path: &PathBuf| {
            path.to_string_lossy().ends_with(CASE_SUFFIX)
                && File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok())
        };
        Ok(files.filter_map(|entry| Some(entry.ok()?.path())).filter(is_dead_runs).collect())
    }

    fn keep_in_flight(&self, path: &Path, failure: Failure) -> Result<Option<PathBuf>, Error> {
        let bytes = fs::read(path).map_err(|error| Error::file(path, error))?;
        // A worker that had not begun a case has an empty file.
        let Ok((content, rest)) = postcard::take_from_bytes::<Content>(&bytes) else {
            return Ok(None);
        };
        let hash = xxhash_rust::xxh3::xxh3_64(&bytes[..bytes.len() - rest.len()]);
        let signature = Signature::new(&failure, &[format!("case-{hash:016x}").into()].into());
        let (subject, faults, case) = content;
        let folder = self.pending_folder().join(signature.folder_name(&subject));
        let header = Header {
            status: Status::Pending,
            subject: Some(subject),
            faults,
            signature: Some(signature),
            failure: Some(failure),
            ..Header::default()
        };
        case.write(&header, &folder, |_| false).map(Some)
    }

    fn in_flight_folder(&self) -> PathBuf {
        self.pending_folder().join(".running")
    }
}

fn abort_failure() -> Failure {
    let caveat = "with several threads, each one's case is kept; `repro` tells which";
    Failure::new("progress", ABORT, "the process aborted during this case")
        .with_details([caveat.to_owned()])
}

fn has_aborted(case: &Path) -> bool {
    fs::metadata(mark_of(case)).is_ok_and(|mark| mark.len() > 0)
}

fn mark_of(case: &Path) -> PathBuf {
    case.with_extension("aborted")
}

/// A file that gets a byte when the process aborts, as it does on a stack overflow too.
struct AbortMark {
    path: PathBuf,
    #[cfg(unix)]
    handler: signal_hook::SigId,
}

impl AbortMark {
    fn new(path: PathBuf) -> std::io::Result<Self> {
        Ok(AbortMark {
            #[cfg(unix)]
            handler: signal_hook::low_level::pipe::register(
                signal_hook::consts::SIGABRT,
                File::create(&path)?,
            )?,
            path,
        })
    }
}

impl Drop for AbortMark {
    fn drop(&mut self) {
        #[cfg(unix)]
        signal_hook::low_level::unregister(self.handler);
        let _ = fs::remove_file(&self.path);
    }
}
