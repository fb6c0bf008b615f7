//! The results of `explore` as an HTML page.

use super::results::{FileResult, Item, Results, Status};
use super::text;
use crate::output;
use crate::report::{Entry, File, Page};

pub fn of(results: &Results) -> Page {
    let all = |group, items: fn(&FileResult) -> &Vec<Item>| {
        results
            .models
            .iter()
            .flat_map(move |model| items(model).iter().map(move |item| of_item(group, model, item)))
    };
    let mut entries: Vec<_> = all("Findings", |model| &model.findings).collect();
    let title = match entries.len() {
        0 => "No findings".to_owned(),
        count => output::count(count as u64, "finding"),
    };
    entries
        .extend(all("Notes", |model| &model.notes).chain(all("Accepted", |model| &model.accepted)));
    entries.extend(results.models.iter().map(|model| of_file(model, &results.bounds)));
    Page { title, facts: vec![text::totals(results)], entries, run: None }
}

/// The file's own diagram, with these findings and its unreached elements marked.
fn diagram<'a>(model: &FileResult, items: impl IntoIterator<Item = &'a Item>) -> Option<File> {
    let findings = items.into_iter().map(|item| item.element.clone()).collect();
    Some(File { findings, unreached: model.unreached.clone(), ..File::new(model.model.as_ref()?) })
}

fn of_item(group: &str, model: &FileResult, item: &Item) -> Entry {
    let mut entry = item.run.as_ref().map(|case| Entry::of_case(case, None)).unwrap_or_default();
    entry.files.splice(..entry.files.len().min(1), diagram(model, [item]));
    Entry {
        group: group.to_owned(),
        tag: item.kind.to_string(),
        headline: item.message.clone(),
        subtitle: format!("{}:{}", model.path, item.line),
        command: Some(format!("twinrun explore {}", output::quote(&model.path))),
        steps: item.steps.clone(),
        failing_step: item.run.as_ref().map(|case| case.steps.len()),
        ..entry
    }
}

fn of_file(model: &FileResult, bounds: &str) -> Entry {
    let (tag, lines) = match (&model.status, &model.reason) {
        (Status::Refused, reason) => {
            ("refused", reason.iter().flat_map(|it| it.lines()).map(str::to_owned).collect())
        }
        (Status::Findings, _) => {
            ("findings", model.findings.iter().map(|item| text::headline(model, item)).collect())
        }
        (Status::Clean, Some(reason)) => ("sampled", vec![reason.clone()]),
        (Status::Clean, None) => ("proved", bounds.split("; ").map(str::to_owned).collect()),
    };
    Entry {
        group: "Files".to_owned(),
        tag: tag.to_owned(),
        headline: model.path.clone(),
        subtitle: if model.status == Status::Refused {
            String::new()
        } else {
            text::standing(model)
        },
        sections: vec![(tag.to_owned(), lines)],
        files: Vec::from_iter(diagram(model, &model.findings)),
        ..Entry::default()
    }
}
