//! The situations of client commands: the state that each met, together with its reply.

use std::hash::Hash;
use std::mem::discriminant;
use std::ops::Range;

use twinrun_bpmn::ElementId;

use super::{Count, Operation, Situation};
use crate::case::{Command, Label};
use crate::commands::BoundTarget;
use crate::observation::JobState;
use crate::transcript::Reply;
use crate::world::{Element, Id, World, digest};

/// What is noted of a command whose reply is yet to come.
pub(crate) struct Unanswered {
    /// The places of its situations among those met.
    places: Range<usize>,
    operation: Option<(Label, Operation)>,
}

/// The element instance that a command's own target is or belongs to.
fn subject(command: &Command<BoundTarget>) -> Option<Id> {
    use Command::*;
    match command {
        Cancel { at }
        | CompleteJob { at, .. }
        | FailJob { at, .. }
        | ThrowError { at, .. }
        | UpdateJob { at, .. }
        | ResolveIncident { at }
        | SetVariables { at, .. }
        | AssignUserTask { at, .. }
        | UpdateUserTask { at, .. }
        | CompleteUserTask { at, .. }
        | ActivateAdHoc { at, .. }
        | Modify { at, .. }
        | Migrate { at, .. } => Some(at.owner),
        _ => None,
    }
}

/// The arguments that change what a command does, as a few yes-or-no answers.
fn options(command: &Command<BoundTarget>) -> [bool; 3] {
    use Command::*;
    match command {
        Create { version, start_at, await_result, .. } => {
            [version.is_some(), start_at.is_empty(), *await_result]
        }
        CompleteJob { variables, result, .. } => [variables.is_empty(), result.is_some(), false],
        FailJob { retries, backoff_ms, variables, .. } => {
            [*retries > 0, *backoff_ms > 0, variables.is_empty()]
        }
        UpdateJob { retries, timeout_ms, .. } => [retries.is_some(), timeout_ms.is_some(), false],
        SetVariables { local, .. } => [*local, false, false],
        PublishMessage { key, time_to_live_ms, id, .. } => {
            [key.is_empty(), *time_to_live_ms > 0, id.is_empty()]
        }
        AssignUserTask { assignee, claim, .. } => [assignee.is_empty(), *claim, false],
        Modify { activate, terminate, .. } => {
            [activate.is_empty(), terminate.is_empty(), activate.len() + terminate.len() > 2]
        }
        _ => [false; 3],
    }
}

impl World {
    /// Notes the state that a command meets. [`World::meet_reply`] must follow.
    pub(crate) fn meet_command(&self, command: &Command<BoundTarget>) -> Option<Unanswered> {
        let met = &self.notes.as_ref()?.met;
        let first = met.borrow().len();
        let what = discriminant(command);
        let element = subject(command).and_then(|id| self.live(id));
        self.meet("command", (what, options(command), element.is_some()));
        match element {
            Some(element) => self.meet_target(what, element),
            None => {
                if let Some(queued) = self.queue.iter().next() {
                    self.meet("command overtakes", (what, discriminant(&queued.work)));
                }
            }
        }
        let operation = match (command, element) {
            (Command::Create { instance, process, start_at, .. }, _) => {
                self.meet_definitions(what, process);
                self.meet_activated(what, process, start_at);
                (!start_at.is_empty()).then(|| (instance.clone(), Operation::StartedAtElement))
            }
            (Command::Modify { activate, terminate, .. }, Some(root)) => {
                for activation in activate {
                    let what = (what, activation.ancestor.is_some());
                    self.meet_activated(what, root.definition.id(), [&activation.element]);
                }
                for gone in terminate.iter().filter_map(|at| self.live(at.owner)) {
                    self.meet_member("terminated", gone);
                }
                Some((root.label.clone(), Operation::Modified))
            }
            (Command::Migrate { process, .. }, Some(root)) => {
                self.meet("migration", (process == root.definition.id(), root.class()));
                for member in self.subtree(root.id, false) {
                    self.meet_member("migrated", self.untraced(member));
                }
                Some((root.label.clone(), Operation::Migrated))
            }
            _ => {
                self.meet_arguments(command);
                None
            }
        };
        Some(Unanswered { places: first..met.borrow().len(), operation })
    }

    /// Makes a command's reply a part of each of its situations.
    pub(crate) fn meet_reply(&mut self, unanswered: Unanswered, reply: &Reply) {
        let Some(notes) = &mut self.notes else { return };
        let rejection = if let Reply::Rejected(kind) = reply { Some(kind) } else { None };
        for situation in &mut notes.met.get_mut()[unanswered.places] {
            *situation = Situation(digest((*situation, rejection)));
        }
        if let (Some(operation), None) = (unanswered.operation, rejection)
            && !notes.operations.contains(&operation)
        {
            notes.operations.push(operation);
        }
    }

    fn meet_target(&self, what: impl Hash + Copy, element: &Element) {
        self.meet("target", (what, element.class(), element.stage()));
        let ending = self.ancestors(element).find(|it| !it.is_undisturbed());
        self.meet("target in ending scope", (what, ending.map(Element::stage)));
        self.meet_holdings(what, element);
        self.meet_operations(what, element);
        for (rival, kin) in self.rivals(element) {
            self.meet("command overtakes", (what, rival, kin));
        }
    }

    /// An element instance that a modification or a migration acts on.
    fn meet_member(&self, what: &'static str, element: &Element) {
        let scope = element.parent.map(|id| self.untraced(id));
        self.meet("member", (what, element.class(), element.stage()));
        self.meet("member of", (what, scope.map(|it| (it.class(), Count::of(it.children.ids())))));
        self.meet_holdings(what, element);
    }

    /// Notes the kinds of the nodes that a client starts at, in the newest version that has them.
    fn meet_activated<'a>(
        &self,
        what: impl Hash + Copy,
        process: &ElementId,
        ids: impl IntoIterator<Item = &'a ElementId>,
    ) {
        for id in ids {
            let versions = self.definitions().filter(|it| it.id() == process);
            let found = versions.filter_map(|it| Some((it.process(), it.process().find(id)?)));
            let Some((process, index)) = found.last() else { continue };
            let node = &process[index];
            let scope = node.parent.map(|it| discriminant(&process[it].kind));
            let kind = (discriminant(&node.kind), node.multi_instance.is_some(), node.is_join());
            self.meet("activated", (what, kind, scope));
        }
    }

    /// Notes the versions of a process, its live instances and its start events.
    fn meet_definitions(&self, what: impl Hash + Copy, process: &ElementId) {
        let history = self.catalogue.get(process).map(|versions| versions.history());
        let is_in_use = self.all_elements().any(|it| it.definition.id() == process);
        self.meet("versions", (what, history, is_in_use));
        for definition in self.definitions().filter(|it| it.id() == process) {
            for (_, event) in definition.starts() {
                self.meet("versions with start", (what, history, discriminant(event)));
            }
        }
        self.meet("versions with timer", (what, history, self.has_start_timer(process)));
    }

    /// The facts that matter to only one kind of command.
    fn meet_arguments(&self, command: &Command<BoundTarget>) {
        let what = discriminant(command);
        match command {
            Command::Deploy { files } => {
                let models = self.models.iter().filter(|model| files.contains(model.name()));
                for process in models.flat_map(|model| &model.definitions().processes) {
                    self.meet_definitions(what, process.id());
                }
            }
            Command::DeleteDefinition { process, version } => {
                let newest = self.definitions().filter(|it| it.id() == process).last();
                let is_newest = version.is_none() || *version == newest.map(|it| it.version());
                self.meet_definitions((what, is_newest), process);
            }
            Command::ActivateJobs { job_type, max, .. } => {
                let jobs = self.all_elements().filter_map(|it| Some(&it.job.as_ref()?.1));
                let mut ready_count = 0;
                for job in jobs.filter(|job| job.job_type == *job_type) {
                    self.meet("job of type", (job.listener, discriminant(&job.state)));
                    ready_count += u32::from(job.state == JobState::Activatable);
                }
                self.meet("activation", (Count::of(0..ready_count), ready_count.cmp(max)));
            }
            Command::PublishMessage { name, key, id, time_to_live_ms, .. } => {
                self.meet_message(Some(*time_to_live_ms > 0), name, key, id);
            }
            Command::CorrelateMessage { name, key, .. } => self.meet_message(None, name, key, ""),
            _ => {}
        }
    }
}
