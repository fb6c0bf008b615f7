//! What any element may carry: expressions, references, mappings, listeners and jobs.

use super::File;
use super::process::Outline;
use crate::model::{JobDefinition, Listener, ListenerEvent, Mapping, Node, NodeIndex, Output};
use crate::xml::tree::{Element, Namespace, without_prefix};
use crate::{Expression, Text};

/// A part of an element, or the cause for which the element is refused.
pub(super) type Reading<T> = Result<T, String>;

/// The XML of one node or flow, with what it can refer to.
pub(super) struct Source<'s, 'a> {
    pub(super) file: &'s File<'a>,
    pub(super) outline: &'s Outline<'a>,
    pub(super) element: Element<'a>,
    extensions: Option<Element<'a>>,
}

/// The Camunda 8 extension of this name that an element holds.
pub(super) fn extension_of<'a>(element: Element<'a>, name: &str) -> Option<Element<'a>> {
    element.child(Namespace::Bpmn, "extensionElements")?.child(Namespace::Zeebe, name)
}

pub(super) fn required<'a>(element: Element<'a>, name: &str) -> Reading<&'a str> {
    element.attribute(name).ok_or_else(|| format!("its <{}> has no {name}", element.name()))
}

pub(super) fn expression(element: Element<'_>, name: &str) -> Reading<Expression> {
    parse(required(element, name)?, name)
}

pub(super) fn optional_expression(
    element: Option<Element<'_>>,
    name: &str,
) -> Reading<Option<Expression>> {
    element.and_then(|element| element.attribute(name)).map(|text| parse(text, name)).transpose()
}

fn parse(text: &str, name: &str) -> Reading<Expression> {
    Expression::parse(text).map_err(|error| format!("its {name} is not valid FEEL: {error}"))
}

pub(super) fn output(element: Option<Element<'_>>) -> Reading<Option<Output>> {
    let collection = element.and_then(|element| element.attribute("outputCollection"));
    match (collection, optional_expression(element, "outputElement")?) {
        (Some(name), Some(element)) => Ok(Some(Output { collection: name.into(), element })),
        (None, None) => Ok(None),
        _ => Err("it has only one of outputCollection and outputElement".into()),
    }
}

fn job(definition: Element<'_>, headers: Option<Element<'_>>) -> Reading<JobDefinition> {
    Ok(JobDefinition {
        job_type: expression(definition, "type")?,
        retries: optional_expression(Some(definition), "retries")?,
        headers: read_headers(headers),
    })
}

pub(super) fn read_headers(headers: Option<Element<'_>>) -> Vec<(Text, Text)> {
    let header = |header: Element<'_>| {
        Some((header.attribute("key")?.into(), header.attribute("value")?.into()))
    };
    headers.map_or(Vec::new(), |all| all.children(Namespace::Zeebe).filter_map(header).collect())
}

fn listener(element: Element<'_>) -> Reading<Listener> {
    let name = required(element, "eventType")?;
    // Task listeners had these names before Camunda 8.8.
    let name = match (element.name(), name) {
        ("taskListener", "create") => "creating",
        ("taskListener", "assignment") => "assigning",
        ("taskListener", "update") => "updating",
        ("taskListener", "complete") => "completing",
        ("taskListener", "cancel") => "canceling",
        _ => name,
    };
    let event = (name.parse::<ListenerEvent>().ok())
        .filter(|event| event.is_for_user_task() == (element.name() == "taskListener"))
        .ok_or_else(|| {
            format!("the eventType \"{name}\" of its <{}> is not supported", element.name())
        })?;
    Ok(Listener { event, job: job(element, element.child(Namespace::Zeebe, "taskHeaders"))? })
}

fn mapping(element: Element<'_>) -> Reading<Mapping> {
    let source = match element.attribute("source") {
        None if element.name() == "input" => parse("=null", "source")?,
        _ => expression(element, "source")?,
    };
    Ok(Mapping { source, target: required(element, "target")?.into() })
}

impl<'s, 'a> Source<'s, 'a> {
    pub(super) fn new(file: &'s File<'a>, outline: &'s Outline<'a>, element: Element<'a>) -> Self {
        let extensions = element.child(Namespace::Bpmn, "extensionElements");
        Source { file, outline, element, extensions }
    }

    pub(super) fn id(&self) -> Reading<&'a str> {
        // Vendors stray from XML's names, so only what would break an id as a job type is refused.
        let id = required(self.element, "id")?;
        match id.bytes().any(|byte| byte == b'=' || byte.is_ascii_control()) {
            true => Err("its id is not a name".into()),
            false => Ok(id),
        }
    }

    pub(super) fn extension(&self, name: &str) -> Option<Element<'a>> {
        self.extensions?.child(Namespace::Zeebe, name)
    }

    pub(super) fn required_extension(&self, name: &str) -> Reading<Element<'a>> {
        self.extension(name).ok_or_else(|| format!("it has no zeebe:{name}"))
    }

    /// The flow node that an attribute names.
    pub(super) fn named_node(&self, element: Element<'_>, name: &str) -> Reading<NodeIndex> {
        let id = element.attribute(name).ok_or_else(|| format!("it has no {name}"))?;
        (self.outline.find(id).or_else(|| self.outline.find(without_prefix(id))))
            .ok_or_else(|| format!("its {name} \"{id}\" is not a flow node of this process"))
    }

    /// The expression that is the text of a child element.
    pub(super) fn text_expression(
        &self,
        parent: Element<'_>,
        name: &str,
    ) -> Reading<Option<Expression>> {
        let text = parent.child(Namespace::Bpmn, name).and_then(Element::text);
        let parse = if self.file.vendor.is_some() { super::vendor::expression_of } else { parse };
        text.map(|text| parse(text, name)).transpose()
    }

    pub(super) fn job(&self) -> Reading<JobDefinition> {
        job(self.required_extension("taskDefinition")?, self.extension("taskHeaders"))
    }

    pub(super) fn mappings_and_listeners(&self, node: &mut Node) -> Reading<()> {
        if self.file.vendor.is_some() {
            super::vendor::mappings(self.element, node)?;
        }
        let groups = self.extensions.into_iter().flat_map(|all| all.children(Namespace::Zeebe));
        for element in groups.flat_map(|group| group.children(Namespace::Zeebe)) {
            match element.name() {
                "input" => node.inputs.push(mapping(element)?),
                "output" => node.outputs.push(mapping(element)?),
                // Zeebe allows these wherever its marker is, and runs them only on a user task.
                "taskListener"
                    if self.element.name() != "userTask"
                        && self.extension("userTask").is_some() => {}
                "executionListener" | "taskListener" => node.listeners.push(listener(element)?),
                _ => {}
            }
        }
        Ok(())
    }
}
