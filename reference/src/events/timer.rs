//! The clock, and timers.

use std::hash::Hash;
use std::rc::Rc;

use twinrun_bpmn::model::{NodeIndex, NodeKind, Timer, TimerKind, Trigger};
use twinrun_bpmn::time::Schedule;
use twinrun_bpmn::{ElementId, Text, Value, Variables};

use crate::commands::job_deadline_ms;
use crate::observation::{AwaitedEvent, JobState};
use crate::world::{Access, Definition, Id, Resource, Work, World, evaluate_alone};
use crate::{Defect, Rule};

/// The timer of a process's start event.
#[derive(Clone, Debug)]
pub(crate) struct StartTimer {
    pub id: Id,
    definition: Rc<Definition>,
    event: NodeIndex,
    due_ms: i64,
    firings_left: Option<u32>,
}

impl StartTimer {
    pub fn content(&self) -> impl Hash {
        (&self.definition, self.event, self.due_ms, self.firings_left)
    }
}

impl World {
    /// When the next timer is due, a start event's included.
    pub fn next_due_ms(&self) -> Option<i64> {
        let waits = self.all_elements().flat_map(|element| &element.waits);
        let timers = waits.filter_map(|wait| match wait.awaited {
            AwaitedEvent::Timer { due_ms } => Some(due_ms),
            _ => None,
        });
        timers.chain(self.start_timers.iter().map(|timer| timer.due_ms)).min()
    }

    pub(crate) fn set_clock(&mut self, now_ms: i64) {
        self.touch(Access::Write, Resource::Clock);
        let before_ms = std::mem::replace(&mut self.now_ms, now_ms);
        let mut due = Vec::new();
        for element in self.all_elements() {
            let owner = element.id;
            for wait in &element.waits {
                if let AwaitedEvent::Timer { due_ms } = wait.awaited {
                    due.push((due_ms, element.age, Work::Timer { owner, wait: wait.id }));
                }
            }
            if let Some((name, job)) = &element.job
                && let Some(due_ms) = job_deadline_ms(job.state)
            {
                let sweep_is_backoff = matches!(job.state, JobState::Backoff { .. });
                due.push((
                    due_ms,
                    name.age,
                    Work::JobDeadline { owner, job: name.id, sweep_is_backoff },
                ));
            }
        }
        let starts = self.start_timers.iter();
        due.extend(starts.map(|it| (it.due_ms, Default::default(), Work::StartTimer(it.id))));
        let has_missed_backoff = self.has_played(Defect::BackoffNeverEnds);
        due.retain(|(due_ms, _, work)| {
            let is_backoff = matches!(work, Work::JobDeadline { sweep_is_backoff: true, .. });
            (before_ms < *due_ms || has_missed_backoff && is_backoff) && *due_ms <= now_ms
        });
        due.sort_by_key(|&(_, age, _)| age);
        due.into_iter().for_each(|(due_ms, _, work)| self.push_due(due_ms, work));
    }

    /// Queues what is due already. The clock queues the rest as it passes.
    pub(crate) fn queue_if_due(&mut self, due_ms: i64, work: Work) {
        self.touch(Access::Read, Resource::Clock);
        if due_ms <= self.now_ms {
            self.push_due(due_ms, work);
        }
    }

    /// Evaluates a timer in an instance, or without variables.
    pub(crate) fn schedule(&self, id: Option<Id>, timer: &Timer) -> Option<Schedule> {
        Schedule::parse(timer.kind, &self.timer_text(id, timer)?).ok()
    }

    fn timer_text(&self, id: Option<Id>, timer: &Timer) -> Option<Text> {
        self.touch(Access::Read, Resource::Clock);
        let value = match id {
            Some(id) => self.evaluate(id, &timer.value).ok(),
            None => evaluate_alone(&timer.value, &Variables::new(), self.now_ms),
        };
        let Value::String(text) = value? else { return None };
        Some(text)
    }

    /// When a timer that has just fired is due again, and how often it then has to fire.
    fn repeat(
        &mut self,
        id: Option<Id>,
        trigger: Option<&Trigger>,
        due_ms: i64,
        firings_left: Option<u32>,
    ) -> Option<(i64, Option<u32>)> {
        let Some(Trigger::Timer(timer @ Timer { kind: TimerKind::Cycle, .. })) = trigger else {
            return None;
        };
        let firings_left = firings_left.map(|count| count.saturating_sub(1));
        let schedule = self.schedule(id, timer).filter(|_| firings_left != Some(0))?;
        if due_ms < self.now_ms {
            self.rely_on(Rule::CycleSkipsMissedSlots);
        }
        let has_missed_slot = schedule.next_due_ms(due_ms, due_ms) <= self.now_ms;
        let is_interval = |text: Text| text.trim_start().starts_with('R');
        if has_missed_slot
            && self.has_defect(Defect::LateCycleFiresTwice)
            && self.timer_text(id, timer).is_some_and(is_interval)
            && self.plays(Defect::LateCycleFiresTwice)
        {
            return Some((self.now_ms, firings_left));
        }
        Some((schedule.next_due_ms(due_ms, self.now_ms), firings_left))
    }

    pub(crate) fn fire_timer(&mut self, owner: Id, wait: Id) {
        let Some(event) = self.trigger_wait(owner, wait, &Variables::new()) else { return };
        let (definition, _) = self.place(owner);
        let node = &definition.process()[event];
        let Some(place) = self[owner].waits.iter().position(|open| open.id == wait) else { return };
        let mut timer = self.edit(owner).waits.remove(place);
        if let AwaitedEvent::Timer { due_ms } = timer.awaited
            && !super::is_interrupting(node)
            && let Some((due_ms, firings_left)) =
                self.repeat(Some(owner), node.trigger(), due_ms, timer.firings_left)
        {
            timer.awaited = AwaitedEvent::Timer { due_ms };
            timer.firings_left = firings_left;
            self.open_waits(owner, vec![timer]);
        }
    }

    /// Replaces the start timers of a process with those of its newest version.
    pub(crate) fn reset_start_timers(&mut self, process_id: &ElementId) {
        self.start_timers.retain(|timer| timer.definition.id() != process_id);
        let Some(definition) = self.versions(process_id).last().cloned() else { return };
        let process = definition.process();
        for &event in &process[NodeIndex::PROCESS].children {
            if let NodeKind::Start { trigger: Trigger::Timer(timer), .. } = &process[event].kind
                && let Some(schedule) = self.schedule(None, timer)
                && schedule.repetitions() != Some(0)
            {
                let due_ms = schedule.first_due_ms(self.now_ms);
                self.set_start_timer(definition.clone(), event, (due_ms, schedule.repetitions()));
            }
        }
    }

    pub(crate) fn has_start_timer(&self, process_id: &ElementId) -> bool {
        self.start_timers.iter().any(|timer| timer.definition.id() == process_id)
    }

    fn set_start_timer(
        &mut self,
        definition: Rc<Definition>,
        event: NodeIndex,
        (due_ms, firings_left): (i64, Option<u32>),
    ) {
        let id = self.fresh_id();
        self.start_timers.push(StartTimer { id, definition, event, due_ms, firings_left });
        self.queue_if_due(due_ms, Work::StartTimer(id));
    }

    pub(crate) fn fire_start_timer(&mut self, id: Id) {
        self.read_definitions();
        self.suspect_if_dormant(Defect::DeletionMultipliesTimers);
        let Some(place) = self.start_timers.iter().position(|timer| timer.id == id) else { return };
        let StartTimer { definition, event, due_ms, firings_left, .. } =
            self.start_timers.remove(place);
        let root = self.started_by_event(&definition, event, Variables::new());
        self.queue_root(root);
        let trigger = definition.process()[event].trigger();
        if let Some(next) = self.repeat(None, trigger, due_ms, firings_left) {
            self.set_start_timer(definition.clone(), event, next);
        }
    }
}
