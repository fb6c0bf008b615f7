//! A search as the body of a `#[test]`.

use std::io::Write;
use std::path::Path;

use crate::corpus::Corpus;
use crate::runner::{Plan, run};
use crate::search::Search;

/// Replays the corpus, runs generated cases, and keeps what fails in the corpus, shrunk. An engine
/// or a read model gets 500 cases, and an aggregate 5,000.
///
/// The cases are the same every time. `TWINRUN_SEED` picks others, and `TWINRUN_CASES` more.
///
/// A sample of the logs is also replayed in a fresh process, where no `static` holds what the
/// processor left in it. For that, the test runs a second time up to this call, in a child process.
///
/// # Panics
///
/// If a case fails, with each distinct failure and the command that repeats it. Also if the run has
/// not checked what it was meant to: see [`Summary::shortfalls`](crate::runner::Summary::shortfalls).
#[track_caller]
pub fn test<S: Search>(search: &S, corpus: impl AsRef<Path>) {
    let seed = number("TWINRUN_SEED").unwrap_or(0);
    let cases = number("TWINRUN_CASES").unwrap_or(S::CASES_IN_A_TEST);
    let corpus = Some(Corpus::new(corpus.as_ref()));
    let plan = Plan { cases: Some(cases), time: None, corpus, ..Plan::new(seed) };
    #[cfg(unix)]
    let plan = match crate::protocol::TestChild::for_this_call(search, plan.jobs.get()) {
        Some(child) => Plan { fresh_process: Some(std::sync::Arc::new(child)), ..plan },
        None => return,
    };
    let summary = match run(search, &plan) {
        Ok(summary) => summary,
        Err(error) => panic!("twinrun could not run: {error}"),
    };
    for folder in &summary.no_longer_failing {
        println!("{} no longer fails", folder.display());
    }
    let missed = summary.never_executed().collect::<Vec<_>>().join(", ");
    if S::MISSES_MATTER && !missed.is_empty() {
        // Not `eprintln!`, whose output a test harness hides when the test passes.
        let _ =
            writeln!(std::io::stderr(), "twinrun: {} never accepted: {missed}", summary.subject);
    }
    let mut text = String::new();
    for (folder, cause) in &summary.refused {
        text.push_str(&format!("\n{} cannot be run: {cause}\n", folder.display()));
    }
    text.extend(summary.error.iter().map(|error| format!("\ntwinrun could not go on: {error}\n")));
    if summary.failures.is_empty() {
        text.extend(summary.shortfalls().iter().map(|it| format!("\nthis is no pass: {it}\n")));
        if text.is_empty() {
            return;
        }
    }
    for found in &summary.failures {
        let folder = found.case.as_deref().unwrap_or(Path::new("")).display();
        text.push_str(&format!("\n{}\n  kept in {folder}\n", found.screen));
    }
    let thread = std::thread::current();
    let name = thread.name().filter(|name| *name != "main").unwrap_or_default();
    panic!("{text}\nrepeat with: TWINRUN_SEED={seed} TWINRUN_CASES={cases} cargo test {name}\n");
}

#[track_caller]
fn number(variable: &str) -> Option<u64> {
    let text = std::env::var(variable).ok().filter(|text| !text.is_empty())?;
    match text.parse() {
        Ok(number) => Some(number),
        Err(_) => panic!("{variable} must be a whole number, not {text:?}"),
    }
}
