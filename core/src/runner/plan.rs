//! Which cases a run takes, and when it stops.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::checks::FreshProcess;
use crate::corpus::Corpus;

/// A run goes on shrinking past its time limit for this share of it, but at most [`MAX_GRACE`].
const GRACE_SHARE: u32 = 5;
const MAX_GRACE: Duration = Duration::from_secs(25);

/// How to run a search.
pub struct Plan {
    /// The seed of the generated cases.
    pub seed: u64,
    /// The number of the last case, over all shards.
    pub cases: Option<u64>,
    /// The time after which no case is begun.
    pub time: Option<Duration>,
    /// The number of threads.
    pub jobs: NonZeroUsize,
    /// This machine's share of the cases.
    pub shard: Shard,
    /// The corpus to replay first and to keep failures in.
    pub corpus: Option<Corpus>,
    /// With a corpus: how long one case may take. Past it, the case is kept as a hang and the
    /// process exits with status 1, since a thread cannot be stopped.
    pub hang_after: Duration,
    /// Where a sample of logs is replayed as well. [`test`](crate::test) sets it.
    pub fresh_process: Option<Arc<dyn FreshProcess>>,
    /// Whether the first failure ends the run.
    pub stop_at_first_failure: bool,
    /// Set it to end the run early. Nothing that was found is lost.
    pub interrupt: Arc<AtomicBool>,
    /// Told, often, how many cases are done and how many distinct failures were found.
    pub on_progress: Box<dyn Fn(u64, usize) + Sync>,
}

impl Plan {
    /// A default run: 10,000 cases or 30 seconds, on all cores, with no corpus.
    pub fn new(seed: u64) -> Self {
        Plan {
            seed,
            cases: Some(10_000),
            time: Some(Duration::from_secs(30)),
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            shard: Shard::WHOLE,
            corpus: None,
            hang_after: Duration::from_secs(120),
            fresh_process: None,
            stop_at_first_failure: false,
            interrupt: Arc::default(),
            on_progress: Box::new(|_, _| {}),
        }
    }

    /// How long shrinking may go on past the time limit.
    pub(super) fn grace(&self) -> Duration {
        MAX_GRACE.min(self.time.unwrap_or_default() / GRACE_SHARE)
    }

    /// The number of this shard's case with this index, from 0, if the plan goes that far.
    pub(super) fn number(&self, index: u64) -> Option<u64> {
        let number = index.checked_mul(self.shard.count)?.checked_add(self.shard.index)?;
        self.cases.is_none_or(|last| number <= last).then_some(number)
    }
}

/// One of several machines' share of a seed's cases: every `count`th, from `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// All cases.
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    /// All shards of its run.
    pub(super) fn siblings(self) -> impl Iterator<Item = Shard> {
        (1..=self.count).map(move |index| Shard { index, ..self })
    }

    /// Whether both are shards of runs that are split in the same way.
    pub fn is_sibling_of(self, other: Shard) -> bool {
        self.count == other.count
    }

    /// How many of the first `cases` cases are its own.
    pub fn share_of(self, cases: u64) -> u64 {
        cases.checked_sub(self.index).map_or(0, |rest| rest / self.count + 1)
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').map(|(index, count)| (index.parse(), count.parse()));
        match numbers {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => {
                Ok(Shard { index, count })
            }
            _ => Err("write I/N with I from 1 to N, such as 2/4"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Plan};

    #[test]
    fn a_short_run_overruns_its_time_only_a_little() {
        let grace =
            |seconds| Plan { time: Some(Duration::from_secs(seconds)), ..Plan::new(0) }.grace();
        assert_eq!([10, 30, 3_600].map(|seconds| grace(seconds).as_secs()), [2, 6, 25]);
    }
}
