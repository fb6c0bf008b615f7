//! Small cases that try one feature, with as few others as it takes.

use twinrun_reference::World;

use crate::path::{self, PoolValues};
use crate::{Case, Choices, Feature, Features, Restrictions, models, needs};

const CANDIDATES: u64 = 24;
/// How many cases try a feature that a case can be seen to have, and one that it is only likely to.
const CERTAIN_CASES: usize = 2;
const LIKELY_CASES: usize = 4;
const FLOW_NODES: usize = 8;
const STEPS: usize = 10;

impl Features {
    /// The task at which the simplest cases wait: a service task, unless there are only user tasks.
    pub fn waiting_task(self) -> Feature {
        let has_only_user_tasks = self.has(Feature::UserTask) && !self.has(Feature::ServiceTask);
        if has_only_user_tasks { Feature::UserTask } else { Feature::ServiceTask }
    }
}

impl Feature {
    /// The features of its trial: itself, a task that waits, and one of each group of its
    /// companions. That is the first that the engine has, or else the first.
    pub fn with_companions(self, available: Features) -> Features {
        let companions = self.companions().filter_map(|mut group| {
            group.clone().find(|&it| available.has(it)).or_else(|| group.next())
        });
        companions.chain([self, available.waiting_task()]).collect()
    }
}

/// A few small cases that dwell on a feature. They are the same every time.
pub fn trials(feature: Feature, available: Features, restrictions: &Restrictions) -> Vec<Case> {
    let features = feature.with_companions(available);
    let make = |choices: &mut Choices| {
        choices.dwell_on(features);
        let files = models::generate(choices, FLOW_NODES);
        let mut case = path::walk(choices, files, &mut PoolValues, STEPS);
        path::lower_batch_bytes(choices, &mut case);
        case
    };
    let (mut certain, mut likely) = (Vec::new(), Vec::new());
    for number in 0..CANDIDATES {
        let case = restrictions.draw(&mut Choices::seeded(0, number), make);
        if surely_uses(&case, feature) { &mut certain } else { &mut likely }.push(case);
        if certain.len() == CERTAIN_CASES {
            break;
        }
    }
    likely.truncate(LIKELY_CASES);
    if certain.is_empty() { likely } else { certain }
}

/// Whether the case has the feature. If that is in its nodes, one of those must be reached.
fn surely_uses(case: &Case, feature: Feature) -> bool {
    let nodes = case.processes().flat_map(|it| it.nodes.iter().map(move |node| (it, node)));
    let mut holders =
        nodes.filter(|(it, node)| needs::of_node(it, node).any(|own| own == feature)).peekable();
    if holders.peek().is_none() {
        return case.needs().has(feature);
    }
    let mut world = World::before(case.into());
    world.play(case.steps.iter().map(|step| &step.action), |_, _| false);
    let reached = world.reached();
    holders.any(|(process, node)| reached.contains(&(process.id().clone(), node.id.clone())))
}
