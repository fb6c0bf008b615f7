//! What passed between twinrun and an adapter's processes in one case.

const MAX_BYTES: usize = 4 << 20;

/// Requests (`>`), replies (`<`) and standard error (`!`). A line with `#` names the process that
/// the next ones belong to, wherever that changes.
#[derive(Default)]
pub(super) struct Transcript {
    text: Vec<u8>,
    speaker: Option<usize>,
}

impl Transcript {
    /// Adds a request or a reply, with its line break, unless the transcript is full.
    pub fn note(&mut self, worker: usize, mark: &[u8], line: &[u8]) {
        if self.text.len() < MAX_BYTES {
            self.turn_to(worker);
            self.text.extend_from_slice(mark);
            self.text.extend_from_slice(line);
        }
    }

    pub fn note_errors(&mut self, worker: usize, lines: &[String]) {
        for line in lines {
            self.turn_to(worker);
            self.text.extend(format!("! {line}\n").bytes());
        }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.speaker = None;
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.text).into_owned()
    }

    fn turn_to(&mut self, worker: usize) {
        if self.speaker.replace(worker).is_some_and(|earlier| earlier != worker) {
            self.text.extend(format!("# the process of worker {worker}\n").bytes());
        }
    }
}
