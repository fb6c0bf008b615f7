//! One process: its nodes at every depth, and the flows between them.

use std::collections::BTreeMap;

use super::File;
use super::extension::{Reading, Source};
use crate::model::{Flow, IdKey, Node, NodeIndex, NodeKind, id_key};
use crate::xml::limits;
use crate::xml::tree::{Element, Namespace};
use crate::{Problem, Process, Text, layout, plain};

/// A process's XML elements, found before any is read, because they refer to each other.
#[derive(Default)]
pub(super) struct Outline<'a> {
    /// The element and the scope of each node, by node index.
    pub(super) nodes: Vec<(Element<'a>, Option<NodeIndex>)>,
    flows: Vec<Element<'a>>,
    /// The ids that an association ties to each id, in either direction.
    associations: BTreeMap<&'a str, Vec<&'a str>>,
    by_id: Vec<(IdKey<'a>, NodeIndex)>,
}

pub(super) fn read<'a>(file: &mut File<'a>, element: Element<'a>) -> Result<Process, Problem> {
    let mut outline = Outline::default();
    outline.nodes.reserve(32);
    outline.flows.reserve(32);
    outline.nodes.push((element, None));
    outline.collect(file, NodeIndex::PROCESS, 0)?;
    let ids = outline.nodes.iter().map(|(element, _)| element.attribute("id").unwrap_or_default());
    outline.by_id = ids.map(id_key).zip((0..).map(NodeIndex)).collect();
    outline.by_id.sort_unstable();

    let mut process = Process::new(Default::default());
    process.nodes.clear();
    process.nodes.reserve(outline.nodes.len());
    for &(element, parent) in &outline.nodes {
        let source = Source::new(file, &outline, element);
        if parent.is_none() {
            let tag = source.extension("versionTag").and_then(|tag| tag.attribute("value"));
            let tag = tag.or_else(|| file.vendor?.attribute(element, "versionTag"));
            process.version_tag = tag.map(Into::into);
        }
        match source.node(parent) {
            Ok(node) => process.nodes.push(node),
            Err(cause) => {
                file.refuse(element, cause);
                // This placeholder keeps the indexes right, so that the file's other problems are
                // still found.
                process.nodes.push(Node::new(Default::default(), parent, NodeKind::SubProcess));
            }
        }
    }
    process.flows.reserve(outline.flows.len());
    for &element in &outline.flows {
        match Source::new(file, &outline, element).flow() {
            Ok(flow) => process.flows.push(flow),
            Err(cause) => file.refuse(element, cause),
        }
    }
    process.link();
    if file.is_configured && file.vendor.is_none() {
        pass_over_unlisted_flows(&mut process, &outline);
    }
    Ok(process)
}

/// Zeebe's rules for conditions see only the flows that a node lists as `<outgoing>`, as modelers do.
/// Without that list it deploys the file, takes no flow of a choice that has no condition, and
/// ignores a condition anywhere else.
fn pass_over_unlisted_flows(process: &mut Process, outline: &Outline<'_>) {
    for (node, (element, _)) in process.nodes.iter().zip(&outline.nodes) {
        let is_unlisted = element.child(Namespace::Bpmn, "outgoing").is_none();
        let is_choice = node.takes_conditions();
        for index in &node.outgoing {
            let flow = &mut process.flows[index.0 as usize];
            match flow.condition {
                None if is_choice && node.outgoing.len() > 1 && !flow.is_default && is_unlisted => {
                    flow.condition = crate::Expression::parse("=false").ok();
                }
                Some(_) if !is_choice && is_unlisted => flow.condition = None,
                _ => {}
            }
        }
    }
}

pub(super) fn is_scope(element: Element<'_>) -> bool {
    matches!(element.name(), "subProcess" | "adHocSubProcess" | "transaction")
}

pub(super) fn is_node(element: Element<'_>) -> bool {
    let name = element.name();
    ["Task", "Event", "Gateway"].iter().any(|end| name.ends_with(end))
        || matches!(name, "task" | "callActivity")
        || is_scope(element)
}

impl<'a> Outline<'a> {
    fn collect(
        &mut self,
        file: &mut File<'a>,
        scope: NodeIndex,
        depth: usize,
    ) -> Result<(), Problem> {
        let over = |element: Element<'_>, limit: usize, what: &str| {
            Problem::at_line(
                element.line(),
                format!("the file is over the limit of {limit} {what}"),
            )
        };
        let element = self.nodes[scope.0 as usize].0;
        if depth > limits::SCOPE_DEPTH {
            return Err(over(element, limits::SCOPE_DEPTH, "nested subprocesses"));
        }
        for child in element.children(Namespace::Bpmn) {
            match child.name() {
                "sequenceFlow" => self.flows.push(child),
                "association" => self.associate(child),
                _ => {}
            }
            if !is_node(child) {
                continue;
            }
            file.node_count += 1;
            if file.node_count > limits::FLOW_NODES {
                return Err(over(child, limits::FLOW_NODES, "flow nodes"));
            }
            self.nodes.push((child, Some(scope)));
            if is_scope(child) {
                self.collect(file, NodeIndex(self.nodes.len() as u32 - 1), depth + 1)?;
            }
        }
        Ok(())
    }

    fn associate(&mut self, association: Element<'a>) {
        let ends = association.reference("sourceRef").zip(association.reference("targetRef"));
        if let Some((source, target)) = ends {
            self.associations.entry(source).or_default().push(target);
            self.associations.entry(target).or_default().push(source);
        }
    }

    pub(super) fn find(&self, id: &str) -> Option<NodeIndex> {
        let place = self.by_id.binary_search_by_key(&id_key(id), |&(key, _)| key).ok()?;
        Some(self.by_id[place].1).filter(|&index| index != NodeIndex::PROCESS)
    }

    pub(super) fn element(&self, index: NodeIndex) -> Element<'a> {
        self.nodes[index.0 as usize].0
    }

    /// Whether this is a start event of the process itself.
    pub(super) fn starts_process(&self, element: Element<'_>) -> bool {
        let index = element.attribute("id").and_then(|id| self.find(id));
        element.name() == "startEvent"
            && index.is_some_and(|it| self.nodes[it.0 as usize].1 == Some(NodeIndex::PROCESS))
    }

    /// The nodes that associations tie to this one.
    pub(super) fn associated(&self, id: &str) -> impl Iterator<Item = NodeIndex> {
        self.associations.get(id).into_iter().flatten().filter_map(|other| self.find(other))
    }
}

impl Source<'_, '_> {
    fn node(&self, parent: Option<NodeIndex>) -> Reading<Node> {
        let element = self.element;
        let mut node = Node::new(self.id()?.into(), parent, self.kind()?);
        node.name = self.label(Some(layout::node_label(&node)));
        node.line = element.line();
        node.is_for_compensation = element.flag("isForCompensation", false);
        node.is_implied = element.flag("twinrun:implied", false);
        if node.is_activity() {
            node.multi_instance = match (self.file.vendor, self.file.is_configured) {
                (Some(vendor), _) => self.vendor_loop(vendor)?,
                (None, true) => self.multi_instance()?,
                (None, false) => self.plain_multi_instance(),
            };
        }
        self.mappings_and_listeners(&mut node)?;
        Ok(node)
    }

    /// Its name, unless that only repeats what the writer shows in place of one.
    fn label(&self, stand_in: Option<&str>) -> Option<Text> {
        self.element.attribute("name").filter(|&name| Some(name) != stand_in).map(Into::into)
    }

    fn kind(&self) -> Reading<NodeKind> {
        let (element, is_plain) = (self.element, !self.file.is_configured);
        let trigger = || if is_plain { self.plain_trigger() } else { self.trigger() };
        let thrown = || if is_plain { self.plain_thrown() } else { self.thrown() };
        Ok(match element.name() {
            "process" => NodeKind::Process,
            "exclusiveGateway" => NodeKind::ExclusiveGateway,
            "inclusiveGateway" => NodeKind::InclusiveGateway,
            "parallelGateway" => NodeKind::ParallelGateway,
            "eventBasedGateway" => NodeKind::EventBasedGateway,
            "subProcess" if element.flag("triggeredByEvent", false) => NodeKind::EventSubProcess,
            "subProcess" => NodeKind::SubProcess,
            "adHocSubProcess" if is_plain => NodeKind::AdHoc(Box::default()),
            "adHocSubProcess" => NodeKind::AdHoc(Box::new(self.ad_hoc()?)),
            "callActivity" if is_plain => self.plain_call()?,
            "callActivity" => match self.file.vendor {
                Some(vendor) => self.vendor_call(vendor)?,
                None => NodeKind::Call(self.call()?),
            },
            "startEvent" => NodeKind::Start {
                trigger: trigger()?,
                interrupting: element.flag("isInterrupting", true),
            },
            "intermediateCatchEvent" => NodeKind::Catch(trigger()?),
            "boundaryEvent" => NodeKind::Boundary {
                attached_to: self.named_node(element, "attachedToRef")?,
                trigger: trigger()?,
                interrupting: element.flag("cancelActivity", true),
            },
            "intermediateThrowEvent" => NodeKind::Throw(thrown()?),
            "endEvent" => NodeKind::End(thrown()?),
            _ if is_plain => self.plain_task()?,
            _ => match self.file.vendor {
                Some(vendor) => self.vendor_task(vendor)?,
                None => NodeKind::Task(self.task()?),
            },
        })
    }

    fn flow(&self) -> Reading<Flow> {
        let (element, id) = (self.element, self.id()?);
        let source = self.named_node(element, "sourceRef")?;
        let mut flow = Flow::new(id.into(), source, self.named_node(element, "targetRef")?);
        flow.line = element.line();
        let source = self.outline.element(source);
        flow.is_default = source.attribute("default") == Some(id);
        flow.condition = match self.file.is_configured {
            true => self.text_expression(element, "conditionExpression")?,
            false => self.has_plain_condition(source).then(plain::unknown_condition),
        };
        flow.name = self.label(layout::flow_label(&flow));
        Ok(flow)
    }
}
