//! Execution listeners and task listeners.

use twinrun_bpmn::model::ListenerEvent::{self, *};
use twinrun_bpmn::model::{Listener, Node, NodeIndex, NodeKind, Task, Thrown, Trigger};

use super::builder::Builder;
use crate::Feature::{self, ExecutionListener, TaskListener};

/// The execution listeners that a node can have.
fn execution_events(node: &Node) -> &'static [ListenerEvent] {
    match node.kind {
        NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. } => &[],
        NodeKind::Start { .. } | NodeKind::Boundary { .. } => &[End],
        NodeKind::End(Thrown::Error(_))
        | NodeKind::ExclusiveGateway
        | NodeKind::InclusiveGateway
        | NodeKind::ParallelGateway
        | NodeKind::EventBasedGateway => &[Start],
        _ if node.multi_instance.is_some() => &[BeforeAll, Start, End],
        _ => &[Start, End],
    }
}

impl Builder<'_> {
    /// Now and then gives a node listeners.
    pub fn listeners(&mut self, node: NodeIndex) {
        // A listener is worth most on an element that would otherwise complete at once.
        let passes_at_once = matches!(self.process[node].kind, NodeKind::Boundary { .. });
        let percent =
            if passes_at_once || self.process[node].multi_instance.is_some() { 12 } else { 4 };
        self.listen(node, ExecutionListener, percent, execution_events(&self.process[node]));
        if matches!(&self.process[node].kind, NodeKind::Task(Task::User(task)) if task.is_native) {
            let events = &[Creating, Assigning, Updating, Completing, Canceling];
            self.listen(node, TaskListener, 40, events);
        }
    }

    fn listen(
        &mut self,
        node: NodeIndex,
        feature: Feature,
        percent: usize,
        events: &[ListenerEvent],
    ) {
        if !self.choices.uses(feature, percent) {
            return;
        }
        for &event in events {
            let count = self.choices.one_of([0, 0, 1, 1, 1, 2]);
            for job_type in &["audit", "check"][..count] {
                let job = self.job_of_type(job_type);
                self.process[node].listeners.push(Listener { event, job });
            }
        }
    }
}
