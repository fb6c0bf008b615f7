//! `twinrun repro`.

use std::path::PathBuf;

use twinrun::Error;
use twinrun::corpus::{Stored, folder_of, read_header};
use twinrun::projection::JobTracking;
use twinrun::runner::{Summary, repro};
use twinrun::search::CaseKind;
use twinrun_generators::Case;

use crate::search_options::interrupt;
use crate::subject_options::SubjectOptions;
use crate::{Outcome, any_case, output};

/// Run stored cases; exits with 1 if one fails, as `git bisect run` wants
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun repro corpus/pending/*
  twinrun repro corpus/r6 --fault R6")]
pub struct Args {
    /// A case's folder, or its case.json
    #[arg(value_name = "CASE", required = true)]
    cases: Vec<PathBuf>,
    #[command(flatten)]
    subject: SubjectOptions,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let summary = run(args)?;
    if json {
        output::print_json(&summary)?;
    } else {
        let failures = output::failures(&summary.failures, &args.subject.flags());
        let hints = args.cases.iter().map(|case| hint(case, &summary, &args.subject));
        let hints = hints.collect::<Result<String, Error>>()?;
        let typos = args.cases.iter().map(|case| unknown_names(case));
        let typos = typos.collect::<Result<String, Error>>()?;
        let no_ops = match summary.no_op_steps {
            0 => String::new(),
            steps => format!("; {} had no target or nothing to do", output::count(steps, "step")),
        };
        let unjudged = match summary.reference_abstained {
            0 => String::new(),
            cases => format!("; the reference model abstained in {}", output::count(cases, "case")),
        };
        let failed = summary.failures.len() as u64;
        let passed = summary.cases - failed;
        output::print(&format!(
            "{failures}{typos}{hints}{passed} passed, {failed} failed{no_ops}{unjudged}\n"
        ))?;
    }
    Ok(Outcome::found_if(!summary.failures.is_empty()))
}

fn run(Args { cases, subject }: &Args) -> Result<Summary, Error> {
    // With the handler in place, Ctrl-C leaves no scratch database behind.
    if subject.store.is_some() {
        interrupt();
    }
    let (mut engines, mut projections) = (Vec::new(), Vec::new());
    for case in cases {
        let list =
            if any_case::is_projection(case, subject)? { &mut projections } else { &mut engines };
        list.push(case.clone());
    }
    if projections.is_empty() {
        return repro(&subject.harness()?, &engines);
    }
    let mut summary = repro(&subject.projection_check()?, &projections)?;
    if !engines.is_empty() {
        let mut others = repro(&subject.harness()?, &engines)?;
        summary.failures.append(&mut others.failures);
        summary.merge(others);
    }
    Ok(summary)
}

/// A mistyped name makes a step do nothing, so say which. Generated cases have such names on purpose.
fn unknown_names(case: &std::path::Path) -> Result<String, Error> {
    let folder = folder_of(case);
    let (kind, header) = read_header(&folder)?;
    if kind != Case::KIND || header.origin.is_some() {
        return Ok(String::new());
    }
    let sentences = Stored::<Case>::read(&folder)?.case.unknown_names();
    let folder = output::quote_path(&folder);
    Ok(sentences.iter().map(|sentence| format!("warning: {folder}: {sentence}\n")).collect())
}

/// A case never picks its own subject or faults, so say when it passed for want of them.
pub fn hint(
    case: &std::path::Path,
    summary: &Summary,
    subject: &SubjectOptions,
) -> Result<String, Error> {
    let folder = folder_of(case);
    if summary.failures.iter().any(|found| found.case.as_ref() == Some(&folder)) {
        return Ok(String::new());
    }
    let (_, header) = read_header(&folder)?;
    let is_off = |id: &&String| !subject.faults.iter().any(|fault| fault.to_string() == **id);
    let flags: String = header
        .faults
        .iter()
        .filter(is_off)
        .map(|id| format!(" --fault {}", output::quote(id)))
        .collect();
    let folder = output::quote_path(&folder);
    Ok(
        match header.subject.filter(|name| {
            *name != summary.subject
                && summary.subject != JobTracking::NAME
                && subject.projection.is_none()
        }) {
            Some(name) => format!(
                "{folder} passed on {}, but was found on {name:?}; name that with --engine\n",
                summary.subject
            ),
            None if flags.is_empty() => String::new(),
            None => format!(
                "{folder} passed; it was found with a planted fault, so add{flags} to see it fail\n"
            ),
        },
    )
}
