//! An observation, flattened and tied to the models, as the walker reads it.

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{Node, NodeIndex};

use crate::case::{Label, Liveness, Target, TargetKind};
use twinrun_reference::observation::{Active, Awaited, Handle, Observation};

/// One live element instance.
#[derive(Clone, Copy)]
pub struct LiveElement<'a> {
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
    pub all: Vec<LiveElement<'a>>,
}

impl<'a> LiveElement<'a> {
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
        let mut all: Vec<LiveElement<'a>> = Vec::with_capacity(16);
        let mut pending = Vec::new();
        for instance in &observation.instances {
            pending.push((&instance.root, None::<usize>));
            while let Some((active, parent)) = pending.pop() {
                let inherited = parent.filter(|_| active.version == 0).map(|at| all[at].process);
                let Some(process) = inherited.or_else(|| find(active)) else { continue };
                let Some(index) = process.find(&active.element) else { continue };
                pending.extend(active.children.iter().map(|child| (child, Some(all.len()))));
                all.push(LiveElement { label: &instance.label, active, process, index, parent });
            }
        }
        View { all }
    }

    /// How a step names an element instance, or its job, incident or user task.
    pub fn target(&self, live: &LiveElement<'_>, kind: TargetKind) -> Target {
        let is_root = live.parent.is_none() && kind == TargetKind::Element;
        let alike = self.all.iter().filter(|other| {
            let is_named = if is_root {
                other.parent.is_none()
            } else {
                other.active.element == live.active.element
            };
            other.label == live.label && is_named
        });
        let handle = live.handle(kind);
        let older =
            alike.filter_map(|other| other.handle(kind)).filter(|&other| Some(other) < handle);
        Target {
            instance: live.label.clone(),
            element: (!is_root).then(|| live.active.element.clone()),
            nth: older.count() as u32,
            which: Liveness::Live,
        }
    }

    /// The element instance and those around it, innermost first, across call activities.
    pub fn outward(&self, live: &LiveElement<'a>) -> impl Iterator<Item = LiveElement<'a>> + Clone {
        std::iter::successors(Some(*live), |live| live.parent.map(|parent| self.all[parent]))
    }

    /// The element instances of a process instance, without those of the processes that it calls.
    pub(crate) fn inside(&self, instance: &LiveElement<'a>) -> Vec<LiveElement<'a>> {
        let belongs = |live: &&LiveElement<'a>| {
            let owner = self.outward(live).find(LiveElement::is_process);
            !live.is_process()
                && owner.is_some_and(|owner| std::ptr::eq(owner.active, instance.active))
        };
        self.all.iter().filter(belongs).copied().collect()
    }

    /// The number of live root instances.
    pub(crate) fn root_count(&self) -> usize {
        self.all.iter().filter(|live| live.parent.is_none()).count()
    }
}
