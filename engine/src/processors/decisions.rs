//! The `.dmn` files of a deployment.

use std::collections::BTreeSet;
use std::sync::Arc;

use twinrun_bpmn::dmn::{self, Decision, DecisionGraph};

use super::deployment::invalid;
use crate::Key;
use crate::context::Context;
use crate::records::{
    DecisionMetadata, DecisionRequirementsEvent, DecisionRequirementsRecord, Rejection, Resource,
};

/// A file that can be deployed.
pub(super) struct DecisionFile<'a> {
    file: &'a Resource,
    graph: Arc<DecisionGraph>,
}

/// Reads the `.dmn` files among a deployment's. No two may share their id, or a decision's.
pub(super) fn read<'a>(
    context: &Context,
    files: &'a [Resource],
) -> Result<Vec<DecisionFile<'a>>, Rejection> {
    let (mut file_ids, mut decision_ids, mut read) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for file in files.iter().filter(|file| dmn::is_dmn(&file.resource_name)) {
        let graph = context.definition_cache.parse_decisions(&file.resource);
        let graph = graph.map_err(|refusal| invalid(file, refusal))?;
        let mut ids = graph.decisions.iter().map(|decision| &decision.id);
        let repeated = ids.find(|&id| !decision_ids.insert(id.clone()));
        if let Some(id) = repeated.or((!file_ids.insert(graph.id.clone())).then_some(&graph.id)) {
            return Err(invalid(file, format_args!("{id} is deployed twice")));
        }
        read.push(DecisionFile { file, graph });
    }
    Ok(read)
}

impl DecisionFile<'_> {
    /// Whether it has a decision with this id.
    pub fn defines(&self, id: &str) -> bool {
        self.graph.decisions.iter().any(|decision| decision.id == id)
    }

    /// Whether the newest version of each of its decisions came from a file with the same name and
    /// bytes.
    pub fn is_deployed(&self, context: &Context) -> bool {
        let decisions = &context.state().decisions;
        self.graph.decisions.iter().all(|decision| {
            let newest =
                decisions.newest(&decision.id).and_then(|(_, key)| decisions.files.get(&key));
            newest.is_some_and(|newest| newest.file == *self.file)
        })
    }

    /// Gives each of its decisions a new version.
    pub fn deploy(&self, context: &mut Context, deployment_key: Key) -> DecisionRequirementsRecord {
        let known = &context.state().decisions;
        let next_version = |decision: &Decision| DecisionMetadata {
            decision_id: decision.id.clone(),
            version: known.newest(&decision.id).map_or(1, |(version, _)| version + 1),
            version_tag: decision.version_tag.clone(),
        };
        let decisions = self.graph.decisions.iter().map(next_version).collect();
        let record = DecisionRequirementsRecord {
            decision_requirements_id: self.graph.id.clone(),
            decision_requirements_key: context.next_key(),
            deployment_key,
            decisions,
            file: self.file.clone(),
        };
        add(context, &record);
        record
    }
}

/// Makes a file's decisions the newest on this partition.
pub(super) fn add(context: &mut Context, record: &DecisionRequirementsRecord) {
    let event = DecisionRequirementsEvent::Created(Box::new(record.clone()));
    context.event(record.decision_requirements_key, event);
}
