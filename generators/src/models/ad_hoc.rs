//! Ad-hoc subprocesses.

use twinrun_bpmn::model::{AdHoc, NodeIndex, NodeKind, Task};

use super::builder::{Builder, OpenEnds, Place};
use crate::Feature::*;

impl Builder<'_> {
    pub fn ad_hoc(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let job = self.choices.uses(AdHocWorker, 35).then(|| self.job_of_type("agent"));
        let has_condition = job.is_none() && self.choices.uses(CompletionCondition, 40);
        let ad_hoc = AdHoc {
            active_elements: None,
            completion_condition: has_condition.then(|| self.condition()),
            cancel_remaining: job.is_some() || self.choices.chance(60),
            output: None,
            job,
        };
        self.activity(place, open_ends, room, NodeKind::AdHoc(ad_hoc.into()), Vec::new())
    }

    /// Builds a few short paths, each from an activity that no flow leads to.
    pub fn ad_hoc_body(&mut self, place: Place, size: usize) {
        let output = self.output_collection();
        let count = self.choices.between(1, size.min(3));
        let mut active = Vec::new();
        for _ in 0..count {
            let entry = NodeIndex(self.process.nodes.len() as u32);
            let room = self.share(size, count);
            let mut names = Vec::new();
            let kind = if place.can_nest() && self.choices.uses(SubProcess, 8) {
                NodeKind::SubProcess
            } else {
                // An ad-hoc subprocess needs an activity, even if the subject has no task.
                NodeKind::Task(self.any_task(&mut names).unwrap_or(Task::Undefined))
            };
            let open_ends = self.activity(place, Vec::new(), room, kind, names);
            self.path(place, open_ends, room / 2);
            if self.choices.chance(75) {
                active.push(format!("\"{}\"", self.process[entry].id));
            }
        }
        let lists_elements = self.choices.chance(65);
        let list = lists_elements.then(|| self.fallible(&format!("=[{}]", active.join(", "))));
        if let NodeKind::AdHoc(ad_hoc) = &mut self.process[place.scope].kind {
            ad_hoc.active_elements = list.filter(|_| ad_hoc.job.is_none());
            ad_hoc.output = output;
        }
    }
}
