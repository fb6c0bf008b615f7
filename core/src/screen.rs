//! A failure on one screen, from what broke to what to do.

use std::fmt::Write as _;

use crate::corpus::Stored;
use crate::cut::cut_after;
use crate::search::CaseKind;
use crate::{Failure, Repeats};

const WIDTH: usize = 110;
const MAX_DETAILS: usize = 14;
const MAX_SECTION_LINES: usize = 16;

/// Explains how a case fails. The caller adds the command that repeats it.
pub fn failure<C: CaseKind>(stored: &Stored<C>, failure: &Failure) -> String {
    let origin = stored.header.origin;
    let mut text = String::new();
    let seen = origin.filter(|it| it.number > 0);
    let seen = seen.map(|it| format!("first seen in case {}, seed {}", it.number, it.seed));
    line(&mut text, &format!("{}: {}", failure.check, failure.headline), seen);
    if !failure.details.is_empty() {
        text.push('\n');
        for detail in abridged(&failure.details, MAX_DETAILS) {
            line(&mut text, &format!("  {detail}"), None);
        }
    }
    if let Some(Repeats { failed, of }) = failure.repeats {
        let _ = writeln!(text, "\n  it does not always repeat: {failed} of {of} runs failed");
    }
    text.push('\n');
    let mut shrunk =
        origin.filter(|it| it.size != stored.case.size()).map(|it| match it.size.elements {
            0 => format!("shrunk from {} steps", it.size.steps),
            elements => format!("shrunk from {elements} elements, {} steps", it.size.steps),
        });
    for (title, lines) in stored.case.describe() {
        for (index, content) in abridged(&lines, MAX_SECTION_LINES).iter().enumerate() {
            let title = if index == 0 { title } else { "" };
            let content = format!("  {title:<7} {content}");
            // The remark waits for a line with room, since a line of its own would split the model.
            line(&mut text, &content, shrunk.take_if(|it| room_for(it, &content).is_some()));
        }
    }
    shrunk.into_iter().for_each(|remark| _ = writeln!(text, "{remark:>WIDTH$}"));
    let files: Vec<_> = failure.playback.iter().flat_map(|it| it.files.keys().cloned()).collect();
    if !files.is_empty() {
        line(&mut text, &format!("  files   {}, in the case's folder", files.join(", ")), None);
    }
    text
}

/// The columns at the right of a line, if a remark fits into them.
fn room_for(remark: &str, content: &str) -> Option<usize> {
    WIDTH.checked_sub(content.chars().count()).filter(|&room| room >= remark.len() + 3)
}

/// Writes a line, with a remark at its right if there is room, else below it.
fn line(text: &mut String, content: &str, remark: Option<String>) {
    // A label or a variable must not move the cursor or start a line of its own.
    let content = cut_after(content.replace(char::is_control, "\u{fffd}"), 2 * WIDTH);
    let _ = match remark {
        None => writeln!(text, "{content}"),
        Some(remark) => match room_for(&remark, &content) {
            Some(room) => writeln!(text, "{content}{remark:>room$}"),
            None => writeln!(text, "{content}\n{remark:>WIDTH$}"),
        },
    };
}

/// The first and last lines, if there are too many. The gap begins at a line that is not indented,
/// if one is near, so that no difference is cut in half.
fn abridged(lines: &[String], max_lines: usize) -> Vec<String> {
    if lines.len() <= max_lines {
        return lines.to_vec();
    }
    let most = max_lines - 4;
    let kept = (most - 2..=most).rfind(|&at| !lines[at].starts_with(' ')).unwrap_or(most);
    let gap = format!("... {} more lines ...", lines.len() - kept - 3);
    [&lines[..kept], &[gap], &lines[lines.len() - 3..]].concat()
}
