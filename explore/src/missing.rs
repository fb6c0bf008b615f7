//! Calls of processes and decisions that none of the files defines.

use std::collections::BTreeSet;

use crate::finding::{Finding, Kind, label};
use crate::probe::Probe;
use crate::user_models::graph::{Place, fixed_text};
use crate::user_models::library::reference;
use crate::user_models::{Aim, Resource};

/// Each takes runs of the real model, so only this many get a case.
const MAX_CASES: usize = 25;

/// A finding where the id is a slip for another. Otherwise the callee may be
/// deployed from somewhere else, which makes it a note. A plain model only gets the findings.
pub(super) fn findings(probe: Probe<'_>, live: &BTreeSet<Place>) -> Vec<Finding> {
    let (group, graph) = (probe.group, probe.graph());
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for &place in live.iter().filter(|&&place| graph.is_own(place)) {
        let node = graph.node(place);
        let Some((resource, id)) = reference(&node.kind) else { continue };
        let is_fixed = fixed_text(id).is_some();
        let ids = fixed_text(id).map_or_else(|| probe.generator.finder.texts(id), |id| [id].into());
        let mut assumed = ids.into_iter().map(|id| (resource, id));
        let Some(missing) = assumed.find(|it| group.assumed.contains(it)) else { continue };
        let (name, id) = (label(graph, place), &missing.1);
        let look_alike = group.look_alikes.get(id).filter(|_| is_fixed);
        let is_sure = look_alike.is_some_and(|it| it.is_sure);
        if group.is_plain() && !is_sure || !seen.insert(missing.clone()) {
            continue;
        }
        let calls = format!("{name} calls the {resource} {id}, which is not among these files");
        let message = match look_alike {
            Some(other) => format!("{calls}; did you mean {}?", other.id),
            None if is_fixed => calls,
            None => format!(
                "{name} computes the id of its {resource}, which may not be among these files"
            ),
        };
        let others = Vec::from_iter(group.assumed.iter().filter(|&it| *it != missing).cloned());
        let models = group.models_assuming(&others);
        let case = (findings.len() < MAX_CASES).then(|| {
            Probe { models: &models, ..probe }
                .case(&[Aim::at(place)], &|run| run.has_incident_at(&node.id))
        });
        let kind =
            if resource == Resource::Process { Kind::MissingCallee } else { Kind::MissingDecision };
        let finding = Finding::new(graph, kind, place, message);
        findings.push(Finding { is_note: !is_sure, case: case.flatten(), ..finding });
    }
    findings
}
