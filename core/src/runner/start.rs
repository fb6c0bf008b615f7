//! Starts the threads of a run, and sums up what they did.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::guard::guard;
use super::stored::known_cases;
use super::workers::Shared;
use super::{Plan, Summary};
use crate::search::Search;
use crate::stack::thread_pool;
use crate::{Error, Tally};

/// Replays the corpus, then runs generated cases, shrinks what fails and keeps it.
///
/// An error that comes after a failure was found is in [`Summary::error`], so that the failure is
/// not lost. A summary with no failure is a pass only if it has no [`Summary::shortfalls`].
pub fn run<S: Search>(search: &S, plan: &Plan) -> Result<Summary, Error> {
    let Some(corpus) = &plan.corpus else { return run_threads(search, plan, Vec::new()) };
    let stored = [corpus.accepted()?, corpus.pending()?].concat();
    corpus.forget_shard(plan.seed, plan.shard)?;
    let summary =
        guard(search, corpus, plan.hang_after, |search| run_threads(search, plan, stored))?;
    let noted = corpus.note_run(&summary);
    summary.ending_with(noted.err())
}

fn run_threads<S: Search>(search: &S, plan: &Plan, stored: Vec<PathBuf>) -> Result<Summary, Error> {
    let shared = Shared::new(search, plan, known_cases(&stored), stored);
    let pool = thread_pool(plan.jobs)?;
    let outcomes = pool.broadcast(|thread| {
        // Also after an error or a panic, the other threads must not run on for hours.
        let mut guard = StopOthers(Some(&shared.is_over));
        let mut tally = Tally::default();
        let error = shared.work(thread.index(), &mut tally).inspect(|()| guard.0 = None).err();
        (tally, error)
    });
    let (mut tally, mut error) = (Tally::default(), None);
    for (its_tally, its_error) in outcomes {
        tally.merge(its_tally);
        error = error.or(its_error);
    }
    let summary = shared.into_summary(tally, error.is_some());
    if error.is_none() && summary.cases == 0 && plan.number(0).is_some() && !summary.interrupted {
        let cause = "the corpus took all the time, and no case was generated; give the run more";
        error = Some(Error::Unusable(cause.to_owned()));
    }
    summary.ending_with(error)
}

struct StopOthers<'a>(Option<&'a AtomicBool>);

impl Drop for StopOthers<'_> {
    fn drop(&mut self) {
        if let Some(is_over) = self.0 {
            is_over.store(true, Relaxed);
        }
    }
}
