//! `twinrun hunt`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::Serialize;
use twinrun::Error;
use twinrun::stores::Location;
use twinrun_core::corpus::{Corpus, Stored};
use twinrun_core::runner::{Plan, reproduce, run};
use twinrun_core::search::Search;
use twinrun_core::{Signature, Tally};

use crate::search_options::{Guidance, interrupt, interruptible_plan, parse_time, seed_or_new};
use crate::subject_options::{AnyFault, SubjectOptions, parse_fault};
use crate::{Outcome, output, progress};

/// Plant each catalogued fault in turn, and see how soon the ordinary search finds it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun hunt
  twinrun hunt R6 S1 --seed 7
  twinrun hunt --store postgres://localhost/postgres    the engine's faults in memory, then P1 to P11

Exits with 1 if a fault is missed, and with 2 if the hunt is interrupted before that.")]
pub struct Args {
    /// The faults [default: all]
    #[arg(value_name = "ID", value_parser = parse_fault)]
    faults: Vec<AnyFault>,
    /// Where the engine keeps its logs; PostgreSQL is used for P1 to P11 and for faults that are named
    #[arg(long, value_name = "memory|DIR|postgres://...")]
    store: Option<String>,
    /// The seed of the cases [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Give a fault up after this long
    #[arg(long, value_parser = parse_time, default_value = "60s")]
    time: Duration,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Keep each fault's shrunk case in DIR/pending/ID; nothing there is replayed
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    guidance: Guidance,
}

#[derive(Default, Serialize)]
struct Report {
    subject: &'static str,
    seed: u64,
    faults: Vec<Row>,
    /// Whether a signal ended it before each fault was found or given up.
    interrupted: bool,
    /// The error that ended it early.
    error: Option<String>,
}

#[derive(Default, Serialize)]
struct Row {
    id: String,
    description: &'static str,
    found: bool,
    check: Option<String>,
    /// The cases up to the first failure, or all that ran.
    cases: u64,
    seconds: f64,
    elements: Option<usize>,
    steps: Option<usize>,
    shrink_seconds: Option<f64>,
    signature: Option<Signature>,
    /// The shrunk case fails without the fault too, so the search met a real bug first.
    fails_without_fault: bool,
}

const HEADING: &str = "fault  check         cases  seconds  nodes  steps  what is planted\n";

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let seed = seed_or_new(args.seed);
    let mut report = Report { subject: twinrun::builtin::NAME, seed, ..Report::default() };
    let show = |text: &str| if json { Ok(()) } else { output::print(text) };
    let store = SubjectOptions { store: args.store.clone(), ..SubjectOptions::default() };
    let has_server = matches!(store.location()?, Location::Postgres(_));
    let faults = if args.faults.is_empty() { &AnyFault::all(has_server) } else { &args.faults };
    if faults.iter().all(|fault| matches!(fault, AnyFault::Projection(_))) {
        args.guidance.refuse()?;
    }
    let interrupt = interrupt();
    show(HEADING)?;
    for &fault in faults {
        // Some faults take thousands of cases, which a server cannot run in time.
        let is_unnamed = args.faults.is_empty() && matches!(fault, AnyFault::Engine(_));
        let store = args.store.clone().filter(|_| !(is_unnamed && has_server));
        match plant_and_hunt(fault, store, args, seed) {
            // A search that was cut short has missed nothing, so it gets no row.
            Ok(row) if row.check.is_none() && interrupt.load(Ordering::Relaxed) => {
                report.interrupted = true;
                break;
            }
            Ok(row) => {
                show(&row.line())?;
                report.faults.push(row);
            }
            Err(error) => {
                report.error = Some(error.to_string());
                break;
            }
        }
    }
    show(&report.last_line(faults.len()))?;
    if json {
        output::print_json(&report)?;
    }
    match (report.error, report.faults.iter().any(|row| !row.found)) {
        (Some(error), _) => Err(Error::Unusable(error)),
        (None, false) if report.interrupted => Ok(Outcome::Inconclusive),
        (None, has_missed) => Ok(Outcome::found_if(has_missed)),
    }
}

fn plant_and_hunt(
    fault: AnyFault,
    store: Option<String>,
    args: &Args,
    seed: u64,
) -> Result<Row, Error> {
    let sound = SubjectOptions { store, ..SubjectOptions::default() };
    let faulty = SubjectOptions { faults: vec![fault], ..sound.clone() };
    let row = Row { id: fault.to_string(), description: fault.description(), ..Row::default() };
    if faulty.is_projection() {
        hunt(row, (&faulty.projection_check()?, &sound.projection_check()?), args, seed)
    } else {
        hunt(row, (&args.guidance.apply(faulty.harness()?), &sound.harness()?), args, seed)
    }
}

fn hunt<S: Search>(
    row: Row,
    (faulty, sound): (&S, &S),
    args: &Args,
    seed: u64,
) -> Result<Row, Error> {
    let empty = tempfile::tempdir().map_err(|error| Error::file(&std::env::temp_dir(), error))?;
    let plan = Plan {
        cases: None,
        time: Some(args.time),
        corpus: Some(Corpus::new(empty.path())),
        stop_at_first_failure: true,
        ..interruptible_plan(seed, args.jobs)
    };
    let mut summary = progress::with_bar(plan, |plan| run(faulty, &plan))?;
    if let Some(error) = summary.error {
        return Err(Error::Unusable(error));
    }
    let Some(found) = summary.failures.pop() else {
        return Ok(Row { cases: summary.cases, seconds: summary.seconds, ..row });
    };
    let stored = Stored::<S::Case>::read(&found.case.unwrap_or_default())?;
    let without = reproduce(sound, &mut sound.worker(0)?, &stored, &mut Tally::discarded())?;
    if let Some(corpus) = &args.corpus {
        Corpus::new(corpus).keep(&row.id.to_lowercase(), &stored)?;
    }
    Ok(Row {
        found: without.is_none(),
        fails_without_fault: without.is_some(),
        check: Some(found.check),
        cases: found.first_case.unwrap_or_default(),
        seconds: found.found_after_seconds,
        elements: Some(found.elements),
        steps: Some(found.steps),
        shrink_seconds: Some(found.shrink_seconds),
        signature: Some(found.signature),
        ..row
    })
}

impl Row {
    fn line(&self) -> String {
        let Row { id, cases, seconds, .. } = self;
        let check = self.check.as_deref().unwrap_or("MISSED");
        let [nodes, steps] =
            [self.elements, self.steps].map(|it| it.map_or("-".to_owned(), |it| it.to_string()));
        let remark = match self.fails_without_fault {
            true => "MISSED: the case that failed first fails without the fault too",
            false => self.description,
        };
        format!("{id:<6} {check:<11} {cases:>7} {seconds:>8.2} {nodes:>6} {steps:>6}  {remark}\n")
    }
}

impl Report {
    fn last_line(&self, all: usize) -> String {
        let mut cases: Vec<_> =
            self.faults.iter().filter(|row| row.found).map(|row| row.cases).collect();
        cases.sort_unstable();
        let median =
            cases.get(cases.len() / 2).map(|cases| format!(", the median in case {cases}"));
        let (found, median, Report { subject, seed, .. }) =
            (cases.len(), median.unwrap_or_default(), self);
        let end = if self.interrupted { ", interrupted" } else { "" };
        format!("found {found} of {all}{median} ({subject}, seed {seed}{end})\n")
    }
}
