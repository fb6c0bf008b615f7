//! Shows text that came from an adapter or its command, so that it cannot pass for ours.

use crate::cut::cut_after;

const MAX_QUOTED_CHARACTERS: usize = 400;
pub(super) const MAX_SHOWN_ERROR_LINES: usize = 8;

/// The text without the characters that start a line or move the cursor.
pub fn one_line(text: &str) -> String {
    let is_unsafe = |it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}');
    text.replace('\t', " ").replace(is_unsafe, "\u{fffd}")
}

/// A line of an adapter's own words. The bar keeps a CI system from taking it for a command.
pub(super) fn cited(line: &str) -> String {
    format!("| {}", one_line(line))
}

/// The last lines that a process wrote to standard error, each one [`cited`].
pub(super) fn last_errors(errors: &[String]) -> impl Iterator<Item = String> {
    errors[errors.len().saturating_sub(MAX_SHOWN_ERROR_LINES)..].iter().map(|line| cited(line))
}

/// The start of a request or a reply.
pub(super) fn excerpt(line: &[u8]) -> String {
    let start = String::from_utf8_lossy(&line[..line.len().min(4 * MAX_QUOTED_CHARACTERS + 1)]);
    cut_after(one_line(start.trim_end()), MAX_QUOTED_CHARACTERS)
}

/// A shell command as it may be shown: without the passwords of the URLs in it.
///
/// ```
/// let command = "serve --store 'postgres://ann:se/cret@db:5432/x?password=secret&a=b'";
/// let shown = twinrun_core::protocol::without_passwords(command);
/// assert_eq!(shown, "serve --store 'postgres://ann@db:5432/x?a=b'");
/// ```
pub fn without_passwords(command: &str) -> String {
    let pattern = r#"(://[^\s:/@]*):\S*(@)|([?&])password=[^\s&'"]*&?"#;
    let pattern = regex_lite::Regex::new(pattern).expect("the pattern is valid");
    pattern.replace_all(command, "$1$2$3").into_owned()
}
