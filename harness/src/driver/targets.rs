//! Finds the handle that a step's target names.

use twinrun_generators::case::{Liveness, Target, TargetKind};
use twinrun_generators::observation::{Active, Handle, Observation};

/// Far above any key that a case reaches, yet on the first partition in Camunda's key layout.
const UNKNOWN_HANDLE: i64 = (1 << 51) + (1 << 50);

/// `earlier` yields the past observations, newest first.
pub(crate) fn find<'a>(
    kind: TargetKind,
    target: &Target,
    now: &Observation,
    earlier: impl Iterator<Item = &'a Observation>,
) -> Option<Handle> {
    let candidates = match target.which {
        Liveness::Unknown => return Some(Handle(UNKNOWN_HANDLE + i64::from(target.nth))),
        Liveness::Live => matching(kind, target, now),
        Liveness::Ended => {
            // A migration renames an element and keeps its handle, so look at every live handle.
            let mut live = Vec::new();
            now.instances.iter().for_each(|each| collect(kind, &each.root, &|_| true, &mut live));
            live.sort_unstable();
            earlier
                .map(|observation| {
                    let mut handles = matching(kind, target, observation);
                    handles.retain(|handle| live.binary_search(handle).is_err());
                    handles
                })
                .find(|handles| !handles.is_empty())?
        }
    };
    candidates.get((target.nth as usize).checked_rem(candidates.len())?).copied()
}

fn matching(kind: TargetKind, target: &Target, observation: &Observation) -> Vec<Handle> {
    let mut handles = Vec::new();
    for instance in observation.instances.iter().filter(|each| each.label == target.instance) {
        let root = &instance.root;
        let is_named = |active: &Active| match &target.element {
            Some(element) => active.element == *element,
            None => std::ptr::eq(active, root),
        };
        collect(kind, root, &is_named, &mut handles);
    }
    handles.sort_unstable();
    handles
}

fn collect(
    kind: TargetKind,
    active: &Active,
    is_named: &dyn Fn(&Active) -> bool,
    handles: &mut Vec<Handle>,
) {
    if is_named(active) {
        match kind {
            TargetKind::Element => handles.push(active.handle),
            TargetKind::Job => handles.extend(active.job.iter().map(|job| job.handle)),
            TargetKind::Incident => handles.extend(active.incidents.iter().map(|it| it.handle)),
            TargetKind::UserTask => handles.extend(active.user_task.iter().map(|it| it.handle)),
        }
    }
    for child in &active.children {
        collect(kind, child, is_named, handles);
    }
}
