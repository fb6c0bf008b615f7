//! Makes sure that a case which hangs or aborts the process is left in the corpus.

use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::{lock, now};
use crate::checks::Replicas;
use crate::corpus::{Corpus, InFlight};
use crate::playback::Playback;
use crate::search::{Focus, Scope, Search};
use crate::{Error, Failure, Tally};

const TICK: Duration = Duration::from_millis(200);
/// A loop that never ends often allocates, and the system would kill the process long before the
/// case counts as hung.
const MAX_GROWTH_GIB: usize = 4;

/// A search that notes each case on disk before it runs it.
pub(super) struct Guarded<'a, S> {
    search: &'a S,
    corpus: &'a Corpus,
    pulses: Mutex<Vec<Weak<Pulse>>>,
}

/// What the watchdog sees of a worker.
pub(super) struct Pulse {
    in_flight: PathBuf,
    busy_since: Mutex<Option<Instant>>,
}

/// The case that has run longest.
struct Watched {
    since: Instant,
    /// The memory in use when the watchdog first saw it.
    bytes_before: usize,
    /// The watchdog's own ticks, and not the time that has passed: a process that was stopped, as by
    /// Ctrl-Z, has not hung.
    seen_for: Duration,
}

impl Pulse {
    fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        *lock(&self.busy_since) = Some(now());
        let outcome = work();
        *lock(&self.busy_since) = None;
        outcome
    }
}

/// Gives `work` the guarded search, with a watchdog beside it.
pub(super) fn guard<S: Search, T>(
    search: &S,
    corpus: &Corpus,
    hang_after: Duration,
    work: impl FnOnce(&Guarded<'_, S>) -> T,
) -> T {
    let guarded = &Guarded { search, corpus, pulses: Mutex::default() };
    std::thread::scope(|scope| {
        let (_until_done, is_done) = channel::<()>();
        scope.spawn(move || {
            let mut oldest = None;
            while is_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                guarded.exit_if_hung(hang_after, &mut oldest);
            }
        });
        work(guarded)
    })
}

impl<S: Search> Guarded<'_, S> {
    /// Looks at the case that has run longest.
    fn exit_if_hung(&self, hang_after: Duration, oldest: &mut Option<Watched>) {
        use std::io::Write;
        let pulses: Vec<_> = lock(&self.pulses).iter().filter_map(Weak::upgrade).collect();
        let busy = pulses.iter().filter_map(|pulse| Some(((*lock(&pulse.busy_since))?, pulse)));
        let Some((since, pulse)) = busy.min_by_key(|(since, _)| *since) else { return };
        let bytes = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        oldest.take_if(|watched| watched.since != since);
        let new = Watched { since, bytes_before: bytes, seen_for: Duration::ZERO };
        let Watched { bytes_before, seen_for, .. } = oldest.get_or_insert(new);
        *seen_for += TICK;
        let headline = if *seen_for > hang_after.saturating_add(TICK) {
            format!("the subject did not come back within {} seconds", hang_after.as_secs())
        } else if bytes.saturating_sub(*bytes_before) >> 30 >= MAX_GROWTH_GIB {
            format!("the subject took {MAX_GROWTH_GIB} GiB of memory without coming back")
        } else {
            return;
        };
        let place = match self.corpus.keep_hang(&pulse.in_flight, &headline) {
            Ok(folder) => format!("the case is kept in {}", folder.unwrap_or_default().display()),
            Err(error) => format!("the case could not be kept: {error}"),
        };
        // Not `eprintln!`, whose output a test harness holds back and would lose.
        let _ = writeln!(std::io::stderr(), "progress: {headline}; {place}");
        self.search.before_exit();
        std::process::exit(1);
    }
}

impl<S: Search> Search for Guarded<'_, S> {
    type Case = S::Case;
    type Worker = (S::Worker, InFlight, Arc<Pulse>);

    fn worker(&self, number: usize) -> Result<Self::Worker, Error> {
        let worker = self.search.worker(number)?;
        let in_flight = InFlight::new(self.corpus, self.search.scope(&worker))?;
        let pulse = Pulse { in_flight: in_flight.path().to_owned(), busy_since: Mutex::default() };
        let pulse = Arc::new(pulse);
        lock(&self.pulses).push(Arc::downgrade(&pulse));
        Ok((worker, in_flight, pulse))
    }

    fn scope(&self, (worker, ..): &Self::Worker) -> Scope {
        self.search.scope(worker)
    }

    fn generate(&self, seed: u64, number: u64) -> S::Case {
        self.search.generate(seed, number)
    }

    fn refusal(&self, (worker, ..): &Self::Worker, case: &S::Case) -> Option<String> {
        self.search.refusal(worker, case)
    }

    fn renew(&self, (worker, ..): &mut Self::Worker, failure: &Failure) -> Result<bool, Error> {
        self.search.renew(worker, failure)
    }

    fn replicas<'w>(&self, (worker, ..): &'w mut Self::Worker) -> Option<&'w mut dyn Replicas> {
        self.search.replicas(worker)
    }

    fn feature_to_avoid(&self, case: &S::Case, failure: &Failure) -> Option<String> {
        self.search.feature_to_avoid(case, failure)
    }

    fn examine(
        &self,
        (worker, in_flight, pulse): &mut Self::Worker,
        case: &S::Case,
        focus: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        in_flight.note(case)?;
        pulse.watch(|| self.search.examine(worker, case, focus, tally))
    }

    fn cause(
        &self,
        (worker, _, pulse): &mut Self::Worker,
        case: &S::Case,
        failure: &Failure,
    ) -> Result<Option<(S::Case, Failure)>, Error> {
        pulse.watch(|| self.search.cause(worker, case, failure))
    }

    fn play(
        &self,
        (worker, in_flight, pulse): &mut Self::Worker,
        case: &S::Case,
    ) -> Result<Option<Playback>, Error> {
        in_flight.note(case)?;
        pulse.watch(|| self.search.play(worker, case))
    }

    fn shrink(&self, case: S::Case, still_fails: &mut dyn FnMut(&S::Case) -> bool) -> S::Case {
        self.search.shrink(case, still_fails)
    }
}
