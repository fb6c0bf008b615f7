//! The review by key.

use std::io::IsTerminal;
use std::path::Path;

use console::{Key, Term, style};
use twinrun::Error;
use twinrun::corpus::Corpus;

use crate::any_case::{self, name_of};
use crate::{Outcome, output};

const KEYS: [(char, &str); 5] = [
    ('a', "accept as fixed   it must pass from now on"),
    ('k', "accept as known   it does not fail a run; asks for a note"),
    ('r', "reject            delete it"),
    ('s', "skip              leave it pending"),
    ('q', "quit"),
];

pub fn is_possible() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub fn main(corpus: &Corpus) -> Result<Outcome, Error> {
    let terminal = Term::stdout();
    let broken = |error: std::io::Error| Error::Unusable(format!("the terminal: {error}"));
    let pending = corpus.pending()?;
    let mut decisions = String::new();
    for (number, folder) in (1..).zip(&pending) {
        terminal.clear_screen().map_err(broken)?;
        output::print(&format!("Failure {number} of {}: {}\n\n", pending.len(), name_of(folder)))?;
        output::print(&screen(folder)?)?;
        let decision = match read_choice(&terminal).map_err(broken)? {
            'a' => format!("fixed     {}", super::accept(corpus, folder, None)?.display()),
            'k' => {
                output::print("\nnote: ")?;
                std::io::Write::flush(&mut std::io::stdout()).map_err(broken)?;
                let note = terminal.read_line().map_err(broken)?;
                format!("known     {}", super::accept(corpus, folder, Some(note))?.display())
            }
            'r' => corpus.reject(folder).map(|()| format!("rejected  {}", folder.display()))?,
            's' => format!("skipped   {}", folder.display()),
            _ => break,
        };
        decisions += &format!("{decision}\n");
    }
    let left = corpus.pending()?.len() as u64;
    let end = match left {
        0 => "nothing is pending".to_owned(),
        left => format!("{} still pending", output::count(left, "failure")),
    };
    output::print(&format!("{}{decisions}{end}\n", if pending.is_empty() { "" } else { "\n" }))?;
    Ok(Outcome::found_if(left > 0))
}

fn screen(folder: &Path) -> Result<String, Error> {
    let mut case = any_case::read(folder)?;
    let flags = any_case::flags(case.header());
    let keys = KEYS.map(|(key, meaning)| format!("  {} {meaning}\n", style(key).green().bold()));
    Ok(output::failures(case.found(folder).as_slice(), &flags) + &keys.concat())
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
