//! Loops. Each round passes a task that waits, whose completion can decide on another.

use twinrun_bpmn::model::NodeKind;

use super::builder::{Builder, OpenEnds, Place, after};
use super::expressions::feel;
use super::gateways::flows;
use crate::Feature::*;

const REPEAT_CONDITIONS: [&str; 4] = ["=ok", "=not(ok)", "=x > 1", "=y = 1"];

impl Builder<'_> {
    pub fn loop_block(&mut self, place: Place, mut open_ends: OpenEnds, room: usize) -> OpenEnds {
        if !self.can_wait() || !self.choices.allows(ExclusiveGateway) {
            return self.task(place, open_ends, room);
        }
        let links = !self.is_in_ad_hoc(place) && self.choices.uses(LinkEvent, 10);
        let link = links.then(|| self.link_catch(place));
        open_ends.extend(link.iter().map(|&(catch, _)| catch.into()));
        let waits_first = self.choices.uses(ImplicitMerge, 30);
        let mut open_ends = if waits_first {
            self.plain_task(place, open_ends)
        } else {
            after(self.add(place, open_ends, NodeKind::ExclusiveGateway))
        };
        let head = open_ends[0].source;
        let size = self.share(room.min(12), 1);
        open_ends = self.sequence(place, open_ends, size);
        if open_ends.is_empty() {
            return open_ends;
        }
        if !waits_first {
            open_ends = self.plain_task(place, open_ends);
        }
        let gateway = self.add(place, open_ends, NodeKind::ExclusiveGateway);
        self.unavoidable.push(gateway);
        let repeats = feel(self.choices.one_of(REPEAT_CONDITIONS));
        let mut back = flows(gateway, vec![Some(repeats), None]);
        let onward = back.split_off(1);
        match link {
            Some((_, throw)) => {
                // A crossing flow to it would go round without waiting.
                let throw = self.add(place, back, throw);
                self.unavoidable.push(throw);
            }
            None => self.connect(back, head),
        }
        onward
    }
}
