//! One HTML file that needs nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Serialize;
use twinrun::Error;
use twinrun::runner::Summary;

use super::Entry;

const SHELL: &str = include_str!("assets/page.html");
const STYLE: &str = include_str!("assets/page.css");
/// They become one script without their imports, so each comes after those that it imports.
const SCRIPTS: [&str; 6] = [
    include_str!("assets/dom.js"),
    include_str!("assets/shapes.js"),
    include_str!("assets/diagram.js"),
    include_str!("assets/player.js"),
    include_str!("assets/coverage.js"),
    include_str!("assets/page.js"),
];

/// What a page shows. `assets/types.d.ts` says the same to its scripts.
#[derive(Serialize)]
pub struct Page {
    pub title: String,
    /// A few words each, beside the title.
    pub facts: Vec<String>,
    pub entries: Vec<Entry>,
    pub run: Option<Coverage>,
}

/// What a run covered and missed.
#[derive(Serialize)]
pub struct Coverage {
    cases: u64,
    median_elements: usize,
    median_steps: usize,
    reference_abstained: u64,
    checks: BTreeMap<String, u64>,
    checks_not_run: Vec<String>,
    features: BTreeMap<String, u64>,
}

impl From<&Summary> for Coverage {
    fn from(summary: &Summary) -> Self {
        Coverage {
            cases: summary.cases,
            median_elements: summary.median_elements,
            median_steps: summary.median_steps,
            reference_abstained: summary.reference_abstained,
            checks: summary.checks.clone(),
            checks_not_run: summary.checks_not_run.clone(),
            features: summary.coverage.clone(),
        }
    }
}

impl Page {
    /// Users' text reaches the page only as JSON, which its scripts put only into text nodes.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let json = serde_json::to_string(self).map_err(|error| Error::file(path, error))?;
        // Without a `<`, nothing can end the element that holds the JSON.
        let json = json.replace('<', "\\u003c");
        let lines = SCRIPTS.iter().flat_map(|script| script.split_inclusive('\n'));
        let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
        let page = SHELL.replace("/*STYLE*/", STYLE).replace("/*SCRIPTS*/", &script);
        let write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, page.replace("/*DATA*/", &json))
        };
        write().map_err(|error| Error::file(path, error))
    }
}
