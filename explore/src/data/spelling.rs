//! Words that one node alone uses, and that differ by a slip of the hand from a word of another.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::{Expression, Text, Value};

use super::writes::Write;
use crate::finding::{Finding, Kind, abridged, label};
use crate::user_models::ValueFinder;
use crate::user_models::graph::{Graph, Place};
use crate::user_models::known::Known;
use crate::user_models::near_miss::{differs_in_case, is_slip};

/// Only this many words with the same first letter are compared with each other.
const MAX_COMPARED: usize = 400;

/// The nodes that use one word.
#[derive(Default)]
struct Usage {
    readers: BTreeSet<Place>,
    writers: BTreeSet<Place>,
}

/// The names of variables and entries, and in quotes the strings that conditions may test for.
#[derive(Default)]
struct Vocabulary(BTreeMap<Text, Usage>);

impl Usage {
    fn places(&self) -> BTreeSet<Place> {
        &self.readers | &self.writers
    }

    /// Of two words that are used equally often, the one that is read later is the likelier slip.
    fn rank(&self) -> (usize, bool, std::cmp::Reverse<Option<Place>>) {
        let count = self.readers.len() + self.writers.len();
        (count, !self.writers.is_empty(), std::cmp::Reverse(self.places().first().copied()))
    }
}

impl Vocabulary {
    fn add(&mut self, word: &str, place: Place, is_read: bool) {
        let usage = self.0.entry(word.into()).or_default();
        if is_read { &mut usage.readers } else { &mut usage.writers }.insert(place);
    }

    fn add_expression(&mut self, expression: &Expression, place: Place) {
        expression.variable_names().iter().for_each(|name| self.add(name, place, true));
        let mut pending = Vec::from_iter(expression.syntax().map(|syntax| (syntax, false)));
        while let Some((syntax, is_compared)) = pending.pop() {
            match syntax {
                Syntax::Path(_, key) => self.add(key, place, true),
                Syntax::Context(entries) => {
                    entries.iter().for_each(|(key, _)| self.add(key, place, false))
                }
                Syntax::String(text) => self.add(&format!("\"{text}\""), place, is_compared),
                _ => {}
            }
            let compares =
                matches!(syntax, Syntax::Binary(operator, _) if operator.is_comparison());
            syntax.for_each_child(&mut |child| pending.push((child, compares)));
        }
    }

    fn add_values(&mut self, known: &Known, place: Place) {
        for known in known.alternatives() {
            if let Known::Value(Value::String(text)) = known {
                self.add(&format!("\"{text}\""), place, false);
            }
            for (key, entry) in known.entries().into_iter().flatten() {
                self.add(&key, place, false);
                self.add_values(&entry, place);
            }
        }
    }

    fn of(finder: &ValueFinder, writes: &[Write<'_>]) -> Self {
        let (graph, mut words) = (&finder.graph, Vocabulary::default());
        writes.iter().for_each(|write| words.add(&write.name, write.place, false));
        for place in graph.places() {
            graph.expressions(place).for_each(|expression| words.add_expression(expression, place));
            if let Some(supply) = finder.supply(place) {
                supply.reads.iter().for_each(|name| words.add(name, place, true));
                supply.variables.values().for_each(|known| words.add_values(known, place));
            }
            if let Some(decision) = graph.decision(place).filter(|it| !it.is_assumed()) {
                decision.names_read.iter().for_each(|name| words.add(name, place, true));
                words.add_values(&decision.result, place);
            }
        }
        words
    }
}

/// A note for each such word that is only read or only written. `said` has the names that have a
/// finding or a note already.
pub(super) fn notes(
    finder: &ValueFinder,
    writes: &[Write<'_>],
    said: &BTreeSet<&str>,
) -> Vec<Finding> {
    let (graph, vocabulary) = (&finder.graph, Vocabulary::of(finder, writes));
    let mut by_start = BTreeMap::<_, Vec<_>>::new();
    for (word, usage) in vocabulary.0.iter().filter(|(word, _)| !said.contains(word.as_str())) {
        // A string that differs only in its first letter's case is a slip. Such a name is a habit.
        let start = match word.strip_prefix('"') {
            Some(text) => (true, text.chars().next().map(|it| it.to_ascii_lowercase())),
            None => (false, word.chars().next()),
        };
        by_start.entry(start).or_default().push(Word { text: word, usage });
    }
    let mut notes = Vec::new();
    for alike in by_start.values().filter(|alike| alike.len() <= MAX_COMPARED) {
        for word in
            alike.iter().filter(|word| word.usage.rank().0 == 1 && graph.is_own(word.place()))
        {
            let twin = alike.iter().find(|other| word.is_slip_for(other));
            let message = match twin {
                Some(twin) => Some(word.beside(twin, graph)),
                None => word.beside_its_label(graph),
            };
            notes.extend(
                message.map(|it| Finding::note(graph, Kind::Misspelling, word.place(), it)),
            );
        }
    }
    notes
}

struct Word<'a> {
    text: &'a Text,
    usage: &'a Usage,
}

impl Word<'_> {
    fn letters(&self) -> &str {
        self.text.trim_matches('"')
    }

    /// The first node that uses it.
    fn place(&self) -> Place {
        *self.usage.places().first().expect("a word is listed once a node uses it")
    }

    fn is_slip_for(&self, other: &Word<'_>) -> bool {
        let (own, theirs) = (self.usage, other.usage);
        // A node that reads one and writes the other translates between two systems.
        let is_translated = || {
            !own.readers.is_disjoint(&theirs.writers) || !own.writers.is_disjoint(&theirs.readers)
        };
        let (letters, others) = (self.letters(), other.letters());
        (!own.readers.is_empty() || !theirs.readers.is_empty())
            && letters.len().abs_diff(others.len()) <= 2
            && (is_slip(letters, others) || differs_in_case(letters, others) && !is_translated())
            && (theirs.rank(), others) > (own.rank(), letters)
    }

    fn verb(&self) -> &'static str {
        if self.usage.readers.is_empty() {
            "writes"
        } else if self.text.starts_with('"') {
            "tests for"
        } else {
            "reads"
        }
    }

    fn beside(&self, twin: &Word<'_>, graph: &Graph) -> String {
        let (name, verb, word, other) =
            (label(graph, self.place()), self.verb(), self.text, twin.text);
        if twin.place() == self.place() {
            format!("{name} {verb} {word}, and also {} {other}", twin.verb())
        } else {
            let user = label(graph, twin.place());
            format!("{name} {verb} {word}, which nothing else uses; {user} has {other}")
        }
    }

    /// A flow's label often repeats the string that its condition tests for.
    fn beside_its_label(&self, graph: &Graph) -> Option<String> {
        let place = self.place();
        let process = graph.process(place.process);
        let mut flows = graph.node(place).outgoing.iter().map(|&flow| &process[flow]);
        let flow = flows.find(|flow| {
            let condition = flow.condition.as_ref().map_or("", Expression::source);
            self.text.starts_with('"') && condition.contains(self.text.as_str())
        })?;
        let (flow_label, letters) = (flow.name.as_ref()?, self.letters().to_lowercase());
        let mut words = flow_label.split(|it: char| !it.is_alphanumeric()).map(str::to_lowercase);
        words.find(|word| is_slip(&letters, word))?;
        let (name, word, flow_label) = (label(graph, place), self.text, abridged(flow_label));
        Some(format!("{name} tests for {word} on the flow that is labelled \"{flow_label}\""))
    }
}
