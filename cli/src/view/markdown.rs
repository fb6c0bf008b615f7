//! A result as Markdown, for a job's summary.

use super::ResultView;
use crate::output::defused;

/// How the text begins.
pub const MARKDOWN_HEADING: &str = "## twinrun: ";

impl ResultView {
    /// The verdict and the figures, then a section for each failure or finding.
    pub fn markdown(&self) -> String {
        let errors = self.errors.iter().map(|error| format!("error: {error}\n"));
        let overview = self.list() + &self.figures_text() + &errors.collect::<String>();
        let mut text = format!("{MARKDOWN_HEADING}{}{}\n\n", self.verdict(), self.extent);
        text += &code_block(&overview);
        for (number, item) in (1..).zip(self.items.iter().filter(|it| it.kind.has_screen())) {
            text += &format!("\n### Failure {number}\n\n{}", code_block(&item.plain_screen()));
        }
        text
    }
}

/// All of a user's text goes into indented code blocks, where Markdown reads nothing as markup.
fn code_block(text: &str) -> String {
    defused(text, false).lines().map(|line| format!("    {line}\n")).collect()
}
