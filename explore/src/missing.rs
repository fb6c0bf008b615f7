//! Processes, decisions and forms that a model names and that none of the files defines.

use std::collections::BTreeSet;

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{Node, NodeKind, Task};

use crate::finding::{Finding, Kind, label};
use crate::probe::Probe;
use crate::user_models::graph::{Place, fixed_text};
use crate::user_models::library::reference;
use crate::user_models::{Aim, Resource};

/// Each takes runs of the real model, so only this many get a case.
const MAX_CASES: usize = 25;

/// What a node needs from another file, the ids that it may name, and whether that is one fixed id.
fn named_by(probe: Probe<'_>, node: &Node) -> Option<(Resource, BTreeSet<Text>, bool)> {
    if let NodeKind::Task(Task::User(_)) = node.kind {
        let id = probe.group.hints(0, &node.id)?.form_id.clone()?;
        return Some((Resource::Form, [id].into(), true));
    }
    let (resource, id) = reference(&node.kind)?;
    Some(match fixed_text(id) {
        Some(id) => (resource, [id].into(), true),
        None => (resource, probe.generator.finder.texts(id), false),
    })
}

/// A finding where the id is a slip for another. Otherwise the callee may be
/// deployed from somewhere else, which makes it a note. A plain model only gets the findings.
pub(super) fn findings(probe: Probe<'_>, live: &BTreeSet<Place>) -> Vec<Finding> {
    let (group, graph) = (probe.group, probe.graph());
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for &place in live.iter().filter(|&&place| graph.is_own(place)) {
        let node = graph.node(place);
        let Some((resource, ids, is_fixed)) = named_by(probe, node) else { continue };
        let mut assumed = ids.into_iter().map(|id| (resource, id));
        let Some(missing) = assumed.find(|it| group.assumed.contains(it)) else { continue };
        let (name, id) = (label(graph, place), &missing.1);
        let look_alike = group.look_alikes.get(id).filter(|_| is_fixed);
        let is_sure = look_alike.is_some_and(|it| it.is_sure);
        // A form is often kept apart from its models, so only a likely slip is worth a word.
        let is_usual = resource == Resource::Form && look_alike.is_none();
        if group.is_plain() && !is_sure || is_usual || !seen.insert(missing.clone()) {
            continue;
        }
        let verb = if resource == Resource::Form { "links to" } else { "calls" };
        let calls = format!("{name} {verb} the {resource} {id}, which is not among these files");
        let message = match look_alike {
            Some(other) => format!("{calls}; did you mean {}?", other.id),
            None if is_fixed => calls,
            None => format!(
                "{name} computes the id of its {resource}, which may not be among these files"
            ),
        };
        let others = Vec::from_iter(group.assumed.iter().filter(|&it| *it != missing).cloned());
        let models = group.models_assuming(&others);
        let kind = match resource {
            Resource::Process => Kind::MissingCallee,
            Resource::Decision => Kind::MissingDecision,
            Resource::Form => Kind::MissingForm,
        };
        let mut finding =
            Finding { is_note: !is_sure, ..Finding::new(graph, kind, place, message) };
        if findings.len() < MAX_CASES {
            let probe = Probe { models: &models, ..probe };
            finding.case = probe.case(&[Aim::at(place)], &|run| run.has_incident_at(&node.id));
        }
        findings.push(finding);
    }
    findings
}
