//! What a command found, in the one form that the text, JUnit, Markdown and HTML are made from.

mod annotations;
mod junit;
mod markdown;
mod of_models;
mod of_run;
mod text;

use twinrun::Error;
use twinrun_bpmn::ElementId;
use twinrun_core::runner::{Found, Summary};
use twinrun_generators::Case;
use twinrun_generators::case::Model;

pub use self::markdown::MARKDOWN_HEADING;
use crate::{Outcome, output};

/// The result of `run`, `explore`, `repro` or a merge.
#[derive(Default)]
pub struct ResultView {
    /// What was tested; the name of the JUnit suite.
    pub subject: String,
    /// What was found, counted: "2 findings". It never holds a user's text.
    pub count: String,
    /// The rest of the last line, such as " in 12 files". It never holds a user's text either.
    pub extent: String,
    pub seconds: f64,
    /// Facts that repeat the run, such as its seed.
    pub properties: Vec<(&'static str, String)>,
    pub items: Vec<ResultItem>,
    /// What was checked and covered: a title and a list each.
    pub figures: Vec<(&'static str, Vec<String>)>,
    /// The run whose coverage a page shows.
    pub run: Option<Summary>,
    /// A sentence for each reason why it is no pass, even if nothing failed.
    pub shortfalls: Vec<String>,
    /// What kept the command from doing all of its work.
    pub errors: Vec<String>,
    /// What the reader can do next, a sentence each.
    pub advice: Vec<String>,
}

/// One failure, finding, file or check.
#[derive(Default)]
pub struct ResultItem {
    pub kind: ItemKind,
    /// The check or the file that it belongs to; JUnit's class name.
    pub owner: String,
    /// What tells it from the owner's other items; JUnit's test name.
    pub name: String,
    /// A word for it, such as the check or "proved".
    pub tag: String,
    /// What it says, in one line.
    pub message: String,
    /// What a terminal shows, if anything: a failure's or a finding's screen, or else its lines.
    pub text: String,
    /// The command that repeats it.
    pub command: Option<String>,
    /// The lines of its owner's file that it points at, each with a message.
    pub lines: Vec<(u32, String)>,
    pub illustration: Option<Illustration>,
}

/// A page lists its items in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ItemKind {
    /// The subject broke a rule.
    Failure,
    /// A user's model has a defect.
    Finding,
    Note,
    AcceptedFinding,
    /// An accepted finding that is no longer found.
    Stale,
    KnownBug,
    RefusedFile,
    /// A file whose findings or failures have items of their own.
    FileWithFindings,
    /// A check or a file that nothing was wrong with.
    #[default]
    Passed,
    /// A check or a file that was not run; the message says why.
    Skipped,
}

/// What a page draws for an item.
pub enum Illustration {
    /// A stored case, with its recording.
    StoredCase(Box<Found>),
    Model(Box<ModelIllustration>),
}

/// A user's model with marks on it, and the case that shows a finding.
#[derive(Default)]
pub struct ModelIllustration {
    pub subtitle: String,
    pub details: Vec<String>,
    /// Absent for a file that cannot be read.
    pub model: Option<Model>,
    pub at_fault: Vec<ElementId>,
    pub unreached: Vec<ElementId>,
    pub case: Option<Case>,
    /// The case's steps, in the labels of the diagram.
    pub steps: Vec<String>,
}

impl ItemKind {
    /// Whether it makes the command exit with 1.
    pub fn fails(self) -> bool {
        matches!(self, ItemKind::Failure | ItemKind::Finding | ItemKind::RefusedFile)
    }

    /// Whether its text is a screen of its own, and not a line of a list.
    fn has_screen(self) -> bool {
        matches!(self, ItemKind::Failure | ItemKind::Finding)
    }
}

impl ResultView {
    /// The result of a command that has nothing to show but its error.
    pub fn of_error(error: String) -> Self {
        ResultView { subject: "twinrun".into(), errors: vec![error], ..ResultView::default() }
    }

    /// Notes an error that must not cost the result, such as an output that cannot be written.
    pub fn note_error(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.errors.push(error.to_string());
        }
    }

    /// Prints its text, or with `json` that object and the field `shortfalls`.
    pub fn print(&mut self, json: Option<&impl serde::Serialize>) {
        #[derive(serde::Serialize)]
        struct WithShortfalls<'a, T> {
            #[serde(flatten)]
            result: T,
            shortfalls: &'a [String],
        }

        let shortfalls = &self.shortfalls;
        let printed = match json {
            Some(result) => output::print_json(&WithShortfalls { result, shortfalls }),
            None => output::print(&self.text()),
        };
        self.note_error(printed);
    }

    /// Prints its errors, and gives its outcome.
    pub fn conclude(&self) -> Outcome {
        self.errors.iter().for_each(|error| output::warn(&format!("error: {error}")));
        self.outcome()
    }

    fn has_found(&self) -> bool {
        self.items.iter().any(|item| item.kind.fails())
    }

    fn outcome(&self) -> Outcome {
        if !self.errors.is_empty() {
            Outcome::Inconclusive
        } else if self.has_found() {
            Outcome::Found
        } else if self.shortfalls.is_empty() {
            Outcome::Clean
        } else {
            Outcome::Inconclusive
        }
    }

    /// The start of the last line. A result that is no pass never says "no failures".
    pub fn verdict(&self) -> &str {
        let is_inconclusive = !self.has_found() && self.outcome() == Outcome::Inconclusive;
        if is_inconclusive { "inconclusive" } else { &self.count }
    }
}

impl ResultItem {
    /// A file that cannot be run, with a line for each of its problems.
    pub fn refused_file(path: &str, reason: &str) -> Self {
        let details = reason.lines().map(str::to_owned).collect();
        let illustration = ModelIllustration { details, ..ModelIllustration::default() };
        ResultItem {
            kind: ItemKind::RefusedFile,
            owner: path.to_owned(),
            name: "deploys".into(),
            tag: "refused".into(),
            message: "it is refused".into(),
            text: reason.to_owned(),
            illustration: Some(Illustration::Model(Box::new(illustration))),
            ..ResultItem::default()
        }
    }
}
