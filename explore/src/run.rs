//! A run of the real models in the reference model, and what has happened in it.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::Platform;
use twinrun_reference::case::{Action, Command, Expectation, Label, Model, Settings};
use twinrun_reference::observation::{Active, Handle, Observation};
use twinrun_reference::transcript::Reply;
use twinrun_reference::{Defect, World};

use crate::state::goes_idle;
use crate::user_models::graph::{Graph, Place};

pub(crate) struct Run {
    pub world: World,
    pub actions: Vec<Action>,
    pub observation: Observation,
    /// How often each node has completed since the start.
    pub laps: BTreeMap<ElementId, usize>,
    /// What has completed, each after how many actions. A multi-instance activity counts as one.
    pub history: Vec<(usize, ElementId)>,
    /// After how many actions each element was first active or completed.
    pub first_seen: BTreeMap<ElementId, usize>,
    /// Whether the models went idle after each action.
    pub is_idle: bool,
    multi_instance: BTreeSet<ElementId>,
    /// The oldest live instance of each element.
    oldest: BTreeMap<ElementId, Handle>,
    /// The instances in which something has completed.
    labels: BTreeSet<Label>,
}

/// A world in which these models are deployed, if they can be. A Camunda 8 model will run on
/// Zeebe, so its world has Zeebe's defects.
pub(crate) fn deployed(models: &[Model], platform: Platform) -> World {
    let mut world = World::new(models, Settings::default());
    if platform == Platform::Camunda8 {
        world.play_defects(Defect::all());
    } else {
        world.follow_the_standard();
    }
    with_files(world, models)
}

fn with_files(mut world: World, models: &[Model]) -> World {
    world.send(&Command::Deploy {
        files: models.iter().map(|model| model.name().clone()).collect(),
    });
    world
}

impl Run {
    pub fn of(models: &[Model], actions: impl IntoIterator<Item = Action>) -> Self {
        Run::within(deployed(models, models[0].definitions().platform), models, actions)
    }

    /// The same under the rules that the built-in engine follows.
    pub fn on_the_built_in_engine(
        models: &[Model],
        actions: impl IntoIterator<Item = Action>,
    ) -> Self {
        Run::within(with_files(World::new(models, Settings::default()), models), models, actions)
    }

    fn within(world: World, models: &[Model], actions: impl IntoIterator<Item = Action>) -> Self {
        let processes = models.iter().flat_map(|model| &model.definitions().processes);
        let repeated =
            processes.flat_map(|it| &it.nodes).filter(|node| node.multi_instance.is_some());
        let (observation, laps, history, first_seen, oldest, labels) = Default::default();
        let mut run = Run {
            world,
            actions: Vec::new(),
            observation,
            laps,
            history,
            first_seen,
            is_idle: true,
            multi_instance: repeated.map(|node| node.id.clone()).collect(),
            oldest,
            labels,
        };
        run.settle();
        actions.into_iter().for_each(|action| _ = run.take(action));
        run
    }

    /// Says whether the action had something to act on, and was accepted.
    pub fn take(&mut self, action: Action) -> bool {
        if !self.is_idle {
            return false;
        }
        let is_accepted = match self.world.take(&action) {
            None => !matches!(action, Action::Client(_)),
            Some(reply) => !matches!(reply, Reply::Rejected(_)),
        };
        self.actions.push(action);
        self.settle();
        is_accepted
    }

    fn settle(&mut self) {
        self.is_idle = goes_idle(&mut self.world);
        self.observation = self.world.observe();
        let (step, mut oldest) = (self.actions.len(), BTreeMap::<_, Handle>::new());
        for active in self.live() {
            let handle = oldest.entry(active.element.clone()).or_insert(active.handle);
            *handle = active.handle.min(*handle);
        }
        let mut counted = BTreeSet::new();
        for (label, element) in self.observation.completed.drain(..) {
            self.labels.insert(label);
            *self.laps.entry(element.clone()).or_default() += 1;
            self.first_seen.entry(element.clone()).or_insert(step);
            // The body of a multi-instance activity is older than its items, and outlives them.
            let (before, now) = (self.oldest.get(&element), oldest.get(&element));
            let is_over = now.is_none() || before.is_some() && before != now;
            if !self.multi_instance.contains(&element) || is_over && counted.insert(element.clone())
            {
                self.history.push((step, element));
            }
        }
        for element in oldest.keys() {
            self.first_seen.entry(element.clone()).or_insert(step);
        }
        self.oldest = oldest;
    }

    /// Every live element instance.
    pub fn live(&self) -> impl Iterator<Item = &Active> {
        self.observation.all_active()
    }

    pub fn has_reached(&self, graph: &Graph, place: Place) -> bool {
        let definition = self.world.newest(graph.process(place.process).id());
        definition.is_some_and(|it| it.has_reached(place.node))
    }

    pub fn has_incident(&self) -> bool {
        self.live().any(|active| !active.incidents.is_empty())
    }

    pub fn has_incident_at(&self, element: &ElementId) -> bool {
        self.live().any(|active| active.element == *element && !active.incidents.is_empty())
    }

    /// Where each instance waits and has incidents, for an engine to confirm.
    pub fn expectation(&self) -> Expectation {
        let mut expectation = Expectation::default();
        for instance in &self.observation.instances {
            let those = |fits: fn(&&Active) -> bool| {
                Vec::from_iter(instance.root.subtree().filter(fits).map(|it| it.element.clone()))
            };
            let label = &instance.label;
            expectation
                .waiting
                .entry(label.clone())
                .or_default()
                .extend(those(|it| it.children.is_empty()));
            expectation
                .incidents
                .entry(label.clone())
                .or_default()
                .extend(those(|it| !it.incidents.is_empty()));
        }
        // An instance that has ended waits nowhere.
        for label in &self.labels {
            expectation.waiting.entry(label.clone()).or_default();
            expectation.incidents.entry(label.clone()).or_default();
        }
        expectation
    }
}
