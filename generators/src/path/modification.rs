//! Modifying instances.

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{NodeIndex, NodeKind};

use super::view::{LiveElement, View};
use super::walker::{MoveSteps, Walker, send};
use crate::case::{Activation, Command, ScopedVariables, Target, TargetKind};
use crate::edit::scopes_around;
use twinrun_bpmn::node_kinds;

impl Walker<'_> {
    pub fn modify(&mut self, view: &View<'_>) -> MoveSteps {
        // Called instances are preferred, since they are rare and have rules of their own.
        let called = self.aim(view, |live| live.is_process() && live.parent.is_some());
        let called = called.filter(|_| self.choices.chance(50));
        let instance = called.or_else(|| self.aim(view, LiveElement::is_process))?;
        let inside = view.inside(&instance);
        let (activations, terminations) = self.choices.one_of([
            (1, 1),
            (1, 1),
            (1, 1),
            (1, 0),
            (1, 0),
            (0, 1),
            (0, 1),
            (0, 2),
            (2, 1),
            (1, 2),
        ]);
        let kind = |live: LiveElement<'_>| node_kinds::name(live.process, live.node());
        let mut terminated: Vec<LiveElement<'_>> =
            (0..terminations).filter_map(|_| self.pick_by_kind(&inside, kind)).collect();
        if self.makes_mistake() {
            terminated.extend(self.choices.pick(&view.all));
        }
        let mut activate = Vec::new();
        for _ in 0..activations {
            let node = self.element_to_activate(instance.process);
            activate.extend(node.map(|node| self.activation(view, &instance, &inside, node)));
        }
        let terminate =
            terminated.iter().map(|live| view.target(live, TargetKind::Element)).collect();
        send(Command::Modify {
            at: view.target(&instance, TargetKind::Element),
            activate,
            terminate,
        })
    }

    /// An element that is mostly of a kind that can be activated.
    pub fn element_to_activate(&mut self, process: &Process) -> Option<NodeIndex> {
        let takes_any = self.choices.uses(crate::Feature::InvalidCommand, 8);
        let nodes = process.indexed_nodes().filter(|(_, node)| {
            let is_refused = matches!(
                node.kind,
                NodeKind::Process | NodeKind::Start { .. } | NodeKind::Boundary { .. }
            );
            takes_any || !is_refused
        });
        let nodes: Vec<_> = nodes.map(|(index, _)| index).collect();
        if !takes_any {
            return self.choices.pick(&nodes).copied();
        }
        self.pick_by_kind(&nodes, |node| match process[node].is_for_compensation {
            true => "handler",
            false => node_kinds::name(process, &process[node]),
        })
    }

    fn activation<'v>(
        &mut self,
        view: &View<'v>,
        instance: &LiveElement<'v>,
        inside: &[LiveElement<'v>],
        node: NodeIndex,
    ) -> Activation<Target> {
        let process = instance.process;
        let takes_any = self.makes_mistake();
        let is_around = |scope: NodeIndex| {
            takes_any || scopes_around(process, node).any(|around| around == scope)
        };
        let ancestors = inside.iter().chain([instance]).filter(|live| is_around(live.index));
        let ancestor = self.choices.chance(30).then(|| self.choices.among(ancestors)).flatten();
        let mut variables = Vec::new();
        if self.choices.chance(25) {
            let scopes = (0..process.nodes.len() as u32)
                .map(NodeIndex)
                .filter(|&scope| scope == node || is_around(scope));
            let scope = self.choices.among(scopes).filter(|&scope| scope != NodeIndex::PROCESS);
            let values = self.values.payload(self.choices, process, node);
            variables.push(ScopedVariables {
                scope: scope.map(|scope| process[scope].id.clone()),
                variables: values,
            });
        }
        let ancestor = ancestor.map(|live| view.target(live, TargetKind::Element));
        Activation { element: process[node].id.clone(), ancestor, variables }
    }
}
