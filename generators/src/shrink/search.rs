//! The order in which variants are tried.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3Default;

use super::offers::Offers;
use super::{companions, expressions, files, graph, kinds, scopes, steps, tidy, trimmings, within};
use crate::{Case, Features, has_twin_flows};
use twinrun_reference::has_stuck_join;

/// The most variants that one search gives, before it tidies the best.
const MAX_VARIANTS: usize = 6_000;

/// The most flow nodes and steps of a case whose variants get companions.
const MAX_SIZE_FOR_COMPANIONS: usize = 40;

/// Shapes that people seldom draw, and on which an engine may fail for reasons of its own. A variant
/// may have one only while the best case has, or every bug would shrink to that one.
const ODDITIES: [fn(&Case) -> bool; 2] = [has_twin_flows, |case| has_stuck_join(case)];

type Pass = fn(&mut Offers<'_>);

/// Passes whose variants are tried as they are, biggest cuts first.
const PLAIN: [Pass; 26] = [
    steps::drop_instances,
    steps::drop_runs,
    steps::calm_down,
    files::drop_files,
    files::drop_processes,
    scopes::promote,
    graph::cut,
    graph::start_later,
    graph::bypass,
    scopes::unwrap,
    trimmings::drop_trimmings,
    graph::drop_flows,
    scopes::inline_calls,
    graph::shortcut,
    scopes::attach_event_sub_processes,
    graph::take_boundary_paths,
    graph::promote_handlers,
    graph::draw_activations,
    kinds::simpler_kinds,
    kinds::wait_plainly,
    kinds::fail_plainly,
    kinds::simpler_triggers,
    steps::simplify,
    steps::schedule_sooner,
    expressions::simplify,
    files::merge_files,
];

/// Passes whose variants are tried again with a companion change, once no plain variant fails.
const ACCOMPANIED: [Pass; 17] = [
    steps::calm_down,
    steps::drop_runs,
    files::drop_processes,
    scopes::promote,
    graph::cut,
    graph::start_later,
    graph::bypass,
    scopes::unwrap,
    trimmings::drop_trimmings,
    graph::drop_flows,
    scopes::inline_calls,
    scopes::attach_event_sub_processes,
    graph::take_boundary_paths,
    kinds::simpler_kinds,
    kinds::wait_plainly,
    kinds::simpler_triggers,
    steps::simplify,
];

const TIDY: usize = PLAIN.len() + ACCOMPANIED.len();

/// Gives variants of the best case so far. One that is not accepted counts as passing.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    best: Case,
    features: Features,
    /// Which of [`ODDITIES`] the best case has.
    oddities: [bool; ODDITIES.len()],
    pass: usize,
    /// How many offers of this pass are done with.
    done_count: usize,
    has_improved: bool,
    /// The last variant's companions that are still to come, last first.
    companions: Vec<Case>,
    seen: BTreeSet<u64>,
}

impl Search {
    pub fn new(case: Case, features: Features) -> Self {
        Search {
            seen: BTreeSet::from([fingerprint(&case)]),
            features: within::widened(features, &case),
            oddities: ODDITIES.map(|is_odd| is_odd(&case)),
            best: case,
            pass: 0,
            done_count: 0,
            has_improved: false,
            companions: Vec::new(),
        }
    }

    /// Takes the last variant as the new best.
    pub fn accept(&mut self, variant: Case) {
        for (has, is_odd) in self.oddities.iter_mut().zip(ODDITIES) {
            *has = *has && is_odd(&variant);
        }
        self.best = variant;
        self.has_improved = true;
        self.companions.clear();
        // What came next has moved up into the place of the offer that was taken.
        self.done_count = self.done_count.saturating_sub(1);
    }

    pub fn best(&self) -> &Case {
        &self.best
    }

    pub fn into_best(self) -> Case {
        self.best
    }

    fn next_pass(&mut self) {
        self.done_count = 0;
        self.pass += 1;
        if self.has_improved && (PLAIN.len()..=TIDY).contains(&self.pass) {
            self.has_improved = false;
            self.pass = 0;
        }
        let size = self.best.flow_nodes() + self.best.steps.len();
        if self.pass == PLAIN.len() && size > MAX_SIZE_FOR_COMPANIONS {
            self.pass = TIDY;
        }
    }

    /// The next variant, which may be one that has come before.
    fn candidate(&mut self) -> Option<Case> {
        if self.seen.len() > MAX_VARIANTS && self.pass < TIDY {
            (self.pass, self.done_count) = (TIDY, 0);
            self.companions.clear();
        }
        while self.companions.is_empty() {
            let pass =
                *PLAIN.iter().chain(&ACCOMPANIED).chain(&[tidy::tidy as Pass]).nth(self.pass)?;
            match Offers::next(&self.best, pass, &mut self.done_count) {
                None => self.next_pass(),
                Some(variant) if (PLAIN.len()..TIDY).contains(&self.pass) => {
                    self.companions = companions::of(&self.best, &variant);
                    self.companions.reverse();
                }
                variant => return variant,
            }
        }
        self.companions.pop()
    }
}

impl Iterator for Search {
    type Item = Case;

    fn next(&mut self) -> Option<Case> {
        loop {
            let variant = self.candidate()?;
            if self.seen.insert(fingerprint(&variant))
                && within::holds(self.features, &variant)
                && self.oddities.iter().zip(ODDITIES).all(|(&has, is_odd)| has || !is_odd(&variant))
            {
                return Some(variant);
            }
        }
    }
}

fn fingerprint(case: &Case) -> u64 {
    let mut hasher = Xxh3Default::new();
    case.models.iter().for_each(|model| (model.name(), model.xml()).hash(&mut hasher));
    case.settings.hash(&mut hasher);
    case.steps.iter().for_each(|step| (&step.action, step.run).hash(&mut hasher));
    hasher.finish()
}
