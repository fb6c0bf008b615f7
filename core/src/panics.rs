//! Turns a subject's panic into a failure, without the noise on standard error.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::Failure;

thread_local! {
    /// `Some` while a case runs on this thread; inside, the panic that it met.
    static CAUGHT: RefCell<Option<Option<Failure>>> = const { RefCell::new(None) };
}

/// Runs `work`. A panic in it is a failure of `progress`, told from others by its source file.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Box<Failure>> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            CAUGHT.with_borrow_mut(|caught| match caught {
                Some(slot) => *slot = Some(explain(panic)),
                None => earlier_hook(panic),
            });
        }));
    });
    CAUGHT.set(Some(None));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let caught = CAUGHT.take().flatten();
    outcome.map_err(|_| {
        Box::new(caught.unwrap_or_else(|| Failure::new("progress", "panic", "a panic")))
    })
}

fn explain(panic: &panic::PanicHookInfo<'_>) -> Failure {
    let (file, line) = panic.location().map_or(("", 0), |place| (place.file(), place.line()));
    let stem = std::path::Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    let message = panic.payload_as_str().unwrap_or_default().lines().map(str::to_owned);
    Failure::new("progress", format!("panic-in-{stem}"), format!("a panic at {file}:{line}"))
        .with_details(message)
}
