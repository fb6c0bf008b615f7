//! `orphan`: whatever a row belongs to exists, and is what the row says it is.

use std::fmt::Display;

use twinrun_bpmn::Text;

use super::{Verdict, broken, evidence};
use crate::Key;
use crate::records::{ElementType, Owner, ProcessInstanceRecord};
use crate::state::{Cell, InWords, State, Table, Wording};

/// Whether a row has what it belongs to. If not, this holds what was expected and what was found.
type Ownership = Result<(), Box<[String; 2]>>;

pub(super) fn check(words: Wording) -> Verdict {
    instances(words)?;
    work(words)?;
    subscriptions(words)?;
    messages(words)?;
    definitions(words)
}

fn belong<K: Cell + Ord + InWords, V: Cell>(
    words: Wording,
    rows: &Table<K, V>,
    has_owner: impl Fn(&K, &V) -> Ownership,
) -> Verdict {
    let orphan = rows.iter().find_map(|(key, row)| Some((key, *has_owner(key, row).err()?)));
    let Some((key, [expected, actual])) = orphan else { return Ok(()) };
    let family = words.state.name_of(rows);
    let headline = format!("a row of {family} belongs to something that is gone or has changed");
    let details = evidence(format!("{family}  {}", words.of(key)), expected, actual);
    broken(format!("orphan-{family}"), headline, details)
}

#[cold]
fn mismatch(expected: impl Display, actual: impl Display) -> Ownership {
    Err(Box::new([expected.to_string(), actual.to_string()]))
}

fn require(holds: bool, expected: &str, actual: &str) -> Ownership {
    if holds { Ok(()) } else { mismatch(expected, actual) }
}

/// Demands that an element instance is live, and then tests it further.
fn with_element(
    words: Wording,
    key: Key,
    test: impl FnOnce(&ProcessInstanceRecord) -> Ownership,
) -> Ownership {
    match words.state.instances.elements.get(&key) {
        Some(instance) => test(&instance.value),
        None => mismatch(
            format!("a live element instance with the key {}", key.counter()),
            "it has ended, or never began",
        ),
    }
}

fn is_live(words: Wording, key: Key) -> Ownership {
    with_element(words, key, |_| Ok(()))
}

fn is_a(words: Wording, key: Key, kind: ElementType) -> Ownership {
    with_element(words, key, |value| match value.bpmn_element_type {
        actual if actual == kind => Ok(()),
        actual => {
            mismatch(format!("{} is a {kind}", value.element_id), format!("it is a {actual}"))
        }
    })
}

fn lies_in(words: Wording, key: Key, process_instance_key: Key) -> Ownership {
    with_element(words, key, |value| match value.process_instance_key {
        actual if actual == process_instance_key => Ok(()),
        actual => mismatch(
            format!("{} is in the instance {}", value.element_id, process_instance_key.counter()),
            format!("it is in the instance {}", actual.counter()),
        ),
    })
}

fn is_same_owner(words: Wording, expected: &Owner, actual: &Owner) -> Ownership {
    if expected == actual { Ok(()) } else { mismatch(words.of(expected), words.of(actual)) }
}

/// Demands that the owner is a live element instance, or for a start event a newest definition.
fn exists(words: Wording, owner: &Owner) -> Ownership {
    if let Some(key) = owner.element_instance_key.some() {
        return with_element(words, key, |value| is_same_owner(words, &value.owner(key), owner));
    }
    match words.state.definitions.newest(&owner.bpmn_process_id) {
        Some(newest) if newest == owner.process_definition_key => Ok(()),
        newest => mismatch(
            format!("it belongs to the newest definition, which is {}", words.of(newest)),
            format!("it belongs to {}", words.of(owner.process_definition_key)),
        ),
    }
}

/// Demands that an instance agrees with its scope, or a process with its definition and caller.
fn is_placed(words: Wording, key: Key, value: &ProcessInstanceRecord) -> Ownership {
    fn shared(it: &ProcessInstanceRecord) -> impl PartialEq {
        let caller = (it.parent_process_instance_key, it.parent_element_instance_key);
        let definition = (it.process_definition_key, &it.bpmn_process_id, it.version);
        (it.process_instance_key, definition, caller)
    }
    let place = |it: &ProcessInstanceRecord| {
        format!(
            "in the instance {} of {} version {} (key {}), called by {}",
            it.process_instance_key.counter(),
            it.bpmn_process_id,
            it.version,
            it.process_definition_key.counter(),
            words.of(it.parent_element_instance_key)
        )
    };
    if value.bpmn_element_type != ElementType::Process {
        return with_element(words, value.flow_scope_key, |scope| {
            if shared(scope) == shared(value) {
                Ok(())
            } else {
                mismatch(place(scope), place(value))
            }
        });
    }
    let definition = words.state.definitions.processes.get(&value.process_definition_key);
    if !definition.is_some_and(|it| {
        it.metadata.bpmn_process_id == value.bpmn_process_id && it.metadata.version == value.version
    }) {
        let expected =
            format!("its definition is version {} of {}", value.version, value.bpmn_process_id);
        let actual = definition.map(|_| value.process_definition_key);
        return mismatch(expected, format!("its definition in the state is {}", words.of(actual)));
    }
    if let Some(caller) = value.parent_element_instance_key.some() {
        is_a(words, caller, ElementType::CallActivity)?;
        lies_in(words, caller, value.parent_process_instance_key)?;
    }
    lies_in(words, key, key)
}

fn instances(words: Wording) -> Verdict {
    let State { instances: group, variables, .. } = words.state;
    belong(words, &group.elements, |&key, it| is_placed(words, key, &it.value))?;
    belong(words, &group.tokens, |&(scope, key), _| {
        is_live(words, scope)?;
        require(!group.elements.contains(&key), "its element is not active yet", "it is active")
    })?;
    belong(words, &group.join_tokens, |(scope, ..), _| is_live(words, *scope))?;
    belong(words, &group.joins, |(scope, ..), _| is_live(words, *scope))?;
    belong(words, &group.interrupting_events, |&key, _| {
        with_element(words, key, |value| {
            let is_child = group.bodies.contains(&value.flow_scope_key);
            require(!is_child, "the multi-instance body has the events", "a child has them")
        })
    })?;
    belong(words, &group.triggers, |&(key, _), it| lies_in(words, key, it.process_instance_key))?;
    belong(words, &group.bodies, |&key, _| {
        is_a(words, key, ElementType::MultiInstanceBody)?;
        require(group.input_collections.contains(&key), "the body has its items", "it has none")
    })?;
    belong(words, &group.input_collections, |key, _| {
        require(group.bodies.contains(key), "a multi-instance body", "there is none")
    })?;
    belong(words, &group.ad_hoc_workers, |&key, _| is_a(words, key, ElementType::AdHocSubProcess))?;
    belong(words, &variables.values, |(scope, _), _| is_live(words, *scope))?;
    belong(words, &variables.items, |(scope, name, _), _| {
        let has_list = variables.values.contains(&(*scope, name.clone()));
        require(has_list, "a variable that holds the item", "there is none")
    })
}

fn work(words: Wording) -> Verdict {
    let State { jobs, incidents, user_tasks, compensations, .. } = words.state;
    belong(words, &jobs.jobs, |_, job| exists(words, &job.value.owner))?;
    belong(words, &incidents.incidents, |_, it| {
        exists(words, &it.owner)?;
        match jobs.jobs.get(&it.job_key) {
            Some(job) => is_same_owner(words, &job.value.owner, &it.owner),
            None => require(it.job_key == Key::NONE, "the job that it stops", "there is none"),
        }
    })?;
    belong(words, &user_tasks.tasks, |_, task| exists(words, &task.owner))?;
    belong(words, &user_tasks.transitions, |key, it| match user_tasks.tasks.get(key) {
        Some(task) => is_same_owner(words, &task.owner, &it.intended.owner),
        None => mismatch("the user task that it changes", "there is none"),
    })?;
    belong(words, &user_tasks.deferred, |key, _| {
        require(user_tasks.transitions.contains(key), "a transition under way", "there is none")
    })?;
    belong(words, &compensations.subscriptions, |_, it| {
        let is_in_instance = |key| lies_in(words, key, it.process_instance_key);
        is_in_instance(it.scope_key)?;
        it.throw_event_instance_key.some().map_or(Ok(()), is_in_instance)
    })
}

fn subscriptions(words: Wording) -> Verdict {
    let state = words.state;
    let is_under = |key: Key, owner: &Owner| {
        require(key == owner.key(), "it is listed under its owner", "it is under another")?;
        exists(words, owner)
    };
    belong(words, &state.timers.timers, |_, it| exists(words, &it.owner))?;
    belong(words, &state.conditions.subscriptions, |&(key, _), it| is_under(key, &it.owner))?;
    belong(words, &state.conditions.kept, |entry, _| {
        require(state.conditions.subscriptions.contains(entry), "a subscription", "there is none")
    })?;
    for rows in [&state.signals.by_owner, &state.message_starts.by_owner] {
        belong(words, rows, |&(key, _), it| is_under(key, &it.owner))?;
    }
    belong(words, &state.process_subscriptions.subscriptions, |_, it| {
        if it.is_closing { Ok(()) } else { exists(words, &it.value.owner) }
    })
}

fn messages(words: Wording) -> Verdict {
    let State { messages, message_subscriptions: group, .. } = words.state;
    belong(words, &messages.correlated, |(key, _), _| {
        require(messages.messages.contains(key), "a buffered message", "there is none")
    })?;
    belong(words, &messages.held, |(recipient, key), _| {
        require(group.is_busy(recipient), "a busy subscription to wait for", "there is none")?;
        let has_had = messages.has_reached(*key, &recipient.bpmn_process_id);
        require(!has_had, "a message that the process has not had", "it has had it")
    })?;
    belong(words, &messages.locks, |&key, lock| {
        lies_in(words, key, lock.process_instance_key)?;
        with_element(words, key, |holder| {
            if lock.process_instance_key == key && holder.element_id == lock.bpmn_process_id {
                return Ok(());
            }
            let lock_on = |process_id| format!("a start lock on {process_id}");
            mismatch(lock_on(&holder.element_id), lock_on(&lock.bpmn_process_id))
        })
    })?;
    belong(words, &group.deliveries, |key, it| {
        let is_reserved = !messages.messages.contains(&it.message_key)
            || messages.has_reached(it.message_key, &it.bpmn_process_id);
        require(is_reserved, "its message is reserved for the process", "the message is free")?;
        match group.subscriptions.get(key).filter(|row| !row.is_spent) {
            Some(row) if row.deliveries == it.number => Ok(()),
            Some(row) => {
                mismatch(format!("delivery {}", row.deliveries), format!("delivery {}", it.number))
            }
            None => mismatch("a subscription that still takes messages", "there is none"),
        }
    })
}

fn definitions(words: Wording) -> Verdict {
    let State { definitions, distributions, instances, .. } = words.state;
    let decisions = &words.state.decisions;
    let is_in_file = |id: &Text, key: &Key| {
        let file = decisions.files.get(key);
        let has_it = file.is_some_and(|file| file.decisions.iter().any(|it| it.decision_id == *id));
        require(has_it, "a deployed file that holds the decision", "there is none")
    };
    belong(words, &decisions.by_version, |(id, _), key| is_in_file(id, key))?;
    belong(words, &decisions.by_deployment, |(id, _), key| is_in_file(id, key))?;
    belong(words, &decisions.by_tag, |(id, ..), key| is_in_file(id, key))?;
    belong(words, &definitions.awaited, |&key, _| is_a(words, key, ElementType::Process))?;
    belong(words, &definitions.processes, |&key, it| {
        let highest = definitions.highest_versions.get(&it.metadata.bpmn_process_id);
        if highest < Some(&it.metadata.version) {
            let expected = format!("the highest version is at least {}", it.metadata.version);
            return mismatch(expected, format!("it is {}", words.of(highest)));
        }
        let is_needed =
            definitions.is_available(key) || instances.by_definition.prefix(key).next().is_some();
        require(is_needed, "a deleted definition stays only for its instances", "it has none")
    })?;
    belong(words, &distributions.queued, |(channel, key), _| {
        let work = distributions.records.get(key).filter(|work| work.queue() == channel.queue);
        require(work.is_some(), "a distribution for this queue", "there is none")
    })?;
    belong(words, &distributions.records, |key, _| {
        let is_queued = distributions.queued.iter().any(|((_, queued), _)| queued == key);
        require(is_queued, "a receiver that has yet to acknowledge it", "there is none")
    })
}
