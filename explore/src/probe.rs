//! Looks for a run of the real models that shows something, by walks that are aimed at it.

use std::collections::BTreeSet;

use twinrun_bpmn::Text;
use twinrun_generators::{Case, Choices};
use twinrun_reference::case::{Action, Command, Model};

use crate::run::Run;
use crate::shrink;
use crate::user_models::graph::Graph;
use crate::user_models::{Aim, CaseGenerator, Group};

/// How many walks are aimed at one thing.
const ATTEMPTS: usize = 18;

#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub group: &'a Group,
    pub generator: &'a CaseGenerator,
    pub seed: u64,
    /// The files that the run deploys.
    pub models: &'a [Model],
    /// A variable that no client sends.
    pub withheld: Option<&'a Text>,
}

impl<'a> Probe<'a> {
    pub fn new(group: &'a Group, generator: &'a CaseGenerator, seed: u64) -> Self {
        Probe { group, generator, seed, models: &group.models, withheld: None }
    }

    pub fn graph(&self) -> &'a Graph {
        &self.generator.finder.graph
    }

    /// The shrunk case of the first walk that shows it.
    pub fn case(&self, aims: &[Aim], is_shown: &dyn Fn(&Run) -> bool) -> Option<Case> {
        Some(shrink::case(self.models, self.run(aims, is_shown)?, is_shown))
    }

    /// The first walk that shows it. The aims take turns.
    pub fn run(&self, aims: &[Aim], is_shown: &dyn Fn(&Run) -> bool) -> Option<Run> {
        let mut choices = Choices::seeded(self.seed, 0);
        (0..ATTEMPTS).zip(aims.iter().cycle()).find_map(|(attempt, aim)| {
            let case = self.generator.walk_to(&mut choices, aim, attempt, &BTreeSet::new())?;
            self.run_until(case, is_shown)
        })
    }

    /// The run of a case, cut off at the first step that shows it.
    fn run_until(&self, case: Case, is_shown: &dyn Fn(&Run) -> bool) -> Option<Run> {
        let actions = case.steps.into_iter().map(|step| step.action);
        let mut run = Run::of(self.models, []);
        for mut action in actions.filter(|it| !matches!(it, Action::Client(Command::Deploy { .. })))
        {
            if let Some((variables, name)) = action.variables_mut().zip(self.withheld) {
                variables.remove(name);
            }
            run.take(action);
            if run.is_idle && is_shown(&run) {
                return Some(run);
            }
        }
        None
    }
}
