//! What is said of a model.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::model::Node;
use twinrun_bpmn::{ElementId, Expression};

use crate::user_models::graph::{Graph, Place};
use twinrun_generators::Case;

/// A longer expression or value is cut short in a message.
const MAX_QUOTED_CHARACTERS: usize = 60;
/// A message names at most this many nodes in a row.
const MAX_LABELS: usize = 3;

/// The ways in which a model can break.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// A token waits for ever.
    Stuck,
    /// Nothing catches an error.
    UncaughtError,
    /// An element cannot be reached.
    Unreachable,
    /// Tokens multiply by themselves.
    MultiplyingTokens,
    /// A loop has no way out.
    EndlessLoop,
    /// Pools wait for each other's messages.
    PoolDeadlock,
    /// A gateway may have no flow to take. It is always a note.
    NoFlowTaken,
    /// The model's own values raise an incident.
    Incident,
    /// A variable or an entry is read where nothing has written it.
    UnsetVariable,
    /// An expression calls a function that FEEL does not have.
    UnknownFunction,
    /// A name or a string differs from another by a slip of the hand. It is always a note.
    Misspelling,
    /// Parallel items or branches overwrite a variable that is read later.
    WriteRace,
    /// A path breaks one of the team's rules.
    BrokenRule,
    /// A called process is not among the files.
    MissingCallee,
    /// A called decision is not among the files.
    MissingDecision,
    /// A user task links to a form that is not among the files, though one with a similar id is.
    MissingForm,
    /// A decision table has no rule for some inputs. It is always a note.
    DecisionGap,
    /// A reply can come before anything waits for it. It is always a note.
    EarlyMessage,
    /// Parallel paths merge without a join. It is always a note.
    RunsTwice,
}

impl Kind {
    /// Whether one element can have several of it, each about another name or rule.
    pub fn can_recur(self) -> bool {
        matches!(
            self,
            Kind::UnsetVariable
                | Kind::Misspelling
                | Kind::WriteRace
                | Kind::BrokenRule
                | Kind::DecisionGap
        )
    }
}

/// One thing that is wrong with a model, or that may be.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What is wrong.
    pub kind: Kind,
    /// Where.
    pub element: ElementId,
    /// The element's line in the file.
    pub line: u32,
    /// One sentence, in the labels of the diagram.
    pub message: String,
    /// Whether it depends on what the model does not say, and so fails nothing.
    pub is_note: bool,
    /// A shrunk run that shows it. Its last step expects the state that it ends in.
    pub case: Option<Case>,
    /// Whether the built-in engine ends its case in another state, and so cannot confirm it. That
    /// engine has none of Zeebe's bugs, and follows Zeebe where that departs from BPMN.
    pub depends_on_engine: bool,
}

/// The node itself, or for one that the reader added, the node that it was added for.
fn drawn(graph: &Graph, place: Place) -> &Node {
    let (process, node) = (graph.process(place.process), graph.node(place));
    let id = node.id.as_str();
    let origins = id.rmatch_indices('.').filter_map(|(at, _)| process.find(&id[..at].into()));
    let mut origins = origins.map(|origin| &process[origin]).filter(|origin| !origin.is_implied);
    origins.next().filter(|_| node.is_implied).unwrap_or(node)
}

/// A node as the diagram names it.
pub(super) fn label(graph: &Graph, place: Place) -> String {
    let node = drawn(graph, place);
    let words: Vec<_> = node.name.iter().flat_map(|name| name.split_whitespace()).collect();
    if words.is_empty() { node.id.to_string() } else { format!("\"{}\"", words.join(" ")) }
}

/// The first few of these nodes, as the diagram names them.
pub(super) fn labels(graph: &Graph, places: impl Iterator<Item = Place>) -> String {
    Vec::from_iter(places.take(MAX_LABELS).map(|place| label(graph, place))).join(" and ")
}

/// The text on one line, and cut short.
pub(super) fn abridged(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

pub(super) fn quoted(expression: &Expression) -> String {
    format!("`{}`", abridged(expression.source()))
}

impl Finding {
    pub(super) fn new(graph: &Graph, kind: Kind, place: Place, message: String) -> Self {
        let Node { id, line, .. } = drawn(graph, place);
        let (element, line) = (id.clone(), *line);
        Finding {
            kind,
            element,
            line,
            message,
            is_note: false,
            case: None,
            depends_on_engine: false,
        }
    }

    /// The finding with its case. Without a case it is only a note, which says so.
    pub(super) fn shown_by(self, case: Option<Case>) -> Self {
        if case.is_some() {
            return Finding { case, ..self };
        }
        let message = format!("no run was found that shows it, but perhaps {}", self.message);
        Finding { message, is_note: true, ..self }
    }

    pub(super) fn note(graph: &Graph, kind: Kind, place: Place, message: String) -> Self {
        Finding { is_note: true, ..Finding::new(graph, kind, place, message) }
    }

    /// The note for an element that no run has reached, though nothing rules it out.
    pub(super) fn not_reached(graph: &Graph, place: Place) -> Self {
        let message = format!("no run was found that reaches {}", label(graph, place));
        Finding::note(graph, Kind::Unreachable, place, message)
    }
}
