//! Loops. Each round passes a task that waits, whose completion can decide on another.

use twinrun_bpmn::model::NodeKind;

use super::builder::{Builder, Place, Tails, after};
use super::expressions::feel;
use super::gateways::flows;
use crate::Feature::*;

const REPEAT_CONDITIONS: [&str; 4] = ["=ok", "=not(ok)", "=x > 1", "=y = 1"];

impl Builder<'_> {
    pub fn loop_block(&mut self, place: Place, mut tails: Tails, room: usize) -> Tails {
        if !self.can_wait() || !self.choices.allows(ExclusiveGateway) {
            return self.task(place, tails, room);
        }
        let links = !self.is_in_ad_hoc(place) && self.choices.uses(LinkEvent, 10);
        let link = links.then(|| self.link_catch(place));
        tails.extend(link.iter().map(|&(catch, _)| catch.into()));
        let waits_first = self.choices.uses(ImplicitMerge, 30);
        let mut tails = if waits_first {
            self.plain_task(place, tails)
        } else {
            after(self.add(place, tails, NodeKind::ExclusiveGateway))
        };
        let head = tails[0].source;
        let size = self.share(room.min(12), 1);
        tails = self.sequence(place, tails, size);
        if tails.is_empty() {
            return tails;
        }
        if !waits_first {
            tails = self.plain_task(place, tails);
        }
        let gateway = self.add(place, tails, NodeKind::ExclusiveGateway);
        self.sealed.push(gateway);
        let repeats = feel(self.choices.one_of(REPEAT_CONDITIONS));
        let mut back = flows(gateway, vec![Some(repeats), None]);
        let onward = back.split_off(1);
        match link {
            Some((_, throw)) => {
                // A crossing flow to it would go round without waiting.
                let throw = self.add(place, back, throw);
                self.sealed.push(throw);
            }
            None => self.connect(back, head),
        }
        onward
    }
}
