//! `twinrun hunt`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::Serialize;
use twinrun::corpus::{Corpus, Stored};
use twinrun::runner::{Plan, reproduce};
use twinrun::search::Search;
use twinrun::stores::Location;
use twinrun::{Error, Signature, Tally};

use crate::search_options::{interrupt, interruptible_plan, parse_time, seed_or_new};
use crate::subject_options::{AnyFault, SubjectOptions, parse_fault};
use crate::{Outcome, output, progress};

/// Plant each catalogued fault in turn, and see how soon the ordinary search finds it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun hunt
  twinrun hunt R6 S1 --seed 7
  twinrun hunt --store postgres://localhost/postgres    the engine's faults in memory, then P1 to P10

Exits with 1 if a fault is missed.")]
pub struct Args {
    /// The faults [default: all]
    #[arg(value_name = "ID", value_parser = parse_fault)]
    faults: Vec<AnyFault>,
    /// Where the engine keeps its logs; PostgreSQL is used for P1 to P10 and for faults that are named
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
}

#[derive(Serialize)]
struct Report {
    seed: u64,
    faults: Vec<Row>,
}

#[derive(Default, Serialize)]
struct Row {
    id: String,
    description: &'static str,
    found: bool,
    check: Option<String>,
    /// Up to the first failure, or all that ran.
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
    let mut report = Report { seed: seed_or_new(args.seed), faults: Vec::new() };
    let show = |text: &str| if json { Ok(()) } else { output::print(text) };
    let sound = SubjectOptions { store: args.store.clone(), ..SubjectOptions::default() };
    let has_server = matches!(sound.location()?, Location::Postgres(_));
    let all = AnyFault::all(has_server);
    show(HEADING)?;
    for &fault in if args.faults.is_empty() { &all } else { &args.faults } {
        // Some faults take thousands of cases, which a server cannot run in time.
        let is_unnamed = args.faults.is_empty() && matches!(fault, AnyFault::Engine(_));
        let store = sound.store.clone().filter(|_| !(is_unnamed && has_server));
        let sound = SubjectOptions { store, ..SubjectOptions::default() };
        let faulty = SubjectOptions { faults: vec![fault], ..sound.clone() };
        let row = Row { id: fault.to_string(), description: fault.description(), ..Row::default() };
        let row = if faulty.is_projection() {
            hunt(row, (&faulty.projection_check()?, &sound.projection_check()?), args, report.seed)?
        } else {
            hunt(row, (&faulty.harness()?, &sound.harness()?), args, report.seed)?
        };
        show(&row.line())?;
        report.faults.push(row);
        if interrupt().load(Ordering::Relaxed) {
            break;
        }
    }
    show(&report.last_line())?;
    if json {
        output::print_json(&report)?;
    }
    Ok(Outcome::found_if(report.faults.iter().any(|row| !row.found)))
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
    let mut summary = progress::run_with_bar(faulty, plan)?;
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
    fn last_line(&self) -> String {
        let mut cases: Vec<_> =
            self.faults.iter().filter(|row| row.found).map(|row| row.cases).collect();
        cases.sort_unstable();
        let median =
            cases.get(cases.len() / 2).map(|cases| format!(", the median in case {cases}"));
        let (found, all, seed) = (cases.len(), self.faults.len(), self.seed);
        format!("found {found} of {all}{} (seed {seed})\n", median.unwrap_or_default())
    }
}
