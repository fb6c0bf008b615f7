//! `twinrun triage`.

mod list;
mod merge;
mod review;

pub use list::Backlog;

use std::path::{Path, PathBuf};

use twinrun::Error;
use twinrun_core::corpus::{CASE_FILE, Corpus, Status, folder_of};

use crate::any_case;
use crate::result_files::ResultFiles;
use crate::settings_file::DEFAULT_CORPUS;
use crate::{Outcome, output};

/// Review pending failures: accept, reject or skip each; or merge the corpora of several shards
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action"), after_help = "\
Examples:
  twinrun triage                                    review each pending failure, by key
  twinrun triage --list
  twinrun triage --accept replay-jobs-1a2b3c        it is fixed, and must pass from now on
  twinrun triage --accept --known 'see ticket 12'   all pending failures are known bugs
  twinrun triage --merge shard-1 shard-2 --junit junit.xml

Exits with 1 while a failure is pending; --accept and --reject exit with 0.
A merge with no failure exits with 2 if a shard is missing or did not end.")]
pub struct Args {
    /// The corpus
    #[arg(long, value_name = "DIR", default_value = DEFAULT_CORPUS)]
    corpus: PathBuf,
    /// List the pending failures; the default where there is no terminal
    #[arg(long, group = "action")]
    list: bool,
    /// Accept these cases, or all pending ones, as fixed: they must pass from now on
    #[arg(long, value_name = "CASE", num_args = 0.., group = "action")]
    accept: Option<Vec<PathBuf>>,
    /// Accept them as known bugs instead, with this note: they do not fail a run
    #[arg(long, value_name = "NOTE", requires = "accept")]
    known: Option<String>,
    /// Delete these pending cases, or all
    #[arg(long, value_name = "CASE", num_args = 0.., group = "action")]
    reject: Option<Vec<PathBuf>>,
    /// Take in the pending failures and the summaries of these corpora
    #[arg(long, value_name = "DIR", num_args = 1.., group = "action")]
    merge: Vec<PathBuf>,
    #[command(flatten)]
    result_files: ResultFiles,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let corpus = Corpus::new(&args.corpus);
    if !args.merge.is_empty() {
        return args.result_files.write_result_of(|| {
            merge::merge(&corpus, &args.merge)?;
            Ok(Backlog::of(&corpus)?.print(true, json))
        });
    }
    if !args.corpus.is_dir() {
        return Err(Error::file(&args.corpus, "no such corpus; name one with --corpus"));
    }
    if let Some(names) = &args.accept {
        let folders = select(&corpus, names, corpus.accepted()?)?;
        settle("accepted", &folders, json, |folder| accept(&corpus, folder, args.known.clone()))
    } else if let Some(names) = &args.reject {
        let folders = select(&corpus, names, Vec::new())?;
        settle("rejected", &folders, json, |it| corpus.reject(it).map(|()| it.to_owned()))
    } else if args.list || json || !review::is_possible() {
        list(&corpus, &args.result_files, json)
    } else {
        review::main(&corpus)
    }
}

/// Accepts or rejects each case and prints where it is now. An error does not stop the others.
fn settle(
    decision: &str,
    folders: &[PathBuf],
    json: bool,
    decide: impl Fn(&Path) -> Result<PathBuf, Error>,
) -> Result<Outcome, Error> {
    let (mut settled, mut outcome) = (Vec::new(), Outcome::Clean);
    for folder in folders {
        match decide(folder) {
            Ok(folder) => settled.push(folder),
            Err(error) => {
                output::warn(&format!("error: {error}"));
                outcome = Outcome::Inconclusive;
            }
        }
    }
    let line = |folder: &PathBuf| {
        let has_leftovers = folder.exists() && !folder.join(CASE_FILE).exists();
        let remark = if has_leftovers { "; your own files in its folder stay" } else { "" };
        format!("{decision} {}{remark}\n", output::quote_path(folder))
    };
    if json {
        output::print_json(&serde_json::json!({ decision: settled }))?;
    } else if folders.is_empty() {
        output::print("nothing is pending\n")?;
    } else {
        output::print(&settled.iter().map(line).collect::<String>())?;
    }
    Ok(outcome)
}

/// A list says what is pending, so what the latest run left unchecked does not change its status.
fn list(corpus: &Corpus, result_files: &ResultFiles, json: bool) -> Result<Outcome, Error> {
    let mut view = Backlog::of(corpus)?.print(false, json);
    view.note_error(result_files.write(&view));
    view.shortfalls.clear();
    Ok(view.conclude())
}

/// Accepts a case as a known bug if there is a note, else as fixed.
fn accept(corpus: &Corpus, folder: &Path, known: Option<String>) -> Result<PathBuf, Error> {
    // A case that cannot be read would stop every later run.
    any_case::read(folder)?;
    let status = if known.is_some() { Status::Known } else { Status::Fixed };
    corpus.accept(folder, status, known)
}

/// The cases with these names or paths, among the pending ones and `others`; else all pending.
fn select(corpus: &Corpus, names: &[PathBuf], others: Vec<PathBuf>) -> Result<Vec<PathBuf>, Error> {
    let pending = corpus.pending()?;
    if names.is_empty() {
        return Ok(pending);
    }
    let all = [pending, others].concat();
    let find = |name: &PathBuf| {
        let path = folder_of(name).canonicalize().ok();
        let by_path =
            all.iter().find(|folder| path.is_some() && folder.canonicalize().ok() == path);
        let by_name = || all.iter().find(|folder| folder.file_name() == Some(name.as_os_str()));
        let cause = format!(
            "no such pending case in {}; see `twinrun triage --list`",
            corpus.root().display()
        );
        by_path.or_else(by_name).cloned().ok_or_else(|| Error::file(name, cause))
    };
    let mut folders = names.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    folders.sort();
    folders.dedup();
    Ok(folders)
}
