//! `twinrun repro`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use twinrun::Error;
use twinrun::projection::{JobTracking, ProjectionCase};
use twinrun_core::corpus::{Stored, folder_of, read_header};
use twinrun_core::runner::{Summary, repro};
use twinrun_core::search::CaseKind;
use twinrun_generators::Case;

use crate::any_case::AnySystemCase;
use crate::search_options::interrupt;
use crate::subject_options::{SubjectOptions, fault_flags};
use crate::view::{ItemKind, ResultView};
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
    /// Those of the subject: a BPMN engine's, or else a system's.
    engines: Vec<PathBuf>,
    projections: Vec<PathBuf>,
    warnings: Vec<String>,
    /// What the cases of systems record, where no adapter is named that could run them.
    recordings: String,
    /// An error for each case that cannot be read.
    errors: Vec<Error>,
}

pub fn main(Args { cases, subject }: &Args, json: bool) -> Result<Outcome, Error> {
    // An engine that cannot start is one error, and not one for each case.
    subject.is_system()?;
    let cases = Cases::read(cases, subject);
    if !json {
        output::print(&cases.recordings)?;
    }
    let errors = cases.errors.iter().map(Error::to_string).collect();
    if cases.engines.is_empty() && cases.projections.is_empty() {
        return Ok(ResultView { errors, ..ResultView::default() }.conclude());
    }
    let summary = run(&cases, subject)?;
    let mut view = view(&cases, &summary, subject)?;
    view.errors.extend(errors);
    view.print(json.then_some(&summary));
    Ok(view.conclude())
}

impl Cases {
    fn read(paths: &[PathBuf], subject: &SubjectOptions) -> Self {
        let mut cases = Cases::default();
        for path in paths {
            let folders = any_case::folders_in(path).unwrap_or_else(|error| {
                cases.errors.push(error);
                Vec::new()
            });
            for folder in folders {
                if let Err(error) = cases.add(folder, subject) {
                    cases.errors.push(error);
                }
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
        if read_header(&folder)?.0 == AnySystemCase::KIND && subject.adapter().is_none() {
            self.recordings += &recording(&Stored::read(&folder)?);
            let cause = "it is a system's case, which was not run; name the system's adapter with \
                         --engine, or run its `cargo test`, which replays its corpus first";
            return Err(Error::file(&folder, cause));
        }
        if any_case::is_system(&folder, subject)? {
            subject.system_of_case().map_err(|cause| Error::file(&folder, cause))?;
            Stored::<AnySystemCase>::read(&folder)?;
            self.engines.push(folder);
            return Ok(());
        }
        let Stored { header, case } = Stored::<Case>::read(&folder)?;
        // A mistyped name makes a step do nothing. Generated cases have such names on purpose.
        if header.origin.is_none() {
            for sentence in case.unknown_names() {
                self.warnings.push(format!("{}: {sentence}", output::quote_path(&folder)));
            }
        }
        self.engines.push(folder);
        Ok(())
    }
}

/// The failure that a system's case records, with its steps, the rows that differ and its log.
fn recording(stored: &Stored<AnySystemCase>) -> String {
    let Some(failure) = &stored.header.failure else { return String::new() };
    let mut text = format!("as recorded:\n{}", twinrun_core::screen::failure(stored, failure));
    let batches = failure.playback.iter().flat_map(|playback| playback.logs.iter().flatten());
    for (index, record) in batches.flat_map(|batch| &batch.records).enumerate() {
        let title = if index == 0 { "log" } else { "" };
        text += &format!("  {title:<7} {}\n", output::one_line(record));
    }
    text + "\n"
}

fn run(
    Cases { engines, projections, .. }: &Cases,
    subject: &SubjectOptions,
) -> Result<Summary, Error> {
    let interrupt = &interrupt();
    if let Some(system) = subject.system(&[])? {
        return repro(&system, engines, interrupt);
    }
    if projections.is_empty() {
        return repro(&subject.harness()?, engines, interrupt);
    }
    let mut summary = repro(&subject.projection_check()?, projections, interrupt)?;
    if !engines.is_empty() {
        let others = subject.harness().and_then(|harness| repro(&harness, engines, interrupt));
        // An engine that cannot start must not cost the read models' failures.
        let mut others = others.unwrap_or_else(|error| Summary {
            error: Some(error.to_string()),
            ..Summary::default()
        });
        summary.failures.append(&mut others.failures);
        summary.merge(others);
    }
    Ok(summary)
}

fn view(cases: &Cases, summary: &Summary, subject: &SubjectOptions) -> Result<ResultView, Error> {
    let mut view = ResultView::of_run(summary, |_| subject.flags());
    // Each case was asked for by name, so one that the subject cannot run is an error.
    view.items.retain(|item| item.kind != ItemKind::Skipped);
    let refusals = summary.refused.iter();
    view.errors.extend(refusals.map(|(folder, cause)| format!("{}: {cause}", folder.display())));
    view.figures.retain(|(title, _)| ["subject", "abstained"].contains(title));
    view.figures.extend(cases.warnings.iter().map(|warning| ("warning", vec![warning.clone()])));

    let failed = summary.failures.len() as u64;
    let counts = format!("{} passed, {failed} failed", summary.cases.saturating_sub(failed));
    let is_whole = view.shortfalls.is_empty() && view.errors.is_empty() && cases.errors.is_empty();
    // Where the verdict is "inconclusive", the counts follow it.
    view.extent = if is_whole || failed > 0 { String::new() } else { format!(": {counts}") };
    view.count = counts;
    let named = cases.engines.iter().chain(&cases.projections);
    let not_run = (named.clone().count() + cases.errors.len()) as u64 - summary.cases;
    if not_run > 0 {
        let words = if summary.interrupted { "not run" } else { "could not be run" };
        view.extent += &format!(", {not_run} {words}");
    }
    if summary.no_op_steps > 0 {
        let steps = output::count(summary.no_op_steps, "step");
        view.extent += &format!("; {steps} had no target or nothing to do");
    }

    // After an early end, a case that did not fail may not have run.
    if !summary.interrupted && summary.error.is_none() {
        let failed = summary.failures.iter().flat_map(|found| &found.case);
        let refused = summary.refused.iter().map(|(folder, _)| folder);
        let not_passed: BTreeSet<_> = failed.chain(refused).collect();
        for folder in named.filter(|folder| !not_passed.contains(folder)) {
            view.advice.extend(hint(folder, summary, subject)?.lines().map(str::to_owned));
        }
    }
    Ok(view)
}

/// Says so if a case passed on another subject, or without the faults that it was found with.
/// Only the command line picks those.
pub fn hint(case: &Path, summary: &Summary, subject: &SubjectOptions) -> Result<String, Error> {
    let folder = folder_of(case);
    let (_, header) = read_header(&folder)?;
    let is_off = |id: &&String| !subject.faults.iter().any(|fault| fault.to_string() == **id);
    let flags = fault_flags(header.faults.iter().filter(is_off));
    let folder = output::quote_path(&folder);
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
