//! What a step's target means in a world.

use super::CommandResult;
use crate::case::{Liveness, Target, TargetKind};
use crate::observation::Job;
use crate::transcript::RejectionType::NotFound;
use crate::world::{Access, Element, Id, Identity, Resource, World};

/// An element instance, and the job or incident of it that a command means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct BoundTarget {
    pub owner: Id,
    part: Id,
}

fn part_of(element: &Element, kind: TargetKind) -> Option<Identity> {
    let itself = Identity { id: element.id, age: element.age };
    match kind {
        TargetKind::Element => Some(itself).filter(|_| !element.is_token()),
        TargetKind::Job => element.job.as_ref().map(|(name, _)| *name),
        TargetKind::Incident => element.incident.map(|(name, _)| name),
        TargetKind::UserTask => element.user_task.as_ref().map(|_| itself),
    }
}

impl World {
    /// Any of the things that match; by default the one that `nth` names, counting by age.
    pub(super) fn bind(&mut self, kind: TargetKind, target: &Target) -> Option<BoundTarget> {
        if target.which != Liveness::Live {
            return Some(BoundTarget::default());
        }
        self.touch(Access::Read, Resource::Named(&target.instance, target.element.as_ref()));
        let is_named = |element: &&Element| {
            element.label == target.instance
                && match &target.element {
                    Some(id) => element.node().id == *id,
                    None => element.parent.is_none(),
                }
        };
        let matching = self.all_elements().filter(is_named);
        let mut found: Vec<_> =
            matching.filter_map(|it| Some((part_of(it, kind)?, it.id))).collect();
        found.sort_unstable_by_key(|(part, _)| part.age);
        let place = (target.nth as usize + self.choose(found.len())).checked_rem(found.len())?;
        Some(BoundTarget { owner: found[place].1, part: found[place].0.id })
    }

    /// The element instance that a target is or belongs to, if the target still exists.
    pub(super) fn owner(&self, at: &BoundTarget, kind: TargetKind) -> CommandResult<&Element> {
        let has_part = |owner: &&Element| part_of(owner, kind).is_some_and(|it| it.id == at.part);
        self.find(at.owner).filter(has_part).ok_or(NotFound)
    }

    pub(super) fn job(&self, at: &BoundTarget) -> CommandResult<(Id, Job)> {
        let owner = self.owner(at, TargetKind::Job)?;
        owner.job.as_ref().map(|(_, job)| (owner.id, job.clone())).ok_or(NotFound)
    }

    pub(super) fn process_instance(&self, at: &BoundTarget) -> CommandResult<Id> {
        let element = self.owner(at, TargetKind::Element)?;
        element.is_process().then_some(element.id).ok_or(NotFound)
    }
}
