//! The failures that wait for triage, a line each.

use twinrun::Error;
use twinrun_core::corpus::{Corpus, LatestRun, Status, read_header};
use twinrun_core::runner::{Found, Summary};

use crate::any_case::{self, name_of};
use crate::output;
use crate::view::ResultView;

/// What a corpus holds now, with the figures of its latest run.
pub struct Backlog {
    /// Its failures are the pending ones, and the accepted cases that failed in that run.
    pub summary: Summary,
    pub shortfalls: Vec<String>,
    /// The runs of a merge whose figures are not in the summary.
    pub other_runs: Vec<String>,
    /// An error for each pending case that cannot be read.
    pub errors: Vec<String>,
}

impl Backlog {
    pub fn of(corpus: &Corpus) -> Result<Self, Error> {
        let LatestRun { mut summary, gaps, mut shortfalls, other_runs } = corpus.latest_run()?;
        let is_accepted =
            |found: &Found| found.case.as_ref().is_some_and(|it| corpus.is_accepted(it));
        summary.failures.retain(is_accepted);
        let mut errors = Vec::new();
        for folder in corpus.pending()? {
            match any_case::read(&folder) {
                Ok(case) => summary.failures.extend(case.found(&folder)),
                Err(error) => errors.push(error.to_string()),
            }
        }
        // A case that was accepted as fixed or rejected since that run is settled.
        summary.no_longer_failing.retain(|folder| {
            read_header(folder).is_ok_and(|(_, header)| header.status != Status::Fixed)
        });
        if !summary.failures.is_empty() {
            shortfalls.clear();
        }
        Ok(Backlog { summary, shortfalls: [gaps, shortfalls].concat(), other_runs, errors })
    }

    pub fn view(&self) -> ResultView {
        let mut view = ResultView {
            shortfalls: self.shortfalls.clone(),
            errors: self.errors.clone(),
            ..ResultView::of_run(&self.summary, any_case::repro_flags)
        };
        if self.summary.shards.is_empty() {
            (view.run, view.extent, view.figures) = Default::default();
        }
        let left_out = self.other_runs.iter().map(|run| format!("the figures of {run}"));
        view.figures.push(("left out", left_out.collect()));
        view
    }

    /// Prints it, with the figures if they are wanted.
    pub fn print(&self, wants_figures: bool, json: bool) -> ResultView {
        let mut view = self.view();
        if json {
            view.print(Some(&self.summary));
            return view;
        }
        let mut text = if wants_figures { view.figures_text() } else { String::new() };
        text += &self.lines();
        text.extend(view.advice.iter().map(|sentence| format!("{sentence}\n")));
        text += &match self.summary.failures.len() as u64 {
            0 if wants_figures && !view.shortfalls.is_empty() => format!("{}\n", view.verdict()),
            0 if view.advice.is_empty() && view.errors.is_empty() => "nothing is pending\n".into(),
            0 => String::new(),
            failures => format!(
                "{} to look at: run `twinrun triage` in a terminal, or `twinrun report`\n",
                output::count(failures, "failure")
            ),
        };
        view.note_error(output::print(&text));
        view
    }

    fn lines(&self) -> String {
        let failures = &self.summary.failures;
        let name = |found: &Found| found.case.as_deref().map(name_of).unwrap_or_default();
        let width = failures.iter().map(|found| name(found).len()).max().unwrap_or(0);
        let has_nodes = failures.iter().any(|found| found.elements > 0);
        let line = |found: &Found| {
            let (name, Found { elements, steps, headline, .. }) = (name(found), found);
            let nodes = if has_nodes { format!("{elements:>2} nodes ") } else { String::new() };
            let line = format!("{name:<width$}  {nodes}{steps:>2} steps  {headline}");
            output::one_line(&line) + "\n"
        };
        failures.iter().map(line).collect()
    }
}
