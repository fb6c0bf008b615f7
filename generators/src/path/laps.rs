//! Long paths: steps that lead back to where they began, taken hundreds of times.

use twinrun_bpmn::ElementId;
use twinrun_reference::observation::Observation;

use super::walker::{Walker, changes_definitions};
use crate::Choices;
use crate::Feature::LongPath;
use crate::case::{Action, Command, Step};

/// One path in so many looks for a lap to repeat.
const ONE_IN: usize = 40;

/// The most steps that all repeats together may have.
const MAX_STEPS: usize = 900;

/// The live elements, in order.
type Places = Vec<ElementId>;

/// The idle moments of a walk so far, each with its number of steps.
pub(super) struct Laps(Vec<(Places, usize)>);

impl Laps {
    /// Begins to look for a lap, if this is one of the few paths that do.
    pub fn wanted(choices: &mut Choices) -> Option<Self> {
        choices.seldom_uses(LongPath, ONE_IN).then(|| Laps(Vec::new()))
    }

    /// Notes an idle moment. Gives the steps since the same elements were live, if something has
    /// completed on the way.
    pub fn note(&mut self, now: &Observation, steps: &[Step]) -> Option<Vec<Step>> {
        let places = places(now);
        let start = self.0.iter().rev().find(|(earlier, _)| *earlier == places).map(|it| it.1);
        self.0.push((places, steps.len()));
        let lap = steps[start.filter(|_| !now.completed.is_empty())?..].iter();
        let lap = lap.filter(|step| !matches!(step.action, Action::Schedule(_)));
        let lap: Vec<_> = lap.map(|step| Step::from(step.action.clone())).collect();
        let is_repeatable = |step: &Step| {
            !changes_definitions(&step.action)
                && !matches!(step.action, Action::Client(Command::Create { .. }))
        };
        (!lap.is_empty() && lap.iter().all(is_repeatable)).then_some(lap)
    }
}

fn places(observation: &Observation) -> Places {
    let mut places: Places = observation.all_active().map(|it| it.element.clone()).collect();
    places.sort_unstable();
    places
}

impl Walker<'_> {
    /// Takes a lap again for as long as it ends where it began, and says whether the models still
    /// go idle.
    pub fn repeat_lap(&mut self, lap: &[Step], start: &Observation) -> bool {
        let start = places(start);
        self.moves_without_sweeps = 0;
        for _ in 0..self.choices.between(100, 400).min(MAX_STEPS / lap.len()) {
            if !self.take(lap.to_vec(), false) {
                return false;
            }
            let now = self.world.observe();
            if now.completed.is_empty() || places(&now) != start {
                break;
            }
        }
        true
    }
}
