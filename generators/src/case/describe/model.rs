//! A model as chains of arrows, one scope after another.

use std::collections::BTreeSet;

use crate::case::Model;
use twinrun_bpmn::model::{Flow, FlowIndex, NodeIndex, NodeKind, Process, Task, Thrown, Trigger};
use twinrun_bpmn::node_kinds;

const CHAIN_COLUMNS: usize = 100;

pub(super) fn models(models: &[Model]) -> Vec<String> {
    let count: usize = models.iter().map(|model| model.definitions().processes.len()).sum();
    let mut lines = Vec::new();
    for model in models {
        for process in &model.definitions().processes {
            let mut writer = Writer { process, lines: &mut lines, met: BTreeSet::new() };
            if count > 1 {
                writer.lines.push(format!("{} in {}:", process.id(), model.name()));
            }
            if !process[NodeIndex::PROCESS].listeners.is_empty() {
                writer.lines.push(format!("{} has an execution listener", process.id()));
            }
            writer.scope(NodeIndex::PROCESS, if count > 1 { "  " } else { "" });
        }
        if let Some(graph) = model.decisions() {
            lines.extend(super::decisions::decisions(model.name(), graph));
        }
        lines.extend(model.refusal().map(|refusal| format!("undeployable: {refusal}")));
    }
    lines
}

struct Writer<'a> {
    process: &'a Process,
    lines: &'a mut Vec<String>,
    met: BTreeSet<NodeIndex>,
}

impl Writer<'_> {
    fn scope(&mut self, scope: NodeIndex, indent: &str) {
        let process = self.process;
        let children = &process[scope].children;
        let mut written = BTreeSet::new();
        let mut order = children.clone();
        order.sort_by_key(|&child| match process[child].kind {
            NodeKind::Start { .. } => 0,
            _ => 1,
        });
        for first in order {
            if process[first].incoming.is_empty() && process[first].outgoing.is_empty() {
                if process[first].kind != NodeKind::EventSubProcess {
                    let alone = format!("{indent}{}", self.node(first));
                    self.lines.push(alone);
                }
                continue;
            }
            while process[first].outgoing.iter().any(|flow| !written.contains(flow)) {
                self.chain(first, indent, &mut written);
            }
        }
        for &child in children.iter().filter(|&&child| !process[child].children.is_empty()) {
            let title = format!("{indent}in {}:", self.node(child));
            self.lines.push(title);
            self.scope(child, &format!("{indent}  "));
        }
    }

    fn chain(&mut self, mut at: NodeIndex, indent: &str, written: &mut BTreeSet<FlowIndex>) {
        let process = self.process;
        let mut line = format!("{indent}{}", self.node(at));
        while let Some(&flow) = process[at].outgoing.iter().find(|flow| !written.contains(flow)) {
            written.insert(flow);
            at = process[flow].target;
            let link = format!(" {} {}", arrow(&process[flow]), self.node(at));
            if line.len() + link.len() > CHAIN_COLUMNS {
                self.lines.push(std::mem::replace(&mut line, format!("{indent}   ")));
            }
            line.push_str(&link);
        }
        self.lines.push(line);
    }

    /// Its id and, the first time, what it is.
    fn node(&mut self, index: NodeIndex) -> String {
        let node = &self.process[index];
        let names = node_kinds::names(self.process, node);
        let names = names.filter(|name| !matches!(*name, "start-none" | "end-none"));
        let mut facts: Vec<_> = names.map(|name| name.replace('-', " ")).collect();
        if facts.is_empty() || !self.met.insert(index) {
            return node.id.to_string();
        }
        if let Some(detail) = detail(&node.kind) {
            facts[0] = format!("{} {detail}", facts[0]);
        }
        if let NodeKind::Boundary { attached_to, .. } = node.kind {
            facts[0] = format!("{} on {}", facts[0], self.process[attached_to].id);
        }
        format!("{} ({})", node.id, facts.join(", "))
    }
}

fn arrow(flow: &Flow) -> String {
    match &flow.condition {
        _ if flow.is_default => "-[default]->".to_owned(),
        Some(condition) => format!("-[{}]->", condition.source().trim_start_matches('=').trim()),
        None => "->".to_owned(),
    }
}

/// The name, code or time that decides what an element does.
fn detail(kind: &NodeKind) -> Option<String> {
    match kind {
        NodeKind::Start { trigger, .. }
        | NodeKind::Catch(trigger)
        | NodeKind::Boundary { trigger, .. } => match trigger {
            Trigger::Message(message) => Some(message.name.to_string()),
            Trigger::Timer(timer) => Some(timer.value.to_string()),
            Trigger::Signal(it) | Trigger::Conditional { condition: it, .. } => {
                Some(it.to_string())
            }
            Trigger::Error(code) | Trigger::Escalation(code) => {
                code.as_ref().map(|it| it.to_string())
            }
            Trigger::Link(name) => Some(name.to_string()),
            Trigger::None | Trigger::Compensation { .. } => None,
        },
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => match thrown {
            Thrown::Signal(it) | Thrown::Error(it) | Thrown::Escalation(it) => Some(it.to_string()),
            Thrown::Link(name) => Some(name.to_string()),
            _ => None,
        },
        NodeKind::Task(Task::Receive(message)) => Some(message.name.to_string()),
        NodeKind::Task(Task::Decision { decision_id, .. }) => Some(decision_id.to_string()),
        NodeKind::Call(call) => Some(call.process_id.to_string()),
        _ => None,
    }
}
