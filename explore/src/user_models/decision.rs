//! The decision that a business rule task calls.

use twinrun_bpmn::dmn::{Analysis, Decision, DecisionGraph, HitPolicy, Logic};
use twinrun_bpmn::{Expression, Text};
use twinrun_reference::case::Model;

use super::assumed;
use super::known::Known;

#[derive(Debug)]
pub(crate) struct CalledDecision {
    file: Model,
    pub id: Text,
    /// The process variables that it reads.
    pub names_read: Vec<Text>,
    pub analysis: Analysis,
    /// All that it can give, whatever its inputs.
    pub result: Known,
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
        let names_read = graph.names_read(id).into_iter().collect();
        let (file, id, analysis) = (file.clone(), id.clone(), graph.analyse(id));
        Some(CalledDecision { file, id, names_read, analysis, result })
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
        let Decision { logic: Logic::Literal(expression), requires, knowledge, .. } = self.decision()
        else {
            return None;
        };
        (requires.is_empty() && knowledge.is_empty()).then_some(expression)
    }

    /// Whether it lists all the rules that match, so that it is usual for none to.
    pub fn collects(&self) -> bool {
        use HitPolicy::{Collect, OutputOrder, RuleOrder};
        matches!(&self.decision().logic,
            Logic::Table(table) if matches!(table.hit_policy, Collect(_) | RuleOrder | OutputOrder))
    }
}
