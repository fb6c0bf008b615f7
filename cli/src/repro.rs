//! `twinrun repro`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use twinrun::Error;
use twinrun::corpus::{Stored, folder_of, read_header};
use twinrun::projection::{JobTracking, ProjectionCase};
use twinrun::runner::{Summary, repro};
use twinrun_generators::Case;

use crate::search_options::interrupt;
use crate::subject_options::SubjectOptions;
use crate::{Outcome, any_case, output};

/// Run stored cases; exits with 1 if one fails, as `git bisect run` wants
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun repro corpus/pending
  twinrun repro corpus/r6 --fault R6")]
pub struct Args {
    /// A case's folder, its case.json, or a folder of cases
    #[arg(value_name = "CASE", required = true)]
    cases: Vec<PathBuf>,
    #[command(flatten)]
    subject: SubjectOptions,
}

/// The named cases, sorted by what can run them.
#[derive(Default)]
struct Cases {
    engines: Vec<PathBuf>,
    projections: Vec<PathBuf>,
    warnings: String,
    /// One for each that cannot be read.
    errors: Vec<Error>,
}

pub fn main(Args { cases, subject }: &Args, json: bool) -> Result<Outcome, Error> {
    let mut cases = Cases::read(cases, subject);
    if cases.engines.len() + cases.projections.len() > 0 {
        let summary = run(&cases, subject)?;
        if json {
            output::print_json(&summary)?;
        } else {
            output::print(&text(&cases, &summary, subject)?)?;
        }
        if cases.errors.is_empty() {
            return Ok(Outcome::found_if(!summary.failures.is_empty()));
        }
    }
    let last = cases.errors.pop().expect("each path gives a case or an error");
    cases.errors.iter().for_each(|error| output::warn(&format!("error: {error}")));
    Err(last)
}

impl Cases {
    fn read(paths: &[PathBuf], subject: &SubjectOptions) -> Self {
        let mut cases = Cases::default();
        for path in paths {
            match any_case::folders_in(path) {
                Ok(folders) => folders.into_iter().for_each(|folder| {
                    let added = cases.add(folder, subject);
                    cases.errors.extend(added.err());
                }),
                Err(error) => cases.errors.push(error),
            }
        }
        cases
    }

    fn add(&mut self, folder: PathBuf, subject: &SubjectOptions) -> Result<(), Error> {
        if any_case::is_projection(&folder, subject)? {
            Stored::<ProjectionCase>::read(&folder)?;
            self.projections.push(folder);
            return Ok(());
        }
        let Stored { header, case } = Stored::<Case>::read(&folder)?;
        // A mistyped name makes a step do nothing. Generated cases have such names on purpose.
        if header.origin.is_none() {
            for sentence in case.unknown_names() {
                self.warnings += &format!("warning: {}: {sentence}\n", output::quote_path(&folder));
            }
        }
        self.engines.push(folder);
        Ok(())
    }
}

fn run(
    Cases { engines, projections, .. }: &Cases,
    subject: &SubjectOptions,
) -> Result<Summary, Error> {
    // With the handler in place, Ctrl-C leaves no scratch database behind.
    if subject.store.is_some() {
        interrupt();
    }
    if projections.is_empty() {
        return repro(&subject.harness()?, engines, &interrupt());
    }
    let mut summary = repro(&subject.projection_check()?, projections, &interrupt())?;
    if !engines.is_empty() {
        let mut others = repro(&subject.harness()?, engines, &interrupt())?;
        summary.failures.append(&mut others.failures);
        summary.merge(others);
    }
    Ok(summary)
}

fn text(cases: &Cases, summary: &Summary, subject: &SubjectOptions) -> Result<String, Error> {
    let mut text = output::failures(&summary.failures, &subject.flags()) + &cases.warnings;
    let failed: BTreeSet<_> = summary.failures.iter().flat_map(|found| &found.case).collect();
    for folder in cases.engines.iter().chain(&cases.projections).filter(|it| !failed.contains(it)) {
        text += &hint(folder, summary, subject)?;
    }
    let failed = summary.failures.len() as u64;
    text += &format!("{} passed, {failed} failed", summary.cases - failed);
    if !cases.errors.is_empty() {
        text += &format!(", {} could not be run", cases.errors.len());
    }
    if summary.no_op_steps > 0 {
        text += &format!(
            "; {} had no target or nothing to do",
            output::count(summary.no_op_steps, "step")
        );
    }
    if summary.reference_abstained > 0 {
        let cases = output::count(summary.reference_abstained, "case");
        text += &format!("; the reference model abstained in {cases}");
    }
    Ok(text + "\n")
}

/// A case never picks its own subject or faults, so say when it passed for want of them.
pub fn hint(case: &Path, summary: &Summary, subject: &SubjectOptions) -> Result<String, Error> {
    let folder = folder_of(case);
    let (_, header) = read_header(&folder)?;
    let is_off = |id: &&String| !subject.faults.iter().any(|fault| fault.to_string() == **id);
    let flags =
        header.faults.iter().filter(is_off).map(|id| format!(" --fault {}", output::quote(id)));
    let (flags, folder) = (flags.collect::<String>(), output::quote_path(&folder));
    let is_engine = summary.subject != JobTracking::NAME && subject.projection.is_none();
    Ok(match header.subject.filter(|name| is_engine && *name != summary.subject) {
        Some(name) => format!(
            "{folder} passed on {}, but was found on {name:?}; name that with --engine\n",
            summary.subject
        ),
        None if flags.is_empty() => String::new(),
        None => format!(
            "{folder} passed; it was found with a planted fault, so add{flags} to see it fail\n"
        ),
    })
}
