//! Other versions of processes, for later deployments and as targets of migration.

use twinrun_bpmn::model::{
    Binding, Call, JobTag, NodeIndex, NodeKind, Process, Task, Thrown, Trigger,
};
use twinrun_bpmn::{ElementId, Expression};

use super::builder::{Builder, Place, after};
use crate::Choices;
use crate::Feature::{self, *};
use crate::edit::{id_stem, numbered_id, remove_nodes};

/// Ids from here on are not in a first version.
const FIRST_NEW_ID: usize = 1000;

/// Now and then, changed copies of processes, under their own id or a new one.
pub(super) fn of(choices: &mut Choices, processes: &[Process], size: usize) -> Vec<Process> {
    let mut versions = Vec::new();
    if !(choices.uses(SeveralVersions, 25)
        || choices.allows(SeveralVersions) && choices.uses(Migrate, 25))
    {
        return versions;
    }
    for number in 1..=1 + usize::from(choices.chance(15)) {
        let original = &processes[choices.small(processes.len() - 1)];
        let mut builder = Builder::new(choices);
        builder.id_count = FIRST_NEW_ID * number;
        let mut version = builder.changed(original.clone(), size);
        if choices.has(Migrate) && choices.chance(50) {
            version[NodeIndex::PROCESS].id = numbered_id("twin", number);
            version.link();
        }
        versions.push(version);
    }
    versions
}

impl Builder<'_> {
    fn changed(&mut self, original: Process, size: usize) -> Process {
        let id = original.id().clone();
        self.process = original;
        // This file is deployed alone, where a call finds nothing that was deployed with it.
        for node in &mut self.process.nodes {
            if let NodeKind::Call(Call { binding, .. })
            | NodeKind::Task(Task::Decision { binding, .. }) = &mut node.kind
                && *binding == Binding::Deployment
            {
                *binding = Binding::Latest;
            }
        }
        for _ in 0..=self.choices.small(size.min(3)) {
            let node = NodeIndex(self.choices.between(1, self.process.nodes.len() - 1) as u32);
            match self.choices.below(8) {
                0 => self.rename(node),
                1 => self.drop_event(),
                2 => self.add_boundary_event(),
                3 => self.change_job_type(node),
                4 => self.change_start_message(),
                5 | 6 => self.change_variants(),
                _ => self.process.version_tag = None,
            }
            self.process.link();
        }
        self.process[NodeIndex::PROCESS].name = Some(numbered_id(id.as_str(), self.id_count).0);
        remove_nodes(&mut self.process, &|_| false);
        std::mem::replace(&mut self.process, Process::new(ElementId::default()))
    }

    fn rename(&mut self, node: NodeIndex) {
        // An ad-hoc subprocess names its entries in an expression.
        if !self.process[node].incoming.is_empty() || self.process[node].trigger().is_some() {
            self.id_count += 1;
            self.process[node].id = numbered_id(id_stem(&self.process[node].kind), self.id_count);
        }
    }

    fn change_job_type(&mut self, node: NodeIndex) {
        if let NodeKind::Task(Task::Job(_, job)) = &mut self.process[node].kind {
            job.job_type = Expression::text("rework");
        }
    }

    /// Changes some nodes in one detail each, by which a migration must tell them apart.
    fn change_variants(&mut self) {
        let allows = |features: &[Feature]| features.iter().all(|&it| self.choices.allows(it));
        let may_double = allows(&[NonInterrupting, TwoTokens, StuckJoin]);
        let (has_tags, has_natives) = (allows(&[SendTask]), allows(&[UserTask]));
        let has_modes = allows(&[ParallelMultiInstance, SequentialMultiInstance]);
        for node in &mut self.process.nodes {
            if !self.choices.chance(35) {
                continue;
            }
            match (&mut node.kind, &mut node.multi_instance) {
                (_, Some(marker)) if has_modes => marker.is_sequential ^= true,
                (NodeKind::Task(Task::Job(tag, _)), _) if has_tags => *tag = JobTag::Send,
                (NodeKind::Task(Task::User(task)), _) if has_natives => task.is_native = true,
                // Only a client fires these, so the change cannot make a model spin.
                (NodeKind::Boundary { trigger: Trigger::Message(_), interrupting, .. }, _) => {
                    *interrupting ^= may_double;
                }
                (NodeKind::Start { trigger: Trigger::Message(_), interrupting }, _) => {
                    let is_in_process = node.parent == Some(NodeIndex::PROCESS);
                    *interrupting &= is_in_process || !may_double;
                }
                _ => {}
            }
        }
    }

    fn change_start_message(&mut self) {
        let mut starts =
            self.process.nodes.iter_mut().filter(|node| node.parent == Some(NodeIndex::PROCESS));
        let message = starts.find_map(|node| match &mut node.kind {
            NodeKind::Start { trigger: Trigger::Message(message), .. } => Some(message),
            _ => None,
        });
        if let Some(message) = message {
            message.name = Expression::text("renewed");
        }
    }

    /// Drops a boundary event or an event subprocess that the model does not need to be sound.
    fn drop_event(&mut self) {
        let process = &self.process;
        let is_spare = |trigger: Option<&Trigger>| {
            matches!(trigger, Some(Trigger::Message(_) | Trigger::Timer(_) | Trigger::Signal(_)))
        };
        let events = (0..process.nodes.len() as u32).map(NodeIndex).filter(|&node| {
            match process[node].kind {
                NodeKind::Boundary { .. } => is_spare(process[node].trigger()),
                NodeKind::EventSubProcess => is_spare(process[process[node].children[0]].trigger()),
                _ => false,
            }
        });
        if let Some(event) = self.choices.among(events) {
            remove_nodes(&mut self.process, &|node| node == event);
        }
    }

    /// Gives a task that has no boundary event one that a client or the clock fires.
    fn add_boundary_event(&mut self) {
        let tasks = self.process.nodes.iter().zip(0..).filter(|(node, _)| {
            let waits = matches!(node.kind, NodeKind::Task(Task::Job(..) | Task::User(_)));
            waits && node.boundaries.is_empty() && !node.is_for_compensation
        });
        let Some((task, index)) = self.choices.among(tasks) else { return };
        let scope = task.parent.unwrap_or(NodeIndex::PROCESS);
        let place = Place { scope, depth: 0, is_awaited: false };
        let name = self.name(MessageEvent);
        let trigger =
            match self.choices.featured(&[(MessageEvent, 1, true), (TimerEvent, 1, false)]) {
                _ if !self.choices.has(BoundaryEvent) || !self.choices.allows(StuckJoin) => return,
                Some(true) => Trigger::Message(self.message(name)),
                Some(false) => Trigger::Timer(self.timer(TimerEvent, true)),
                None => return,
            };
        let interrupting = !self.choices.uses(NonInterrupting, 35);
        let kind = NodeKind::Boundary { attached_to: NodeIndex(index), trigger, interrupting };
        let event = self.add(place, Vec::new(), kind);
        let open_ends = self.plain_task(place, after(event));
        if !self.choices.allows(ImplicitEnd) && !self.is_in_ad_hoc(place) {
            self.add(place, open_ends, NodeKind::End(Thrown::None));
        }
    }
}
