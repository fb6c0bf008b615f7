//! Variants with fewer files and processes.

use twinrun_bpmn::model::NodeKind;
use twinrun_bpmn::{ElementId, Expression, Process};

use super::offers::{Offers, rewrite};
use super::scopes::aim_at_root;
use crate::Case;
use crate::case::{Action, Command};

/// Drops a file. Steps that deploy it then deploy nothing, or another file in its place.
pub(super) fn drop_files(offers: &mut Offers<'_>) {
    let models = &offers.case.models;
    for file in (0..models.len()).rev().filter(|_| models.len() > 1) {
        offers.offer_models(|case| {
            case.models.remove(file);
            Some(())
        });
        for other in models.iter().filter(|other| other.name() != models[file].name()) {
            offers.offer_models(|case| {
                let gone = case.models.remove(file);
                let mut lists =
                    deployments(case).filter(|files| !files.contains(other.name())).flatten();
                let mut names = lists.by_ref().filter(|name| *name == gone.name()).peekable();
                names.peek()?;
                names.for_each(|name| name.clone_from(other.name()));
                Some(())
            });
        }
    }
}

fn deployments(case: &mut Case) -> impl Iterator<Item = &mut Vec<twinrun_bpmn::Text>> {
    case.steps.iter_mut().filter_map(|step| match &mut step.action {
        Action::Client(Command::Deploy { files }) => Some(files),
        _ => None,
    })
}

/// Drops a process. What started or called it may go to one that it calls.
pub(super) fn drop_processes(offers: &mut Offers<'_>) {
    for (file, model) in offers.case.models.iter().enumerate() {
        for process in &model.definitions().processes {
            offers.offer_models(|case| drop_process(case, file, process.id()));
            for callee in callees(process) {
                offers.offer_models(|case| {
                    drop_process(case, file, process.id())?;
                    replace_process(case, process.id(), &callee);
                    Some(())
                });
            }
        }
    }
}

pub(super) fn drop_process(case: &mut Case, file: usize, id: &ElementId) -> Option<()> {
    if case.models[file].definitions().processes.len() == 1 {
        case.models.remove(file);
        return case.models.first().map(|_| ());
    }
    rewrite(&mut case.models[file], |definitions| {
        definitions.processes.retain(|process| process.id() != id);
        Some(())
    })
}

fn callees(process: &Process) -> impl Iterator<Item = ElementId> {
    process.nodes.iter().filter_map(|node| match &node.kind {
        NodeKind::Call(call) => call.process_id.as_static().map(Into::into),
        _ => None,
    })
}

/// Makes the steps that create one process, and the activities that call it, use another.
fn replace_process(case: &mut Case, old: &ElementId, new: &ElementId) {
    for step in &mut case.steps {
        if let Action::Client(Command::Create { process, version, .. }) = &mut step.action
            && process == old
        {
            (*process, *version) = (new.clone(), None);
        }
    }
    aim_at_root(&mut case.steps, old);
    for model in &mut case.models {
        rewrite(model, |definitions| {
            for node in definitions.processes.iter_mut().flat_map(|process| &mut process.nodes) {
                if let NodeKind::Call(call) = &mut node.kind
                    && call.process_id.as_static() == Some(old.as_str())
                {
                    call.process_id = Expression::text(new.as_str());
                }
            }
            Some(())
        });
    }
}

/// Moves a file's processes into the first file.
pub(super) fn merge_files(offers: &mut Offers<'_>) {
    let models = &offers.case.models;
    for file in (1..models.len()).filter(|&file| models[file].is_bpmn()) {
        offers.offer_models(|case| {
            let gone = case.models.remove(file);
            let processes = gone.definitions().processes.iter().cloned();
            rewrite(&mut case.models[0], |definitions| {
                definitions.processes.extend(processes);
                Some(())
            })
        });
    }
}
