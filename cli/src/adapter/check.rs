//! `twinrun adapter check`.

use console::style;
use twinrun::Error;
use twinrun::protocol::{Finding, self_test};

use crate::{Outcome, output};

pub fn main(command: &str, json: bool) -> Result<Outcome, Error> {
    let findings = self_test(command)?;
    if !findings.iter().any(|finding| finding.was_run) {
        let cause = "the adapter must declare the feature `service-task` to be tested";
        return Err(Error::Unusable(cause.to_owned()));
    }
    let is_broken = findings.iter().any(|finding| finding.failure.is_some());
    if json {
        output::print_json(&serde_json::json!({ "rules": findings }))?;
    } else {
        let lines: String = findings.iter().map(lines).collect();
        let next = format!("\nnow try `twinrun run --engine {}`\n", output::quote(command));
        output::print(&(lines + if is_broken { "" } else { &next }))?;
    }
    Ok(Outcome::found_if(is_broken))
}

fn lines(finding: &Finding) -> String {
    let rule = finding.rule;
    match &finding.failure {
        None if finding.was_run => format!("{}       {rule}\n", style("ok").green()),
        None => format!("not run  {rule} (not declared)\n"),
        Some(failure) => {
            let headline = [format!("{}: {}", failure.check, failure.headline)];
            let parts = [&headline[..], &failure.details, &[String::new()], &finding.exchange];
            let evidence: String =
                parts.concat().iter().map(|line| format!("  {line}\n")).collect();
            format!("{}    {rule}\n\n{evidence}", style("WRONG").red().bold())
        }
    }
}
