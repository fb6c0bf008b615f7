//! Deploying and deleting definitions.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use twinrun_bpmn::dmn::DecisionGraph;
use twinrun_bpmn::model::{Binding, NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::rules::{self, unmet_binding};
use twinrun_bpmn::{ElementId, Expression, Process, Text, Value, Variables};

use super::{CommandResult, require};
use crate::case::Model;
use crate::observation::AwaitedEvent;
use crate::situations::Count;
use crate::transcript::RejectionType::{InvalidArgument, InvalidState, NotFound};
use crate::world::{Access, Definition, Id, Resource, World, evaluate_alone};
use crate::{Defect, Rule};

/// The versions of each process id.
pub(crate) type Catalogue = BTreeMap<ElementId, Versions>;

/// What a deployment holds beside processes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ResourceId {
    Decision(Text),
    Form(Text),
}

fn resource_ids(model: &Model, graph: Option<&DecisionGraph>) -> impl Iterator<Item = ResourceId> {
    let decisions = graph.into_iter().flat_map(|graph| &graph.decisions);
    let decisions = decisions.map(|decision| ResourceId::Decision(decision.id.clone()));
    decisions.chain(model.form_id().cloned().map(ResourceId::Form))
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Versions {
    /// The highest version that there ever was.
    highest: u32,
    /// Those not deleted, oldest first.
    remaining: Vec<Rc<Definition>>,
    /// Whether one was deleted while it had an instance. Only the judge of Zeebe's defects asks.
    was_deleted_in_use: bool,
    /// The tags of versions that were deleted since one with that tag was deployed. The same holds.
    deleted_tags: BTreeSet<Text>,
}

impl Versions {
    fn has_lost_its_last(&self) -> bool {
        self.remaining.last().is_none_or(|newest| newest.version() < self.highest)
    }

    pub fn has_deleted(&self) -> bool {
        self.remaining.len() < self.highest as usize
    }

    /// How many versions remain, whether any was deleted, and whether the highest was.
    pub fn history(&self) -> (Count, bool, bool) {
        (Count::of(&self.remaining), self.has_deleted(), self.has_lost_its_last())
    }

    pub fn has_deleted_tag(&self, tag: &Text) -> bool {
        self.deleted_tags.contains(tag)
    }
}

/// Whether Zeebe may fail to sort a process's ids. It compares two by their first eight bytes as a
/// number if both have that many, and byte by byte otherwise. Java's sort notices that this is no
/// order only in a list of 32 or more.
fn has_unsortable_ids(process: &Process) -> bool {
    process.nodes.len() >= 32 && process.nodes.iter().any(|node| node.id.as_str().len() < 8)
}

impl World {
    /// Every definition that is deployed and not deleted, by process id and version.
    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.catalogue.values().flat_map(|versions| &versions.remaining).map(Rc::as_ref)
    }

    /// The newest version of a process.
    pub fn newest(&self, process: &ElementId) -> Option<&Definition> {
        self.versions(process).last().map(Rc::as_ref)
    }

    /// The decisions among which the version of this one was deployed that a task binds to.
    pub(crate) fn graph_of(
        &self,
        decision: &Text,
        binding: &Binding,
        caller: &Definition,
    ) -> Option<&DecisionGraph> {
        self.decisions_in(self.bound_file(
            &ResourceId::Decision(decision.clone()),
            binding,
            caller,
        )?)
    }

    fn trusts(&self, model: &Model) -> bool {
        self.trusts_makers && model.is_vouched()
    }

    fn decisions_in<'a>(&self, model: &'a Model) -> Option<&'a DecisionGraph> {
        let unchecked = model.unchecked_decisions().filter(|_| self.trusts(model));
        unchecked.or_else(|| model.decisions().map(|graph| &**graph))
    }

    fn version_tag<'a>(&self, model: &'a Model, id: &ResourceId) -> Option<&'a Text> {
        match id {
            ResourceId::Decision(id) => self.decisions_in(model)?.find(id)?.version_tag.as_ref(),
            ResourceId::Form(_) => model.form()?.version_tag.as_ref(),
        }
    }

    /// The file of the newest version of a decision or a form that a binding admits.
    pub(crate) fn bound_file(
        &self,
        id: &ResourceId,
        binding: &Binding,
        caller: &Definition,
    ) -> Option<&Model> {
        self.touch(Access::Read, Resource::Definitions);
        let is_admitted = |&&(deployment, file): &&(Id, usize)| match binding {
            Binding::Latest => true,
            Binding::Deployment => deployment == caller.deployment,
            Binding::VersionTag(tag) => self.version_tag(&self.models[file], id) == Some(tag),
        };
        self.resources.get(id)?.iter().rfind(is_admitted).map(|&(_, file)| &self.models[file])
    }

    /// Notes that this step depends on what is deployed.
    pub(crate) fn read_definitions(&self) {
        self.touch(Access::Read, Resource::Definitions);
        if self.mishaps.definitions_roll_back {
            self.suspect(Defect::RollbackKeepsCache);
        }
    }

    pub(crate) fn versions(&self, process: &ElementId) -> &[Rc<Definition>] {
        self.read_definitions();
        let Some(versions) = self.catalogue.get(process) else { return &[] };
        if versions.was_deleted_in_use {
            self.suspect(Defect::DeletedDefinitionReturns);
        }
        &versions.remaining
    }

    pub(super) fn is_deleted(&self, definition: &Rc<Definition>) -> bool {
        self.touch(Access::Read, Resource::Definitions);
        let mut remaining =
            self.catalogue.get(definition.id()).into_iter().flat_map(|it| &it.remaining);
        !remaining.any(|it| Rc::ptr_eq(it, definition))
    }

    pub(super) fn version(
        &self,
        process: &ElementId,
        version: Option<u32>,
    ) -> CommandResult<Rc<Definition>> {
        let mut versions = self.versions(process).iter();
        versions
            .rfind(|it| version.is_none_or(|wanted| it.version() == wanted))
            .cloned()
            .ok_or(NotFound)
    }

    /// A deleted version can be refused in either way, as an engine keeps it while instances run.
    pub(super) fn version_to_create(
        &mut self,
        process: &ElementId,
        version: Option<u32>,
    ) -> CommandResult<Rc<Definition>> {
        self.version(process, version).map_err(|not_found| {
            let highest = self.catalogue.get(process).map_or(0, |versions| versions.highest);
            let was_deleted = version.is_some_and(|version| (1..=highest).contains(&version));
            if was_deleted && self.does_as_zeebe() { InvalidState } else { not_found }
        })
    }

    /// The start events of the newest versions that wait for such an event.
    pub(crate) fn start_events(
        &self,
        is_wanted: impl Fn(&AwaitedEvent) -> bool,
    ) -> Vec<(Rc<Definition>, NodeIndex)> {
        self.read_definitions();
        let mut found = Vec::new();
        for newest in self.catalogue.values().filter_map(|versions| versions.remaining.last()) {
            let starts = newest.starts().iter().filter(|(_, event)| is_wanted(event));
            found.extend(starts.map(|(start, _)| (newest.clone(), *start)));
        }
        found
    }

    pub(super) fn deploy(&mut self, files: &[Text]) -> CommandResult {
        self.touch(Access::Write, Resource::Definitions);
        self.touch(Access::Read, Resource::Clock);
        let models = self.models.clone();
        let mut processes = Vec::new();
        let mut ids = BTreeSet::new();
        let mut resources = BTreeMap::new();
        let mut graph_ids = BTreeSet::new();
        let is_deployable = |model: &Model| self.trusts(model) || model.refusal().is_none();
        let find = |name| models.iter().position(|it| it.name() == name && is_deployable(it));
        let files: Vec<_> = files.iter().map(find).collect();
        for file in files {
            let (file, model) = file.map(|file| (file, &models[file])).ok_or(InvalidArgument)?;
            let graph = self.decisions_in(model);
            let is_new = graph.is_none_or(|graph| graph_ids.insert(&graph.id))
                && resource_ids(model, graph).all(|id| resources.insert(id, file).is_none());
            require(is_new, InvalidArgument)?;
            require(!model.has_flawed_xml() || !self.does_as_zeebe(), InvalidArgument)?;
            for (place, process) in model.definitions().processes.iter().enumerate() {
                require(ids.insert(process.id()), InvalidArgument)?;
                let fails_to_sort =
                    has_unsortable_ids(process) && self.may_play(Defect::SortRefusesModel);
                require(!fails_to_sort, InvalidArgument)?;
                processes.push((model, place, process.id(), self.evaluate_starts(process)?));
            }
        }
        require(!processes.is_empty() || !resources.is_empty(), InvalidArgument)?;
        let is_among_them = |resource: rules::Resource<'_>| match resource {
            rules::Resource::Process(id) => ids.iter().any(|it| it.as_str() == id),
            rules::Resource::Decision(id) => {
                resources.contains_key(&ResourceId::Decision(id.into()))
            }
            rules::Resource::Form(id) => {
                self.waives(Rule::LinkedForms)
                    || resources.contains_key(&ResourceId::Form(id.into()))
            }
        };
        let mut graphs = processes.iter().map(|it| &it.0.definitions().processes[it.1]);
        require(graphs.all(|it| unmet_binding(it, is_among_them).is_none()), InvalidArgument)?;
        let is_deployed =
            |model: &Model, id| self.newest(id).is_some_and(|it| it.model.is_same_file(model));
        let newest_file = |id| Some(self.resources.get(id)?.last()?.1);
        let is_unchanged = processes.iter().all(|(model, _, id, _)| is_deployed(model, id))
            && resources.iter().all(|(id, file)| newest_file(id) == Some(*file));
        let earlier = || ids.iter().filter_map(|id| self.catalogue.get(*id));
        let follows_deletion = earlier().any(Versions::has_lost_its_last);
        if earlier().any(|versions| versions.was_deleted_in_use) {
            self.suspect_from_now_on(Defect::DeletedDefinitionReturns);
        }
        // Zeebe knows only the bytes of the version that was deployed last.
        if is_unchanged && !(follows_deletion && self.does_as_zeebe()) {
            return Ok(());
        }
        let deployment = self.fresh_id();
        for (id, file) in resources {
            Rc::make_mut(&mut self.resources).entry(id).or_default().push((deployment, file));
        }
        for (model, place, id, starts) in processes {
            let versions = Rc::make_mut(&mut self.catalogue).entry(id.clone()).or_default();
            versions.highest += 1;
            let definition = Definition::new(model, place, versions.highest, deployment, starts);
            versions
                .deleted_tags
                .retain(|tag| definition.process().version_tag.as_ref() != Some(tag));
            versions.remaining.push(Rc::new(definition));
            self.reset_start_timers(id);
        }
        Ok(())
    }

    fn evaluate_starts(&self, process: &Process) -> CommandResult<Vec<(NodeIndex, AwaitedEvent)>> {
        let text = |name: &Expression| match evaluate_alone(name, &Variables::new(), self.now_ms) {
            Some(Value::String(name)) => Ok(name),
            _ => Err(InvalidArgument),
        };
        let mut starts = Vec::new();
        for &start in &process[NodeIndex::PROCESS].children {
            let NodeKind::Start { trigger, .. } = &process[start].kind else { continue };
            let event = match trigger {
                Trigger::Message(message) => {
                    AwaitedEvent::Message { name: text(&message.name)?, key: Text::default() }
                }
                Trigger::Signal(name) => AwaitedEvent::Signal { name: text(name)? },
                Trigger::Conditional { .. } => AwaitedEvent::Condition,
                Trigger::Timer(timer) if self.schedule(None, timer).is_none() => {
                    return Err(InvalidArgument);
                }
                _ => continue,
            };
            starts.push((start, event));
        }
        Ok(starts)
    }

    pub(super) fn delete(&mut self, process: &ElementId, version: Option<u32>) -> CommandResult {
        self.touch(Access::Write, Resource::Definitions);
        self.touch(Access::Read, Resource::Clock);
        let deleted = self.version(process, version)?;
        let version = deleted.version();
        let tag = deleted.process().version_tag.clone();
        let tag = tag.filter(|_| self.has_defect(Defect::DeletionHidesTag));
        let unstarted = || self.all_elements().filter(|it| it.is_process() && it.is_token());
        if unstarted().any(|it| Rc::ptr_eq(&it.definition, &deleted)) {
            self.suspect(Defect::DeletionOvertakesCommand);
        }
        let was_newest = self.newest(process).is_some_and(|newest| newest.version() == version);
        let is_in_use = self.has_defect(Defect::DeletedDefinitionReturns)
            && (self.all_elements().map(|element| &element.definition))
                .any(|it| it.id() == process && it.version() == version);
        if let Some(versions) = Rc::make_mut(&mut self.catalogue).get_mut(process) {
            versions.was_deleted_in_use |= is_in_use;
            versions.deleted_tags.extend(tag);
            versions.remaining.retain(|definition| definition.version() != version);
        }
        if was_newest {
            self.reset_start_timers(process);
            if self.settings.partitions > 1 && self.has_start_timer(process) {
                self.note_dormant(Defect::DeletionMultipliesTimers);
            }
        }
        Ok(())
    }
}
