//! `twinrun adapter check`.

use console::style;
use twinrun::Error;
use twinrun::protocol::{AdapterCommand, Finding, one_line, self_test};

use crate::{Outcome, output};

pub fn main(command: &str, json: bool) -> Result<Outcome, Error> {
    let report = self_test(AdapterCommand::start(command)?)?;
    if !report.rules.iter().any(|finding| finding.was_run) {
        let cause = "the adapter must declare the feature `service-task` to be tested";
        return Err(Error::Unusable(cause.to_owned()));
    }
    if json {
        output::print_json(&report)?;
    } else {
        let mut text: String = report.rules.iter().map(lines).collect();
        if !report.is_broken() {
            text.extend(report.notes.iter().map(|note| format!("note     {note}\n")));
            let command = output::quote(&twinrun::protocol::without_passwords(command));
            text.push_str(&format!("\nnow try `twinrun run --engine {command}`\n"));
        }
        output::print(&text)?;
    }
    Ok(Outcome::found_if(report.is_broken()))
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
