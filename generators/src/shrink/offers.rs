//! How a pass offers variants without making them all, and how steps follow a changed model.

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Process};
use twinrun_bpmn::{Definitions, ElementId};

use crate::Case;
use crate::case::{Action, Command, Model, Step, Target};
use crate::edit::remove_nodes;

/// Receives a pass's offers in order, and builds only the first variant that has not been tried.
pub(super) struct Offers<'a> {
    pub case: &'a Case,
    /// Whether the subject matches messages by their correlation keys.
    pub has_keys: bool,
    skipped_count: usize,
    count: usize,
    found: Option<Case>,
}

/// A copy of a process that is being changed at one node, with the steps of its case.
pub(super) struct EditSite<'a> {
    pub process: &'a mut Process,
    pub node: NodeIndex,
    pub steps: &'a mut Vec<Step>,
    /// Which of the ways to change this node to take.
    pub way: usize,
}

impl<'a> Offers<'a> {
    /// The pass's first variant after `done_count` offers, which is moved past it.
    pub fn next(
        case: &'a Case,
        has_keys: bool,
        pass: fn(&mut Offers<'_>),
        done_count: &mut usize,
    ) -> Option<Case> {
        let mut offers =
            Offers { case, has_keys, skipped_count: *done_count, count: 0, found: None };
        pass(&mut offers);
        *done_count = offers.count;
        offers.found
    }

    pub fn is_satisfied(&self) -> bool {
        self.found.is_some()
    }

    /// Offers a change to a copy of the case, which may turn out not to apply.
    pub fn offer(&mut self, change: impl FnOnce(&mut Case) -> Option<()>) {
        if self.is_satisfied() {
            return;
        }
        self.count += 1;
        if self.count > self.skipped_count {
            let mut variant = self.case.clone();
            self.found = change(&mut variant).map(|()| variant);
        }
    }

    /// Offers a change that always applies.
    pub fn change(&mut self, change: impl FnOnce(&mut Case)) {
        self.offer(|case| {
            change(case);
            Some(())
        });
    }

    /// Offers a change to the models, after which steps for what has gone go too.
    pub fn offer_models(&mut self, change: impl FnOnce(&mut Case) -> Option<()>) {
        let before = self.case;
        self.offer(|case| change(case).map(|()| align_steps(before, case)));
    }

    /// As [`Offers::each_node`], for a change that always applies and touches only the node.
    pub fn change_each_node(
        &mut self,
        ways: impl Fn(&Node) -> usize,
        change: impl Fn(&mut Node, usize),
    ) {
        self.each_node(
            |_, node| ways(node),
            |EditSite { process, node, way, .. }| {
                change(&mut process[node], way);
                Some(())
            },
        );
    }

    /// Offers each of the `ways` to change each node. A node that other versions share is changed
    /// in all of them first, since a migration needs them to match.
    pub fn each_node(
        &mut self,
        ways: impl Fn(&Process, &Node) -> usize,
        edit: impl Fn(EditSite<'_>) -> Option<()>,
    ) {
        let case = self.case;
        for (file, model) in case.models.iter().enumerate() {
            for process in &model.definitions().processes {
                for node in &process.nodes {
                    let others = &case.models[file + 1..];
                    let is_shared = others.iter().any(|other| has(other, &node.id));
                    for way in 0..ways(process, node) {
                        if is_shared {
                            self.offer_models(|case| {
                                edit_in(case, file..case.models.len(), &node.id, way, &ways, &edit)
                            });
                        }
                        self.offer_models(|case| {
                            edit_in(case, file..file + 1, &node.id, way, &ways, &edit)
                        });
                    }
                    if self.is_satisfied() {
                        return;
                    }
                }
            }
        }
    }
}

fn has(model: &Model, id: &ElementId) -> bool {
    model.definitions().processes.iter().any(|process| process.find(id).is_some())
}

fn edit_in(
    case: &mut Case,
    files: std::ops::Range<usize>,
    id: &ElementId,
    way: usize,
    ways: &dyn Fn(&Process, &Node) -> usize,
    edit: &dyn Fn(EditSite<'_>) -> Option<()>,
) -> Option<()> {
    for model in case.models[files].iter_mut().filter(|model| has(model, id)) {
        rewrite(model, |definitions| {
            let found = |process: &Process| {
                process.find(id).filter(|&node| way < ways(process, &process[node]))
            };
            let mut sites =
                definitions.processes.iter_mut().filter_map(|it| Some((found(it)?, it)));
            let (node, process) = sites.next()?;
            edit(EditSite { process, node, steps: &mut case.steps, way })?;
            repair(process);
            Some(())
        })?;
    }
    Some(())
}

/// Changes a file's graphs, unless that changes nothing or makes a deployable file undeployable.
pub(super) fn rewrite(
    model: &mut Model,
    change: impl FnOnce(&mut Definitions) -> Option<()>,
) -> Option<()> {
    if !model.is_bpmn() {
        return None;
    }
    let mut definitions = Definitions::clone(model.definitions());
    change(&mut definitions)?;
    let Definitions { processes, message_flows, .. } = &mut definitions;
    let exists = |id: &ElementId| processes.iter().any(|process| process.find(id).is_some());
    message_flows.retain(|flow| exists(&flow.source) && exists(&flow.target));
    let changed = Model::new(model.name().clone(), definitions);
    let is_fit = changed.refusal().is_none() || model.refusal().is_some();
    (is_fit && changed.xml() != model.xml()).then(|| *model = changed)
}

/// Removes what an edit has cut off, and what the deployment rules would refuse of the rest.
pub(super) fn repair(process: &mut Process) {
    // A gateway that leads to itself would spin.
    process.flows.retain(|flow| {
        flow.source != flow.target || !process.nodes[flow.source.0 as usize].is_gateway()
    });
    process.link();
    remove_nodes(process, &|_| false);
    for node in &mut process.nodes {
        if node.kind == NodeKind::EventBasedGateway && node.outgoing.len() < 2 {
            node.kind = NodeKind::ExclusiveGateway;
        }
    }
    for flow in &mut process.flows {
        let source = &process.nodes[flow.source.0 as usize];
        if !source.takes_conditions() {
            flow.condition = None;
        }
        flow.is_default &= source.takes_conditions() && source.outgoing.len() > 1;
    }
}

/// Drops the steps, and the parts of steps, that name a file or an element that has gone.
fn align_steps(before: &Case, case: &mut Case) {
    let models = &case.models;
    let holds = |model: &Model, id: &ElementId| {
        let mut flows = model.definitions().processes.iter().flat_map(|process| &process.flows);
        has(model, id) || flows.any(|flow| flow.id == *id)
    };
    let stays = |id: &ElementId| {
        models.iter().any(|model| holds(model, id))
            || !before.models.iter().any(|model| holds(model, id))
    };
    let target_stays = |target: &Target| target.element.as_ref().is_none_or(stays);
    case.steps.retain_mut(|step| {
        let Action::Client(command) = &mut step.action else { return true };
        match command {
            Command::Deploy { files } if !files.is_empty() => {
                files.retain(|name| models.iter().any(|model| model.name() == name));
                return !files.is_empty();
            }
            Command::DeleteDefinition { process, .. } => return stays(process),
            Command::Create { process, start_at, .. } => {
                start_at.retain(stays);
                return stays(process);
            }
            Command::ActivateAdHoc { elements, .. } => elements.retain(stays),
            Command::Modify { activate, terminate, .. } => {
                activate.retain(|activation| stays(&activation.element));
                activate
                    .iter_mut()
                    .for_each(|it| it.ancestor = it.ancestor.take().filter(target_stays));
                terminate.retain(target_stays);
            }
            Command::Migrate { mappings, .. } => {
                mappings.retain(|it| stays(&it.source) && stays(&it.target))
            }
            _ => {}
        }
        command.targets().iter().all(target_stays)
    });
}

/// Changes every target of every step.
pub(super) fn retarget(steps: &mut [Step], mut change: impl FnMut(&mut Target)) {
    for step in steps {
        if let Action::Client(command) = &mut step.action {
            let changed = command.clone().resolve(|_, mut target| {
                change(&mut target);
                Some(target)
            });
            if let Some(changed) = changed {
                *command = changed;
            }
        }
    }
}
