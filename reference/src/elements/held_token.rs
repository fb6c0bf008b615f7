//! Tokens that wait their turn, in an engine that runs one instance of a node at a time.

use twinrun_bpmn::model::{NodeKind, Task};

use crate::Rule;
use crate::world::{Element, Work, World};

impl World {
    /// Whether an engine may keep this token back, since an earlier one is still at its node.
    pub(super) fn may_hold(&self, token: &Element) -> bool {
        // At a node that passes straight through, holding is one more order of steps.
        let can_wait = || match token.node().kind {
            NodeKind::Task(Task::Undefined | Task::Manual) => false,
            NodeKind::Catch(_) | NodeKind::EventBasedGateway => true,
            _ => token.node().is_activity(),
        };
        self.waives_where(Rule::ConcurrentTokens, || {
            can_wait() && self.at_same_node(token).any(|other| !other.is_token())
        })
    }

    /// Queues the oldest token that was held back for an instance that has now gone.
    pub(crate) fn admit_next_token(&mut self, gone: &Element) {
        let held = || self.at_same_node(gone).find(|it| it.is_held).map(|it| it.id);
        if self.waives_where(Rule::ConcurrentTokens, || held().is_some())
            && let Some(id) = held()
        {
            self.edit(id).is_held = false;
            self.push(Work::Activate(id));
        }
    }

    fn at_same_node(&self, element: &Element) -> impl Iterator<Item = &Element> {
        let index = element.index;
        let siblings = element.scope().map(|scope| self.untraced(scope).children.ids());
        let siblings = siblings.into_iter().flatten().map(|&id| self.untraced(id));
        siblings.filter(move |sibling| sibling.index == index)
    }
}
