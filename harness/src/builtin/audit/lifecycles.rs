//! `lifecycle` and `key`: each entity's events come in order under a key of its own, and the state
//! holds exactly the entities that the log has begun and not ended.

use std::collections::BTreeMap;

use twinrun_engine::records::Record;
use twinrun_engine::state::State;
use twinrun_engine::{Key, Leader};

use super::transitions::{Entity, Stage, Transition, transition};
use super::{Verdict, broken, ensure};

/// One partition's entities, as its log tells of them.
#[derive(Default)]
pub(super) struct Lifecycles {
    stages: Stages,
    live: [usize; Entity::COUNT],
    highest_key: Option<Key>,
}

/// A partition's first keys, which are all that most cases use, are looked up by their number.
const NUMBERED_KEYS: i64 = 4096;

/// Every entity so far, by key and by whether it borrows that key from another.
#[derive(Default)]
struct Stages {
    /// The key before the partition's first.
    base: Key,
    numbered: Vec<Option<(Entity, Stage)>>,
    others: BTreeMap<(Key, bool), Option<(Entity, Stage)>>,
}

impl Stages {
    fn number(&self, key: Key, is_borrowed: bool) -> Option<usize> {
        let number = key.0.wrapping_sub(self.base.0);
        (!is_borrowed && (0..NUMBERED_KEYS).contains(&number)).then_some(number as usize)
    }

    fn owner_of(&self, key: Key) -> Option<(Entity, Stage)> {
        match self.number(key, false) {
            Some(number) => *self.numbered.get(number)?,
            None => *self.others.get(&(key, false))?,
        }
    }

    fn slot(&mut self, key: Key, is_borrowed: bool) -> &mut Option<(Entity, Stage)> {
        let Some(number) = self.number(key, is_borrowed) else {
            return self.others.entry((key, is_borrowed)).or_default();
        };
        if number >= self.numbered.len() {
            self.numbered.resize((number + 1).next_multiple_of(256), None);
        }
        &mut self.numbered[number]
    }
}

impl Lifecycles {
    pub fn follow(&mut self, leader: &Leader, records: &[Record]) -> Verdict {
        let base = Key::base(leader.config().partition);
        self.stages.base = base;
        let before = self.highest_key.unwrap_or(base);
        let after = leader.state().bookkeeping.highest_key.get(&()).copied().unwrap_or(base);
        ensure(after >= before, "key-falls", "the key counter has fallen", &(before, after))?;
        self.highest_key = Some(after);
        for record in records {
            let Some((entity, transition)) = record.event().and_then(transition) else { continue };
            let key = record.key;
            if matches!(transition, Transition::Begin(_)) && !entity.borrows_key() {
                // An element instance gets its key with its token, perhaps batches earlier.
                let floor = if entity == Entity::Element { base } else { before };
                let is_foreign =
                    entity == Entity::Definition && key.partition() != base.partition();
                let is_new = is_foreign || (floor < key && key <= after);
                ensure(is_new, "key-not-new", "an entity's key was not allocated for it", record)?;
            }
            self.step(entity, transition, record)?;
        }
        Ok(())
    }

    fn step(&mut self, entity: Entity, transition: Transition, record: &Record) -> Verdict {
        let slot = self.stages.slot(record.key, entity.borrows_key());
        let live = &mut self.live[entity as usize];
        if let Transition::Begin(stage) = transition {
            *live += 1;
            let earlier = slot.replace((entity, stage));
            return ensure(
                earlier.is_none(),
                "key-reused",
                "two entities have one key",
                &(earlier, record),
            );
        }
        let known = slot.as_mut().filter(|(known, _)| *known == entity);
        match (transition, known.map(|(_, stage)| stage)) {
            (Transition::Move(from, to), Some(stage)) if from.contains(stage) => {
                *stage = to;
                *live -= usize::from(to == Stage::Gone);
            }
            (Transition::Stay, Some(stage)) if *stage != Stage::Gone => {}
            (Transition::Preempt, Some(stage)) => {
                *live -= usize::from(std::mem::replace(stage, Stage::Gone) != Stage::Gone);
            }
            (Transition::Preempt, None) => *slot = Some((entity, Stage::Gone)),
            (_, stage) => {
                let (value_type, intent) = record.name();
                let stage =
                    stage.map_or("unknown".into(), |stage| format!("{stage:?}").to_lowercase());
                let headline =
                    format!("{value_type} {intent} is written for an entity that is {stage}");
                return Err(broken(format!("lifecycle-{value_type}"), headline, record));
            }
        }
        Ok(())
    }

    pub fn check(&self, state: &State) -> Verdict {
        let stored = [
            (Entity::Element, state.instances.elements.len()),
            (Entity::Job, state.jobs.jobs.len()),
            (Entity::Incident, state.incidents.incidents.len()),
            (Entity::Timer, state.timers.timers.len()),
            (Entity::UserTask, state.user_tasks.tasks.len()),
            (Entity::Condition, state.conditions.subscriptions.len()),
            (Entity::Compensation, state.compensations.subscriptions.len()),
            (Entity::Definition, state.definitions.processes.len()),
            (Entity::Distribution, state.distributions.records.len()),
            (Entity::Message, state.messages.messages.len()),
            (Entity::MessageStart, state.message_starts.by_owner.len()),
            (Entity::MessageSubscription, state.message_subscriptions.subscriptions.len()),
            (Entity::ProcessSubscription, state.process_subscriptions.subscriptions.len()),
            (Entity::SignalSubscription, state.signals.by_owner.len()),
        ];
        for (entity, rows) in stored {
            let live = self.live[entity as usize];
            let headline = "the state holds other entities than the log has begun and not ended";
            ensure(
                rows == live,
                "lifecycle-rows",
                headline,
                &format_args!("{entity:?}: {rows} stored, {live} live"),
            )?;
        }
        for (&key, instance) in state.instances.elements.iter() {
            let told = self.stages.owner_of(key);
            let agrees = told == Some((Entity::Element, Stage::from(instance.phase)));
            let headline = "an element instance is in another phase than its last event says";
            ensure(agrees, "lifecycle-phase", headline, &(told, instance))?;
        }
        Ok(())
    }
}
