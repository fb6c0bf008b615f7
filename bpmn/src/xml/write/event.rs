//! Event definitions.

use super::Writer;
use super::markup::Markup;
use super::shared::Referent;
use crate::feel::Dialect;
use crate::model::{Node, Thrown, Trigger};
use crate::{Expression, Process};

impl<'a> Writer<'a> {
    pub(super) fn trigger(&mut self, event: &'a Node, trigger: &'a Trigger) {
        match trigger {
            Trigger::None => {}
            Trigger::Message(message) => {
                self.require_no_key(message);
                let mut referent = Referent::from(message);
                if let Referent::Message { start_event, .. } = &mut referent
                    && event.starts_process()
                    && self.dialect == Dialect::Feel
                {
                    *start_event = Some(event.id.as_str());
                }
                self.definition(event, "messageEventDefinition", Some(referent))
            }
            Trigger::Signal(name) => self.signal(event, name),
            Trigger::Error(code) => self.error(event, code.as_deref()),
            Trigger::Escalation(code) => self.escalation(event, code.as_deref()),
            Trigger::Link(name) => self.link(event, name),
            Trigger::Compensation { .. } => self.compensation(event, None),
            Trigger::Timer(timer) => {
                self.open_definition(event, "timerEventDefinition");
                let converted = self.vendor.map(|_| self.vendor_timer(timer));
                let text = converted.as_deref().unwrap_or(timer.value.source());
                self.open_expression(timer.kind.xml_name()).close_with_text(text);
                self.xml.close();
            }
            Trigger::Conditional { condition, on_create, on_update } => {
                self.open_definition(event, "conditionalEventDefinition");
                if !(*on_create && *on_update) {
                    self.require(false, "a condition that sees only some writes");
                    let events = match (on_create, on_update) {
                        (true, _) => "create",
                        (_, true) => "update",
                        _ => "none",
                    };
                    self.xml.open("extensionElements").open("zeebe:conditionalFilter");
                    self.xml.attribute("variableEvents", events).close().close();
                }
                self.condition("condition", Some(condition));
                self.xml.close();
            }
        }
    }

    pub(super) fn thrown(&mut self, process: &Process, event: &Node, thrown: &'a Thrown) {
        match thrown {
            Thrown::None => {}
            Thrown::Message(job) => {
                self.open_definition(event, "messageEventDefinition");
                if let Some(vendor) = self.vendor {
                    self.worker(vendor, "messageEventDefinition", job);
                }
                self.xml.close();
            }
            Thrown::Signal(name) => self.signal(event, name),
            Thrown::Error(code) => {
                let code = self.fixed_text(code);
                self.error(event, Some(code))
            }
            Thrown::Escalation(code) => {
                let code = self.fixed_text(code);
                self.escalation(event, Some(code))
            }
            Thrown::Link(name) => self.link(event, name),
            Thrown::Terminate => self.definition(event, "terminateEventDefinition", None),
            Thrown::Compensation(activity) => {
                self.compensation(event, activity.map(|activity| process[activity].id.as_str()));
            }
        }
    }

    fn signal(&mut self, event: &Node, name: &'a Expression) {
        let name = self.fixed_text(name);
        self.definition(event, "signalEventDefinition", Some(Referent::Signal(name)));
    }

    fn error(&mut self, event: &Node, code: Option<&'a str>) {
        self.definition(event, "errorEventDefinition", code.map(Referent::Error));
    }

    fn escalation(&mut self, event: &Node, code: Option<&'a str>) {
        self.definition(event, "escalationEventDefinition", code.map(Referent::Escalation));
    }

    fn link(&mut self, event: &Node, name: &str) {
        self.open_definition(event, "linkEventDefinition").attribute("name", name).close();
    }

    fn compensation(&mut self, event: &Node, activity: Option<&str>) {
        let xml = self.open_definition(event, "compensateEventDefinition");
        xml.optional("activityRef", activity).close();
    }

    /// BPMN leaves the id optional, but Zeebe refuses several kinds of definition without one.
    fn open_definition(&mut self, event: &Node, name: &'static str) -> &mut Markup {
        self.xml.open(name).attribute("id", &format!("{}.definition", event.id))
    }

    fn definition(&mut self, event: &Node, name: &'static str, referent: Option<Referent<'a>>) {
        self.open_definition(event, name);
        if let Some(referent) = referent {
            self.shared.refer(&mut self.xml, referent);
        }
        self.xml.close();
    }
}
