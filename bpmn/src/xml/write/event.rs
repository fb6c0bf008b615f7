//! Event definitions.

use super::Writer;
use super::shared::Referent;
use crate::Process;
use crate::model::{Thrown, Trigger};

impl<'a> Writer<'a> {
    pub(super) fn trigger(&mut self, trigger: &'a Trigger) {
        match trigger {
            Trigger::None => {}
            Trigger::Message(message) => {
                self.definition("messageEventDefinition", Some(message.into()))
            }
            Trigger::Signal(name) => self.signal(name.source()),
            Trigger::Error(code) => self.error(code.as_deref()),
            Trigger::Escalation(code) => self.escalation(code.as_deref()),
            Trigger::Link(name) => self.link(name),
            Trigger::Compensation { .. } => self.compensation(None),
            Trigger::Timer(timer) => {
                self.xml.open("timerEventDefinition");
                self.open_expression(timer.kind.xml_name()).close_with_text(timer.value.source());
                self.xml.close();
            }
            Trigger::Conditional { condition, on_create, on_update } => {
                self.xml.open("conditionalEventDefinition");
                if !(*on_create && *on_update) {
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

    pub(super) fn thrown(&mut self, process: &Process, thrown: &'a Thrown) {
        match thrown {
            Thrown::None => {}
            Thrown::Message(_) => self.definition("messageEventDefinition", None),
            Thrown::Signal(name) => self.signal(name.source()),
            Thrown::Error(code) => self.error(Some(code.source())),
            Thrown::Escalation(code) => self.escalation(Some(code.source())),
            Thrown::Link(name) => self.link(name),
            Thrown::Terminate => self.definition("terminateEventDefinition", None),
            Thrown::Compensation(activity) => {
                self.compensation(activity.map(|activity| process[activity].id.as_str()));
            }
        }
    }

    fn signal(&mut self, name: &'a str) {
        self.definition("signalEventDefinition", Some(Referent::Signal(name)));
    }

    fn error(&mut self, code: Option<&'a str>) {
        self.definition("errorEventDefinition", code.map(Referent::Error));
    }

    fn escalation(&mut self, code: Option<&'a str>) {
        self.definition("escalationEventDefinition", code.map(Referent::Escalation));
    }

    fn link(&mut self, name: &str) {
        self.xml.open("linkEventDefinition").attribute("name", name).close();
    }

    fn compensation(&mut self, activity: Option<&str>) {
        self.xml.open("compensateEventDefinition").optional("activityRef", activity).close();
    }

    fn definition(&mut self, name: &'static str, referent: Option<Referent<'a>>) {
        self.xml.open(name);
        if let Some(referent) = referent {
            self.shared.refer(&mut self.xml, referent);
        }
        self.xml.close();
    }
}
