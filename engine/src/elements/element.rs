//! An element instance together with its place in the model.

use std::sync::Arc;

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{MultiInstance, Node, NodeIndex, NodeKind};

use crate::Key;
use crate::context::Context;
use crate::definition_cache::Definition;
use crate::records::{ElementType, EventType, Owner, ProcessInstanceEvent, ProcessInstanceRecord};

/// An element instance that exists, or is about to. What changes over its life is in the state.
#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub key: Key,
    pub value: ProcessInstanceRecord,
    pub definition: Arc<Definition>,
    /// The instance's node, which a body shares with its children and an ad-hoc subprocess with its
    /// inner scopes.
    pub index: NodeIndex,
}

impl Element {
    /// The live instance with this key.
    pub fn load(context: &Context, key: Key) -> Option<Element> {
        let value = context.state().instances.elements.get(&key)?.value.clone();
        let definition = context.definition(value.process_definition_key).ok()?;
        let index = definition.find(&value.element_id)?;
        Some(Element { key, value, definition, index })
    }

    /// The scope that the instance lies in.
    pub fn scope(&self, context: &Context) -> Option<Element> {
        Element::load(context, self.value.flow_scope_key)
    }

    /// A future instance of a node in this scope. For a multi-instance activity it is the body,
    /// unless this scope is already the body.
    pub fn child(&self, key: Key, index: NodeIndex) -> Element {
        self.relative(key, index, self.key, self.is(ElementType::MultiInstanceBody))
    }

    /// A future instance of a node in the scope that this one lies in.
    pub fn sibling(&self, key: Key, index: NodeIndex) -> Element {
        self.relative(key, index, self.value.flow_scope_key, false)
    }

    fn relative(&self, key: Key, index: NodeIndex, scope_key: Key, is_in_body: bool) -> Element {
        let node = &self.process()[index];
        let bpmn_element_type = match node.multi_instance {
            Some(_) if !is_in_body => ElementType::MultiInstanceBody,
            _ => ElementType::of(&node.kind),
        };
        let value = ProcessInstanceRecord {
            bpmn_process_id: self.value.bpmn_process_id.clone(),
            element_id: node.id.clone(),
            flow_scope_key: scope_key,
            bpmn_element_type,
            bpmn_event_type: EventType::of(&node.kind),
            ..self.value
        };
        Element { key, value, definition: self.definition.clone(), index }
    }

    pub fn process(&self) -> &Process {
        &self.definition
    }

    pub fn node(&self) -> &Node {
        &self.process()[self.index]
    }

    pub fn is(&self, element_type: ElementType) -> bool {
        self.value.bpmn_element_type == element_type
    }

    /// Whether the instance is a body or an inner scope, to which most of its node's settings do
    /// not apply.
    pub fn is_wrapper(&self) -> bool {
        self.is(ElementType::MultiInstanceBody)
            || self.is(ElementType::AdHocSubProcessInnerInstance)
    }

    /// Its body's settings, if it is a child of a multi-instance body.
    pub fn as_child_of_body(&self) -> Option<&MultiInstance> {
        self.node().multi_instance.as_deref().filter(|_| !self.is_wrapper())
    }

    /// Whether the instance stands for its node in the flow: it has the boundary events and
    /// outgoing flows.
    pub fn is_outermost(&self) -> bool {
        self.as_child_of_body().is_none() && !self.is(ElementType::AdHocSubProcessInnerInstance)
    }

    /// The instance's boundary events.
    pub fn boundaries(&self) -> &[NodeIndex] {
        if self.is_outermost() { &self.node().boundaries } else { &[] }
    }

    /// Whether the instance is the event that won at an event-based gateway.
    pub fn follows_event_gateway(&self) -> bool {
        follows_event_gateway(self.process(), self.node())
    }

    pub fn owner(&self) -> Owner {
        self.value.owner(self.key)
    }

    /// Whether the instance's scope lets it go on.
    pub fn is_in_open_scope(&self, context: &Context) -> bool {
        context.state().instances.is_open_for(self.value.flow_scope_key, self.key)
    }

    /// Appends an event of its lifecycle.
    pub fn write(
        &self,
        context: &mut Context,
        event: fn(ProcessInstanceRecord) -> ProcessInstanceEvent,
    ) {
        // With a key that is used twice, scopes could form a ring, and a walk up them never end.
        assert!(
            self.value.parent_key() < Some(self.key),
            "an element instance is older than its scope"
        );
        context.event(self.key, event(self.value.clone()));
    }
}

/// Whether a flow leads from an event-based gateway to a node.
pub(crate) fn follows_event_gateway(process: &Process, node: &Node) -> bool {
    let mut sources = node.incoming.iter().map(|&flow| &process[process[flow].source]);
    sources.any(|source| source.kind == NodeKind::EventBasedGateway)
}
