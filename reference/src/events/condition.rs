//! Conditional events.

use twinrun_bpmn::model::{NodeKind, Trigger};
use twinrun_bpmn::{Text, Value, Variables};

use super::is_interrupting;
use crate::observation::AwaitedEvent;
use crate::world::{Access, Element, Id, Phase, Resource, Wait, Work, World, evaluate_alone};
use crate::{Defect, Rule};

/// A variable that a write has changed: its scope, its name, and whether it is new.
type Change<'a> = (Id, &'a Text, bool);

impl World {
    /// Notes that a write to any variable that this event names races with the current step.
    pub(super) fn watch_condition(&self, id: Id, wait: &Wait) {
        let Some(Trigger::Conditional { condition, .. }) = wait.trigger() else { return };
        for scope in self.scopes(id).filter(|_| self.is_traced()) {
            for name in condition.variable_names() {
                self.touch(Access::Read, Resource::Variable(scope.id, name));
            }
        }
    }

    /// Whether a change of this variable can concern a condition in this instance's process.
    pub(crate) fn is_watched(&self, id: Id, name: &Text) -> bool {
        self.untraced(id).definition.watched.contains(name)
            || self.migrated_conditions.contains(name)
    }

    /// Queues a trigger if the condition holds, and says whether it does.
    pub(super) fn check_condition(&mut self, owner: Id, wait: &Wait) -> bool {
        self.watch_condition(owner, wait);
        let holds = matches!(wait.trigger(), Some(Trigger::Conditional { condition, .. })
            if self.truth(owner, condition) == Ok(true));
        if holds {
            self.push(Work::Condition { owner, wait: wait.id });
        }
        holds
    }

    /// Acts on a condition that was true. What came in between may have ended the wait.
    pub(crate) fn fire_condition(&mut self, owner: Id, wait: Id) {
        if self.trigger_wait(owner, wait, &Variables::new()).is_none() {
            self.rely_on(Rule::LateConditions);
        }
    }

    /// Checks, once each, the conditions that one write concerns.
    pub(crate) fn recheck_conditions(&mut self, changes: &[Change]) {
        // All lie on one chain of scopes, where the oldest is the outermost.
        let outermost =
            changes.iter().map(|change| change.0).min_by_key(|&id| self.untraced(id).age);
        let Some(outermost) = outermost else { return };
        for id in self.subtree(outermost, false) {
            let owner = self.untraced(id);
            let concerned = owner.waits.iter().filter(|wait| self.concerns(owner, wait, changes));
            for wait in concerned.cloned().collect::<Vec<_>>() {
                self.suspect_hidden_condition(id);
                if self.check_condition(id, &wait) {
                    self.note_interrupted_completion(id, &wait);
                }
            }
        }
    }

    /// Another engine may interrupt a scope before the element that wrote in it has completed.
    fn note_interrupted_completion(&self, scope: Id, wait: &Wait) {
        let interrupts_completion = || {
            let is_completing = |&id: &Id| self.untraced(id).phase == Phase::Completing;
            is_interrupting(&self.untraced(scope).definition.process()[wait.event])
                && self.subtree(scope, false)[1..].iter().any(is_completing)
        };
        if self.waives_where(Rule::LateConditions, interrupts_completion) {
            self.rely_on(Rule::LateConditions);
        }
    }

    /// Zeebe looks no further than a scope's true condition, even if it then ignores that one.
    fn suspect_hidden_condition(&self, id: Id) {
        let awaits_condition = |scope: &Element| {
            scope.scope().is_some_and(|outer| self.untraced(outer).interruption.is_some())
                && scope.node().kind == NodeKind::EventSubProcess
                && scope.waits.iter().any(|wait| wait.awaited == AwaitedEvent::Condition)
        };
        if self.has_defect(Defect::NestedHandlerIgnored)
            && self.scopes(id).skip(1).any(awaits_condition)
        {
            self.suspect(Defect::NestedHandlerIgnored);
        }
    }

    fn concerns(&self, owner: &Element, wait: &Wait, changes: &[Change]) -> bool {
        let Some(Trigger::Conditional { condition, on_create, on_update }) = wait.trigger() else {
            return false;
        };
        changes.iter().any(|&(holder, name, is_new)| {
            *(if is_new { on_create } else { on_update })
                && condition.variable_names().contains(name)
                && self.scopes(owner.id).any(|scope| scope.id == holder)
        })
    }

    /// Starts an instance for each conditional start event that holds.
    pub(crate) fn evaluate_conditions(&mut self, variables: &Variables) {
        self.touch(Access::Read, Resource::Clock);
        for (definition, start) in self.start_events(|event| *event == AwaitedEvent::Condition) {
            if let Some(Trigger::Conditional { condition, .. }) =
                definition.process()[start].trigger()
                && let names = condition.variable_names()
                && (names.is_empty() || names.iter().any(|name| variables.contains_key(name)))
                && evaluate_alone(condition, variables, self.now_ms) == Some(Value::Bool(true))
            {
                let root = self.started_by_event(&definition, start, variables.clone());
                self.queue_root(root);
            }
        }
    }
}
