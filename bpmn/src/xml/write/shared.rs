//! What stands beside the processes: messages, signals, errors, escalations and pools.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::format_smolstr;

use super::markup::Markup;
use crate::model::Message;
use crate::{Definitions, Expression, Text};

/// Something that events refer to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Referent<'a> {
    /// Zeebe lets only one process start on a `<message>`, so such an event gets one of its own.
    Message {
        name: &'a str,
        correlation_key: Option<&'a str>,
        start_event: Option<&'a str>,
    },
    Signal(&'a str),
    Error(&'a str),
    Escalation(&'a str),
}

/// The id of each referent. Equal ones share an id, because some engines match events by it.
#[derive(Default)]
pub(super) struct Shared<'a>(BTreeMap<Referent<'a>, Text>);

impl<'a> From<&'a Message> for Referent<'a> {
    fn from(message: &'a Message) -> Self {
        let correlation_key = message.correlation_key.as_ref().map(Expression::source);
        Referent::Message { name: message.name.source(), correlation_key, start_event: None }
    }
}

impl Referent<'_> {
    /// The names of its element and of the attribute that refers to it.
    fn xml_names(self) -> (&'static str, &'static str) {
        match self {
            Referent::Message { .. } => ("message", "messageRef"),
            Referent::Signal(_) => ("signal", "signalRef"),
            Referent::Error(_) => ("error", "errorRef"),
            Referent::Escalation(_) => ("escalation", "escalationRef"),
        }
    }
}

impl<'a> Shared<'a> {
    /// Writes the attribute that refers to it.
    pub(super) fn refer(&mut self, xml: &mut Markup, referent: Referent<'a>) {
        let ((element, attribute), number) = (referent.xml_names(), self.0.len());
        let id = self.0.entry(referent).or_insert_with(|| format_smolstr!("{element}.{number}"));
        xml.attribute(attribute, id);
    }

    pub(super) fn write(&self, xml: &mut Markup, has_keys: bool) {
        for (referent, id) in &self.0 {
            xml.open(referent.xml_names().0).attribute("id", id);
            match *referent {
                Referent::Message { name, correlation_key: Some(key), .. } if has_keys => {
                    xml.attribute("name", name).open("extensionElements");
                    xml.open("zeebe:subscription").attribute("correlationKey", key).close().close()
                }
                Referent::Message { name, .. } | Referent::Signal(name) => {
                    xml.attribute("name", name)
                }
                Referent::Error(code) => xml.attribute("name", code).attribute("errorCode", code),
                Referent::Escalation(code) => {
                    xml.attribute("name", code).attribute("escalationCode", code)
                }
            };
            xml.close();
        }
    }
}

/// Writes the message flows, with a pool for each end that is not a node.
pub(super) fn write_collaboration(xml: &mut Markup, definitions: &Definitions) {
    if definitions.message_flows.is_empty() {
        return;
    }
    let ends = definitions.message_flows.iter().flat_map(|flow| [&flow.source, &flow.target]);
    let mut pools: BTreeSet<_> = ends.collect();
    for node in definitions.processes.iter().flat_map(|process| &process.nodes) {
        pools.remove(&node.id);
    }
    xml.open("collaboration").attribute("id", "collaboration.0");
    for pool in pools {
        xml.open("participant").attribute("id", pool.as_str()).close();
    }
    for flow in &definitions.message_flows {
        xml.open("messageFlow").attribute("id", flow.id.as_str());
        xml.attribute("sourceRef", flow.source.as_str());
        xml.attribute("targetRef", flow.target.as_str()).close();
    }
    xml.close();
}
