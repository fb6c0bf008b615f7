//! Standard output and standard error. All that a command prints goes through here.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use twinrun::Error;
pub use twinrun::protocol::one_line;

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Writes text to standard output, with nothing in it that a terminal or a CI system would obey.
pub fn print(text: &str) -> Result<(), Error> {
    print_verbatim(&defused(text, console::colors_enabled()))
}

/// Writes text that the caller has escaped. A reader that has gone away, as `head` does, is no error.
pub fn print_verbatim(text: &str) -> Result<(), Error> {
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
    let _ = writeln!(std::io::stderr(), "{}", defused(line, false));
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(value);
    let json = json.map_err(|error| Error::Unusable(error.to_string()))?;
    // A number sign occurs only in a string, where its escape means the same.
    print_verbatim(&(json.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[") + "\n"))
}

/// The text without control characters and without commands for a CI system.
///
/// Names, cases and adapters' errors can hold any text. GitHub Actions obeys `::` after any
/// indentation and `##[` anywhere in a line, and Azure Pipelines obeys `##vso[`.
pub fn defused(text: &str, keeps_colours: bool) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.replace("\r\n", "\n").split_inclusive('\n') {
        let mut line: String = line
            .char_indices()
            .map(|(at, letter)| match letter {
                '\n' | '\t' => letter,
                '\x1b' if keeps_colours && is_colour_code(&line[at + 1..]) => letter,
                _ => printable(letter),
            })
            .collect();
        if console::strip_ansi_codes(&line).trim_start().starts_with("::") {
            line = line.replacen(':', "\\:", 1);
        }
        safe += &line.replace("##[", "##\\[").replace("##vso[", "##vso\\[");
    }
    safe
}

fn is_colour_code(after_escape: &str) -> bool {
    let is_parameter = |letter: char| letter.is_ascii_digit() || letter == ';';
    let parameters = after_escape.strip_prefix('[');
    parameters.is_some_and(|rest| rest.trim_start_matches(is_parameter).starts_with('m'))
}

fn printable(letter: char) -> char {
    let is_unsafe = letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}');
    if is_unsafe { char::REPLACEMENT_CHARACTER } else { letter }
}

/// A word as a shell must be given it, on one line.
pub fn quote(word: &str) -> String {
    if word.contains(char::is_control) || word.contains("##") {
        let escaped = word.as_bytes().escape_ascii().to_string();
        return format!("$'{}'", escaped.replace('#', "\\043"));
    }
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

pub fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

/// "1 case", "12,000 cases".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::defused;

    #[test]
    fn colours_stay_but_other_escapes_and_commands_do_not() {
        let text = "\x1b[31m ::error::a\x1b[0m\x1b[2J\rb ##[error]\r\nc::d\n";
        let safe = "\x1b[31m \\::error::a\x1b[0m\u{fffd}[2J\u{fffd}b ##\\[error]\nc::d\n";
        assert_eq!(defused(text, true), safe);
    }
}
