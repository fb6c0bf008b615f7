//! A node's configuration for an engine that has none of Camunda 8's extensions.
//!
//! Whatever such an engine lacks, or would take in another meaning, is noted as an obstacle.
//! What no client can see without Camunda 8's API, such as headers and retries, is left out.

use std::collections::BTreeSet;

use super::Writer;
use crate::feel::juel::is_loop_variable;
use crate::model::{
    Binding, Call, JobDefinition, Mapping, Message, MultiInstance, Node, NodeKind, Task, Timer,
    TimerKind, Trigger, UserTask,
};
use crate::xml::dialect::{NO_KEY, Vendor};
use crate::{Definitions, Expression, Text};

/// The variables that a file's expressions read, but for those that a loop sets. A call passes
/// these back, since Flowable cannot pass all, and in Camunda 7 all includes the caller's counters.
pub fn variables_read(definitions: &Definitions) -> BTreeSet<&Text> {
    let names = expressions(definitions).flat_map(Expression::variable_names);
    names.filter(|name| !is_loop_variable(name)).collect()
}

/// The expressions that a dialect with a vendor can hold.
fn expressions(definitions: &Definitions) -> impl Iterator<Item = &Expression> {
    let conditions = definitions.processes.iter().flat_map(|it| &it.flows);
    let nodes = definitions.processes.iter().flat_map(|it| &it.nodes);
    let of_nodes = nodes.flat_map(|node| {
        let own = match (&node.kind, node.trigger()) {
            (NodeKind::Task(Task::Script { expression, .. }), _) => Some(expression),
            (_, Some(Trigger::Conditional { condition, .. })) => Some(condition),
            _ => None,
        };
        let of_loop = node.multi_instance.iter().flat_map(|marker| {
            [&marker.input_collection].into_iter().chain(&marker.completion_condition)
        });
        let mappings = node.inputs.iter().chain(&node.outputs);
        mappings.map(|mapping| &mapping.source).chain(own).chain(of_loop)
    });
    conditions.flat_map(|flow| &flow.condition).chain(of_nodes)
}

impl<'a> Writer<'a> {
    /// Notes that the dialect cannot say something, unless `is_sayable`.
    pub(super) fn require(&mut self, is_sayable: bool, what: &'static str) {
        if !is_sayable && self.vendor.is_some() {
            self.obstacle.get_or_insert(what);
        }
    }

    /// An attribute's text, which these engines would evaluate if it looked like an expression.
    pub(super) fn fixed_text<'e>(&mut self, value: &'e Expression) -> &'e str {
        let text = value.source();
        if self.vendor.is_some() {
            let looks_computed = text.contains("${") || text.contains("#{");
            self.require(value.as_static().is_some() && !looks_computed, "a computed attribute");
        }
        text
    }

    pub(super) fn juel(&mut self, expression: &Expression) -> String {
        let printed = expression.print(self.dialect);
        self.require(printed.is_some(), "an expression that is more than a plain formula");
        printed.unwrap_or_default()
    }

    pub(super) fn require_no_key(&mut self, message: &Message) {
        self.fixed_text(&message.name);
        let is_keyless = message.correlation_key.as_ref().is_none_or(|key| key.source() == NO_KEY);
        self.require(is_keyless, "a correlation key");
    }

    pub(super) fn vendor_attributes(&mut self, vendor: &Vendor, node: &Node, tag: Option<&str>) {
        self.require(node.listeners.is_empty(), "a listener that is a job");
        let has_inputs = node.inputs.is_empty() || self.dialect.has_inputs_at(node);
        self.require(has_inputs, "an input mapping at this element");
        let has_outputs = node.outputs.is_empty() || self.dialect.has_outputs_at(node);
        self.require(has_outputs, "an output mapping at this element");
        match &node.kind {
            NodeKind::Process => {
                for (name, value) in vendor.of_process {
                    self.xml.attribute(&vendor.name(name), value);
                }
                let tag = tag.filter(|_| vendor.has_version_tags);
                self.xml.optional(&vendor.name("versionTag"), tag);
            }
            NodeKind::Task(Task::Job(_, job)) => self.worker(vendor, node.xml_name(), job),
            NodeKind::Task(Task::Script { result_variable, .. }) => {
                self.xml.attribute("scriptFormat", "juel");
                self.xml.attribute(&vendor.name("resultVariable"), result_variable);
            }
            NodeKind::Task(Task::User(task)) => self.user_task(vendor, task),
            NodeKind::Task(Task::Receive(message)) => self.require_no_key(message),
            NodeKind::Task(Task::Decision { .. }) => self.require(false, "a called decision"),
            NodeKind::AdHoc(_) => self.require(false, "an ad-hoc subprocess"),
            NodeKind::Call(call) => self.call(vendor, call),
            _ => {}
        }
    }

    pub(super) fn worker(&mut self, vendor: &Vendor, element: &str, job: &JobDefinition) {
        self.require(vendor.worker_elements.contains(&element), "a job at this kind of element");
        let topic = self.fixed_text(&job.job_type);
        self.xml.attribute(&vendor.name("type"), vendor.worker_type);
        self.xml.attribute(&vendor.name("topic"), topic);
    }

    fn user_task(&mut self, vendor: &Vendor, task: &UserTask) {
        self.require(task.is_native, "a user task that is a job");
        for (name, value) in [
            ("assignee", &task.assignee),
            ("candidateUsers", &task.candidate_users),
            ("candidateGroups", &task.candidate_groups),
            ("dueDate", &task.due_date),
        ] {
            let text = value.as_ref().map(|value| self.fixed_text(value));
            self.xml.optional(&vendor.name(name), text);
        }
    }

    fn call(&mut self, vendor: &Vendor, call: &Call) {
        self.fixed_text(&call.process_id);
        match &call.binding {
            Binding::Latest => {}
            Binding::Deployment => {
                self.xml
                    .attribute(&vendor.name(vendor.same_deployment.0), vendor.same_deployment.1);
            }
            Binding::VersionTag(tag) => {
                self.require(vendor.has_version_tags, "a call by version tag");
                self.xml.attribute(&vendor.name("calledElementBinding"), "versionTag");
                self.xml.attribute(&vendor.name("calledElementVersionTag"), tag);
            }
        }
        if let Some(attribute) = vendor.pass_all_in {
            self.xml.flag(&vendor.name(attribute), call.propagate_parent_variables, false);
        }
    }

    pub(super) fn vendor_extensions(&mut self, vendor: &Vendor, node: &Node) {
        let mappings = [
            ("camunda:inputParameter", self.mappings(&node.inputs)),
            ("camunda:outputParameter", self.mappings(&node.outputs)),
        ];
        let call = if let NodeKind::Call(call) = &node.kind { Some(call) } else { None };
        let passes_back = call.is_some_and(|call| call.propagate_child_variables);
        let returned = if passes_back { variables_read(self.definitions) } else { BTreeSet::new() };
        self.xml.unless_empty("extensionElements", |xml| {
            if vendor.pass_all_in.is_none() && call.is_some_and(|it| it.propagate_parent_variables)
            {
                xml.open(vendor.pass_in).attribute("variables", "all").close();
            }
            for name in returned {
                xml.open(vendor.pass_out)
                    .attribute("source", name)
                    .attribute("target", name)
                    .close();
            }
            xml.unless_empty("camunda:inputOutput", |xml| {
                for (element, written) in mappings {
                    for (target, source) in written {
                        xml.open(element).attribute("name", target).close_with_text(&source);
                    }
                }
            });
        });
    }

    fn mappings<'n>(&mut self, mappings: &'n [Mapping]) -> Vec<(&'n Text, String)> {
        let mut written: Vec<(&Text, String)> = Vec::new();
        for mapping in mappings {
            self.require(!mapping.target.contains('.'), "a mapping into a path");
            // In Camunda 7 it depends on the scopes whether a mapping sees the ones before it.
            let names = mapping.source.variable_names();
            let is_alone = written.iter().all(|(target, _)| !names.contains(target));
            self.require(is_alone, "a mapping that reads an earlier one");
            written.push((&mapping.target, self.juel(&mapping.source)));
        }
        written
    }

    /// Says what a loop runs over. JUEL has no way to write a list, so a fixed one becomes its length.
    pub(super) fn vendor_loop(&mut self, vendor: &Vendor, marker: &MultiInstance) {
        self.require(marker.output.is_none(), "an output collection");
        // To set the item, these engines read the list again for each child, though it may have changed.
        let read = variables_read(self.definitions);
        let item = marker.input_element.as_ref().filter(|item| read.contains(item));
        let Some(length) = super::node::fixed_length(&marker.input_collection) else {
            let collection = self.juel(&marker.input_collection);
            self.xml.attribute(&vendor.name("collection"), &collection);
            self.xml.optional(&vendor.name("elementVariable"), item.map(Text::as_str));
            return;
        };
        self.require(item.is_none(), "the items of a fixed list");
        self.open_expression("loopCardinality").close_with_text(&length.to_string());
    }

    /// A timer's text, in the forms that these engines read.
    pub(super) fn vendor_timer(&mut self, timer: &Timer) -> String {
        let text = self.fixed_text(&timer.value);
        match (timer.kind, &text.split(' ').collect::<Vec<_>>()[..]) {
            // The offset before the zone's name already fixes the instant.
            (TimerKind::Date, _) => text.split('[').next().unwrap_or(text).to_owned(),
            // Their cron needs `?` for one of the two kinds of day.
            (TimerKind::Cycle, [second, minute, hour, day, month, weekday]) => {
                self.require(*day == "*" || *weekday == "*", "a cron with both kinds of day");
                let is_numbered = weekday.contains(|it: char| it.is_ascii_digit());
                self.require(!is_numbered, "a cron with a numbered weekday");
                let (day, weekday) = if *weekday == "*" { (*day, "?") } else { ("?", *weekday) };
                format!("{second} {minute} {hour} {day} {month} {weekday}")
            }
            // They count the repetitions of an interval from its start, also those that are past.
            (TimerKind::Cycle, _) => {
                self.require(text.matches('/').count() == 1, "a cycle with a start");
                text.to_owned()
            }
            (TimerKind::Duration, _) => text.to_owned(),
        }
    }
}
