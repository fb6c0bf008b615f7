//! Which event may stand where, and what it must be paired with.

use super::{Check, repeats};
use crate::model::{Node, NodeIndex, NodeKind, Thrown, TimerKind, Trigger};

impl Check<'_> {
    pub(super) fn event(&mut self, node: &Node) {
        match &node.kind {
            NodeKind::Start { trigger, interrupting } => self.start(node, trigger, *interrupting),
            NodeKind::Boundary { attached_to, trigger, interrupting } => {
                self.boundary(node, *attached_to, trigger, *interrupting);
            }
            NodeKind::Catch(trigger) => {
                let is_allowed = match trigger {
                    Trigger::Timer(timer) => timer.kind != TimerKind::Cycle,
                    Trigger::Link(_) => true,
                    _ => comes_from_outside(trigger),
                };
                self.allow(is_allowed, node, trigger, "an intermediate catch event");
            }
            NodeKind::Throw(Thrown::Error(_) | Thrown::Terminate) => {
                self.refuse(node, "only an end event can throw an error or terminate");
            }
            NodeKind::End(Thrown::Link(_)) => self.refuse(node, "an end event cannot be a link"),
            NodeKind::Throw(Thrown::Compensation(Some(activity)))
            | NodeKind::End(Thrown::Compensation(Some(activity))) => {
                self.compensates(node, *activity)
            }
            _ => {}
        }
    }

    fn allow(&mut self, is_allowed: bool, node: &Node, trigger: &Trigger, position: &str) {
        if is_allowed {
            return;
        }
        let what = match trigger {
            Trigger::None => {
                return self.refuse(node, format!("{position} needs an event definition"));
            }
            Trigger::Message(_) => "a message",
            Trigger::Timer(timer) => match timer.kind {
                TimerKind::Date => "a date",
                TimerKind::Duration => "a duration",
                TimerKind::Cycle => "a cycle",
            },
            Trigger::Signal(_) => "a signal",
            Trigger::Error(_) => "an error",
            Trigger::Escalation(_) => "an escalation",
            Trigger::Link(_) => "a link",
            Trigger::Compensation { .. } => "compensation",
            Trigger::Conditional { .. } => "a condition",
        };
        self.refuse(node, format!("{position} cannot wait for {what}"));
    }

    fn start(&mut self, node: &Node, trigger: &Trigger, interrupting: bool) {
        match node.parent.map(|scope| &self.process[scope].kind) {
            Some(NodeKind::Process) => {
                let is_allowed = *trigger == Trigger::None || comes_from_outside(trigger);
                self.allow(is_allowed, node, trigger, "the start event of a process");
            }
            Some(NodeKind::EventSubProcess) if *trigger != Trigger::None => {
                self.handler(node, trigger, interrupting);
                let outer = node.parent.and_then(|scope| self.process[scope].parent);
                let is_in_ad_hoc = outer
                    .is_some_and(|outer| matches!(self.process[outer].kind, NodeKind::AdHoc(_)));
                let cause = "an event subprocess in an ad-hoc subprocess cannot interrupt";
                self.refuse_if(self.is_camunda && interrupting && is_in_ad_hoc, node, cause);
            }
            _ => {}
        }
    }

    /// What boundary events and the start events of event subprocesses have in common.
    fn handler(&mut self, node: &Node, trigger: &Trigger, interrupting: bool) {
        let is_allowed = match trigger {
            Trigger::Error(_) => interrupting,
            Trigger::Escalation(_) => true,
            Trigger::Timer(timer) => timer.kind != TimerKind::Cycle || !interrupting,
            _ => comes_from_outside(trigger),
        };
        let position =
            if interrupting { "an interrupting event" } else { "a non-interrupting event" };
        self.allow(is_allowed, node, trigger, position);
    }

    fn boundary(&mut self, node: &Node, host: NodeIndex, trigger: &Trigger, interrupting: bool) {
        let host = &self.process[host];
        let cause = "a boundary event must be attached to an activity of its own scope";
        self.refuse_if(!host.is_activity() || host.parent != node.parent, node, cause);
        let cause = "a compensation handler cannot have a boundary event";
        self.refuse_if(self.is_camunda && host.is_for_compensation, node, cause);
        let cause = "an escalation boundary event must be on a subprocess or call activity";
        let is_on_task = matches!(host.kind, NodeKind::Task(_));
        self.refuse_if(is_on_task && matches!(trigger, Trigger::Escalation(_)), node, cause);
        let Trigger::Compensation { handler } = trigger else {
            return self.handler(node, trigger, interrupting);
        };
        let handler = &self.process[*handler];
        if !handler.is_activity() || !handler.is_for_compensation || handler.parent != node.parent {
            let id = &handler.id;
            self.refuse(
                node,
                format!("{id} is not an isForCompensation activity of the same scope"),
            );
        }
    }

    fn compensates(&mut self, node: &Node, activity: NodeIndex) {
        let process = self.process;
        let activity = &process[activity];
        let scope = node.parent.map(|scope| &process[scope]);
        let outer =
            scope.filter(|scope| scope.kind == NodeKind::EventSubProcess).map(|scope| scope.parent);
        if activity.parent != node.parent && Some(activity.parent) != outer {
            self.refuse(node, format!("it compensates {}, which is in another scope", activity.id));
        }
        let has_handler = (activity.boundaries.iter())
            .any(|&event| matches!(process[event].trigger(), Some(Trigger::Compensation { .. })));
        if self.is_camunda && !has_handler && !(activity.is_scope() && activity.is_activity()) {
            let id = &activity.id;
            self.refuse(node, format!("it compensates {id}, which has no compensation handler"));
        }
    }

    pub(super) fn links(&mut self) {
        let (process, mut catches) = (self.process, Vec::new());
        for (index, node) in process.indexed_nodes() {
            match &node.kind {
                NodeKind::Catch(Trigger::Link(name)) => catches.push((name, node)),
                NodeKind::Throw(Thrown::Link(name)) if process.link_catch(index).is_none() => {
                    let cause = format!("no link catch event of its scope is named \"{name}\"");
                    self.refuse(node, cause);
                }
                _ => {}
            }
        }
        // BPMN asks for distinct names within a scope; Camunda, within the process.
        let is_camunda = self.is_camunda;
        let keyed =
            catches.iter().map(|&(name, node)| ((name, node.parent.filter(|_| !is_camunda)), node));
        for ((name, _), node) in repeats(keyed.collect()) {
            self.refuse(node, format!("another link catch event is named \"{name}\""));
        }
    }
}

pub(super) fn comes_from_outside(trigger: &Trigger) -> bool {
    use Trigger::{Conditional, Message, Signal, Timer};
    matches!(trigger, Message(_) | Timer(_) | Signal(_) | Conditional { .. })
}
