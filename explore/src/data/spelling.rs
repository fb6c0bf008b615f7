//! Words that one node alone uses, and that differ by a slip of the hand from a word of another.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::{Expression, Text, Value};

use super::writes::Write;
use crate::finding::{Finding, Kind, label};
use crate::user_models::ValueFinder;
use crate::user_models::graph::{Place, Vertex};
use crate::user_models::known::Known;
use crate::user_models::near_miss::is_slip;

/// Only this many words with the same first and last letter are compared with each other.
const MAX_COMPARED: usize = 200;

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
            let uses =
                graph.uses(Vertex::Entry(place)).into_iter().chain(graph.uses(Vertex::Exit(place)));
            uses.for_each(|(expression, _)| words.add_expression(expression, place));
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
    let mut by_ends = BTreeMap::<_, Vec<_>>::new();
    for (word, usage) in vocabulary.0.iter().filter(|(word, _)| !said.contains(word.as_str())) {
        let letters = word.trim_matches('"');
        let ends = (word.starts_with('"'), letters.chars().next(), letters.chars().last());
        by_ends.entry(ends).or_default().push((word, letters, usage));
    }
    let mut notes = Vec::new();
    for alike in by_ends.values().filter(|alike| alike.len() <= MAX_COMPARED) {
        for &(word, letters, usage) in alike.iter().filter(|(.., usage)| usage.rank().0 == 1) {
            let twin = alike.iter().find(|(_, other, theirs)| {
                let is_read = !usage.readers.is_empty() || !theirs.readers.is_empty();
                is_read
                    && (theirs.rank(), other) > (usage.rank(), &letters)
                    && is_slip(letters, other)
            });
            if let Some((twin, _, theirs)) = twin
                && let (Some(&place), Some(&other)) =
                    (usage.places().first(), theirs.places().first())
                && graph.is_own(place)
            {
                let verb = if usage.readers.is_empty() {
                    "writes"
                } else if word.starts_with('"') {
                    "tests for"
                } else {
                    "reads"
                };
                let (name, other) = (label(graph, place), label(graph, other));
                let message =
                    format!("{name} {verb} {word}, which nothing else uses; {other} has {twin}");
                notes.push(Finding::note(graph, Kind::Misspelling, place, message));
            }
        }
    }
    notes
}
