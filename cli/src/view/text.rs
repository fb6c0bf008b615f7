//! A result as a terminal shows it.

use console::style;

use super::{ItemKind, ResultItem, ResultView};
use crate::Outcome;
use crate::output::one_line;

const TITLE_COLUMNS: usize = 9;
const MAX_COLUMNS: usize = 100;

impl ResultView {
    /// The list of files, each failure's screen, the figures, and last the verdict.
    pub fn text(&self) -> String {
        let mut text = self.list();
        if !text.is_empty() {
            text.push('\n');
        }
        text.extend(self.items.iter().filter(|it| it.kind.has_screen()).map(ResultItem::screen));
        let verdict = match self.outcome() {
            Outcome::Clean => style(self.verdict()).green(),
            _ => style(self.verdict()).red().bold(),
        };
        text += &format!("{}{verdict}{}\n", self.figures_text(), self.extent);
        text + &self.advice.iter().map(|sentence| format!("{sentence}\n")).collect::<String>()
    }

    /// The lines of the items that have no screen.
    pub(super) fn list(&self) -> String {
        let mut text = String::new();
        for item in self.items.iter().filter(|item| !item.kind.has_screen()) {
            let tag = if item.kind == ItemKind::Note { "note" } else { &item.tag };
            for (index, line) in item.text.lines().enumerate() {
                // Each problem of a refused file stands alone, so that an editor can link it.
                text += &match index == 0 || item.kind == ItemKind::RefusedFile {
                    true => format!("{tag:<TITLE_COLUMNS$} {line}\n"),
                    false => format!("{:TITLE_COLUMNS$}   {line}\n", ""),
                };
            }
        }
        text
    }

    /// What was checked and covered, and why that is no pass.
    pub fn figures_text(&self) -> String {
        let figures = self.figures.iter().map(|(title, list)| wrapped(title, list));
        let shortfalls =
            self.shortfalls.iter().map(|it| wrapped("no pass", std::slice::from_ref(it)));
        figures.chain(shortfalls).collect()
    }
}

impl ResultItem {
    /// A failure's or a finding's text, with the command that repeats it and an empty line.
    pub fn screen(&self) -> String {
        let (headline, rest) = self.text.split_once('\n').unwrap_or((&self.text, ""));
        let command = self.command.as_ref().filter(|_| self.kind == ItemKind::Failure);
        let command = command.map(|command| format!("\n  {command}\n")).unwrap_or_default();
        format!("{}\n{rest}{command}\n", style(headline).red().bold())
    }

    /// The same for a file that a CI system shows.
    pub(super) fn plain_screen(&self) -> String {
        console::strip_ansi_codes(self.screen().trim_end()).into_owned()
    }
}

/// A title and a list, in lines that fit the screen. An empty list gives nothing.
fn wrapped(title: &str, list: &[String]) -> String {
    let mut text = String::new();
    let mut line = format!("{title:<TITLE_COLUMNS$}");
    for (index, part) in list.iter().enumerate() {
        if index > 0 && line.len() + part.len() + ", ".len() > MAX_COLUMNS {
            text += &format!("{line}\n");
            line = " ".repeat(TITLE_COLUMNS);
        }
        line += &format!(" {}{}", one_line(part), if index + 1 < list.len() { "," } else { "\n" });
    }
    if list.is_empty() { text } else { text + &line }
}
