//! The view of what `explore` has found.

use std::path::Path;

use super::accepted::{AcceptedFinding, USUAL_FILE};
use super::results::{Confirmation, FileResult, ReportedFinding, Results, Status};
use crate::any_case;
use crate::output::{count, one_line, quote_path};
use crate::view::{Illustration, ItemKind, ModelIllustration, ResultItem, ResultView};

/// A longer case shows only its last steps.
const MAX_STEPS_SHOWN: usize = 8;

pub fn of(results: &Results) -> ResultView {
    let Results { models, .. } = results;
    let bounds: Vec<_> = results.bounds.split("; ").map(str::to_owned).collect();
    let engine = results.subject.as_deref().unwrap_or_default();
    let with_status = |status| models.iter().filter(move |file| file.status == status);
    let explored = models.iter().filter(|file| file.status != Status::Refused);

    let mut items: Vec<_> = explored.map(|file| file_item(file, &bounds)).collect();
    for file in models {
        items.extend(
            file.findings.iter().map(|it| finding_item(ItemKind::Finding, file, it, engine)),
        );
        items.extend(file.notes.iter().map(|it| finding_item(ItemKind::Note, file, it, engine)));
        let accepted = file.accepted.iter();
        items.extend(accepted.map(|it| finding_item(ItemKind::AcceptedFinding, file, it, engine)));
    }
    items.extend(results.stale.iter().map(stale_item));
    items.extend(with_status(Status::Refused).map(refused_item));
    let flags = |case: &Path| any_case::repro_flags(case) + &results.engine_flags;
    items.extend(results.failures.iter().map(|it| ResultItem::failure(it, flags)));

    let findings: usize = models.iter().map(|file| file.findings.len()).sum();
    let proved = with_status(Status::Clean).filter(|file| file.proved).count();
    let extent = format!(
        " in {}: {proved} proved clean, {} sampled clean, {} with findings, {} refused ({:.1} s)",
        count(models.len() as u64, "file"),
        with_status(Status::Clean).count() - proved,
        with_status(Status::Findings).count(),
        with_status(Status::Refused).count(),
        results.seconds,
    );
    let mut found = count(findings as u64, "finding");
    if !results.failures.is_empty() {
        found += &format!(" and {}", count(results.failures.len() as u64, "failed case"));
    }
    let mut view = ResultView {
        subject: "explore".into(),
        count: found,
        extent,
        seconds: results.seconds,
        properties: vec![("seed", results.seed.to_string())],
        items,
        errors: Vec::from_iter(results.error.clone()),
        ..ResultView::default()
    };
    if models.iter().any(|file| file.proved) {
        view.figures.push(("bounds", bounds));
    }
    let paths: usize = models.iter().map(|file| file.paths.len()).sum();
    if paths > 0 {
        let run = format!("{} different ones run on {engine}", paths - results.paths_not_run);
        view.figures.push(("paths", vec![run]));
    }
    if results.paths_not_run > 0 {
        let paths = count(results.paths_not_run as u64, "path");
        view.shortfalls.push(format!("{paths} did not run, as the engine lacks a feature"));
    }
    if findings > 0 {
        view.advice.push(format!(
            "Step through them with --report explore.html, or accept one in {USUAL_FILE}."
        ));
    }
    view
}

fn file_item(file: &FileResult, bounds: &[String]) -> ResultItem {
    let (kind, tag, details) = match (file.status, &file.reason) {
        (Status::Clean, None) => (ItemKind::Passed, "proved", bounds.to_vec()),
        (Status::Clean, Some(reason)) => (ItemKind::Passed, "sampled", vec![reason.clone()]),
        _ => {
            let headlines = file.findings.iter().map(|finding| headline(file, finding));
            (ItemKind::FileWithFindings, "findings", headlines.collect())
        }
    };
    let at_fault = file.findings.iter().map(|finding| finding.element.clone()).collect();
    let illustration =
        ModelIllustration { subtitle: basis(file), details, at_fault, ..diagram(file) };
    ResultItem {
        kind,
        owner: file.path.clone(),
        name: tag.to_owned(),
        tag: tag.to_owned(),
        text: one_line(&format!("{} ({})", file.path, basis(file))),
        illustration: Some(Illustration::Model(Box::new(illustration))),
        ..ResultItem::default()
    }
}

fn refused_item(file: &FileResult) -> ResultItem {
    let problems = file.refusal.iter().flat_map(|refusal| &refusal.problems);
    ResultItem {
        lines: problems.map(|problem| (problem.line, problem.to_string())).collect(),
        ..ResultItem::refused_file(&file.path, file.reason.as_deref().unwrap_or_default())
    }
}

fn finding_item(
    kind: ItemKind,
    file: &FileResult,
    finding: &ReportedFinding,
    engine: &str,
) -> ResultItem {
    let illustration = ModelIllustration {
        subtitle: format!("{}:{}", file.path, finding.line),
        details: Vec::from_iter(finding.reason.clone()),
        at_fault: vec![finding.element.clone()],
        case: finding.run.clone(),
        steps: finding.steps.clone(),
        ..diagram(file)
    };
    ResultItem {
        kind,
        owner: file.path.clone(),
        name: format!("{} at {}", finding.kind, finding.element),
        tag: finding.kind.to_string(),
        message: finding.message.clone(),
        text: match kind {
            ItemKind::Finding => {
                format!("{}\n{}", headline(file, finding), evidence(finding, engine))
            }
            ItemKind::Note => headline(file, finding),
            _ => String::new(),
        },
        command: Some(file.command.clone()),
        lines: vec![(finding.line, finding.message.clone())],
        illustration: Some(Illustration::Model(Box::new(illustration))),
    }
}

fn stale_item(AcceptedFinding { file, kind, element, .. }: &AcceptedFinding) -> ResultItem {
    let file = file.display().to_string();
    let message =
        format!("{kind} at {element} of {file} is accepted, but no longer found; remove its entry");
    ResultItem {
        kind: ItemKind::Stale,
        owner: file,
        tag: "stale".into(),
        text: one_line(&message),
        lines: vec![(1, message)],
        ..ResultItem::default()
    }
}

fn diagram(file: &FileResult) -> ModelIllustration {
    let (model, unreached) = (file.model.clone(), file.unreached.clone());
    ModelIllustration { model, unreached, ..ModelIllustration::default() }
}

/// `path:line: kind: sentence`.
fn headline(file: &FileResult, finding: &ReportedFinding) -> String {
    one_line(&format!("{}:{}: {}: {}", file.path, finding.line, finding.kind, finding.message))
}

/// The element's id, the steps and the folder of its case, and what the engine has made of that.
fn evidence(finding: &ReportedFinding, engine: &str) -> String {
    let mut text = format!("  element   {}\n", finding.element);
    let first = finding.steps.len().saturating_sub(MAX_STEPS_SHOWN);
    for (index, step) in finding.steps.iter().enumerate().skip(first) {
        let title = if index == first { "steps" } else { "" };
        text += &format!("  {title:<9} {}. {}\n", index + 1, one_line(step));
    }
    if let Some(folder) = &finding.case {
        text += &format!("  case      {}\n", quote_path(folder));
    }
    if let Some(confirmation) = finding.confirmation {
        let verdict = match confirmation {
            Confirmation::Agrees => "agrees",
            Confirmation::Disagrees => "ends this case in another state",
            Confirmation::Unsupported => "cannot run this case",
        };
        text += &format!("  engine    {} {verdict}\n", one_line(engine));
    }
    text
}

/// What a file's result rests on, and so how far it can be trusted.
fn basis(file: &FileResult) -> String {
    let mut parts = Vec::from_iter(file.rules.map(str::to_owned));
    parts.push(format!("reached {} of {}", file.reached, file.elements));
    if let Some(reason) = file.reason.as_ref().filter(|_| file.status == Status::Clean) {
        parts.push(format!("sampled because {reason}"));
    }
    if !file.assumed.is_empty() {
        parts.push(format!(
            "assumed {}",
            Vec::from_iter(file.assumed.iter().map(|id| id.as_str())).join(", ")
        ));
    }
    if file.team_rules > 0 {
        parts.push(format!("{} checked", count(file.team_rules as u64, "rule")));
    }
    if let Some(tests) = file.tests.as_ref().filter(|tests| tests.file.is_some()) {
        let covered = tests.flows - tests.uncovered.len();
        parts.push(format!(
            "{} for {covered} of {} flows",
            count(tests.count as u64, "test"),
            tests.flows
        ));
    }
    if !file.accepted.is_empty() {
        parts.push(format!("{} accepted", file.accepted.len()));
    }
    parts.join("; ")
}
