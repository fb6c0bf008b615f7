//! From graphs to a file.

mod diagram;
pub(super) mod dmn;
mod event;
mod extension;
mod markup;
mod node;
mod shared;
mod vendor;

pub use vendor::variables_read;

use self::markup::Markup;
use self::shared::Shared;
use super::dialect::{DIALECT_ATTRIBUTE, Dialect, Vendor};
use super::{
    BPMN_NAMESPACE, BPMNDI_NAMESPACE, CAMUNDA_8, DC_NAMESPACE, DI_NAMESPACE, MODELER_NAMESPACE,
    ZEEBE_NAMESPACE,
};
use crate::model::{Flow, NodeIndex, Platform};
use crate::{Definitions, Expression, Process, layout};

/// The oldest release of Camunda 8 that has everything we write.
const CAMUNDA_VERSION: &str = "8.10.0";

/// How to write a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    /// Whether to lay out a diagram, which takes milliseconds.
    pub diagram: bool,
    /// The dialect. Ask [`obstacle`] first whether it can say the whole file.
    pub dialect: Dialect,
}

struct Writer<'a> {
    xml: Markup,
    definitions: &'a Definitions,
    dialect: Dialect,
    vendor: Option<&'static Vendor>,
    /// The first thing that the dialect could not say.
    obstacle: Option<&'static str>,
    /// Whether to write what only other tools need: indentation, `xsi:type`, and `incoming` on every node.
    is_verbose: bool,
    has_diagram: bool,
    shared: Shared<'a>,
    /// The current process's flows, grouped by scope.
    flows: Vec<(Option<NodeIndex>, &'a Flow)>,
}

/// Writes linked graphs as a file that reads back as the same graphs.
///
/// Lines differ, and so do indexes unless each scope's nodes directly follow it. With the default
/// options the file is one terse line, made to be read again quickly.
pub fn write(definitions: &Definitions, options: WriteOptions) -> String {
    write_noting_obstacle(definitions, options).0
}

/// What a dialect cannot say of these graphs, if anything. Python and JavaScript say everything,
/// since they keep Camunda 8's extensions, and FEEL where they have no words of their own.
pub fn obstacle(definitions: &Definitions, dialect: Dialect) -> Option<&'static str> {
    dialect.vendor()?;
    write_noting_obstacle(definitions, WriteOptions { diagram: false, dialect }).1
}

fn write_noting_obstacle(
    definitions: &Definitions,
    options: WriteOptions,
) -> (String, Option<&'static str>) {
    let is_verbose = options != WriteOptions::default();
    let node_count: usize = definitions.processes.iter().map(|process| process.nodes.len()).sum();
    let mut writer = Writer {
        xml: Markup::new(512 + 200 * node_count, is_verbose),
        definitions,
        dialect: options.dialect,
        vendor: options.dialect.vendor(),
        obstacle: None,
        is_verbose,
        has_diagram: options.diagram,
        shared: Shared::default(),
        flows: Vec::new(),
    };
    writer.open_root(definitions.platform);
    shared::write_collaboration(&mut writer.xml, definitions);
    definitions.processes.iter().for_each(|process| writer.process(process));
    writer.shared.write(&mut writer.xml, writer.vendor.is_none());
    if options.diagram {
        definitions.processes.iter().for_each(|process| diagram::write(&mut writer.xml, process));
    }
    writer.xml.close();
    (writer.xml.finish(), writer.obstacle)
}

impl<'a> Writer<'a> {
    fn open_root(&mut self, platform: Platform) {
        self.require(platform == Platform::Camunda8, "plain BPMN");
        self.require(!self.definitions.processes.is_empty(), "a file without a process");
        let xml = self.xml.open("definitions").attribute("xmlns", BPMN_NAMESPACE);
        let modeler = match self.vendor {
            Some(vendor) => {
                xml.attribute(&format!("xmlns:{}", vendor.prefix), vendor.namespace);
                xml.attribute("xmlns:twinrun", "urn:twinrun");
                xml.attribute(DIALECT_ATTRIBUTE, self.dialect.into());
                vendor.platform
            }
            None => {
                xml.attribute("xmlns:zeebe", ZEEBE_NAMESPACE);
                Some((CAMUNDA_8, CAMUNDA_VERSION))
            }
        };
        xml.optional("xmlns:modeler", modeler.map(|_| MODELER_NAMESPACE));
        xml.attribute("targetNamespace", "urn:twinrun");
        xml.optional("modeler:executionPlatform", modeler.map(|(name, _)| name));
        if self.is_verbose {
            xml.optional("modeler:executionPlatformVersion", modeler.map(|(_, release)| release));
            xml.attribute("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance");
            xml.attribute("id", "definitions.0").attribute("exporter", "twinrun");
        }
        if self.has_diagram {
            xml.attribute("xmlns:bpmndi", BPMNDI_NAMESPACE);
            xml.attribute("xmlns:dc", DC_NAMESPACE).attribute("xmlns:di", DI_NAMESPACE);
        }
        if platform == Platform::Plain && self.vendor.is_none() {
            xml.attribute("xmlns:twinrun", "urn:twinrun").attribute("twinrun:lowered", "true");
        }
    }

    fn process(&mut self, process: &'a Process) {
        self.flows.clear();
        self.flows.extend(process.flows.iter().map(|flow| (process[flow.source].parent, flow)));
        self.flows.sort_by_key(|&(scope, _)| scope);
        self.node(process, NodeIndex::PROCESS);
    }

    fn flows_in(&mut self, process: &Process, scope: NodeIndex) {
        let start = self.flows.partition_point(|&(other, _)| other < Some(scope));
        let end = self.flows.partition_point(|&(other, _)| other <= Some(scope));
        for place in start..end {
            let flow = self.flows[place].1;
            self.xml.open("sequenceFlow").attribute("id", flow.id.as_str());
            let name =
                if self.has_diagram { layout::flow_label(flow) } else { flow.name.as_deref() };
            self.xml.optional("name", name);
            self.xml.attribute("sourceRef", process[flow.source].id.as_str());
            self.xml.attribute("targetRef", process[flow.target].id.as_str());
            self.condition("conditionExpression", flow.condition.as_ref());
            self.xml.close();
        }
    }

    fn open_expression(&mut self, name: &'static str) -> &mut Markup {
        self.xml.open(name).optional("xsi:type", self.is_verbose.then_some("tFormalExpression"))
    }

    fn condition(&mut self, name: &'static str, condition: Option<&Expression>) {
        let Some(condition) = condition else { return };
        if self.vendor.is_some() {
            let text = self.juel(condition);
            return self.open_expression(name).close_with_text(&text);
        }
        let language = self.dialect.language();
        let printed = language.and_then(|_| condition.print(self.dialect)).zip(language);
        let xml = self.open_expression(name);
        match printed {
            Some((text, language)) => xml.attribute("language", language).close_with_text(&text),
            None => xml.close_with_text(condition.source()),
        }
    }
}
