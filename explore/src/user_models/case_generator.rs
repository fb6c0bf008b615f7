//! Cases for a group: first those that reach every node that can be found, then random ones.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};

use super::graph::{Place, Vertex};
use super::needs::cut_to;
use super::route::Route;
use super::{Aim, Group, ValueFinder};
use twinrun_generators::models::Files;
use twinrun_generators::{Case, Choices, Feature, Features, path};
use twinrun_reference::World;
use twinrun_reference::case::CaseRef;

/// How often a node is aimed at before it is given up.
const MAX_ATTEMPTS: usize = 24;
/// The work that a tour may do for each attempt. A walk costs about as much as the model has nodes,
/// so a huge model gets fewer walks.
const MAX_WORK_PER_ATTEMPT: usize = 40_000;
/// A walk is charged extra work once it has looked at this many tokens for each node.
const LOOKS_PER_NODE: usize = 10;

/// At most this many nodes get further walks because all earlier ones raised an incident there.
const MAX_RETRIED_NODES: usize = 25;

/// What a tour uses. It leaves out start instructions, modification, failures, races, and the
/// mending of incidents.
const TOUR_FEATURES: [Feature; 6] = [
    Feature::ResultVariables,
    Feature::Incident,
    Feature::MessageEvent,
    Feature::SignalEvent,
    Feature::TimerEvent,
    Feature::ConditionalEvent,
];

/// Makes the cases of one group.
#[derive(Debug)]
pub struct CaseGenerator {
    files: Files,
    pub(crate) finder: ValueFinder,
    /// The flow nodes of the group's own file.
    targets: Vec<Place>,
}

/// Cases without failures or races that together reach as much of a file as was found.
#[derive(Clone, Debug)]
pub struct Tour {
    /// Each reaches a node that those before it do not.
    pub cases: Vec<Case>,
    /// What none reaches, as process id and element id. That does not prove it unreachable.
    pub unreached: Vec<(ElementId, ElementId)>,
    /// Where every walk that got there stopped at an incident.
    pub stopped: Vec<ElementId>,
}

/// A tour as `explore` reads it.
pub(crate) struct TourResult {
    pub cases: Vec<Case>,
    pub unreached: BTreeSet<Place>,
    /// The nodes at which every run that reached them ended with an incident.
    pub stopped: BTreeSet<Place>,
}

/// The elements that have an incident.
fn failed_elements(world: &World) -> BTreeSet<ElementId> {
    let instances = world.instances();
    let all = instances.iter().flat_map(|instance| instance.root.subtree());
    all.filter(|active| !active.incidents.is_empty()).map(|active| active.element.clone()).collect()
}

impl CaseGenerator {
    /// Reads a group's expressions.
    pub fn new(group: &Group) -> Self {
        let finder = ValueFinder::new(group);
        let is_target =
            |&place: &Place| finder.graph.is_own(place) && place.node != NodeIndex::PROCESS;
        let targets = finder.graph.places().filter(is_target).collect();
        let files = Files { first: group.models.clone(), later: Vec::new() };
        CaseGenerator { files, finder, targets }
    }

    /// Aims walks at each node of the group's own file, until the reference model has reached it.
    pub fn tour(&self, seed: u64, allowed: Features) -> Tour {
        let TourResult { cases, unreached, stopped } =
            self.tour_within(seed, allowed, MAX_ATTEMPTS, &BTreeSet::new());
        let unreached = unreached.into_iter().map(|place| self.ids(place)).collect();
        let stopped = stopped.into_iter().map(|place| self.ids(place).1).collect();
        Tour { cases, unreached, stopped }
    }

    fn ids(&self, place: Place) -> (ElementId, ElementId) {
        let graph = &self.finder.graph;
        (graph.process(place.process).id().clone(), graph.node(place).id.clone())
    }

    /// A tour that aims at each node at most this often, but at none that is `passed` already.
    pub(crate) fn tour_within(
        &self,
        seed: u64,
        allowed: Features,
        attempts: usize,
        passed: &BTreeSet<Place>,
    ) -> TourResult {
        let graph = &self.finder.graph;
        let mut choices = Choices::seeded(seed, 0);
        let mut unreached: BTreeSet<_> =
            self.targets.iter().copied().filter(|it| !passed.contains(it)).collect();
        let mut never_passed = unreached.clone();
        let mut cases = Vec::new();
        if unreached.is_empty() {
            return TourResult { cases, unreached, stopped: never_passed };
        }
        let mut work_left = attempts * MAX_WORK_PER_ATTEMPT;
        let mut ahead = graph.after(graph.own_starts().map(Vertex::Entry));
        ahead.extend(graph.own_starts().map(Vertex::Entry));
        // No flow leads to a compensation event, so its activity stands for it.
        let has_path = |&&target: &&Place| {
            ahead.contains(&Vertex::Entry(graph.host(target).unwrap_or(target)))
                || ahead.contains(&Vertex::Entry(target))
        };
        for attempt in 0..attempts {
            // The last nodes of a file tend to lie deepest, and a walk to one passes many others.
            for target in self.targets.iter().rev().filter(has_path) {
                if !unreached.contains(target) || work_left == 0 {
                    continue;
                }
                work_left = work_left.saturating_sub(self.targets.len());
                let Some((case, looks)) =
                    self.aim_at(&mut choices, &Aim::at(*target), attempt, &unreached, allowed)
                else {
                    continue;
                };
                work_left = work_left
                    .saturating_sub(looks.saturating_sub(LOOKS_PER_NODE * self.targets.len()));
                let count_before = unreached.len();
                let reached = self.play(&case, &mut never_passed);
                unreached.retain(|&place| !reached.contains(&self.ids(place)));
                if unreached.len() < count_before {
                    cases.push(case);
                }
            }
        }
        // Our own choice of values may have caused an incident, so such a node gets more walks.
        for target in (&never_passed - &unreached).into_iter().take(MAX_RETRIED_NODES) {
            for attempt in 0..attempts {
                if never_passed.contains(&target)
                    && let Some(case) =
                        self.walk_to(&mut choices, &Aim::at(target), attempt, &BTreeSet::new())
                {
                    self.play(&case, &mut never_passed);
                }
            }
        }
        TourResult { cases, stopped: &never_passed - &unreached, unreached }
    }

    /// Gives the nodes that a case reaches, and takes those without an incident out of `never_passed`.
    fn play(
        &self,
        case: &Case,
        never_passed: &mut BTreeSet<Place>,
    ) -> BTreeSet<(ElementId, ElementId)> {
        let mut world = World::before(case.into());
        world.play(CaseRef::from(case).actions(), |_, _| false);
        let (reached, failed) = (world.reached(), failed_elements(&world));
        never_passed.retain(|&place| {
            let ids = self.ids(place);
            !reached.contains(&ids) || failed.contains(&ids.1)
        });
        reached
    }

    /// A walk towards a node. Each attempt takes another route or other values, and the first
    /// passes many of the nodes that are still `unreached`.
    pub(crate) fn walk_to(
        &self,
        choices: &mut Choices,
        aim: &Aim,
        attempt: usize,
        unreached: &BTreeSet<Place>,
    ) -> Option<Case> {
        self.aim_at(choices, aim, attempt, unreached, Features::all()).map(|(case, _)| case)
    }

    /// The flow nodes of the group's own file.
    pub(crate) fn targets(&self) -> &[Place] {
        &self.targets
    }

    /// A walk towards a node, and how many tokens and events it looked at.
    fn aim_at(
        &self,
        choices: &mut Choices,
        aim: &Aim,
        attempt: usize,
        unreached: &BTreeSet<Place>,
        allowed: Features,
    ) -> Option<(Case, usize)> {
        let preferred = if attempt == 0 { unreached } else { &BTreeSet::new() };
        let mut route = Route::to(&self.finder, choices, 1 + 8 * attempt, aim, preferred)?;
        // Nodes behind one that is still unreached must wait until that one is reached.
        if attempt > 0 && route.passed().any(|place| unreached.contains(&place)) {
            return None;
        }
        if attempt % 4 == 3 {
            route.forget_target_values();
        }
        (route.is_strict, route.may_throw) = (attempt % 6 != 5, allowed.has(Feature::ThrowError));
        // Only setting variables meets a condition.
        let graph = &self.finder.graph;
        let has_condition = graph
            .places()
            .any(|place| matches!(graph.node(place).trigger(), Some(Trigger::Conditional { .. })));
        let is_wanted = |feature| {
            TOUR_FEATURES.contains(&feature) || feature == Feature::SetVariables && has_condition
        };
        choices.use_features(
            allowed.iter().filter(|&feature| !is_wanted(feature)).fold(allowed, Features::without),
        );
        // Later attempts leave room for loops that must go round many times.
        let waits = graph
            .places()
            .filter(|&place| matches!(graph.node(place).kind, NodeKind::Task(_)))
            .count();
        let length = 20 + route.stop_count() + waits + attempt * attempt;
        Some((self.walk(choices, &mut route, length, allowed), route.looks.get()))
    }

    fn walk(
        &self,
        choices: &mut Choices,
        route: &mut Route<'_>,
        length: usize,
        allowed: Features,
    ) -> Case {
        cut_to(path::walk(choices, self.files.clone(), route, length), allowed)
    }

    /// A case with any of the allowed commands and schedules. Half head for a random node, so that
    /// these also meet the deep parts of a model.
    pub fn case(&self, seed: u64, number: u64, allowed: Features) -> Case {
        let mut choices = Choices::seeded(seed, number);
        choices.draw_swarm(allowed);
        let target = choices.pick(&self.targets).copied().filter(|_| choices.chance(50));
        let route = target.and_then(|target| {
            Route::to(&self.finder, &mut choices, 20, &Aim::at(target), &BTreeSet::new())
        });
        let mut route = route.unwrap_or_else(|| Route::anywhere(&self.finder));
        (route.is_strict, route.may_throw) = (false, allowed.has(Feature::ThrowError));
        let length = choices.between(12, 30) + route.stop_count() / 2;
        self.walk(&mut choices, &mut route, length, allowed)
    }
}
