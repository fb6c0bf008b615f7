//! A system's case: its commands, with the schedule between them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Command, Schedule, Step};
use crate::search::{CaseKind, Kinds, Parts, Size};
use crate::{Error, Failure};

/// The kind of a case that starts on the earlier release.
const EARLIER_RELEASE: &str = "earlier-release";

/// Commands of a system's own, and what happens between them. With [`serde_json::Value`] for its
/// commands, it holds the case of any system.
#[derive(Clone, Debug, PartialEq)]
pub struct SystemCase<C> {
    /// How the system starts.
    pub settings: Settings,
    /// What happens, in order.
    pub steps: Vec<Step<C>>,
}

/// How a system starts a case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether it starts as its earlier release.
    pub earlier_release: bool,
}

impl<C: Command> SystemCase<C> {
    /// The case that stands for the one with this number in this seed's sequence.
    pub fn generated(seed: u64, number: u64) -> Self {
        let steps = vec![Step::Schedule(Schedule::Generate { seed, number })];
        SystemCase { settings: Settings::default(), steps }
    }

    /// The seed and the number that it stands for, if its steps are still to be drawn.
    pub(super) fn stands_for(&self) -> Option<(u64, u64)> {
        match self.steps[..] {
            [Step::Schedule(Schedule::Generate { seed, number })] => Some((seed, number)),
            _ => None,
        }
    }

    /// Its schedule, each with the number of its step.
    pub(super) fn schedules(&self) -> impl Iterator<Item = (usize, Schedule)> {
        (1..).zip(&self.steps).filter_map(|(number, step)| match step {
            Step::Schedule(schedule) => Some((number, *schedule)),
            Step::Command(_) => None,
        })
    }

    pub(super) fn first_steps(&self, count: usize) -> Self {
        SystemCase { settings: self.settings, steps: self.steps[..count].to_vec() }
    }

    /// The names of its commands and schedules.
    pub fn names(&self) -> Kinds {
        self.steps.iter().map(Step::name).collect()
    }
}

impl<C: Command> CaseKind for SystemCase<C> {
    const KIND: &'static str = "system";
    type Settings = Settings;
    type Step = Step<C>;

    fn size(&self) -> Size {
        Size { elements: 0, steps: self.steps.len() }
    }

    fn kinds(&self, _: &Failure) -> Kinds {
        let mut kinds = self.names();
        if self.settings.earlier_release {
            kinds.insert(EARLIER_RELEASE.into());
        }
        kinds
    }

    /// Each command has code of its own, and the shrinker takes out any that does not matter.
    fn is_weighty(kind: &str) -> bool {
        kind != EARLIER_RELEASE && !<Schedule as strum::VariantNames>::VARIANTS.contains(&kind)
    }

    fn up_to(&self, failure: &Failure) -> Option<Self> {
        failure.step.filter(|&step| step < self.steps.len()).map(|step| self.first_steps(step))
    }

    fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
        let steps =
            (1..).zip(&self.steps).map(|(number, it)| format!("{number}. {}", it.describe()));
        let start = self.settings.earlier_release.then(|| "as the earlier release".to_owned());
        vec![("starts", Vec::from_iter(start)), ("steps", steps.collect())]
    }

    fn to_parts(&self) -> Parts<Self> {
        Parts { settings: self.settings, steps: self.steps.clone(), files: Vec::new() }
    }

    fn from_parts(Parts { settings, steps, .. }: Parts<Self>, _: &Path) -> Result<Self, Error> {
        Ok(SystemCase { settings, steps })
    }
}
