//! Coarse descriptions of an element instance, of which situations are made.

use std::hash::Hash;
use std::mem::discriminant;

use twinrun_bpmn::model::{NodeIndex, NodeKind, Task};
use twinrun_bpmn::node_kinds;

use crate::world::{Element, Id, Phase, Role, World};

/// As far as a situation counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Count {
    None,
    One,
    Many,
}

impl Count {
    pub fn of(things: impl IntoIterator) -> Count {
        match things.into_iter().take(2).count() {
            0 => Count::None,
            1 => Count::One,
            _ => Count::Many,
        }
    }
}

/// Kinds of element instance that an engine treats much alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Class {
    RootProcess,
    CalledProcess,
    SubProcess,
    EventSubProcess,
    AdHoc,
    AdHocInner,
    SequentialBody,
    ParallelBody,
    Call,
    UserTask,
    Task,
    Gateway,
    Event,
}

impl Element {
    pub(super) fn class(&self) -> Class {
        let node = self.node();
        let is_sequential = || node.multi_instance.as_ref().is_some_and(|it| it.is_sequential);
        match (self.role, &node.kind) {
            (Role::Body, _) if is_sequential() => Class::SequentialBody,
            (Role::Body, _) => Class::ParallelBody,
            (Role::Inner, _) => Class::AdHocInner,
            (_, NodeKind::Process) if self.parent.is_none() => Class::RootProcess,
            (_, NodeKind::Process) => Class::CalledProcess,
            (_, NodeKind::SubProcess) => Class::SubProcess,
            (_, NodeKind::EventSubProcess) => Class::EventSubProcess,
            (_, NodeKind::AdHoc(_)) => Class::AdHoc,
            (_, NodeKind::Call(_)) => Class::Call,
            (_, NodeKind::Task(Task::User(task))) if task.is_native => Class::UserTask,
            (_, NodeKind::Task(_)) => Class::Task,
            _ if node.is_gateway() => Class::Gateway,
            _ => Class::Event,
        }
    }

    /// The kind of a node of its process, such as `end-error`.
    pub(super) fn kind_of(&self, node: NodeIndex) -> &'static str {
        if node == NodeIndex::PROCESS {
            return "process";
        }
        let process = self.definition.process();
        node_kinds::name(process, &process[node])
    }

    /// Its phase, and whether it has been interrupted or has taken a trigger.
    pub(super) fn stage(&self) -> impl Hash + Copy + use<> {
        let interruption = self.interruption.as_ref().map(discriminant);
        (discriminant(&self.phase), interruption, self.taken.is_some())
    }

    /// Whether it is active and nothing has begun to end it.
    pub(super) fn is_undisturbed(&self) -> bool {
        self.phase == Phase::Active && self.interruption.is_none() && self.taken.is_none()
    }
}

impl World {
    pub(super) fn live(&self, id: Id) -> Option<&Element> {
        self.is_live(id).then(|| self.untraced(id))
    }

    pub(super) fn children_of(&self, scope: &Element) -> impl Iterator<Item = &Element> {
        scope.children.ids().map(|&child| self.untraced(child))
    }

    /// The instances around one, also those beyond a call, from the inside out.
    pub(super) fn ancestors(&self, element: &Element) -> impl Iterator<Item = &Element> {
        let parent = |element: &Element| element.parent.map(|id| self.untraced(id));
        std::iter::successors(parent(element), move |element| parent(element))
    }

    /// Notes one situation for each thing that an instance holds when something happens to it.
    pub(super) fn meet_holdings(&self, what: impl Hash + Copy, element: &Element) {
        if let Some((_, job)) = &element.job {
            self.meet("holds job", (what, job.listener, discriminant(&job.state)));
        }
        if let Some((_, error_type)) = element.incident {
            self.meet("holds incident", (what, error_type, discriminant(&element.phase)));
        }
        if let Some(state) = &element.user_task {
            self.meet("holds user task", (what, state.task.transition));
        }
        for wait in &element.waits {
            self.meet("holds subscription", (what, discriminant(&wait.awaited)));
        }
        if !element.parked.is_empty() {
            self.meet("holds parked tokens", (what, Count::of(&element.parked)));
        }
        if !element.compensable.is_empty() {
            self.meet("holds compensation", (what, Count::of(&element.compensable)));
        }
        if element.thrower.is_some() {
            self.meet("is compensation handler", what);
        }
    }
}
