//! `twinrun shrink`.

use std::path::PathBuf;

use twinrun::Error;
use twinrun_core::Tally;
use twinrun_core::corpus::{Corpus, Header, Origin, Status, Stored, folder_of};
use twinrun_core::input::read_bytes;
use twinrun_core::runner::{Found, Summary, is_known, reproduce, shrink};
use twinrun_core::search::{CaseKind, Search};
use twinrun_generators::{Options, from_bytes};

use crate::search_options::interrupt;
use crate::settings_file::DEFAULT_CORPUS;
use crate::stopwatch::timed;
use crate::subject_options::SubjectOptions;
use crate::view::ResultItem;
use crate::{Outcome, output};

/// Shrink a failing case, and keep the result among the corpus's pending cases
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun shrink cases/seed-7-case-0212 --fault R6
  twinrun shrink --fuzz-input fuzz/artifacts/case/crash-3f1c")]
pub struct Args {
    /// A case's folder, or its case.json; it stays as it is
    case: PathBuf,
    /// Take CASE as an input of the fuzz target `case`, such as a libFuzzer artifact; a known bug is not kept
    #[arg(long, conflicts_with = "projection")]
    fuzz_input: bool,
    #[command(flatten)]
    subject: SubjectOptions,
    /// The corpus that gets the shrunk case
    #[arg(long, value_name = "DIR", default_value = DEFAULT_CORPUS)]
    corpus: PathBuf,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let Args { case, fuzz_input, subject, .. } = args;
    let (summary, seconds) = timed(|| {
        if *fuzz_input {
            let case = from_bytes(&read_bytes(case)?, &Options::default());
            // Without an origin it would be held to the rules for a case that a person wrote.
            let origin = Some(Origin { seed: 0, number: 0, size: CaseKind::size(&case) });
            let header = Header { origin, ..Header::default() };
            shrink_and_keep(&subject.harness()?, Stored { header, case }, args)
        } else if crate::any_case::is_projection(case, subject)? {
            shrink_and_keep(&subject.projection_check()?, Stored::read(&folder_of(case))?, args)
        } else if crate::any_case::is_system(case, subject)? {
            shrink_and_keep(&subject.system_of_case()?, Stored::read(&folder_of(case))?, args)
        } else {
            shrink_and_keep(&subject.harness()?, Stored::read(&folder_of(case))?, args)
        }
    });
    let summary = Summary { seconds, ..summary? };
    if json {
        output::print_json(&summary)?;
    } else if let Some(known) = summary.known.first() {
        let signature = output::one_line(&known.signature.to_string());
        output::print(&format!(
            "the input shrinks to a known bug, {signature}, so it is not kept\n"
        ))?;
    } else if summary.failures.is_empty() {
        let hint =
            if *fuzz_input { String::new() } else { crate::repro::hint(case, &summary, subject)? };
        let subject = output::one_line(&summary.subject);
        output::print(&format!(
            "{hint}the case does not fail on {subject}, so there is nothing to shrink\n"
        ))?;
    } else {
        let screen = |found| ResultItem::failure(found, |_| subject.flags()).screen();
        output::print(&summary.failures.iter().map(screen).collect::<String>())?;
    }
    match summary.error {
        Some(error) => Err(Error::Unusable(error)),
        None => Ok(Outcome::found_if(!summary.failures.is_empty())),
    }
}

/// Runs a case; if it fails, shrinks it and keeps the result.
fn shrink_and_keep<S: Search>(
    search: &S,
    stored: Stored<S::Case>,
    args: &Args,
) -> Result<Summary, Error> {
    let interrupt = interrupt();
    let mut worker = search.worker(0)?;
    let scope = search.scope(&worker);
    if let Some(cause) = twinrun_core::runner::refusal(search, &worker, &stored) {
        return Err(Error::Unusable(format!("{} cannot run the case: {cause}", scope.subject)));
    }
    let mut tally = Tally::default();
    let failure = reproduce(search, &mut worker, &stored, &mut tally)?;
    let seed = stored.header.origin.map_or(0, |origin| origin.seed);
    let mut summary = Summary { seed, cases: 1, ..Summary::new(&scope, tally) };
    let Some(failure) = failure else { return Ok(summary) };
    let (shrunk, shrink_seconds) =
        timed(|| shrink(search, &mut worker, stored.case, failure, &interrupt));
    let shrunk = shrunk?;
    let header = Header {
        status: Status::Pending,
        subject: Some(scope.subject),
        faults: scope.faults,
        signature: Some(shrunk.signature.clone()),
        failure: Some(shrunk.failure.clone()),
        ..stored.header
    };
    let stored = Stored { header, case: shrunk.case };
    let found = Found { shrink_seconds, ..Found::new(&stored, &shrunk.failure, None) };
    let corpus = Corpus::new(&args.corpus);
    // A fuzzer meets a known bug again every night, and that must not fail the merge.
    if args.fuzz_input && is_known(search, &mut worker, &corpus, &stored.case, &shrunk.failure)? {
        summary.known.push(found);
        return Ok(summary);
    }
    let kept = corpus.keep(&shrunk.signature.folder_name(&summary.subject), &stored);
    summary.error = kept.as_ref().err().map(Error::to_string);
    summary.failures.push(Found { case: kept.ok(), ..found });
    Ok(summary)
}
