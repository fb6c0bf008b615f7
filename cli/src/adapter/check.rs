//! `twinrun adapter check`.

use console::style;
use twinrun::Error;
use twinrun::protocol::{
    AdapterCommand, FeatureOutcome, FeatureTrial, FeaturesToTry, Finding, one_line, self_test,
};

use crate::{Outcome, output};

const NAMES_IN_A_ROW: usize = 4;

pub fn main(command: &str, to_try: FeaturesToTry, json: bool) -> Result<Outcome, Error> {
    let report = self_test(AdapterCommand::start(command)?, to_try)?;
    if !report.rules.iter().any(|finding| finding.was_run) {
        let cause =
            "the adapter must declare the feature `service-task` or `user-task` to be tested";
        return Err(Error::Unusable(cause.to_owned()));
    }
    if json {
        output::print_json(&report)?;
    } else {
        let mut text: String = report.rules.iter().map(lines).collect();
        if !report.is_broken() {
            text.extend(report.notes.iter().map(|note| format!("note     {note}\n")));
            text.push_str(&trials(&report.features));
            let command = output::quote(&twinrun::protocol::without_passwords(command));
            text.push_str(&format!("\nnow try `twinrun run --engine {command}`\n"));
        }
        output::print(&text)?;
    }
    Ok(Outcome::found_if(report.is_broken()))
}

/// The features that do not work alone, and then a list of those that do, to paste into `hello`.
fn trials(features: &[FeatureTrial]) -> String {
    if features.is_empty() {
        return String::new();
    }
    let mut text = String::from("\neach feature alone, in a few small cases:\n");
    let mut working = Vec::new();
    for FeatureTrial { name, outcome, cause, .. } in features {
        let cause = one_line(cause.as_deref().unwrap_or_default());
        match outcome {
            FeatureOutcome::Works => working.push(format!("\"{name}\"")),
            FeatureOutcome::Fails => {
                text += &format!("{}    {name}: {cause}\n", style("fails").red())
            }
            FeatureOutcome::Untried => text += &format!("untried  {name}: {cause}\n"),
        }
    }
    if features.iter().any(|trial| trial.outcome == FeatureOutcome::Fails) {
        text += "         if the engine should have one that fails, declare it: `twinrun run` explains why\n";
    }
    let rows: Vec<_> = working.chunks(NAMES_IN_A_ROW).map(|row| row.join(", ")).collect();
    text + &format!("{}     [{}]\n", style("work").green(), rows.join(",\n          "))
}

fn lines(finding: &Finding) -> String {
    let rule = finding.rule;
    match &finding.failure {
        None if finding.was_run => format!("{}       {rule}\n", style("ok").green()),
        None => format!("not run  {rule} (not declared: {})\n", finding.undeclared.join(", ")),
        Some(failure) => {
            let headline = [format!("{}: {}", failure.check, failure.headline)];
            let parts = [&headline[..], &failure.details, &[String::new()], &finding.exchange];
            let evidence: String =
                parts.concat().iter().map(|line| format!("  {}\n", one_line(line))).collect();
            format!("{}    {rule}\n\n{evidence}", style("WRONG").red().bold())
        }
    }
}
