//! The decision that a business rule task calls.

use twinrun_bpmn::dmn::{self, Analysis, Decision, DecisionGraph, Logic};
use twinrun_bpmn::{Expression, Text};
use twinrun_reference::case::Model;

use super::assumed;
use super::known::{Known, VARYING_FUNCTIONS};

#[derive(Debug)]
pub(crate) struct CalledDecision {
    file: Model,
    pub id: Text,
    /// The process variables that it reads.
    pub names_read: Vec<Text>,
    pub analysis: Analysis,
    /// All that it can give, whatever its inputs.
    pub result: Known,
    /// Whether the same inputs always give the same result.
    pub is_repeatable: bool,
}

impl CalledDecision {
    /// `None` if none of the files defines it.
    pub fn find(files: &[Model], id: &Text) -> Option<Self> {
        let (file, graph) = files.iter().find_map(|file| {
            Some((file, file.decisions().filter(|graph| graph.find(id).is_some())?))
        })?;
        let result = match graph.outputs(id) {
            Some(values) => Known::one_of(values.into_iter().map(Known::Value)),
            None => Known::Any,
        };
        let text = dmn::write(graph);
        let is_repeatable = !VARYING_FUNCTIONS.iter().any(|function| text.contains(function));
        let names_read = graph.names_read(id).into_iter().collect();
        let (file, id, analysis) = (file.clone(), id.clone(), graph.analyse(id));
        Some(CalledDecision { file, id, names_read, analysis, result, is_repeatable })
    }

    pub fn file_name(&self) -> &Text {
        self.file.name()
    }

    pub fn graph(&self) -> &DecisionGraph {
        self.file.decisions().expect("it was found in this file")
    }

    pub fn decision(&self) -> &Decision {
        self.graph().find(&self.id).expect("it was found in this file")
    }

    pub fn is_assumed(&self) -> bool {
        self.graph().id == assumed::DECISIONS_ID
    }

    /// Its expression, if that is all there is to it. It can then be read as a script.
    pub fn as_expression(&self) -> Option<&Expression> {
        let Decision { logic: Logic::Literal(expression), requires, knowledge, .. } =
            self.decision()
        else {
            return None;
        };
        (requires.is_empty() && knowledge.is_empty()).then_some(expression)
    }

    /// The decision, and all that it requires at any remove.
    pub fn with_required(&self) -> Vec<&Decision> {
        let mut all = vec![self.decision()];
        let mut next = 0;
        while let Some(&decision) = all.get(next) {
            next += 1;
            let is_new = |id: &&Text| all.iter().all(|known| known.id != **id);
            let required =
                decision.requires.iter().filter(is_new).filter_map(|id| self.graph().find(id));
            all.extend(Vec::from_iter(required));
        }
        all
    }
}
