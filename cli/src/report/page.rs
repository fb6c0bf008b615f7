//! A result as one HTML file that needs nothing else.

use std::collections::BTreeMap;

use serde::Serialize;
use twinrun::Error;
use twinrun_core::runner::Summary;

use super::entry::ReportEntry;
use crate::view::{ItemKind, ResultView};

const SHELL: &str = include_str!("assets/page.html");
const STYLE: &str = include_str!("assets/page.css");
/// They become one script without their imports, so each comes after those that it imports.
const SCRIPTS: [&str; 10] = [
    include_str!("assets/dom.js"),
    include_str!("assets/shapes.js"),
    include_str!("assets/viewport.js"),
    include_str!("assets/diagram.js"),
    include_str!("assets/log.js"),
    include_str!("assets/player.js"),
    include_str!("assets/coverage.js"),
    include_str!("assets/address.js"),
    include_str!("assets/list.js"),
    include_str!("assets/page.js"),
];

/// What a page shows. `assets/types.d.ts` says the same to its scripts.
#[derive(Serialize)]
struct Page {
    title: String,
    /// A few words each, beside the title.
    facts: Vec<String>,
    entries: Vec<ReportEntry>,
    run: Option<Coverage>,
}

/// What a run covered and missed.
#[derive(Serialize)]
struct Coverage {
    cases: u64,
    median_elements: usize,
    median_steps: usize,
    abstained: Vec<String>,
    ended_at_known_bugs: Vec<String>,
    checks: BTreeMap<String, u64>,
    checks_not_run: Vec<String>,
    features: BTreeMap<String, u64>,
}

/// Users' text reaches the page only as JSON, which its scripts put only into text nodes.
pub fn page(view: &ResultView) -> Result<String, Error> {
    let json = serde_json::to_string(&Page::of(view));
    let json = json.map_err(|error| Error::Unusable(error.to_string()))?;
    // Without a `<`, nothing can end the element that holds the JSON.
    let json = json.replace('<', "\\u003c");
    let lines = SCRIPTS.iter().flat_map(|script| script.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    Ok(SHELL.replace("/*STYLE*/", STYLE).replace("/*SCRIPTS*/", &script).replace("/*DATA*/", &json))
}

impl Page {
    fn of(view: &ResultView) -> Self {
        let mut items: Vec<_> = view.items.iter().collect();
        items.sort_by_key(|item| {
            (!item.kind.fails(), item.kind, (item.kind == ItemKind::Failure).then_some(&item.name))
        });
        let mut entries: Vec<_> = items.into_iter().filter_map(ReportEntry::of_item).collect();
        let reasons = [&view.shortfalls[..], &view.errors].concat();
        if !reasons.is_empty() {
            entries.insert(0, ReportEntry::of_shortfalls(reasons));
        }
        number_repeated_ids(&mut entries);
        let mut facts = figure(view, "subject");
        facts.push(view.extent.trim().to_owned());
        facts.retain(|fact| !fact.is_empty());
        let run = view.run.as_ref().map(|summary| Coverage::of(summary, view));
        Page { title: view.verdict().to_owned(), facts, entries, run }
    }
}

impl Coverage {
    fn of(summary: &Summary, view: &ResultView) -> Self {
        Coverage {
            cases: summary.cases,
            median_elements: summary.median_elements,
            median_steps: summary.median_steps,
            abstained: figure(view, "abstained"),
            ended_at_known_bugs: figure(view, "ended"),
            checks: summary.checks.clone(),
            checks_not_run: summary.checks_not_run.clone(),
            features: summary.coverage.clone(),
        }
    }
}

/// Gives entries that would share an id a number each, from the second on.
fn number_repeated_ids(entries: &mut [ReportEntry]) {
    let mut counts = BTreeMap::new();
    for entry in entries {
        let count = *counts.entry(entry.id.clone()).and_modify(|it| *it += 1).or_insert(1);
        if count > 1 {
            entry.id += &format!(" {count}");
        }
    }
}

fn figure(view: &ResultView, wanted: &str) -> Vec<String> {
    let figure = view.figures.iter().find(|(title, _)| *title == wanted);
    figure.map(|(_, list)| list.clone()).unwrap_or_default()
}
