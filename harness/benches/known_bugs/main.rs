//! Measures whether a known bug hides another.
//!
//! For each planted fault, one run's failures are accepted as known. A run with a second fault as well
//! should then fail for that one. It also prints each time that the known fault comes back as new.
//!
//! `cargo bench -p twinrun --bench known_bugs -- SEED [KNOWN,... [SECOND,...]]`

mod failing_only;

use std::collections::BTreeSet;
use std::path::Path;

use twinrun::builtin::BuiltIn;
use twinrun::{Error, Failure, Harness};
use twinrun_core::Tally;
use twinrun_core::corpus::{Corpus, Status, Stored, read_header};
use twinrun_core::runner::{Found, Plan, Summary, reproduce, run};
use twinrun_core::search::{CaseKind, Focus, Search};
use twinrun_engine::Fault;
use twinrun_generators::Case;

use self::failing_only::{FailingOnly, Verdicts};

/// The cases of the run whose failures are accepted.
const LEARNING_CASES: u64 = 3_000;
/// The cases within which the second fault must fail the run: those of a default run.
const SEARCH_CASES: u64 = 10_000;
/// How often the known fault may come back as new before a pair is given up.
const MAX_RETURNS: usize = 40;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let seed = arguments.first().ok_or("name a seed")?.parse()?;
    let faults = |place: usize| match arguments.get(place) {
        Some(ids) => ids.split(',').map(str::parse).collect(),
        None => Ok(Fault::ALL.to_vec()),
    };
    let mut seconds = Vec::new();
    for second in faults(2)? {
        seconds.push((second, failing_cases(&[second], seed).next().transpose()?));
    }
    let verdicts = Verdicts::default();
    for known in faults(1)? {
        let folder = tempfile::tempdir()?;
        let accepted = learn(folder.path(), known, seed)?;
        println!("{known} is known as {}", signatures(&accepted));
        for &(second, first_case) in seconds.iter().filter(|(second, _)| *second != known) {
            let (corpus, pair) = (folder.path(), [known, second]);
            let outcome = match first_case {
                Some(number) if has_new_symptom(corpus, pair, seed, number)? => {
                    format!("found in case {number}")
                }
                _ => outcome(corpus, pair, seed, &verdicts)?,
            };
            println!("{known} + {second}: {outcome}");
        }
    }
    Ok(())
}

/// Accepts all that a run with one fault finds.
fn learn(corpus: &Path, fault: Fault, seed: u64) -> Result<Vec<Found>, Error> {
    let mut failures = search(corpus, &harness(&[fault]), seed, LEARNING_CASES, false)?.failures;
    if failures.is_empty() {
        failures = search(corpus, &harness(&[fault]), seed, SEARCH_CASES, false)?.failures;
    }
    accept_pending(corpus)?;
    Ok(failures)
}

/// Whether a run with both faults fails for the second. A new shape of the known one does not
/// count: it is accepted too, and the run is made again.
fn outcome(
    corpus: &Path,
    [known, second]: [Fault; 2],
    seed: u64,
    verdicts: &Verdicts,
) -> Result<String, Error> {
    for _ in 0..MAX_RETURNS {
        let quick = FailingOnly::new([known, second], verdicts);
        let mut summary = search(corpus, &quick, seed, SEARCH_CASES, true)?;
        if summary.failures.is_empty() {
            summary = search(corpus, &harness(&[known, second]), seed, SEARCH_CASES, true)?;
        }
        let Some(found) = summary.failures.first() else {
            let folded: Vec<_> = summary.folded.keys().map(ToString::to_string).collect();
            return Ok(match summary.shortfalls().first() {
                Some(shortfall) => format!("NO PASS, {shortfall}"),
                None => match cases_that_tell_apart([known, second], seed)? {
                    0 => "ALIKE, no case fails with both and passes with the known one".to_owned(),
                    count => format!("HIDDEN in {count} cases, folded {}", folded.join(" ")),
                },
            });
        };
        let mut stored = Stored::<Case>::read(found.case.as_deref().unwrap_or(corpus))?;
        let alone = harness(&[known]);
        let again = reproduce(&alone, &mut alone.worker(0)?, &stored, &mut Tally::discarded())?;
        if again.is_none_or(|again| Found::new(&stored, &again, None).signature != found.signature)
        {
            return Ok(format!("found in case {}", found.first_case.unwrap_or_default()));
        }
        println!("{known} came back as {}", found.signature);
        (stored.header.status, stored.header.faults) = (Status::Known, vec![known.to_string()]);
        let name = format!("again-{}", Corpus::new(corpus).accepted()?.len());
        stored.write(&corpus.join(name))?;
    }
    Ok("UNDECIDED, the known fault keeps coming back".to_owned())
}

/// Whether this case of a run fails in a way that the known fault does not, and with a symptom that no
/// known case has. That always fails the whole run, so the cases before it need not be run.
fn has_new_symptom(corpus: &Path, pair: [Fault; 2], seed: u64, number: u64) -> Result<bool, Error> {
    let examine = |faults| examine(faults, seed, number);
    let (Some(failure), None) = (examine(&pair[..])?, examine(&pair[..1])?) else {
        return Ok(false);
    };
    let mut known = Vec::new();
    for folder in Corpus::new(corpus).accepted()? {
        known.extend(read_header(&folder)?.1.failure);
    }
    Ok(known.iter().all(|known| {
        Case::symptom(known) != Case::symptom(&failure)
            && known.differs_in.is_disjoint(&failure.differs_in)
    }))
}

/// How many cases of a run fail only once the second fault is planted too.
fn cases_that_tell_apart(pair: [Fault; 2], seed: u64) -> Result<usize, Error> {
    let both: BTreeSet<_> = failing_cases(&pair, seed).collect::<Result<_, _>>()?;
    let alone = failing_cases(&pair[..1], seed).collect::<Result<_, _>>()?;
    Ok(both.difference(&alone).count())
}

/// The numbers of the cases of a run that fail.
fn failing_cases(faults: &[Fault], seed: u64) -> impl Iterator<Item = Result<u64, Error>> {
    (1..=SEARCH_CASES).filter_map(move |number| {
        examine(faults, seed, number).map(|failure| failure.map(|_| number)).transpose()
    })
}

fn examine(faults: &[Fault], seed: u64, number: u64) -> Result<Option<Failure>, Error> {
    let harness = harness(faults);
    let case = harness.generate(seed, number);
    harness.examine(&mut harness.worker(0)?, &case, Focus::ALL, &mut Tally::discarded())
}

fn harness(faults: &[Fault]) -> Harness {
    let (planted, ids) = (faults.to_vec(), faults.iter().map(Fault::to_string).collect());
    Harness::new(move || BuiltIn::new().with_faults(planted.iter().copied())).noting_faults(ids)
}

/// A run with the accepted cases, and with none that an earlier run left pending.
fn search(
    corpus: &Path,
    search: &impl Search,
    seed: u64,
    cases: u64,
    stop_at_first_failure: bool,
) -> Result<Summary, Error> {
    let corpus = Corpus::new(corpus);
    corpus.pending()?.iter().try_for_each(|folder| corpus.reject(folder))?;
    let (cases, corpus) = (Some(cases), Some(corpus));
    run(search, &Plan { cases, time: None, corpus, stop_at_first_failure, ..Plan::new(seed) })
}

fn accept_pending(corpus: &Path) -> Result<(), Error> {
    let corpus = Corpus::new(corpus);
    corpus.pending()?.iter().try_for_each(|it| corpus.accept(it, Status::Known, None).map(drop))
}

fn signatures(failures: &[Found]) -> String {
    failures.iter().map(|found| found.signature.to_string()).collect::<Vec<_>>().join(" ")
}
