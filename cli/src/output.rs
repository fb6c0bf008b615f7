//! What commands print.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use console::style;
use twinrun::Error;
use twinrun::runner::{Found, Summary};

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Writes to standard output. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Error> {
    match std::io::stdout().lock().write_all(text.as_bytes()) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            IS_CLOSED.store(true, Ordering::Relaxed)
        }
        Err(error) => {
            return Err(Error::Unusable(format!("cannot write to standard output: {error}")));
        }
    }
    Ok(())
}

/// Whether the reader of standard output has gone away, so that there is no use in going on.
pub fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

/// Writes a line to standard error, if it can be written.
pub fn warn(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(value);
    print(&(json.map_err(|error| Error::Unusable(error.to_string()))? + "\n"))
}

/// A word as a shell must be given it.
pub fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

pub fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

/// "1 case", "12,000 cases".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Each failure's screen, ending in the command that repeats it with these flags.
pub fn failures(failures: &[Found], flags: &str) -> String {
    let mut text = String::new();
    for found in failures {
        let (headline, rest) = found.screen.split_once('\n').unwrap_or_default();
        text += &format!("{}\n{rest}", style(headline).red().bold());
        if let Some(folder) = &found.case {
            text += &format!("\n  twinrun repro {}{flags}\n", quote_path(folder));
        }
        text.push('\n');
    }
    text
}

/// A short run misses so many features that their names would push its failures off the screen.
const MAX_MISSED_SHOWN: usize = 12;

/// What a run checked, covered and missed.
pub fn figures(summary: &Summary) -> String {
    let mut text = String::new();
    let mut row = |title: &str, items: Vec<String>| text += &wrapped(title, &items);
    let checks = summary.checks.iter().map(|(name, cases)| format!("{name} {cases}"));
    row("checked", checks.collect());
    row("not run", summary.checks_not_run.clone());
    let retried = summary.retried_errors.iter();
    row("retried", retried.map(|(error, &n)| format!("{error} {}", count(n, "time"))).collect());
    if summary.median_elements > 0 {
        let (elements, steps) = (summary.median_elements, summary.median_steps);
        row(
            "median",
            vec![format!("{elements} flow nodes executed, {steps} steps that took effect")],
        );
    }
    if summary.reference_abstained > 0 {
        row(
            "unjudged",
            vec![format!(
                "the reference model abstained in {}",
                count(summary.reference_abstained, "case")
            )],
        );
    }
    let mut missed: Vec<_> = summary.never_executed().map(str::to_owned).collect();
    if !summary.coverage.is_empty() {
        let all = summary.coverage.len();
        row("covered", vec![format!("{} of {all} features", all - missed.len())]);
    }
    if summary.cases == 0 {
        missed.clear();
    } else if missed.len() > MAX_MISSED_SHOWN {
        let more = missed.split_off(MAX_MISSED_SHOWN).len();
        missed.push(format!("and {more} more (see --json)"));
    }
    row("missed", missed);
    let folder = |found: &Found| found.case.as_deref().map(quote_path);
    row("known", summary.known.iter().filter_map(folder).collect());
    if !summary.folded.is_empty() {
        let shapes = count(summary.folded.len() as u64, "other shape");
        row("folded", vec![format!("{shapes} taken for these bugs; --json names a case of each")]);
    }
    for folder in &summary.no_longer_failing {
        text +=
            &format!("{} no longer fails; settle it with `twinrun triage`\n", quote_path(folder));
    }
    text
}

/// A run's failures, then its figures, then its result.
pub fn summary(summary: &Summary, flags: &str) -> String {
    let text = failures(&summary.failures, flags) + &figures(summary);
    let result = match summary.failures.len() as u64 {
        0 => style("no failures".to_owned()).green(),
        failures => style(count(failures, "distinct failure")).red().bold(),
    };
    let corpus = match summary.corpus_cases {
        0 => String::new(),
        cases => format!(" and {cases} from the corpus"),
    };
    let (cases, seconds, seed) = (count(summary.cases, "case"), summary.seconds, summary.seed);
    let end = if summary.interrupted { ", interrupted" } else { "" };
    text + &format!("{result} in {cases}{corpus} ({seconds:.1} s, seed {seed}{end})\n")
}

/// A title and a list, in lines of at most 100 columns. Nothing, for an empty list.
pub fn wrapped(title: &str, items: &[String]) -> String {
    let mut text = String::new();
    let mut line = format!("{title:<9}");
    for (index, item) in items.iter().enumerate() {
        if index > 0 && line.len() + item.len() > 98 {
            text += &format!("{line}\n");
            line = " ".repeat(9);
        }
        line += &format!(" {item}{}", if index + 1 < items.len() { "," } else { "\n" });
    }
    if items.is_empty() { text } else { text + &line }
}
