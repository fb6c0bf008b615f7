//! Deploys files, and deletes definitions.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use twinrun_bpmn::{Process, dmn, form, rules};

use super::decisions::{self, DecisionFile};
use super::{distribution, forms, start_events};
use crate::context::Context;
use crate::parsed_files::ParsedFile;
use crate::records::{
    Content, Deployment, DeploymentEvent, DeploymentRecord, Distributed, FormRecord, ProcessEvent,
    ProcessMetadata, ProcessRecord, Rejection, Resource, Response, Selector,
};
use crate::{Key, PartitionId};

/// How often a deployment logs a file that has several processes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileCopies {
    /// Each definition's record holds the whole file, as in Zeebe's log.
    OnePerProcess,
    /// The first definition holds the file, and the others borrow it. This is for a deployment
    /// whose copies would not fit in a batch.
    One,
}

pub(super) fn deploy(
    context: &mut Context,
    deployment: &Deployment,
    mut copies: FileCopies,
) -> Result<(), Rejection> {
    require_first_partition(context)?;
    if deployment.resources.is_empty() {
        return Err(Rejection::invalid_argument("a deployment needs a file"));
    }
    let decision_files = decisions::read(context, &deployment.resources)?;
    let forms = forms::read(&deployment.resources)?;
    let is_bpmn = |name: &str| !dmn::is_dmn(name) && !form::is_form(name);
    let files = deployment.resources.iter().filter(|file| is_bpmn(&file.resource_name));
    let files: Vec<_> = files.map(|file| (file, read(context, file))).collect();
    let readable =
        files.iter().filter_map(|(file, parsed)| Some((*file, &**parsed.as_ref().ok()?)));
    require_bound_resources(readable, &decision_files, &forms)?;
    let is_duplicate = files.iter().all(|(file, parsed)| {
        let is_known = |process| newest_if_same(context, file, process).is_some();
        parsed.as_ref().is_ok_and(|parsed| parsed.graphs.processes.iter().all(is_known))
    }) && decision_files.iter().all(|file| file.is_deployed(context))
        && forms
            .iter()
            .all(|it| context.state().definitions.forms.get(&it.form_id) == Some(&it.file));
    let copied_bytes = files.iter().map(|(file, parsed)| {
        parsed.as_ref().map_or(0, |it| it.graphs.processes.len() * file.resource.0.len())
    });
    if copied_bytes.sum::<usize>() > context.config.batch_limit_bytes {
        copies = FileCopies::One;
    }
    let key = context.next_key();
    let (mut ids, mut processes_metadata, mut added) = (BTreeSet::new(), Vec::new(), Vec::new());
    for (file, parsed) in files {
        for process in &parsed?.graphs.processes {
            if !ids.insert(process.id().clone()) {
                return Err(invalid(file, format_args!("{} is deployed twice", process.id())));
            }
            if is_duplicate {
                if let Some(known) = newest_if_same(context, file, process) {
                    processes_metadata.push(known);
                }
                continue;
            }
            let mut record = next_version(context, key, file, process);
            if copies == FileCopies::One && held_file(context, key, file) == Some(file) {
                record.file.resource = Content::default();
            }
            if let Some(cause) = add(context, &record)? {
                return Err(invalid(file, cause));
            }
            processes_metadata.push(record.metadata.clone());
            added.push(record);
        }
    }
    if !is_duplicate {
        forms::add(context, key, &forms);
    }
    let new_files = decision_files.iter().filter(|_| !is_duplicate);
    let decisions: Vec<_> = new_files.map(|file| file.deploy(context, key)).collect();
    let event =
        DeploymentEvent::Created(DeploymentRecord { processes_metadata, duplicate: is_duplicate });
    context.respond(Response::Event(key, Box::new(event.clone().into())));
    context.event(key, event);
    if !is_duplicate {
        distribution::start(context, key, || {
            if decisions.is_empty() && forms.is_empty() {
                Distributed::Deployment(added)
            } else {
                Distributed::DeploymentWithResources(added, decisions, forms)
            }
        });
    }
    Ok(())
}

pub(super) fn delete(context: &mut Context, selector: &Selector) -> Result<(), Rejection> {
    require_first_partition(context)?;
    let selected = context.state().definitions.select(selector);
    let definition_key = selected.ok_or_else(|| selector.not_found())?;
    context.respond(Response::Accepted(definition_key));
    remove(context, definition_key)?;
    let key = context.next_key();
    distribution::start(context, key, || Distributed::Deletion(definition_key));
    Ok(())
}

/// Makes a definition the newest version of its process. Gives the reason, if one of its start
/// events could not be opened.
pub(super) fn add(
    context: &mut Context,
    record: &ProcessRecord,
) -> Result<Option<String>, Rejection> {
    let key = record.metadata.process_definition_key;
    if let Some(previous) = context.state().definitions.newest(&record.metadata.bpmn_process_id) {
        start_events::close(context, previous);
    }
    context.event(key, ProcessEvent::Created(Box::new(record.clone())));
    start_events::open(context, key)
}

/// Lets a definition have no more instances, and hands its start events to the version before it.
pub(super) fn remove(context: &mut Context, key: Key) -> Result<(), Rejection> {
    let definitions = &context.state().definitions;
    let Some(metadata) = definitions.processes.get(&key).map(|stored| stored.metadata.clone())
    else {
        return Err(Selector::Key(key).not_found());
    };
    let id = metadata.bpmn_process_id.clone();
    let was_newest = definitions.newest(&id) == Some(key);
    start_events::close(context, key);
    context.event(key, ProcessEvent::Deleting(metadata));
    forget_if_drained(context, key);
    if let Some(previous) = context.state().definitions.newest(&id).filter(|_| was_newest) {
        start_events::open(context, previous)?;
    }
    Ok(())
}

/// Removes a deleted definition, once it has no instance here.
pub(super) fn forget_if_drained(context: &mut Context, key: Key) {
    let state = context.state();
    if !state.definitions.is_available(key)
        && state.instances.by_definition.prefix(key).next().is_none()
        && let Some(stored) = state.definitions.processes.get(&key)
    {
        context.event(key, ProcessEvent::Deleted(stored.metadata.clone()));
    }
}

/// Rejects a deployment that lacks what one of its elements names with the binding `deployment`.
fn require_bound_resources<'a>(
    files: impl Iterator<Item = (&'a Resource, &'a ParsedFile)> + Clone,
    decision_files: &[DecisionFile<'_>],
    forms: &[FormRecord],
) -> Result<(), Rejection> {
    let processes =
        files.flat_map(|(file, parsed)| parsed.graphs.processes.iter().map(move |it| (file, it)));
    let is_held = |resource: rules::Resource<'_>| match resource {
        rules::Resource::Process(id) => processes.clone().any(|(_, it)| it.id().as_str() == id),
        rules::Resource::Decision(id) => decision_files.iter().any(|file| file.defines(id)),
        rules::Resource::Form(id) => forms.iter().any(|form| form.form_id == id),
    };
    processes.clone().try_for_each(|(file, process)| match rules::unmet_binding(process, is_held) {
        Some(problem) => Err(invalid(file, twinrun_bpmn::Refusal::from(problem))),
        None => Ok(()),
    })
}

fn require_first_partition(context: &Context) -> Result<(), Rejection> {
    if context.config.partition != PartitionId::FIRST {
        return Err(Rejection::invalid_argument("only partition 1 changes the definitions"));
    }
    Ok(())
}

pub(super) fn invalid(file: &Resource, cause: impl Display) -> Rejection {
    Rejection::invalid_argument(format!("{}: {cause}", file.resource_name))
}

fn read(context: &Context, file: &Resource) -> Result<Arc<ParsedFile>, Rejection> {
    let parsed = context.definition_cache.parse(&file.resource);
    let checked = parsed.and_then(|parsed| parsed.check_rules().map(|()| parsed));
    checked.map_err(|refusal| invalid(file, refusal))
}

/// The newest version of a process, if it came from a file with the same name and bytes.
fn newest_if_same(
    context: &Context,
    file: &Resource,
    process: &Process,
) -> Option<ProcessMetadata> {
    let definitions = &context.state().definitions;
    let stored = definitions.processes.get(&definitions.newest(process.id())?)?;
    let stored_file = if stored.borrows_file() {
        held_file(context, stored.metadata.deployment_key, &stored.file)?
    } else {
        &stored.file
    };
    (stored_file == file).then(|| stored.metadata.clone())
}

/// The file with this one's name that a deployment's definitions can borrow.
fn held_file<'a>(
    context: &'a Context,
    deployment_key: Key,
    file: &Resource,
) -> Option<&'a Resource> {
    let definitions = &context.state().definitions;
    Some(&definitions.file_holder(deployment_key, &file.resource_name)?.1.file)
}

fn next_version(
    context: &mut Context,
    deployment_key: Key,
    file: &Resource,
    process: &Process,
) -> ProcessRecord {
    let highest = context.state().definitions.highest_versions.get(process.id());
    let metadata = ProcessMetadata {
        bpmn_process_id: process.id().clone(),
        version: highest.map_or(1, |highest| highest + 1),
        process_definition_key: context.next_key(),
        deployment_key,
        version_tag: process.version_tag.clone(),
    };
    ProcessRecord { metadata, file: file.clone(), release: context.config.release }
}
