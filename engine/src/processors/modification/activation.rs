//! One activation of a modification, or one start instruction.

use std::collections::BTreeMap;

use twinrun_bpmn::model::{NodeIndex, NodeKind};
use twinrun_bpmn::{Process, Variables};

use super::{invalid, lies_in, refused};
use crate::Key;
use crate::context::Context;
use crate::elements::{self, Element, follows_event_gateway};
use crate::records::{Activation, ElementType, ProcessInstanceEvent, Rejection};
use crate::state::Phase;

/// One of the scopes around an element. A multi-instance body shares its node with its child, and
/// an ad-hoc subprocess with its inner scope.
type Level = (NodeIndex, ElementType);

/// An activation whose arguments are valid.
pub(in crate::processors) struct ActivationPlan {
    element: NodeIndex,
    /// The levels around the element, from the process inward.
    levels: Vec<Level>,
    /// The locals for the element and for the scopes around it.
    variables: BTreeMap<NodeIndex, Variables>,
    /// The instances of the outermost levels, if the client chose them. The levels inside them are
    /// then created anew.
    chosen: Option<Vec<Key>>,
}

impl ActivationPlan {
    pub fn new(
        context: &Context,
        root: &Element,
        activation: &Activation,
    ) -> Result<Self, Rejection> {
        let (process, id) = (root.process(), &activation.element_id);
        let element =
            process.find(id).ok_or_else(|| invalid(format!("there is no element {id}")))?;
        if let Some(what) = why_not_activatable(process, element) {
            return Err(invalid(format!("{id} cannot be activated: it is {what}")));
        }
        let mut levels = levels_around(process, element);
        let mut variables = BTreeMap::<_, Variables>::new();
        for (scope_id, given) in &activation.variables {
            let scope_id = scope_id.as_ref().unwrap_or(process.id());
            let is_around =
                |node: &NodeIndex| *node == element || levels.iter().any(|it| it.0 == *node);
            let node = process.find(scope_id).filter(is_around);
            let node = node.ok_or_else(|| invalid(format!("{scope_id} does not enclose {id}")))?;
            variables.entry(node).or_default().extend(given.clone());
        }
        let Some(key) = activation.ancestor_scope_key else {
            return Ok(ActivationPlan { element, levels, variables, chosen: None });
        };
        let instances = &context.state().instances;
        let is_activated = instances.phase(key) == Some(Phase::Activated);
        let ancestor =
            level_of(context, key).filter(|_| is_activated && lies_in(instances, key, root.key));
        let depth = levels.iter().position(|level| Some(*level) == ancestor);
        let depth =
            depth.ok_or_else(|| invalid(format!("{key} is no active scope around {id}")))?;
        let mut chosen: Vec<Key> = instances.scopes_from(key).collect();
        chosen.reverse();
        // A compensation handler runs in its throw's scope, which need not be the one around it.
        levels.splice(..=depth, chosen.iter().filter_map(|&key| level_of(context, key)));
        Ok(ActivationPlan { element, levels, variables, chosen: Some(chosen) })
    }

    /// Whether the same command must not terminate this instance.
    pub(super) fn needs(&self, context: &Context, key: Key) -> bool {
        match &self.chosen {
            Some(chosen) => chosen.last() == Some(&key),
            None => level_of(context, key).is_some_and(|level| self.levels.contains(&level)),
        }
    }

    /// Queues the element, and gives the keys of the scopes on the way to it.
    pub fn carry_out(&self, context: &mut Context, root: &Element) -> Result<Vec<Key>, Rejection> {
        let (mut scope, mut used) = (root.clone(), Vec::new());
        for (depth, &(node, element_type)) in self.levels.iter().enumerate() {
            let is_inner = element_type == ElementType::AdHocSubProcessInnerInstance;
            let locals = if is_inner { Variables::new() } else { self.locals_of(node) };
            let existing = match &self.chosen {
                _ if depth == 0 => Some(root.key),
                Some(chosen) => chosen.get(depth).copied(),
                None => only_instance(context, &scope, (node, element_type))?,
            };
            if let Some(existing) = existing.and_then(|key| Element::load(context, key)) {
                reopen(context, &existing);
                elements::write_local(context, &existing, &locals);
                scope = existing;
            } else if root.process()[node].multi_instance.is_some() && !is_inner {
                let id = &root.process()[node].id;
                return Err(invalid(format!("the multi-instance {id} cannot get a new instance")));
            } else if context.state().instances.is_open(scope.key) {
                scope = elements::create_scope(context, &scope, node, element_type, &locals)
                    .map_err(refused)?;
            } else {
                return Ok(used);
            }
            used.push(scope.key);
        }
        if context.state().instances.is_open(scope.key) {
            elements::queue_activation(context, &scope, self.element, self.locals_of(self.element));
        }
        Ok(used)
    }

    fn locals_of(&self, node: NodeIndex) -> Variables {
        self.variables.get(&node).cloned().unwrap_or_default()
    }
}

/// The levels around an element, from the process inward.
fn levels_around(process: &Process, element: NodeIndex) -> Vec<Level> {
    let (mut levels, mut inner) = (Vec::new(), element);
    while let Some(scope) = process[inner].parent {
        let node = &process[scope];
        if matches!(node.kind, NodeKind::AdHoc(_))
            && process[inner].kind != NodeKind::EventSubProcess
        {
            levels.push((scope, ElementType::AdHocSubProcessInnerInstance));
        }
        levels.push((scope, ElementType::of(&node.kind)));
        if node.multi_instance.is_some() {
            levels.push((scope, ElementType::MultiInstanceBody));
        }
        inner = scope;
    }
    levels.reverse();
    levels
}

fn level_of(context: &Context, key: Key) -> Option<Level> {
    Element::load(context, key).map(|element| (element.index, element.value.bpmn_element_type))
}

fn why_not_activatable(process: &Process, element: NodeIndex) -> Option<&'static str> {
    match process[element].kind {
        NodeKind::Process => Some("the process"),
        NodeKind::Start { .. } => Some("a start event"),
        NodeKind::Boundary { .. } => Some("a boundary event"),
        _ => follows_event_gateway(process, &process[element])
            .then_some("after an event-based gateway"),
    }
}

fn only_instance(
    context: &Context,
    scope: &Element,
    level: Level,
) -> Result<Option<Key>, Rejection> {
    let children = context.state().instances.children_of(scope.key);
    let mut found = children.filter(|&child| level_of(context, child) == Some(level));
    match (found.next(), found.next()) {
        (only, None) => Ok(only),
        _ => {
            let id = &scope.process()[level.0].id;
            Err(invalid(format!("{id} has several instances, so one must be named as ancestor")))
        }
    }
}

/// Lifts the interruption of a scope whose event subprocess has begun.
fn reopen(context: &mut Context, scope: &Element) {
    let instance = context.state().instances.elements.get(&scope.key);
    if instance.is_some_and(|it| it.is_taken_over()) {
        scope.write(context, ProcessInstanceEvent::ScopeReopened);
    }
}
