//! Compares a world with an observation, in only what the subject shows.

use std::borrow::Cow;

use twinrun_bpmn::ElementId;

use crate::case::Label;
use crate::observation::{Active, ErrorType, Instance, Job, Observation, Sight};
use crate::transcript::Reply;
use crate::world::{World, digest, unordered};

pub(super) fn replies_agree(shown: &Reply, given: &Reply, sight: Sight) -> bool {
    match (shown, given) {
        (Reply::Jobs(shown), Reply::Jobs(given)) if sight.details => {
            unordered(shown) == unordered(given)
        }
        _ if sight.details => shown == given,
        _ => matches!(shown, Reply::Rejected(_)) == matches!(given, Reply::Rejected(_)),
    }
}

/// For each part of an observation, whether it differs from a world's. The cheapest come first.
pub(super) fn differences(
    observation: &Observation,
    world: &World,
    sight: Sight,
) -> impl Iterator<Item = bool> {
    let trees = move |instances: &[Instance]| {
        let instances = narrow(instances, sight);
        unordered(instances.iter().map(|instance| (&instance.label, shape(&instance.root))))
    };
    let trees_differ = move || {
        !world.shows_exactly(&observation.instances)
            && trees(&observation.instances) != trees(&world.instances())
    };
    let happenings_differ = [
        unordered(&observation.completed) != unordered(completed(world, sight)),
        sight.details && unordered(&observation.results) != unordered(&world.results),
    ];
    happenings_differ.into_iter().chain(std::iter::once_with(trees_differ))
}

pub(super) fn completed(world: &World, sight: Sight) -> impl Iterator<Item = (&Label, &ElementId)> {
    let shown = world.completed.iter().filter(move |entry| sight.all_completed || entry.2);
    shown.map(|(label, element, _)| (label, element))
}

/// A hash of an element instance, without its handles and the order of its lists.
pub(super) fn shape(active: &Active) -> u64 {
    let job = active.job.as_ref().map(|job| (&job.job_type, job.listener, job.state, job.retries));
    let user_task = active.user_task.as_ref().map(|task| {
        let candidates = (&task.candidate_users, &task.candidate_groups);
        let dates = (&task.due_date, &task.follow_up_date);
        (task.transition, &task.assignee, candidates, dates, task.priority)
    });
    let incidents = unordered(active.incidents.iter().map(|incident| incident.error_type));
    let lists =
        (incidents, unordered(&active.awaits), unordered(active.children.iter().map(shape)));
    digest((&active.element, active.version, &active.variables, job, user_task, lists))
}

/// The instances without the parts that the subject does not show.
pub(super) fn narrow(instances: &[Instance], sight: Sight) -> Cow<'_, [Instance]> {
    if sight.scopes && sight.variables && sight.details {
        return Cow::Borrowed(instances);
    }
    let mut instances = instances.to_vec();
    for Instance { root, .. } in &mut instances {
        if !sight.scopes {
            let tasks = (root.subtree().skip(1))
                .filter(|it| it.job.is_some() || it.user_task.is_some())
                .map(|task| Active { element: task.element.clone(), ..Active::default() })
                .collect();
            let Active { element, variables, .. } = std::mem::take(root);
            *root = Active { element, variables, children: tasks, ..Active::default() };
        }
        hide_unshown(root, sight);
    }
    Cow::Owned(instances)
}

fn hide_unshown(active: &mut Active, sight: Sight) {
    if !sight.variables {
        active.variables.clear();
    }
    if !sight.details {
        active.job = active.job.take().map(|_| Job::default());
        active.user_task = active.user_task.take().map(|_| Box::default());
        active.incidents.iter_mut().for_each(|incident| incident.error_type = ErrorType::Unknown);
        active.awaits.clear();
    }
    active.children.iter_mut().for_each(|child| hide_unshown(child, sight));
}
