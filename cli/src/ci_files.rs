//! A run's result as files for a CI system.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use twinrun::Error;
use twinrun::runner::{Found, Summary};

use crate::output;

#[derive(clap::Args)]
pub struct CiFiles {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the result as Markdown, as for a job summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl CiFiles {
    pub fn write(&self, summary: &Summary) -> Result<(), Error> {
        self.junit.iter().try_for_each(|path| write_junit(path, junit(summary)))?;
        self.markdown.iter().try_for_each(|path| write_file(path, markdown(summary)))
    }
}

/// Writes a file, and the folders that lead to it.
pub fn write_file(path: &Path, text: impl AsRef<[u8]>) -> Result<(), Error> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder.and_then(|()| std::fs::write(path, text)).map_err(|error| Error::file(path, error))
}

pub fn write_junit(path: &Path, suite: TestSuite) -> Result<(), Error> {
    let mut report = Report::new("twinrun");
    report.add_test_suite(suite);
    write_file(path, report.to_string().map_err(|error| Error::file(path, error))?)
}

/// The status of a JUnit test that has failed.
pub fn failed(message: &str, description: String) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_message(message).set_description(description);
    status
}

/// One test for each failure, and one for each check that has none.
fn junit(summary: &Summary) -> TestSuite {
    let mut suite = TestSuite::new(summary.subject.as_str());
    suite.set_time(Duration::from_secs_f64(summary.seconds));
    suite.add_property(("seed", summary.seed.to_string().as_str()));
    suite.add_property(("cases", summary.cases.to_string().as_str()));
    let mut add = |check: &str, name: &str, status| {
        let mut test = TestCase::new(name, status);
        test.set_classname(check);
        suite.add_test_case(test);
    };
    let skipped = |why: &str| {
        let mut status = TestCaseStatus::skipped();
        status.set_message(why);
        status
    };
    for found in &summary.failures {
        let status = failed(&found.headline, with_folder(found));
        add(&found.check, &found.signature.to_string(), status);
    }
    for found in &summary.known {
        add(&found.check, &found.signature.to_string(), skipped("a known bug"));
    }
    for (check, &cases) in &summary.checks {
        if !summary.failures.iter().any(|found| found.check == *check) {
            let status =
                if cases > 0 { TestCaseStatus::success() } else { skipped("no case for it") };
            add(check, check, status);
        }
    }
    for check in &summary.checks_not_run {
        add(check, check, skipped("the subject does not support it"));
    }
    suite
}

/// All of a case's text goes into indented code blocks, where Markdown reads nothing as markup.
fn markdown(summary: &Summary) -> String {
    let block = |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
    let failures = output::count(summary.failures.len() as u64, "distinct failure");
    let (cases, seed) = (output::count(summary.cases, "case"), summary.seed);
    let mut text = format!("## twinrun: {failures} in {cases}, seed {seed}\n\n");
    text += &block(&output::figures(summary));
    for (number, found) in (1..).zip(&summary.failures) {
        let _ = write!(text, "\n### Failure {number}\n\n{}", block(&with_folder(found)));
    }
    text
}

fn with_folder(found: &Found) -> String {
    let folder = found.case.as_ref().map(|folder| format!("\n  kept in {}\n", folder.display()));
    found.screen.clone() + &folder.unwrap_or_default()
}
