//! The passes, in the order in which their variants are tried.

use std::hash::{Hash, Hasher};

use twinrun_core::shrink::{Passes, Stage};
use xxhash_rust::xxh3::Xxh3Default;

use super::offers::Offers;
use super::{
    decisions, expressions, files, graph, kinds, needed_features, node_options, scopes,
    second_changes, steps, tidy, triggers,
};
use crate::{Case, Features, has_twin_flows};
use twinrun_reference::has_stuck_join;

/// The most variants that one search gives, before it tidies the best.
const MAX_VARIANTS: usize = 6_000;

/// The most flow nodes and steps of a case whose variants are tried with second changes.
const MAX_SIZE_FOR_SECOND_CHANGES: usize = 40;

/// Shapes that people seldom draw, and on which an engine may fail for unrelated reasons. A variant
/// may have such a shape only if the best case has it too. Otherwise every failure on that engine
/// would shrink to that shape.
const UNUSUAL_SHAPES: [fn(&Case) -> bool; 2] = [has_twin_flows, |case| has_stuck_join(case)];

type Pass = fn(&mut Offers<'_>);

/// Passes whose variants are tried as they are, biggest cuts first.
const MAIN_PASSES: [Pass; 28] = [
    steps::drop_instances,
    steps::drop_runs,
    steps::simplify_settings,
    files::drop_files,
    files::drop_processes,
    scopes::promote,
    graph::cut,
    graph::start_later,
    graph::bypass,
    scopes::unwrap,
    node_options::drop_node_options,
    graph::drop_flows,
    scopes::inline_calls,
    graph::shortcut,
    scopes::attach_event_sub_processes,
    graph::take_boundary_paths,
    graph::promote_handlers,
    graph::draw_activations,
    kinds::simpler_kinds,
    kinds::wait_in_service_task,
    kinds::fail_in_service_task,
    triggers::simpler_triggers,
    graph::open_loop,
    steps::simplify,
    steps::schedule_sooner,
    expressions::simplify,
    decisions::simplify,
    files::merge_files,
];

/// Passes whose variants are tried again with a second change, once no variant of the main passes
/// fails.
const FALLBACK_PASSES: [Pass; 17] = [
    steps::simplify_settings,
    steps::drop_runs,
    files::drop_processes,
    scopes::promote,
    graph::cut,
    graph::start_later,
    graph::bypass,
    scopes::unwrap,
    node_options::drop_node_options,
    graph::drop_flows,
    scopes::inline_calls,
    scopes::attach_event_sub_processes,
    graph::take_boundary_paths,
    kinds::simpler_kinds,
    kinds::wait_in_service_task,
    triggers::simpler_triggers,
    steps::simplify,
];

/// The passes that shrink a case with BPMN models.
#[derive(Clone, Debug)]
pub(crate) struct CasePasses {
    pub(super) features: Features,
    /// Whether the subject matches messages by their correlation keys.
    pub(super) has_keys: bool,
    /// Which of [`UNUSUAL_SHAPES`] the best case has.
    pub(super) has_unusual_shape: [bool; UNUSUAL_SHAPES.len()],
}

impl CasePasses {
    /// The passes for this case, whose variants bring in no feature but these.
    pub fn new(case: &Case, features: Features) -> Self {
        CasePasses {
            features: needed_features::with_those_of(features, case),
            has_keys: true,
            has_unusual_shape: UNUSUAL_SHAPES.map(|has_shape| has_shape(case)),
        }
    }
}

fn nth_pass(number: usize) -> Option<(Stage, Pass)> {
    let main = MAIN_PASSES.iter().map(|&pass| (Stage::Main, pass));
    let fallback = FALLBACK_PASSES.iter().map(|&pass| (Stage::Fallback, pass));
    main.chain(fallback).chain([(Stage::Tidy, tidy::tidy as Pass)]).nth(number)
}

impl Passes for CasePasses {
    type Case = Case;

    fn stage(&self, pass: usize) -> Option<Stage> {
        nth_pass(pass).map(|(stage, _)| stage)
    }

    fn offer(&mut self, pass: usize, best: &Case, done_count: &mut usize) -> Option<Vec<Case>> {
        let (stage, pass) = nth_pass(pass)?;
        if stage != Stage::Fallback {
            return Offers::next(best, self.has_keys, pass, done_count)
                .map(|variant| vec![variant]);
        }
        if best.flow_nodes() + best.steps.len() > MAX_SIZE_FOR_SECOND_CHANGES {
            return None;
        }
        Offers::next(best, self.has_keys, pass, done_count)
            .map(|variant| second_changes::of(best, &variant))
    }

    fn fingerprint(&self, case: &Case) -> u64 {
        let mut hasher = Xxh3Default::new();
        case.models.iter().for_each(|model| (model.name(), model.xml()).hash(&mut hasher));
        case.settings.hash(&mut hasher);
        case.steps.iter().for_each(|step| (&step.action, step.run).hash(&mut hasher));
        hasher.finish()
    }

    fn max_variants(&self) -> usize {
        MAX_VARIANTS
    }

    fn admits(&self, variant: &Case) -> bool {
        let mut shapes = self.has_unusual_shape.iter().zip(UNUSUAL_SHAPES);
        needed_features::stays_within(self.features, variant)
            && shapes.all(|(&best_has_it, has_shape)| best_has_it || !has_shape(variant))
    }

    fn note_best(&mut self, best: &Case) {
        for (best_has_it, has_shape) in self.has_unusual_shape.iter_mut().zip(UNUSUAL_SHAPES) {
            *best_has_it = *best_has_it && has_shape(best);
        }
    }
}
