//! An observation, flattened and tied to the models, as the walker reads it.

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{Node, NodeIndex};

use crate::case::{Label, Liveness, Target, TargetKind};
use twinrun_reference::observation::{Active, Awaited, Handle, Observation};

/// One live element instance.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    /// The root instance that it belongs to.
    pub label: &'a Label,
    /// What the engine shows of it.
    pub active: &'a Active,
    /// The process that it runs in.
    pub process: &'a Process,
    /// Its node in that process.
    pub index: NodeIndex,
    /// Where its parent is in the view; a called process instance's is the call activity.
    pub parent: Option<usize>,
}

/// Every live element instance, each after its parent.
#[derive(Default)]
pub struct View<'a> {
    /// The element instances.
    pub all: Vec<Seen<'a>>,
}

impl<'a> Seen<'a> {
    /// Its node.
    pub fn node(&self) -> &'a Node {
        &self.process[self.index]
    }

    /// Whether it is a process instance.
    pub fn is_process(&self) -> bool {
        self.index == NodeIndex::PROCESS
    }

    /// The node of one of its subscriptions.
    pub fn event(&self, awaited: &Awaited) -> NodeIndex {
        self.process.find(&awaited.element).unwrap_or(self.index)
    }

    fn handle(&self, kind: TargetKind) -> Option<Handle> {
        match kind {
            TargetKind::Element => Some(self.active.handle),
            TargetKind::Job => self.active.job.as_ref().map(|job| job.handle),
            TargetKind::Incident => self.active.incidents.first().map(|incident| incident.handle),
            TargetKind::UserTask => self.active.user_task.as_ref().map(|task| task.handle),
        }
    }
}

impl<'a> View<'a> {
    /// Ties an observation to the deployed processes, which are given with their versions.
    pub fn new(observation: &'a Observation, deployed: &[(u32, &'a Process)]) -> Self {
        let find = |active: &Active| {
            deployed
                .iter()
                .find(|(version, process)| {
                    *version == active.version && *process.id() == active.element
                })
                .map(|&(_, process)| process)
        };
        let mut all: Vec<Seen<'a>> = Vec::with_capacity(16);
        let mut pending = Vec::new();
        for instance in &observation.instances {
            pending.push((&instance.root, None::<usize>));
            while let Some((active, parent)) = pending.pop() {
                let inherited = parent.filter(|_| active.version == 0).map(|at| all[at].process);
                let Some(process) = inherited.or_else(|| find(active)) else { continue };
                let Some(index) = process.find(&active.element) else { continue };
                pending.extend(active.children.iter().map(|child| (child, Some(all.len()))));
                all.push(Seen { label: &instance.label, active, process, index, parent });
            }
        }
        View { all }
    }

    /// How a step names an element instance, or its job, incident or user task.
    pub fn target(&self, seen: &Seen<'_>, kind: TargetKind) -> Target {
        let is_root = seen.parent.is_none() && kind == TargetKind::Element;
        let alike = self.all.iter().filter(|other| {
            let is_named = if is_root {
                other.parent.is_none()
            } else {
                other.active.element == seen.active.element
            };
            other.label == seen.label && is_named
        });
        let handle = seen.handle(kind);
        let older =
            alike.filter_map(|other| other.handle(kind)).filter(|&other| Some(other) < handle);
        Target {
            instance: seen.label.clone(),
            element: (!is_root).then(|| seen.active.element.clone()),
            nth: older.count() as u32,
            which: Liveness::Live,
        }
    }

    /// The element instance and those around it, innermost first, across call activities.
    pub fn outward(&self, seen: &Seen<'a>) -> impl Iterator<Item = Seen<'a>> + Clone {
        std::iter::successors(Some(*seen), |seen| seen.parent.map(|parent| self.all[parent]))
    }

    /// The element instances of a process instance, without those of the processes that it calls.
    pub fn inside(&self, instance: &Seen<'a>) -> Vec<Seen<'a>> {
        let belongs = |seen: &&Seen<'a>| {
            let owner = self.outward(seen).find(Seen::is_process);
            !seen.is_process()
                && owner.is_some_and(|owner| std::ptr::eq(owner.active, instance.active))
        };
        self.all.iter().filter(belongs).copied().collect()
    }

    /// The number of live root instances.
    pub fn root_count(&self) -> usize {
        self.all.iter().filter(|seen| seen.parent.is_none()).count()
    }
}
