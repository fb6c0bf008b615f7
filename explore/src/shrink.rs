//! The smallest case that shows a finding. The user's files stay as they are.

use std::hash::BuildHasher;

use twinrun_bpmn::Text;
use twinrun_core::shrink::{Passes, Stage, shrink};
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::run::Run;
use twinrun_generators::Case;
use twinrun_reference::case::{Action, Model, Step};

/// Shrinking tries at most about this many steps in all.
const MAX_WORK: usize = 20_000;

/// The passes over a run's actions: the first drops an action, and the second its variables.
struct ActionPasses {
    max_variants: usize,
}

impl Passes for ActionPasses {
    type Case = Vec<Action>;

    fn stage(&self, pass: usize) -> Option<Stage> {
        (pass < 2).then_some(Stage::Main)
    }

    /// One offer for each action, the last action first.
    fn offer(
        &mut self,
        pass: usize,
        best: &Vec<Action>,
        done_count: &mut usize,
    ) -> Option<Vec<Vec<Action>>> {
        *done_count += 1;
        let at = best.len().checked_sub(*done_count)?;
        if pass == 0 {
            return Some(vec![[&best[..at], &best[at + 1..]].concat()]);
        }
        let names = best[at].clone().variables_mut().cloned().unwrap_or_default().into_keys();
        let keeping = |is_kept: &dyn Fn(&Text) -> bool| {
            let mut actions = best.clone();
            if let Some(variables) = actions[at].variables_mut() {
                variables.retain(|name, _| is_kept(name));
            }
            actions
        };
        let without_one = names.map(|dropped| keeping(&|name| *name != dropped));
        Some([keeping(&|_| false)].into_iter().chain(without_one).collect())
    }

    fn fingerprint(&self, actions: &Vec<Action>) -> u64 {
        Xxh3DefaultBuilder.hash_one(actions)
    }

    fn max_variants(&self) -> usize {
        self.max_variants
    }
}

/// Leaves out each step and each variable that the finding does not need.
pub(super) fn case(models: &[Model], mut best: Run, is_shown: &dyn Fn(&Run) -> bool) -> Case {
    let passes = ActionPasses { max_variants: MAX_WORK / best.actions.len().max(1) };
    shrink(passes, best.actions.clone(), &mut |actions| {
        let run = Run::of(models, actions.iter().cloned());
        let still_shows = run.is_idle && is_shown(&run);
        if still_shows {
            best = run;
        }
        still_shows
    });
    let mut steps: Vec<_> = best.actions.iter().cloned().map(Step::from).collect();
    if let Some(last) = steps.last_mut() {
        last.expect = Some(Box::new(best.expectation()));
    }
    Case { models: models.to_vec(), steps, ..Case::default() }
}
