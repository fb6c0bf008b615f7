//! Room for deep cases. A process that calls itself nests thousands of element instances, and
//! showing, comparing or dropping their tree takes stack for each level.

use std::num::NonZeroUsize;

use crate::Error;

/// The stack of each thread that runs cases.
const STACK_BYTES: usize = 64 << 20;

/// Does the work on a thread with that stack, and waits for it.
pub fn with_room<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| Error::Unusable(format!("cannot start a thread: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A pool of threads that each have that stack.
pub fn thread_pool(jobs: NonZeroUsize) -> Result<rayon::ThreadPool, Error> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).stack_size(STACK_BYTES);
    builder.build().map_err(|error| Error::Unusable(error.to_string()))
}
