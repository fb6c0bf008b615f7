//! The last variant: generated files, elements and instances, numbered afresh.

use std::collections::BTreeMap;

use smol_str::format_smolstr;
use twinrun_bpmn::model::{NodeIndex, NodeKind};
use twinrun_bpmn::{Definitions, ElementId, Expression, Text};

use super::offers::{Offers, retarget};
use crate::Case;
use crate::case::{Action, Command, JobResult, Label, Model};
use crate::edit::{id_stem, numbered_id};
use crate::path::label;

type Renaming = BTreeMap<ElementId, ElementId>;

/// Whether an id looks like `task_12`. A user's own ids are how they know their model.
fn is_generated(id: &ElementId) -> bool {
    id.as_str().split_once('_').is_some_and(|(stem, number)| {
        stem.bytes().all(|byte| byte.is_ascii_lowercase())
            && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

pub(super) fn tidy(offers: &mut Offers<'_>) {
    let nodes = offers.case.processes().flat_map(|process| &process.nodes);
    let has_own_ids = nodes.map(|node| &node.id).any(|id| !is_generated(id));
    // What a case's author expects names things too, and is theirs to keep.
    if offers.case.steps.iter().all(|step| step.expect.is_none()) {
        offers.change(|case| {
            rename_instances(case);
            if !has_own_ids {
                rename_files(case);
                rename_elements(case);
            }
        });
    }
}

fn commands(case: &mut Case) -> impl Iterator<Item = &mut Command<crate::case::Target>> {
    case.steps.iter_mut().filter_map(|step| match &mut step.action {
        Action::Client(command) => Some(command),
        _ => None,
    })
}

fn rename_instances(case: &mut Case) {
    let mut labels: BTreeMap<Label, Label> = BTreeMap::new();
    for command in commands(case) {
        if let Command::Create { instance, .. } = command {
            let next = label(labels.len());
            *instance = labels.entry(instance.clone()).or_insert(next).clone();
        }
    }
    retarget(&mut case.steps, |target| rename(&labels, &mut target.instance));
}

fn rename_files(case: &mut Case) {
    let numbered = case
        .models
        .iter()
        .filter(|model| model.is_bpmn())
        .zip(1..)
        .map(|(model, number)| (model.name().clone(), format_smolstr!("model_{number}.bpmn")));
    let names: BTreeMap<Text, Text> = numbered.collect();
    for model in case.models.iter_mut().filter(|model| model.is_bpmn()) {
        *model = Model::new(names[model.name()].clone(), Definitions::clone(model.definitions()));
    }
    for command in commands(case) {
        if let Command::Deploy { files } = command {
            files.iter_mut().for_each(|file| rename(&names, file));
        }
    }
}

fn rename<T: Ord + Clone>(names: &BTreeMap<T, T>, name: &mut T) {
    if let Some(new) = names.get(name) {
        name.clone_from(new);
    }
}

fn rename_elements(case: &mut Case) {
    let mut ids = Renaming::new();
    let mut counts = BTreeMap::new();
    for process in case.processes() {
        let nodes = process.nodes.iter().map(|node| (&node.id, id_stem(&node.kind)));
        for (id, stem) in nodes.chain(process.flows.iter().map(|flow| (&flow.id, "flow"))) {
            ids.entry(id.clone()).or_insert_with(|| {
                numbered_id(stem, *counts.entry(stem).and_modify(|count| *count += 1).or_insert(1))
            });
        }
    }
    for model in case.models.iter_mut().filter(|model| model.is_bpmn()) {
        let mut definitions = Definitions::clone(model.definitions());
        for process in &mut definitions.processes {
            process.flows.iter_mut().for_each(|flow| rename(&ids, &mut flow.id));
            for index in (0..process.nodes.len() as u32).map(NodeIndex) {
                rename(&ids, &mut process[index].id);
                match &mut process[index].kind {
                    NodeKind::Call(call) => rename_in(&ids, &mut call.process_id),
                    NodeKind::AdHoc(ad_hoc) => {
                        ad_hoc.active_elements.iter_mut().for_each(|list| rename_in(&ids, list))
                    }
                    _ => {}
                }
            }
            process.link();
        }
        *model = Model::new(model.name().clone(), definitions);
    }
    commands(case).for_each(|command| rename_in_command(&ids, command));
    let labels = ids
        .iter()
        .map(|(old, new)| (Label::started_by_event(old), Label::started_by_event(new)))
        .collect();
    retarget(&mut case.steps, |target| {
        rename(&labels, &mut target.instance);
        target.element.iter_mut().for_each(|id| rename(&ids, id));
    });
}

/// Renames an id that is static text, or the ids that are strings in FEEL.
fn rename_in(ids: &Renaming, expression: &mut Expression) {
    let parts = expression
        .source()
        .split('"')
        .map(|part| ids.get(&part.into()).map_or(part, ElementId::as_str));
    if let Ok(renamed) = Expression::parse(&parts.collect::<Vec<_>>().join("\"")) {
        *expression = renamed;
    }
}

fn rename_in_command(ids: &Renaming, command: &mut Command<crate::case::Target>) {
    let named: Vec<&mut ElementId> = match command {
        Command::DeleteDefinition { process, .. } => vec![process],
        Command::Create { process, start_at, .. } => start_at.iter_mut().chain([process]).collect(),
        Command::ActivateAdHoc { elements, .. } => elements.iter_mut().collect(),
        Command::CompleteJob { result: Some(result), .. } => match &mut **result {
            JobResult::AdHoc(result) => result.activate.iter_mut().collect(),
            _ => Vec::new(),
        },
        Command::Modify { activate, .. } => activate
            .iter_mut()
            .flat_map(|it| {
                it.variables
                    .iter_mut()
                    .flat_map(|scoped| &mut scoped.scope)
                    .chain([&mut it.element])
            })
            .collect(),
        Command::Migrate { process, mappings, .. } => mappings
            .iter_mut()
            .flat_map(|it| [&mut it.source, &mut it.target])
            .chain([process])
            .collect(),
        _ => Vec::new(),
    };
    named.into_iter().for_each(|id| rename(ids, id));
}
