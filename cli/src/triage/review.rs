//! Shows each failure in turn, and settles it at the press of a key.

use std::io::IsTerminal;
use std::path::Path;

use console::{Key, Term, style};
use twinrun::Error;
use twinrun_core::corpus::Corpus;

use super::Backlog;
use crate::any_case::{self, name_of};
use crate::view::ResultItem;
use crate::{Outcome, output};

const KEYS: [(char, &str); 5] = [
    ('a', "accept as fixed   it must pass from now on"),
    ('k', "accept as known   it does not fail a run; asks for a note"),
    ('r', "reject            delete it, if it is pending"),
    ('s', "skip              leave it pending"),
    ('q', "quit"),
];

pub fn is_possible() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub fn main(corpus: &Corpus) -> Result<Outcome, Error> {
    let terminal = Term::stdout();
    let broken = |error: std::io::Error| Error::Unusable(format!("the terminal: {error}"));
    let passing = Backlog::of(corpus)?.summary.no_longer_failing;
    let mut pending = corpus.pending()?;
    // A known bug that no longer fails wants a decision too.
    pending.extend(passing.iter().filter(|it| corpus.is_accepted(it)).cloned());
    let mut decisions = String::new();
    for (number, folder) in (1..).zip(&pending) {
        terminal.clear_screen().map_err(broken)?;
        output::print(&format!("Failure {number} of {}: {}\n\n", pending.len(), name_of(folder)))?;
        output::print(&screen(folder, passing.contains(folder))?)?;
        let decision = match read_choice(&terminal).map_err(broken)? {
            'a' => format!("fixed     {}", super::accept(corpus, folder, None)?.display()),
            'k' => {
                output::print("\nnote: ")?;
                std::io::Write::flush(&mut std::io::stdout()).map_err(broken)?;
                let note = terminal.read_line().map_err(broken)?;
                format!("known     {}", super::accept(corpus, folder, Some(note))?.display())
            }
            'r' if !corpus.is_accepted(folder) => {
                corpus.reject(folder).map(|()| format!("rejected  {}", folder.display()))?
            }
            'r' | 's' => format!("skipped   {}", folder.display()),
            _ => break,
        };
        decisions += &format!("{decision}\n");
    }
    let pending_left = corpus.pending()?.len() as u64;
    // An accepted case that failed again is no pending one, but it must not go unmentioned.
    let mut failing_again = Backlog::of(corpus)?.summary.failures;
    failing_again.retain(|it| it.case.as_ref().is_some_and(|it| corpus.is_accepted(it)));
    for folder in failing_again.iter().flat_map(|found| &found.case) {
        decisions += &format!("failing   {} failed in the latest run\n", folder.display());
    }
    let end = match pending_left {
        0 => "nothing is pending".to_owned(),
        left => format!("{} still pending", output::count(left, "failure")),
    };
    output::print(&format!("{}{decisions}{end}\n", if pending.is_empty() { "" } else { "\n" }))?;
    Ok(Outcome::found_if(pending_left > 0 || !failing_again.is_empty()))
}

fn screen(folder: &Path, has_passed: bool) -> Result<String, Error> {
    let found = any_case::read(folder)?.found(folder);
    let failure = found.map(|found| ResultItem::failure(&found, any_case::repro_flags));
    let mut text = failure.as_ref().map(ResultItem::screen).unwrap_or_default();
    if has_passed {
        text += "It did not fail in the latest run.\n\n";
    }
    let keys = KEYS.map(|(key, meaning)| format!("  {} {meaning}\n", style(key).green().bold()));
    Ok(text + &keys.concat())
}

fn read_choice(terminal: &Term) -> std::io::Result<char> {
    loop {
        match terminal.read_key()? {
            Key::Char(key) if KEYS.iter().any(|(known, _)| *known == key) => return Ok(key),
            Key::Escape | Key::CtrlC => return Ok('q'),
            _ => {}
        }
    }
}
