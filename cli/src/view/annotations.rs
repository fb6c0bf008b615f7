//! A result as annotations for GitHub Actions.

use super::{ItemKind, ResultView};
use crate::output::defused;

impl ResultView {
    /// A workflow command for each line of a file that an item points at.
    pub fn annotations(&self) -> String {
        let mut commands = String::new();
        for item in &self.items {
            let level = match item.kind {
                ItemKind::Note => "notice",
                ItemKind::Stale => "warning",
                kind if kind.fails() => "error",
                _ => continue,
            };
            let (file, title) = (property(&item.owner), property(&item.tag));
            for (line, message) in &item.lines {
                let (line, message) = (line.max(&1), data(message));
                commands +=
                    &format!("::{level} file={file},line={line},title={title}::{message}\n");
            }
        }
        commands
    }
}

/// Labels and paths are escaped, so that none can start another command.
fn data(text: &str) -> String {
    defused(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"), false)
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
