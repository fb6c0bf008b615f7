//! Boundary events and event subprocesses, and the nodes that they lie around.

use std::collections::BTreeSet;

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};

use super::graph::{Graph, Place, fixed_text, has_job, waits};

impl Graph {
    /// The events around a node that can fire while it is active.
    pub(super) fn triggered_from(&self, place: Place) -> Vec<Place> {
        let node = self.node(place);
        let thrown = match &node.kind {
            NodeKind::Throw(thrown) | NodeKind::End(thrown) => thrown,
            _ => &Thrown::None,
        };
        if !waits(node) && *thrown == Thrown::None {
            return Vec::new();
        }
        let fits = |code, caught: &Option<Text>| {
            fixed_text(code).zip(caught.clone()).is_none_or(|(a, b)| a == b)
        };
        let mut taken = Vec::new();
        let mut events = self.catchers_around(place);
        events.retain(|&event| {
            let Some(trigger) = self.node(event).trigger() else { return false };
            let can_fire = match (trigger, thrown) {
                (Trigger::Error(caught), Thrown::Error(code)) => fits(code, caught),
                (Trigger::Escalation(caught), Thrown::Escalation(code)) => fits(code, caught),
                (Trigger::Error(_), _) => has_job(node),
                (Trigger::Escalation(_) | Trigger::Compensation { .. }, _) => false,
                _ => return waits(node),
            };
            // A nearer event takes the code first. Those of callers may lie at different calls.
            let is_first = event.process != place.process || !taken.contains(&trigger);
            taken.push(trigger);
            can_fire && is_first
        });
        events
    }

    /// Whether an event is on one of the scopes around a node of the same process.
    pub fn surrounds(&self, event: Place, place: Place) -> bool {
        self.outward(place).any(|scope| self.catchers_of(scope).contains(&event))
    }

    /// A node's boundary events, and the start events of its event subprocesses.
    pub fn catchers_of(&self, place: Place) -> &[Place] {
        self.catchers.get(&place).map_or(&[], Vec::as_slice)
    }

    /// The boundary events and event subprocesses' start events around a node, innermost first.
    pub fn catchers_around(&self, place: Place) -> Vec<Place> {
        let (mut pending, mut entered, mut events) = (vec![place], BTreeSet::new(), Vec::new());
        while let Some(scope) = pending.pop() {
            events.extend(self.catchers.get(&scope).into_iter().flatten());
            match self.node(scope).parent {
                Some(parent) => pending.push(scope.beside(parent)),
                None if entered.insert(scope.process) => {
                    pending.extend(&self.callers[scope.process])
                }
                None => {}
            }
        }
        events
    }

    /// The activity of a boundary event, or the scope around a start event's event subprocess.
    pub fn host(&self, event: Place) -> Option<Place> {
        let (process, node) = (self.process(event.process), self.node(event));
        let host = match node.kind {
            NodeKind::Boundary { attached_to, .. } => attached_to,
            NodeKind::Start { .. } if process[node.parent?].kind == NodeKind::EventSubProcess => {
                process[node.parent?].parent?
            }
            _ => return None,
        };
        Some(event.beside(host))
    }

    /// Whether it is an event that ends its host.
    pub fn interrupts(&self, event: Place) -> bool {
        use NodeKind::{Boundary, Start};
        let node = self.node(event);
        matches!(node.kind, Boundary { interrupting: true, .. } | Start { interrupting: true, .. })
            && !matches!(node.trigger(), Some(Trigger::Compensation { .. }))
            && self.host(event).is_some()
    }

    /// Whether it is a boundary event or the start of an event subprocess.
    pub fn is_catcher(&self, place: Place) -> bool {
        let node = self.node(place);
        let is_start =
            matches!(node.kind, NodeKind::Start { .. }) && node.trigger() != Some(&Trigger::None);
        matches!(node.kind, NodeKind::Boundary { .. })
            || is_start && node.parent != Some(NodeIndex::PROCESS)
    }
}
