//! Link events.

use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};

use super::builder::{Builder, OpenEnds, Place, after};
use crate::edit::numbered_id;

impl Builder<'_> {
    /// Leads each open end to a link throw, and carries on at their one catch.
    pub fn link_pair(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        if self.is_in_ad_hoc(place) {
            return self.task(place, open_ends, room);
        }
        let (catch, throw) = self.link_catch(place);
        for open_end in open_ends {
            self.add(place, vec![open_end], throw.clone());
        }
        after(catch)
    }

    /// Adds a link catch with a new name, and gives it with the throw that leads there.
    pub fn link_catch(&mut self, place: Place) -> (NodeIndex, NodeKind) {
        let name = numbered_id("link", self.id_count).0;
        let catch = self.add(place, Vec::new(), NodeKind::Catch(Trigger::Link(name.clone())));
        (catch, NodeKind::Throw(Thrown::Link(name)))
    }
}
