//! Brings each list of an ad-hoc subprocess's elements in a transcript into one form.
//!
//! The order of the list is free, and an engine may say more of an element than its id and name.

use std::borrow::Cow;
use std::sync::Arc;

use twinrun_bpmn::model::NodeKind;
use twinrun_bpmn::{Value, Variables};

use crate::case::CaseRef;
use crate::elements::AD_HOC_ELEMENTS;
use crate::observation::Active;
use crate::transcript::{Happening, Reply, TranscriptEntry};

pub(super) fn normalised<'a>(
    case: CaseRef<'_>,
    transcript: &'a [TranscriptEntry],
) -> Cow<'a, [TranscriptEntry]> {
    let processes = case.models.iter().flat_map(|model| &model.definitions().processes);
    let mut nodes = processes.flat_map(|process| &process.nodes);
    if !nodes.any(|node| matches!(node.kind, NodeKind::AdHoc(_)))
        || transcript.iter().all(is_normal)
    {
        return Cow::Borrowed(transcript);
    }
    let mut transcript = transcript.to_vec();
    for entry in &mut transcript {
        match &mut entry.happening {
            Happening::Sent { reply: Some(Reply::Jobs(jobs)), .. } => {
                jobs.iter_mut().for_each(|job| normalise(&mut job.variables));
            }
            Happening::Idle(observation) => {
                observation.instances.iter_mut().for_each(|it| normalise_tree(&mut it.root));
                observation.results.iter_mut().for_each(|(_, variables)| normalise(variables));
            }
            _ => {}
        }
    }
    Cow::Owned(transcript)
}

fn is_normal(entry: &TranscriptEntry) -> bool {
    match &entry.happening {
        Happening::Sent { reply: Some(Reply::Jobs(jobs)), .. } => {
            jobs.iter().all(|job| has_normal_list(&job.variables))
        }
        Happening::Idle(observation) => {
            observation.all_active().all(|active| has_normal_list(&active.variables))
                && observation.results.iter().all(|(_, variables)| has_normal_list(variables))
        }
        _ => true,
    }
}

fn has_normal_list(variables: &Variables) -> bool {
    let Some(Value::List(elements)) = variables.get(AD_HOC_ELEMENTS) else { return true };
    let is_plain = |element: &Value| match element {
        Value::Object(fields) => fields.keys().all(|field| is_kept(field, has_name(fields))),
        _ => true,
    };
    elements.is_sorted() && elements.iter().all(is_plain)
}

/// The reader drops a name that only repeats the id.
fn has_name(fields: &Variables) -> bool {
    fields.get("elementName") != fields.get("elementId")
}

fn is_kept(field: &str, has_name: bool) -> bool {
    field == "elementId" || has_name && field == "elementName"
}

fn normalise_tree(active: &mut Active) {
    normalise(&mut active.variables);
    active.children.iter_mut().for_each(normalise_tree);
}

fn normalise(variables: &mut Variables) {
    let Some(Value::List(elements)) = variables.get_mut(AD_HOC_ELEMENTS) else { return };
    let elements = Arc::make_mut(elements);
    for element in elements.iter_mut() {
        if let Value::Object(fields) = element {
            let has_name = has_name(fields);
            Arc::make_mut(fields).retain(|field, _| is_kept(field, has_name));
        }
    }
    // An object compares by its first field, which is the id.
    elements.sort();
}
