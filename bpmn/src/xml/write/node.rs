//! One node's element, its children in the order that the schema asks for.

use super::{Writer, extension};
use crate::feel::{Dialect, Syntax};
use crate::model::{MultiInstance, Node, NodeIndex, NodeKind, Task, Trigger};
use crate::{Expression, Process, layout};

/// The id of the association that ties a compensation boundary event to its handler.
pub(super) fn association_id(boundary: &Node) -> String {
    format!("{}.association", boundary.id)
}

/// The length of a list that is written out, if none of its items can fail.
pub(super) fn fixed_length(collection: &Expression) -> Option<usize> {
    let Some(Syntax::List(items)) = collection.syntax() else { return None };
    items
        .iter()
        .all(|it| matches!(it, Syntax::Number(_) | Syntax::String(_)))
        .then_some(items.len())
}

impl<'a> Writer<'a> {
    pub(super) fn node(&mut self, process: &'a Process, index: NodeIndex) {
        let node = &process[index];
        self.xml.open(node.xml_name()).attribute("id", node.id.as_str());
        self.attributes(process, node);
        let version_tag = process.version_tag.as_deref().filter(|_| node.parent.is_none());
        match self.vendor {
            Some(vendor) => {
                self.vendor_attributes(vendor, node, version_tag);
                self.vendor_extensions(vendor, node);
            }
            None => extension::write(&mut self.xml, node, version_tag),
        }
        // Zeebe finds a gateway's flows, and those with a condition, by these elements.
        let has_condition = node.outgoing.iter().any(|&flow| process[flow].condition.is_some());
        if self.is_verbose || node.is_gateway() || has_condition {
            for (name, flows) in [("incoming", &node.incoming), ("outgoing", &node.outgoing)] {
                for &flow in flows {
                    self.xml.open(name).close_with_text(process[flow].id.as_str());
                }
            }
        }
        if let Some(multi_instance) = &node.multi_instance {
            self.multi_instance(multi_instance);
        }
        match &node.kind {
            NodeKind::Start { trigger, .. }
            | NodeKind::Catch(trigger)
            | NodeKind::Boundary { trigger, .. } => self.trigger(node, trigger),
            NodeKind::Throw(thrown) | NodeKind::End(thrown) => self.thrown(process, node, thrown),
            NodeKind::Task(Task::Script { expression, result_variable }) => {
                self.script(expression, result_variable)
            }
            _ if node.is_scope() => self.contents(process, index),
            _ => {}
        }
        self.xml.close();
    }

    fn attributes(&mut self, process: &Process, node: &'a Node) {
        let name =
            if self.has_diagram { Some(layout::node_label(node)) } else { node.name.as_deref() };
        let xml = self.xml.optional("name", name);
        xml.flag("isForCompensation", node.is_for_compensation, false);
        xml.flag("twinrun:implied", node.is_implied, false);
        let default = node.outgoing.iter().map(|&flow| &process[flow]).find(|flow| flow.is_default);
        xml.optional("default", default.map(|flow| flow.id.as_str()));
        match &node.kind {
            NodeKind::Process => xml.attribute("isExecutable", "true"),
            NodeKind::EventSubProcess => xml.attribute("triggeredByEvent", "true"),
            NodeKind::AdHoc(ad_hoc) => {
                xml.flag("cancelRemainingInstances", ad_hoc.cancel_remaining, true)
            }
            // Other engines look for the callee in BPMN's own attribute.
            NodeKind::Call(call) if self.dialect != Dialect::Feel => {
                xml.optional("calledElement", call.process_id.as_static())
            }
            NodeKind::Task(Task::Script { .. }) => {
                xml.optional("scriptFormat", self.dialect.language())
            }
            NodeKind::Start { interrupting, .. } => xml.flag("isInterrupting", *interrupting, true),
            NodeKind::Boundary { attached_to, interrupting, .. } => {
                xml.attribute("attachedToRef", process[*attached_to].id.as_str());
                xml.flag("cancelActivity", *interrupting, true)
            }
            NodeKind::Task(Task::Receive(message)) => {
                self.shared.refer(xml, message.into());
                xml
            }
            _ => xml,
        };
    }

    /// BPMN's own element for a script. Camunda 8 has an extension in its place.
    fn script(&mut self, expression: &Expression, result_variable: &str) {
        let text = match self.vendor {
            Some(_) => Some(self.juel(expression)),
            None => (self.dialect.language().and_then(|_| expression.print(self.dialect)))
                .map(|value| format!("{result_variable} = {value}")),
        };
        if let Some(text) = text {
            self.xml.open("script").close_with_text(&text);
        }
    }

    /// BPMN's own way to say how often a loop runs, for the dialects with a language of their own.
    fn cardinality(&mut self, collection: &Expression) {
        if self.dialect.language().is_none() {
            return;
        }
        let source = match (fixed_length(collection), collection.source().strip_prefix('=')) {
            (Some(length), _) => format!("={length}"),
            (None, Some(list)) => format!("=count({list})"),
            (None, None) => return,
        };
        let count = Expression::parse(&source).ok().filter(|it| it.print(self.dialect).is_some());
        self.condition("loopCardinality", count.as_ref());
    }

    fn multi_instance(&mut self, multi_instance: &MultiInstance) {
        let xml = self.xml.open("multiInstanceLoopCharacteristics");
        xml.flag("isSequential", multi_instance.is_sequential, false);
        if let Some(vendor) = self.vendor {
            self.vendor_loop(vendor, multi_instance);
        } else {
            xml.open("extensionElements").open("zeebe:loopCharacteristics");
            xml.attribute("inputCollection", multi_instance.input_collection.source());
            xml.optional("inputElement", multi_instance.input_element.as_deref());
            extension::write_output(xml, &multi_instance.output);
            xml.close().close();
            self.cardinality(&multi_instance.input_collection);
        }
        self.condition("completionCondition", multi_instance.completion_condition.as_ref());
        self.xml.close();
    }

    fn contents(&mut self, process: &'a Process, scope: NodeIndex) {
        let children = &process[scope].children;
        children.iter().for_each(|&child| self.node(process, child));
        self.flows_in(process, scope);
        for child in children.iter().map(|&child| &process[child]) {
            if let Some(Trigger::Compensation { handler }) = child.trigger() {
                let xml = self.xml.open("association").attribute("id", &association_id(child));
                xml.attribute("associationDirection", "One");
                xml.attribute("sourceRef", child.id.as_str());
                xml.attribute("targetRef", process[*handler].id.as_str()).close();
            }
        }
        if let NodeKind::AdHoc(ad_hoc) = &process[scope].kind {
            self.condition("completionCondition", ad_hoc.completion_condition.as_ref());
        }
    }
}
