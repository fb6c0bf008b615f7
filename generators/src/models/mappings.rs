//! Input and output mappings.

use twinrun_bpmn::model::{Mapping, NodeIndex, NodeKind, Task, Thrown, Trigger};
use twinrun_bpmn::{Definitions, Process, xml};

use super::builder::Builder;
use super::expressions::feel;
use crate::Feature::{self, InputMapping, OutputMapping};

/// What an instance needs if nothing brings it variables.
const FIRST_VALUES: [(&str, &str); 5] =
    [("x", "=1"), ("y", "=2"), ("ok", "=true"), ("key", "=\"a\""), ("items", "=[1, 2]")];

/// Takes away the first values that nothing reads. If none is left, a dialect that has no mappings
/// at start events can say a process that a timer starts.
pub(super) fn without_unread_first_values(processes: Vec<Process>) -> Vec<Process> {
    let mut file = Definitions { processes, ..Definitions::default() };
    let read: Vec<_> = xml::variables_read(&file).into_iter().cloned().collect();
    for node in file.processes.iter_mut().flat_map(|process| &mut process.nodes) {
        if matches!(node.kind, NodeKind::Start { .. }) {
            node.outputs.retain(|mapping| read.contains(&mapping.target));
        }
    }
    file.processes
}

impl Builder<'_> {
    pub fn input_mappings(&mut self, node: NodeIndex) {
        self.process[node].inputs = self.mappings(node, InputMapping);
        if self.process[node].inputs.iter().any(|mapping| mapping.target == "copy") {
            self.locals.push("copy");
        }
    }

    pub fn output_mappings(&mut self, node: NodeIndex) {
        self.process[node].outputs = self.mappings(node, OutputMapping);
    }

    /// Makes a start event set the variables that conditions read.
    pub fn map_first_values(&mut self, start: NodeIndex) {
        let mapping = |(target, source): (&str, &str)| Mapping {
            source: feel(source),
            target: target.into(),
        };
        self.process[start].outputs = FIRST_VALUES.map(mapping).into();
    }

    /// Gives an event the mappings that its kind can have.
    pub fn event_mappings(&mut self, event: NodeIndex) {
        use NodeKind::{Boundary, Catch, End, Start, Throw};
        match &self.process[event].kind {
            Catch(Trigger::Link(_)) | Boundary { trigger: Trigger::Compensation { .. }, .. } => {}
            Throw(Thrown::Message(_) | Thrown::Signal(_))
            | End(Thrown::Message(_) | Thrown::Signal(_)) => {
                self.process[event].inputs = self.mappings(event, InputMapping);
                self.output_mappings(event);
            }
            Start { .. } | Catch(_) | Boundary { .. } | Throw(Thrown::None) | End(Thrown::None)
                if self.process[event].outputs.is_empty() =>
            {
                self.output_mappings(event);
            }
            _ => {}
        }
    }

    fn mappings(&mut self, node: NodeIndex, feature: Feature) -> Vec<Mapping> {
        let node = &self.process[node];
        let percent = match node.kind {
            NodeKind::Task(Task::Undefined | Task::Manual) => 4,
            _ if node.multi_instance.is_some() => 45,
            _ if node.is_activity() => 22,
            _ => 6,
        };
        let is_sayable = match feature {
            InputMapping => self.choices.dialect.has_inputs_at(node),
            _ => self.choices.dialect.has_outputs_at(node),
        };
        if !is_sayable || !self.choices.uses(feature, percent) {
            return Vec::new();
        }
        let mut mappings: Vec<Mapping> = Vec::new();
        for _ in 0..=self.choices.small(2) {
            let (target, source) = self.assignment();
            mappings.push(Mapping { source, target: target.into() });
        }
        mappings
    }
}
