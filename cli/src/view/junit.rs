//! A result as JUnit XML.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::{ItemKind, ResultItem, ResultView};
use crate::output::defused;

impl ResultView {
    /// A test for each item that passed or failed, a skipped one for each note, and an error for each reason why it is no pass.
    pub fn junit(&self) -> Result<String, SerializeError> {
        let mut suite = TestSuite::new(safe(&self.subject));
        suite.set_time(Duration::try_from_secs_f64(self.seconds).unwrap_or_default());
        for (name, value) in &self.properties {
            suite.add_property((*name, safe(value).as_str()));
        }
        let mut add = |owner: &str, name: &str, status| {
            let mut test = TestCase::new(safe(name), status);
            test.set_classname(safe(owner));
            suite.add_test_case(test);
        };
        for item in &self.items {
            if let Some(status) = status(item) {
                add(&item.owner, &item.name, status);
            }
        }
        for sentence in self.shortfalls.iter().chain(&self.errors) {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(safe(sentence));
            add("twinrun", sentence.lines().next().unwrap_or_default(), status);
        }
        let mut report = Report::new("twinrun");
        report.add_test_suite(suite);
        report.to_string()
    }
}

fn status(item: &ResultItem) -> Option<TestCaseStatus> {
    let mut status = match item.kind {
        ItemKind::Passed => return Some(TestCaseStatus::success()),
        ItemKind::KnownBug | ItemKind::Skipped | ItemKind::Note => TestCaseStatus::skipped(),
        kind if kind.fails() => {
            let mut failure = TestCaseStatus::non_success(NonSuccessKind::Failure);
            failure.set_description(safe(&item.plain_screen()));
            failure
        }
        _ => return None,
    };
    status.set_message(safe(&item.message));
    Some(status)
}

/// Jobs print the file into their logs, and XML cannot hold these two characters.
fn safe(text: &str) -> String {
    defused(text, false).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
