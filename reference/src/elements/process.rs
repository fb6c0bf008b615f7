//! Process instances.

use std::rc::Rc;

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::NodeIndex;

use crate::Defect;
use crate::case::Label;
use crate::world::{Definition, Detail, Element, Id, ProcessDetail, World};

impl World {
    /// A process instance that is yet to be inserted.
    pub(crate) fn new_process(
        &mut self,
        label: Label,
        definition: &Rc<Definition>,
        detail: ProcessDetail,
    ) -> Element {
        let name = self.fresh_identity();
        let process = Element::new(name, label, definition.clone(), NodeIndex::PROCESS);
        Element { detail: Detail::Process(detail), ..process }
    }

    /// Queues the activation of a root instance.
    pub(crate) fn queue_root(&mut self, root: Element) {
        let id = self.queue_token(root);
        self.expose_to_broadcasts_in_flight(id);
    }

    /// A root instance that a start event begins, which is yet to be queued.
    pub(crate) fn started_by_event(
        &mut self,
        definition: &Rc<Definition>,
        start: NodeIndex,
        payload: Variables,
    ) -> Element {
        let detail = ProcessDetail { start: Some(start), ..ProcessDetail::default() };
        let label = Label::started_by_event(definition.id());
        Element { payload, ..self.new_process(label, definition, detail) }
    }

    pub(super) fn complete_process(&mut self, id: Id) {
        let is_awaited =
            matches!(self[id].detail, Detail::Process(ProcessDetail { is_awaited: true, .. }));
        let has_reader = is_awaited || self[id].parent.is_some();
        let variables = if has_reader { self.local_variables(id) } else { Variables::new() };
        let process = self.remove(id);
        self.count_completed(&process);
        if let Some(call) = process.parent {
            return self.return_to_call(call, variables);
        }
        if is_awaited && !(self.mishaps.leader_crashes && self.may_play(Defect::AwaitedResultLost))
        {
            self.results.push((process.label.clone(), variables));
        }
        self.release_start_lock(&process);
    }
}
