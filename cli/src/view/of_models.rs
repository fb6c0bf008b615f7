//! The view of a run on users' models.

use std::path::Path;

use twinrun::user_models::{FileCoverage, FileStatus, ModelsSummary};
use twinrun_bpmn::ElementId;
use twinrun_core::runner::Summary;

use super::{ItemKind, ResultItem, ResultView};
use crate::output::{count, one_line};

/// The most elements that a file's line names. The JSON has them all.
const MAX_NAMED_ELEMENTS: usize = 6;

impl ResultView {
    /// The run's own view, with a line for each file and the refused ones last.
    pub fn of_models(result: &ModelsSummary, flags_of: impl Fn(&Path) -> String) -> Self {
        // Users' files need not have every kind of element, so a list of those missed is noise.
        let summary = Summary { coverage: Default::default(), ..result.summary.clone() };
        let mut view = ResultView::of_run(&summary, flags_of);
        let (refused, others): (Vec<_>, Vec<_>) =
            result.models.iter().partition(|file| file.status == FileStatus::Refused);
        view.items.extend(others.iter().chain(&refused).map(|file| item(file)));
        view.shortfalls.extend(result.shortfall());

        let ran = count(others.iter().filter(|file| file.cases > 0).count() as u64, "file");
        let reached: usize = others.iter().map(|file| file.reached).sum();
        let elements: usize = others.iter().map(|file| file.elements).sum();
        let totals = format!(
            "{ran} ran and reached {reached} of {elements} flow nodes; {} refused",
            refused.len()
        );
        view.figures.insert(1, ("files", vec![totals]));
        if !refused.is_empty() {
            view.count = format!("{} refused, {}", count(refused.len() as u64, "file"), view.count);
        }
        view
    }
}

fn item(file: &FileCoverage) -> ResultItem {
    let reason = file.reason.clone().unwrap_or_default();
    if file.status == FileStatus::Refused {
        return ResultItem::refused_file(&file.path, &reason);
    }
    let mut lines = vec![format!("{} ({})", one_line(&file.path), file.rules.unwrap_or_default())];
    if file.cases == 0 {
        lines.push(reason.clone());
    } else if !file.unreached.is_empty() {
        lines.push(format!("not reached: {}", names(&file.unreached)));
    }
    if !file.stopped.is_empty() {
        let stopped = names(&file.stopped);
        lines.push(format!("every run stopped at an incident at: {stopped}; see twinrun explore"));
    }
    if !file.assumed.is_empty() {
        lines.push(format!("assumed to complete, throw or escalate: {}", names(&file.assumed)));
    }
    if file.failed_cases > 0 {
        lines.push(format!("the engine failed in {}", count(file.failed_cases, "case")));
    }
    ResultItem {
        kind: match (file.cases, file.failed_cases) {
            (0, _) => ItemKind::Skipped,
            (_, 0) => ItemKind::Passed,
            _ => ItemKind::FileWithFindings,
        },
        owner: file.path.clone(),
        name: "runs".into(),
        tag: format!("{}/{}", file.reached, file.elements),
        message: reason,
        text: lines.join("\n"),
        ..ResultItem::default()
    }
}

fn names(ids: &[ElementId]) -> String {
    let named: Vec<_> = ids.iter().take(MAX_NAMED_ELEMENTS).map(ElementId::as_str).collect();
    named.join(", ") + if ids.len() > MAX_NAMED_ELEMENTS { ", ..." } else { "" }
}
