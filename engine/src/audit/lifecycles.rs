//! `lifecycle` and `key`: each entity's events come in order under a key of its own, and the state
//! holds exactly the entities that the log has begun and not ended.

use std::collections::BTreeMap;

use crate::records::Record;
use crate::state::Wording;
use crate::{Key, PartitionId};

use super::transitions::{Entity, Stage, Transition, transition};
use super::{Verdict, broken, ensure, evidence};

/// The stage that each entity of one partition has reached, going by the log alone.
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
    pub fn follow(
        &mut self,
        words: Wording,
        partition: PartitionId,
        records: &[Record],
    ) -> Verdict {
        let base = Key::base(partition);
        self.stages.base = base;
        let before = self.highest_key.unwrap_or(base);
        let after = words.state.highest_key(partition);
        ensure(after >= before, "key-falls", "the key counter has fallen", || {
            evidence("the highest key", format!("at least {}", before.counter()), after.counter())
        })?;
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
                ensure(is_new, "key-not-new", "an entity's key was not allocated for it", || {
                    let expected = format!("from {} to {}", floor.counter() + 1, after.counter());
                    let actual = format!("{} of partition {}", key.counter(), key.partition());
                    evidence(format!("the key of {}", words.record(record)), expected, actual)
                })?;
            }
            self.step(words, entity, transition, record)?;
        }
        Ok(())
    }

    fn step(
        &mut self,
        words: Wording,
        entity: Entity,
        transition: Transition,
        record: &Record,
    ) -> Verdict {
        let slot = self.stages.slot(record.key, entity.borrows_key());
        let live = &mut self.live[entity as usize];
        if let Transition::Begin(stage) = transition {
            *live += 1;
            let Some((earlier, _)) = slot.replace((entity, stage)) else { return Ok(()) };
            let actual = format!("key {}, which an earlier {earlier} had", record.key.counter());
            let details = evidence(words.record(record), "a new key", actual);
            return broken("key-reused", "two entities have one key", details);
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
                let stage = stage.map_or("unknown".into(), |stage| stage.to_string());
                let headline =
                    format!("{value_type} {intent} is written for an entity that is {stage}");
                let allowed = match transition {
                    Transition::Move(from, _) => {
                        from.iter().map(Stage::to_string).collect::<Vec<_>>().join(" or ")
                    }
                    _ => "live".to_owned(),
                };
                let expected = format!("the {entity} is {allowed}");
                let details = evidence(words.record(record), expected, format!("it is {stage}"));
                return broken(format!("lifecycle-{value_type}"), headline, details);
            }
        }
        Ok(())
    }

    pub fn check(&self, words: Wording) -> Verdict {
        let state = words.state;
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
            ensure(rows == live, "lifecycle-rows", headline, || {
                let subject = format!("the number of {entity}s");
                evidence(subject, format!("{live}, by the log"), format!("{rows} in the state"))
            })?;
        }
        for (&key, instance) in state.instances.elements.iter() {
            let (logged, stored) = (self.stages.owner_of(key), Stage::from(instance.phase));
            let headline = "an element instance is in another phase than its last event says";
            ensure(logged == Some((Entity::Element, stored)), "lifecycle-phase", headline, || {
                let expected = match logged {
                    Some((entity, stage)) => format!("by the log, the {entity} is {stage}"),
                    None => "by the log, it does not exist".to_owned(),
                };
                evidence(words.of(key), expected, format!("in the state, it is {stored}"))
            })?;
        }
        Ok(())
    }
}
