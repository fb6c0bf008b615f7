//! Which of the given files defines each process, decision and form.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use twinrun_bpmn::model::{NodeKind, Task};
use twinrun_bpmn::{Expression, Process, Text};
use twinrun_reference::case::Model;

use super::graph::fixed_text;
use super::near_miss::{Likeness, is_slip, likeness};

/// What a model can name in another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    /// A process, which a call activity calls.
    Process,
    /// A decision, which a business rule task calls.
    Decision,
    /// A form, which a user task or a start event links to.
    Form,
}

/// What an id that nothing defines may have been meant to name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LookAlike {
    /// Whether two of these hold: the likeness is close, it is a plain slip, nothing calls the other.
    pub is_sure: bool,
    pub id: Text,
    pub file: usize,
}

pub(super) struct Library<'a> {
    files: &'a [(&'a Path, &'a Model)],
    definers: BTreeMap<(Resource, Text), Vec<usize>>,
    /// What a model calls by name, or a decision requires.
    in_use: BTreeSet<(Resource, Text)>,
}

/// What a file defines.
pub(super) fn definitions_of(model: &Model) -> BTreeSet<(Resource, Text)> {
    let processes =
        model.definitions().processes.iter().map(|it| (Resource::Process, it.id().0.clone()));
    let decisions = model.decisions().into_iter().flat_map(|graph| &graph.decisions);
    let others = decisions.map(|decision| (Resource::Decision, decision.id.clone()));
    processes.chain(others).chain(model.form_id().map(|id| (Resource::Form, id.clone()))).collect()
}

/// What a node calls, and the expression for its id.
pub(crate) fn reference(kind: &NodeKind) -> Option<(Resource, &Expression)> {
    match kind {
        NodeKind::Call(call) => Some((Resource::Process, &call.process_id)),
        NodeKind::Task(Task::Decision { decision_id, .. }) => {
            Some((Resource::Decision, decision_id))
        }
        _ => None,
    }
}

/// Each call in a file, with the process that makes it.
pub(super) fn references_of(
    model: &Model,
) -> impl Iterator<Item = (&Process, Resource, &Expression)> {
    model.definitions().processes.iter().flat_map(|process| {
        let references = process.nodes.iter().filter_map(|node| reference(&node.kind));
        references.map(move |(resource, id)| (process, resource, id))
    })
}

impl<'a> Library<'a> {
    pub fn new(files: &'a [(&'a Path, &'a Model)]) -> Self {
        let mut library = Library { files, definers: BTreeMap::new(), in_use: BTreeSet::new() };
        for (number, (_, model)) in files.iter().enumerate() {
            for defined in definitions_of(model) {
                library.definers.entry(defined).or_default().push(number);
            }
            let calls =
                references_of(model).filter_map(|(_, kind, id)| Some((kind, fixed_text(id)?)));
            let decisions = model.decisions().into_iter().flat_map(|graph| &graph.decisions);
            let required =
                decisions.flat_map(|it| &it.requires).map(|id| (Resource::Decision, id.clone()));
            library.in_use.extend(calls.chain(required));
        }
        library
    }

    pub fn model(&self, file: usize) -> &'a Model {
        self.files[file].1
    }

    /// More folders in common come first, then the shorter path.
    fn distance(&self, from: usize, to: usize) -> (Reverse<usize>, usize) {
        let (from, to) = (self.files[from].0, self.files[to].0);
        let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other);
        (Reverse(shared.count()), to.components().count())
    }

    /// The nearest file that defines what is needed, and nothing that is `defined` already.
    pub fn nearest(
        &self,
        user: usize,
        needed: &(Resource, Text),
        defined: &BTreeSet<(Resource, Text)>,
    ) -> Option<usize> {
        let candidates = self.definers.get(needed)?.iter().copied();
        let fitting =
            candidates.filter(|&file| definitions_of(self.model(file)).is_disjoint(defined));
        fitting.min_by_key(|&file| self.distance(user, file))
    }

    /// What a wrong id is most like. A decision is also mistaken for its name or its file's id.
    pub fn look_alike(&self, user: usize, (resource, id): &(Resource, Text)) -> Option<LookAlike> {
        let candidates =
            self.definers.iter().filter(|((kind, other), _)| kind == resource && other != id);
        let look_alikes = candidates.filter_map(|(defined @ (_, other), files)| {
            let file = *files.iter().min_by_key(|&&file| self.distance(user, file))?;
            let is_alias = self.model(file).decisions().is_some_and(|graph| {
                graph.id == *id || graph.find(other).is_some_and(|decision| decision.name == *id)
            });
            let likeness = if is_alias { Likeness::Close } else { likeness(id, other)? };
            // Which forms are linked to is not known here.
            let is_unused = *resource != Resource::Form && !self.in_use.contains(defined);
            let is_sure = match likeness {
                Likeness::Close => is_unused || is_slip(id, other),
                Likeness::Slight => is_unused && is_slip(id, other),
            };
            Some(LookAlike { is_sure, id: other.clone(), file })
        });
        look_alikes.max()
    }
}
