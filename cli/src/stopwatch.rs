//! How long a command takes.

/// A result, and the seconds that it took. Only the figures depend on the clock.
#[expect(clippy::disallowed_methods)]
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = std::time::Instant::now();
    (work(), start.elapsed().as_secs_f64())
}
