//! The progress bar, which shows only on a terminal's standard error.

use indicatif::{ProgressBar, ProgressStyle};
use twinrun::Error;
use twinrun::runner::{Plan, Summary, run};
use twinrun::search::Search;

use crate::output;

/// Runs a search under a progress bar.
pub fn run_with_bar(search: &impl Search, mut plan: Plan) -> Result<Summary, Error> {
    let (bar, template) = match plan.cases {
        Some(cases) => (
            ProgressBar::new(plan.shard.share_of(cases)),
            "{bar:30} {human_pos}/{human_len} cases, {elapsed}{msg}",
        ),
        None => (ProgressBar::no_length(), "{spinner} {human_pos} cases, {elapsed_precise}{msg}"),
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
    if !bar.is_hidden() {
        let bar = bar.clone();
        plan.on_progress = Box::new(move |cases, failures| {
            bar.set_position(cases);
            if failures > 0 {
                bar.set_message(format!(", {}", output::count(failures as u64, "failure")));
            }
        });
    }
    let summary = run(search, &plan);
    bar.finish_and_clear();
    summary
}
