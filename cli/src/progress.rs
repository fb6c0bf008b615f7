//! The progress bar, which shows only on a terminal's standard error.

use indicatif::{ProgressBar, ProgressStyle};
use twinrun_core::runner::Plan;

use crate::output;

/// Calls `run` with a plan that draws its progress.
pub fn with_bar<T>(mut plan: Plan, run: impl FnOnce(Plan) -> T) -> T {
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
    let result = run(plan);
    bar.finish_and_clear();
    result
}
