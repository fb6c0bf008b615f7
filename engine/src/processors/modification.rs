//! Activates and terminates elements of a running process instance.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::model::{NodeIndex, NodeKind};
use twinrun_bpmn::{Process, Variables};

use crate::context::Context;
use crate::elements::{self, Element, Failure};
use crate::records::{Activation, Modification, ModificationEvent, Rejection, Response};
use crate::state::{Instances, Phase};
use crate::{Fault, Key};

pub(super) fn modify(
    context: &mut Context,
    key: Key,
    modification: &Modification,
) -> Result<(), Rejection> {
    let root = process_instance(context, key)?;
    let instances = &context.state().instances;
    if instances.elements.get(&key).is_some_and(|root| root.phase != Phase::Activated) {
        return Err(Rejection::invalid_state("the process instance is not activated"));
    }
    let plans = modification
        .activate
        .iter()
        .map(|activation| ActivationPlan::new(context, &root, activation));
    let plans = plans.collect::<Result<Vec<_>, _>>()?;
    let terminated: BTreeSet<Key> = modification.terminate.iter().copied().collect();
    if let Some(foreign) = terminated.iter().find(|&&other| !lies_in(instances, other, key)) {
        return Err(invalid(format!("{foreign} is not live in the process instance")));
    }
    for plan in plans {
        plan.carry_out(context, &root, &terminated)?;
    }
    let is_called = root.value.parent_element_instance_key != Key::NONE;
    if is_called && will_end(&context.state().instances, key, &terminated) {
        return Err(invalid("a called process instance cannot be terminated".into()));
    }
    for &key in &terminated {
        elements::queue_termination(context, key);
    }
    context.event(key, ModificationEvent::Modified(modification.clone()));
    context.respond(Response::Accepted(key));
    Ok(())
}

/// The process instance that a client names.
pub(super) fn process_instance(context: &Context, key: Key) -> Result<Element, Rejection> {
    let root = Element::load(context, key).filter(|root| root.value.process_instance_key == key);
    root.ok_or_else(|| Rejection::not_found(format!("{key} is not a live process instance")))
}

/// The rejection for a new scope whose subscriptions fail.
pub(super) fn refused(failure: Failure) -> Rejection {
    invalid(failure.message.to_string())
}

fn invalid(reason: String) -> Rejection {
    Rejection::invalid_argument(reason)
}

fn lies_in(instances: &Instances, key: Key, process_instance_key: Key) -> bool {
    let instance = instances.elements.get(&key);
    instance.is_some_and(|instance| instance.value.process_instance_key == process_instance_key)
}

/// Whether an instance is terminated, or left with no child and no token.
fn will_end(instances: &Instances, key: Key, terminated: &BTreeSet<Key>) -> bool {
    let is_own =
        |child| instances.elements.get(&child).is_some_and(|it| it.value.flow_scope_key == key);
    terminated.contains(&key)
        || instances.has_children(key)
            && !instances.has_tokens(key)
            && instances
                .children_of(key)
                .all(|child| is_own(child) && will_end(instances, child, terminated))
}

/// An activation whose arguments are valid.
pub(super) struct ActivationPlan {
    element: NodeIndex,
    /// The scopes around the element from the process inward, each with the variables that it gets.
    scopes: Vec<(NodeIndex, Variables)>,
    /// The instances of the outermost scopes, if the client chose them. The scopes inside them are
    /// then created anew.
    chosen: Option<Vec<Key>>,
}

impl ActivationPlan {
    pub fn new(
        context: &Context,
        root: &Element,
        activation: &Activation,
    ) -> Result<Self, Rejection> {
        let (process, id) = (&**root.definition, &activation.element_id);
        let element =
            process.find(id).ok_or_else(|| invalid(format!("there is no element {id}")))?;
        if let Some(what) = why_not_activatable(process, element) {
            return Err(invalid(format!("{id} cannot be activated: it is {what}")));
        }
        let mut scopes: Vec<_> =
            around(process, element).map(|scope| (scope, Variables::new())).collect();
        scopes.reverse();
        for (scope_id, variables) in &activation.variables {
            let scope_id = scope_id.as_ref().unwrap_or(process.id());
            let scope = scopes.iter_mut().find(|(scope, _)| process[*scope].id == *scope_id);
            let scope =
                scope.ok_or_else(|| invalid(format!("{scope_id} does not enclose {id}")))?;
            scope.1.extend(variables.clone());
        }
        let instances = &context.state().instances;
        let Some(key) = activation.ancestor_scope_key else {
            return Ok(ActivationPlan { element, scopes, chosen: None });
        };
        let node_of = |key: &Key| process.find(&instances.elements.get(key)?.value.element_id);
        let ancestor = node_of(&key).filter(|_| lies_in(instances, key, root.key));
        let level = scopes.iter().position(|(scope, _)| Some(*scope) == ancestor);
        let level = level.ok_or_else(|| invalid(format!("{key} is no scope around {id}")))?;
        let mut chosen: Vec<Key> = instances.scopes_from(key).collect();
        chosen.reverse();
        // A compensation handler runs in its throw's scope, which need not be the one around it.
        let mut modeled: BTreeMap<_, _> = scopes.drain(..=level).collect();
        let live = chosen.iter().filter_map(node_of);
        scopes.splice(..0, live.map(|scope| (scope, modeled.remove(&scope).unwrap_or_default())));
        let chosen = Some(chosen);
        Ok(ActivationPlan { element, scopes, chosen })
    }

    pub fn carry_out(
        &self,
        context: &mut Context,
        root: &Element,
        terminated: &BTreeSet<Key>,
    ) -> Result<(), Rejection> {
        let mut scope = root.clone();
        for (depth, (node, variables)) in self.scopes.iter().enumerate() {
            let existing = match &self.chosen {
                _ if depth == 0 => Some(root.key),
                Some(chosen) => chosen.get(depth).copied(),
                None => only_instance(context, &scope, *node)?,
            };
            if let Some(existing) = existing.and_then(|key| Element::load(context, key)) {
                if terminated.contains(&existing.key)
                    && !context.fault(Fault::ModificationAddsToTerminatedScope)
                {
                    let id = &existing.node().id;
                    return Err(invalid(format!("{id} is both terminated and added to")));
                }
                elements::write_local(context, &existing, variables);
                scope = existing;
            } else {
                require_open(context, &scope)?;
                scope =
                    elements::create_scope(context, &scope, *node, variables).map_err(refused)?;
            }
        }
        require_open(context, &scope)?;
        elements::queue_activation(context, &scope, self.element);
        Ok(())
    }
}

/// The scopes around an element, inside out.
fn around(process: &Process, element: NodeIndex) -> impl Iterator<Item = NodeIndex> {
    std::iter::successors(process[element].parent, |&scope| process[scope].parent)
}

fn why_not_activatable(process: &Process, element: NodeIndex) -> Option<&'static str> {
    let node = &process[element];
    let mut sources = node.incoming.iter().map(|&flow| &process[process[flow].source]);
    let mut scopes = around(process, element).map(|scope| &process[scope]);
    match node.kind {
        NodeKind::Process => Some("the process"),
        NodeKind::Start { .. } => Some("a start event"),
        NodeKind::Boundary { .. } => Some("a boundary event"),
        NodeKind::ParallelGateway | NodeKind::InclusiveGateway if node.incoming.len() > 1 => {
            Some("a join")
        }
        _ if node.is_for_compensation => Some("a compensation handler"),
        _ if sources.any(|source| source.kind == NodeKind::EventBasedGateway) => {
            Some("after an event-based gateway")
        }
        _ => scopes
            .any(|scope| scope.multi_instance.is_some() || matches!(scope.kind, NodeKind::AdHoc(_)))
            .then_some("inside a multi-instance or ad-hoc subprocess"),
    }
}

fn only_instance(
    context: &Context,
    scope: &Element,
    node: NodeIndex,
) -> Result<Option<Key>, Rejection> {
    let (instances, id) = (&context.state().instances, &scope.definition[node].id);
    let mut found = instances.children_of(scope.key).filter(|child| {
        instances.elements.get(child).is_some_and(|child| child.value.element_id == *id)
    });
    match (found.next(), found.next()) {
        (only, None) => Ok(only),
        _ => Err(invalid(format!("{id} has several instances, so one must be named as ancestor"))),
    }
}

fn require_open(context: &Context, scope: &Element) -> Result<(), Rejection> {
    if context.state().instances.elements.get(&scope.key).is_some_and(|scope| scope.is_open()) {
        return Ok(());
    }
    Err(Rejection::invalid_state(format!("{} takes no new element", scope.node().id)))
}
