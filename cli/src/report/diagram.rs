//! A model's diagram on a page, and what is marked on it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use twinrun_bpmn::diagram::Plane;
use twinrun_bpmn::{ElementId, Text, xml};
use twinrun_generators::Case;
use twinrun_generators::case::Model;
use twinrun_reference::World;

/// A model's diagram.
#[derive(Serialize)]
pub struct Diagram {
    name: Text,
    planes: Vec<Plane>,
    /// The elements to mark as at fault.
    pub findings: Vec<ElementId>,
    /// The elements to mark as never reached.
    pub unreached: Vec<ElementId>,
    /// After each step, the flows into a join on which a token waits.
    pub flows_with_token: Vec<Vec<ElementId>>,
    /// After each step, the flows that those joins wait for.
    pub awaited_flows: Vec<Vec<ElementId>>,
}

impl Diagram {
    pub fn of(model: &Model) -> Self {
        Diagram::of_file(model.name().clone(), model.xml())
    }

    /// A file that is no XML has no planes.
    pub fn of_file(name: Text, bytes: &[u8]) -> Self {
        let planes = xml::read_diagram(bytes).unwrap_or_default();
        let (findings, unreached, flows_with_token, awaited_flows) = Default::default();
        Diagram { name, planes, findings, unreached, flows_with_token, awaited_flows }
    }

    pub fn is_empty(&self) -> bool {
        self.planes.is_empty()
    }

    /// Marks the elements whose ids these lines name.
    pub fn mark_named<'a>(&mut self, lines: impl IntoIterator<Item = &'a String>) {
        let words: BTreeSet<_> = lines.into_iter().flat_map(|line| words_of(line)).collect();
        let named = self.drawn().map(|(id, _)| id).filter(|id| words.contains(id.as_str()));
        self.findings = named.cloned().collect();
    }

    /// The line with each element's label before its id.
    pub fn with_labels(&self, line: &str) -> String {
        let labels: BTreeMap<_, _> =
            self.drawn().filter_map(|(id, label)| Some((id.as_str(), label?))).collect();
        let pieces = line.split_inclusive(|letter| !is_in_id(letter)).map(|piece| {
            let word = words_of(piece).next().unwrap_or_default();
            match labels.get(word) {
                Some(label) => format!("\"{label}\" ({word}){}", &piece[word.len()..]),
                None => piece.to_owned(),
            }
        });
        pieces.collect()
    }

    /// Notes the tokens that wait at joins, which no engine shows, as the reference model has them.
    pub fn note_joins(&mut self, case: &Case) {
        let mut note = |world: &World| {
            let (filled, awaited) = world.flows_of_waiting_joins();
            self.flows_with_token.push(filled);
            self.awaited_flows.push(awaited);
        };
        let mut world = World::before(case.into());
        note(&world);
        world.play(case.steps.iter().map(|step| &step.action), |world, _| {
            note(world);
            false
        });
    }

    /// Each shape's and edge's element, with its label.
    fn drawn(&self) -> impl Iterator<Item = (&ElementId, Option<&Text>)> {
        self.planes.iter().flat_map(|plane| {
            let shapes = plane.shapes.iter().map(|it| (&it.element, it.name.as_ref()));
            shapes.chain(plane.edges.iter().map(|it| (&it.element, it.name.as_ref())))
        })
    }
}

fn is_in_id(letter: char) -> bool {
    letter.is_alphanumeric() || "_-.".contains(letter)
}

/// A full stop may stand inside an id, but at its end it ends the sentence.
fn words_of(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter| !is_in_id(letter)).map(|word| word.trim_end_matches('.'))
}
