//! The flags that say which cases a search takes.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use twinrun::{Error, Harness};
use twinrun_core::corpus::Corpus;
use twinrun_core::runner::{Plan, Shard};

use crate::settings_file::DEFAULT_CORPUS;

#[derive(clap::Args, Clone)]
pub struct SearchOptions {
    /// Run this many cases [default: 10000, or 30 seconds if that is sooner]
    #[arg(long, value_name = "N")]
    pub cases: Option<u64>,
    /// Run for this long, such as 60s, 20m or 8h
    #[arg(long, value_parser = parse_time)]
    pub time: Option<Duration>,
    /// The seed of the cases [default: a new one]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Run only the Ith of N equal shares of the seed's cases
    #[arg(long, value_name = "I/N", requires = "seed")]
    pub shard: Option<Shard>,
    /// Where failures are kept; its cases are replayed first
    #[arg(long, value_name = "DIR", default_value = DEFAULT_CORPUS)]
    pub corpus: PathBuf,
}

impl SearchOptions {
    pub fn plan(&self) -> Plan {
        let mut plan = interruptible_plan(seed_or_new(self.seed), self.jobs);
        if self.cases.is_some() || self.time.is_some() {
            (plan.cases, plan.time) = (self.cases, self.time);
        }
        plan.shard = self.shard.unwrap_or(Shard::WHOLE);
        plan.corpus = Some(Corpus::new(&self.corpus));
        plan
    }
}

#[derive(clap::Args, Clone, Copy)]
pub struct Guidance {
    /// Choose each BPMN case from N, by what they meet in the reference model; 1 turns that off
    /// [default: 4, or 16 in a run on an adapter]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=100))]
    pub candidates: Option<usize>,
}

impl Guidance {
    pub fn apply(self, harness: Harness) -> Harness {
        self.candidates.into_iter().fold(harness, Harness::candidates)
    }

    /// Refuses the flag for a search that generates no BPMN models.
    pub fn refuse(self) -> Result<(), Error> {
        let cause = "--candidates is for generated BPMN models, and this run has none";
        self.candidates.map_or(Ok(()), |_| Err(Error::Unusable(cause.to_owned())))
    }
}

/// A default plan that Ctrl-C and SIGTERM end early.
pub fn interruptible_plan(seed: u64, jobs: Option<NonZeroUsize>) -> Plan {
    let plan = Plan::new(seed);
    Plan { jobs: jobs.unwrap_or(plan.jobs), interrupt: interrupt(), ..plan }
}

/// The flag that Ctrl-C or SIGTERM sets. A second signal ends the process at once.
pub fn interrupt() -> Arc<AtomicBool> {
    static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::new(AtomicBool::new(false));
        let handlers_flag = Arc::clone(&flag);
        // Without a handler a signal ends the process, which loses no failure either.
        let _ = ctrlc::set_handler(move || {
            if handlers_flag.swap(true, Ordering::Relaxed) {
                twinrun_postgres::drop_scratch_databases();
                std::process::exit(130);
            }
        });
        flag
    });
    Arc::clone(&FLAG)
}

/// A new seed is short, so that it is easy to type again.
pub fn seed_or_new(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(|| fastrand::u64(..1_000_000_000))
}

pub fn parse_time(text: &str) -> Result<Duration, String> {
    let time = text.parse::<jiff::SignedDuration>().ok().and_then(|time| time.try_into().ok());
    time.ok_or_else(|| "write a number and a unit, such as 60s, 20m or 8h".to_owned())
}
