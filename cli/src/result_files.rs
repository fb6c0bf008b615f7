//! The files that a command writes its result to: JUnit XML, Markdown, SARIF and an HTML page.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use twinrun::Error;
use twinrun::user_models::is_input_name;
use twinrun_core::corpus::CASE_FILE;
use twinrun_core::output::{is_stream, write_whole};

use crate::view::{self, ResultView};
use crate::{Outcome, report, settings_file};

/// How much of an existing file is read to learn its kind.
const MAX_SNIFFED_BYTES: u64 = 1024;

#[derive(clap::Args, Clone, Default)]
pub struct ResultFiles {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the result as Markdown, as for a job summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    #[arg(skip)]
    page: Option<PathBuf>,
    #[arg(skip)]
    sarif: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Junit,
    Markdown,
    Sarif,
    Page,
}

impl ResultFiles {
    pub fn with_page(&self, page: Option<PathBuf>) -> Self {
        ResultFiles { page, ..self.clone() }
    }

    pub fn with_sarif(self, sarif: Option<PathBuf>) -> Self {
        ResultFiles { sarif, ..self }
    }

    /// Does a command's work and writes its result, however the work ends.
    pub fn write_result_of(
        &self,
        work: impl FnOnce() -> Result<ResultView, Error>,
    ) -> Result<Outcome, Error> {
        self.refuse_other_files()?;
        let for_ci = || self.files().filter(|(_, format)| *format != Format::Page);
        // A kill or a hang must not leave an earlier run's pass for a CI system to read.
        let unfinished = ResultView::of_error("twinrun was stopped before it had a result".into());
        for (path, format) in for_ci().filter(|(path, _)| !is_stream(path)) {
            let _ = format.write(path, &unfinished);
        }
        let (mut view, files): (_, Vec<_>) = match work() {
            Ok(view) => (view, self.files().collect()),
            Err(error) => (ResultView::of_error(error.to_string()), for_ci().collect()),
        };
        for (path, format) in files {
            let written = format.write(path, &view);
            view.note_error(written);
        }
        Ok(view.conclude())
    }

    /// Writes a result that is at hand.
    pub fn write(&self, view: &ResultView) -> Result<(), Error> {
        self.refuse_other_files()?;
        self.files().try_for_each(|(path, format)| format.write(path, view))
    }

    /// The page comes first, so that the files for CI can tell of an error in writing it.
    fn files(&self) -> impl Iterator<Item = (&Path, Format)> {
        let ResultFiles { page, markdown, junit, sarif } = self;
        let all = [
            (page, Format::Page),
            (markdown, Format::Markdown),
            (sarif, Format::Sarif),
            (junit, Format::Junit),
        ];
        all.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    /// With an output's name forgotten, as in `--report *.bpmn`, its flag takes the first input.
    fn refuse_other_files(&self) -> Result<(), Error> {
        let mut taken = Vec::new();
        for (path, format) in self.files().filter(|(path, _)| path.is_dir() || !is_stream(path)) {
            let is_input = is_input_name(path)
                || path.ends_with(CASE_FILE)
                || path.ends_with(settings_file::FILE_NAME);
            if is_input || !format.may_replace(path) {
                let cause = format!("it is not {}, so it stays; name another file", format.name());
                return Err(Error::file(path, cause));
            }
            let place = path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
            if taken.contains(&place) {
                return Err(Error::file(path, "two flags name it; give each a file of its own"));
            }
            taken.push(place);
        }
        Ok(())
    }
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Format::Junit => "JUnit XML",
            Format::Markdown => "a summary by twinrun",
            Format::Sarif => "SARIF",
            Format::Page => "a page by twinrun",
        }
    }

    /// Whether nothing is at the path, or an empty file, or an earlier result in this format.
    fn may_replace(self, path: &Path) -> bool {
        let mut start = Vec::new();
        let read =
            File::open(path).and_then(|it| it.take(MAX_SNIFFED_BYTES).read_to_end(&mut start));
        if read.is_err() {
            return !path.exists();
        }
        let start = String::from_utf8_lossy(&start);
        let start = start.trim();
        let is_of_format = match self {
            Format::Junit => {
                let mut tags = start.split('<').skip(1).filter(|tag| !tag.starts_with('?'));
                start.starts_with('<') && tags.next().is_some_and(|it| it.starts_with("testsuite"))
            }
            Format::Markdown => start.starts_with(view::MARKDOWN_HEADING),
            Format::Sarif => start.starts_with('{') && start.contains("sarif-2.1.0"),
            Format::Page => {
                start.starts_with("<!doctype html>") && start.contains("<title>twinrun</title>")
            }
        };
        start.is_empty() || is_of_format
    }

    fn write(self, path: &Path, view: &ResultView) -> Result<(), Error> {
        let text = match self {
            Format::Junit => view.junit().map_err(|error| Error::file(path, error))?,
            Format::Markdown => view.markdown(),
            Format::Sarif => view.sarif(),
            Format::Page => report::page(view)?,
        };
        write_whole(path, text.as_bytes())
    }
}
