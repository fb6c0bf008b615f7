//! The results of `explore` for a CI system.

use quick_junit::{TestCase, TestCaseStatus, TestSuite};

use super::results::{Results, Status};
use super::text;
use crate::ci_files::failed;

/// A test for each finding, and one for each file without any.
pub fn junit(results: &Results) -> TestSuite {
    let mut suite = TestSuite::new("explore");
    let mut add = |path: &str, name: &str, failure: Option<(&str, String)>| {
        let status =
            failure.map_or(TestCaseStatus::success(), |(message, text)| failed(message, text));
        let mut test = TestCase::new(name, status);
        test.set_classname(path);
        suite.add_test_case(test);
    };
    for model in &results.models {
        match model.status {
            Status::Clean => {
                add(&model.path, if model.proved { "proved" } else { "sampled" }, None)
            }
            Status::Refused => add(
                &model.path,
                "deploys",
                Some(("it is refused", model.reason.clone().unwrap_or_default())),
            ),
            Status::Findings => {}
        }
        for item in &model.findings {
            let description = format!("{}\n{}", text::headline(model, item), text::evidence(item));
            add(
                &model.path,
                &format!("{} at {}", item.kind, item.element),
                Some((&item.message, description)),
            );
        }
    }
    for found in &results.failures {
        add("engine", &found.signature.to_string(), Some((&found.headline, found.screen.clone())));
    }
    suite
}

/// A workflow command. Labels and paths are escaped, so that none can start another.
fn annotation(level: &str, path: &str, line: u32, title: &str, message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    format!(
        "::{level} file={},line={},title={}::{}\n",
        property(path),
        line.max(1),
        property(title),
        data(message)
    )
}

pub fn annotations(results: &Results) -> String {
    let mut lines = String::new();
    for model in &results.models {
        for (level, items) in [("error", &model.findings), ("notice", &model.notes)] {
            lines.extend(items.iter().map(|it| {
                annotation(level, &model.path, it.line, &it.kind.to_string(), &it.message)
            }));
        }
        let problems = model.refusal.iter().flat_map(|refusal| &refusal.problems);
        lines.extend(
            problems
                .map(|it| annotation("error", &model.path, it.line, "refused", &it.to_string())),
        );
    }
    let stale = results.stale.iter();
    lines.extend(
        stale.map(|it| {
            annotation("warning", &it.file.to_string_lossy(), 1, "stale", &text::stale(it))
        }),
    );
    lines
}
