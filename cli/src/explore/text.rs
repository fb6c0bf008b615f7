//! What `explore` prints.

use console::style;

use super::accepted::{Entry, USUAL_FILE};
use super::results::{FileResult, Item, Results, Status};
use crate::output;

/// A longer case shows only its last steps.
const MOST_STEPS: usize = 8;

/// `path:line: kind: sentence`.
pub fn headline(model: &FileResult, item: &Item) -> String {
    format!("{}:{}: {}: {}", model.path, item.line, item.kind, item.message)
}

/// The element's id, and the steps and folder of its case.
pub fn evidence(item: &Item) -> String {
    let mut text = format!("  element   {}\n", item.element);
    let steps = &item.steps;
    let first = steps.len().saturating_sub(MOST_STEPS);
    for (at, step) in steps.iter().enumerate().skip(first) {
        text += &format!("  {:<9} {}. {}\n", if at == first { "steps" } else { "" }, at + 1, step);
    }
    text.extend(
        item.case.iter().map(|folder| format!("  case      {}\n", output::quote_path(folder))),
    );
    text
}

pub fn stale(entry: &Entry) -> String {
    format!(
        "{} at {} of {} is accepted, but no longer found; remove its entry",
        entry.kind,
        entry.element,
        entry.file.display()
    )
}

/// How far a file's result can be trusted, and what it rests on.
pub fn standing(model: &FileResult) -> String {
    let mut parts = Vec::from_iter(model.rules.map(str::to_owned));
    parts.push(format!("reached {} of {}", model.reached, model.elements));
    parts.extend(model.reason.iter().map(|reason| format!("sampled because {reason}")));
    parts.extend(
        model.assumed.iter().map(|id| format!("assumed that {id} can complete, throw or escalate")),
    );
    parts
        .extend((!model.accepted.is_empty()).then(|| format!("{} accepted", model.accepted.len())));
    parts.join("; ")
}

pub fn totals(results: &Results) -> String {
    let count =
        |test: fn(&FileResult) -> bool| results.models.iter().filter(|model| test(model)).count();
    let findings: usize = results.models.iter().map(|model| model.findings.len()).sum();
    format!(
        "{} in {}: {} proved clean, {} sampled clean, {} with findings, {} refused",
        output::count(findings as u64, "finding"),
        output::count(results.models.len() as u64, "file"),
        count(|model| model.status == Status::Clean && model.proved),
        count(|model| model.status == Status::Clean && !model.proved),
        count(|model| model.status == Status::Findings),
        count(|model| model.status == Status::Refused),
    )
}

pub fn of(results: &Results) -> String {
    let mut text = String::new();
    for model in results.models.iter().filter(|model| model.status != Status::Refused) {
        let word = match (&model.status, model.proved) {
            (Status::Clean, true) => "proved",
            (Status::Clean, false) => "sampled",
            _ => "findings",
        };
        text += &format!("{word:<9} {} ({})\n", model.path, standing(model));
    }
    for model in &results.models {
        text.extend(
            model.notes.iter().map(|note| format!("note      {}\n", headline(model, note))),
        );
    }
    text.extend(results.stale.iter().map(|entry| format!("stale     {}\n", stale(entry))));
    let refusals = results.models.iter().filter(|model| model.status == Status::Refused);
    let lines = refusals.flat_map(|model| &model.reason).flat_map(|reason| reason.lines());
    text.extend(lines.map(|line| format!("refused   {line}\n")));
    text.push('\n');
    for model in &results.models {
        for item in &model.findings {
            text += &format!("{}\n{}\n", style(headline(model, item)).red().bold(), evidence(item));
        }
    }
    text += &output::failures(&results.failures, "");
    if results.models.iter().any(|model| model.proved) {
        text += &output::wrapped(
            "bounds",
            &Vec::from_iter(results.bounds.split("; ").map(str::to_owned)),
        );
    }
    text += &format!("{} ({:.1} s)\n", totals(results), results.seconds);
    if results.models.iter().any(|model| model.status == Status::Findings) {
        text += &format!(
            "Step through them with --report explore.html, or accept one in {USUAL_FILE}.\n"
        );
    }
    text
}
