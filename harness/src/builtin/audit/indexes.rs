//! `index`: each index holds exactly the entries that its rows call for.

use std::fmt::Debug;

use twinrun_engine::Key;
use twinrun_engine::records::{ElementType, Message, NameSubscriptionRecord};
use twinrun_engine::state::{Cell, JobState, NameSubscriptions, State, Table};

use super::{Verdict, broken, name_of};

pub(super) fn check(state: &State) -> Verdict {
    instances(state)?;
    jobs(state)?;
    subscriptions(state)?;
    messages(state)?;
    definitions(state)
}

/// Compares an index with the entries, all different, that `entry` derives from the rows.
fn agrees<'a, R: Cell + Ord, S: Cell, K: Cell + Ord, V: Cell>(
    state: &State,
    index: &Table<K, V>,
    rows: &'a Table<R, S>,
    entry: impl Fn(&'a R, &'a S) -> Option<(K, V)>,
) -> Verdict {
    if index.is_empty() && rows.is_empty() {
        return Ok(());
    }
    let entries = || rows.iter().filter_map(|(key, row)| entry(key, row));
    let mut count = 0;
    for (key, value) in entries() {
        if index.get(&key) != Some(&value) {
            return disagrees(name_of(state, index), "lacks an entry for a row", &(key, value));
        }
        count += 1;
    }
    if count == index.len() {
        return Ok(());
    }
    let stray = index.iter().find(|(key, _)| entries().all(|(derived, _)| derived != **key));
    match stray {
        Some(stray) => {
            disagrees(name_of(state, index), "has an entry that no row calls for", &stray)
        }
        None => {
            disagrees(name_of(state, index), "has one entry for two rows", &index.iter().next())
        }
    }
}

fn disagrees(family: &str, how: &str, entry: &dyn Debug) -> Verdict {
    Err(broken(format!("index-{family}"), format!("{family} {how}"), entry))
}

fn listed<K>(entry: K) -> Option<(K, ())> {
    Some((entry, ()))
}

fn instances(state: &State) -> Verdict {
    let State { instances, incidents, user_tasks, compensations, .. } = state;
    let elements = &instances.elements;
    agrees(state, &instances.children, elements, |&key, it| listed((it.value.parent_key()?, key)))?;
    agrees(state, &instances.by_definition, elements, |&key, it| {
        let is_process = it.value.bpmn_element_type == ElementType::Process;
        is_process.then_some(((it.value.process_definition_key, key), ()))
    })?;
    agrees(state, &incidents.by_element, &incidents.incidents, |&key, it| {
        listed((it.owner.key(), key))
    })?;
    agrees(state, &user_tasks.by_element, &user_tasks.tasks, |&key, it| {
        Some((it.owner.key(), key))
    })?;
    let rows = &compensations.subscriptions;
    agrees(state, &compensations.by_scope, rows, |&key, it| listed((it.scope_key, key)))?;
    agrees(state, &compensations.by_throw_event, rows, |&key, it| {
        listed((it.throw_event_instance_key.some()?, key))
    })?;
    agrees(state, &compensations.by_handler, rows, |&key, it| {
        Some((it.handler_instance_key.some()?, key))
    })
}

fn jobs(state: &State) -> Verdict {
    let jobs = &state.jobs;
    agrees(state, &jobs.by_element, &jobs.jobs, |&key, job| Some((job.value.owner.key(), key)))?;
    agrees(state, &jobs.activatable, &jobs.jobs, |&key, job| {
        let entry = (job.value.job_type.clone(), key);
        // Whether an entry names the instance depends on the version of the event that made it.
        let instance = jobs.activatable.get(&entry).copied().flatten();
        let instance = instance.map(|_| job.value.owner.process_instance_key);
        (job.state == JobState::Activatable).then_some((entry, instance))
    })?;
    agrees(state, &jobs.deadlines, &jobs.jobs, |&key, job| match job.state {
        JobState::Activated { deadline_ms } => listed((deadline_ms, key)),
        _ => None,
    })?;
    agrees(state, &jobs.backoffs, &jobs.jobs, |&key, job| match job.state {
        JobState::Backoff { until_ms } => listed((until_ms, key)),
        _ => None,
    })
}

fn subscriptions(state: &State) -> Verdict {
    let State { timers, conditions, signals, message_starts, .. } = state;
    agrees(state, &timers.by_owner, &timers.timers, |&key, it| listed((it.owner.key(), key)))?;
    agrees(state, &timers.due_dates, &timers.timers, |&key, it| listed((it.due_date, key)))?;
    agrees(state, &conditions.by_process_instance, &conditions.subscriptions, |&(_, key), it| {
        listed((it.owner.process_instance_key, it.owner.key(), key))
    })?;
    for (index, rows) in
        [(signals.index(), signals.rows()), (message_starts.index(), message_starts.rows())]
    {
        agrees(state, index, rows, |&(_, key), it| {
            let NameSubscriptionRecord { name, owner, .. } = &**it;
            Some(((name.clone(), key), owner.key()))
        })?;
    }
    let group = &state.process_subscriptions;
    agrees(state, &group.by_owner, &group.subscriptions, |&key, it| {
        (!it.is_closing).then(|| ((it.value.owner.key(), key), ()))
    })?;
    agrees(state, &group.pending, &group.subscriptions, |&key, it| {
        (it.is_closing || group.pending.contains(&key)).then_some((key, ()))
    })?;
    let group = &state.message_subscriptions;
    agrees(state, &group.free, &group.subscriptions, |&key, it| {
        (!it.is_spent && !group.deliveries.contains(&key)).then(|| (it.free_entry(key), ()))
    })
}

fn messages(state: &State) -> Verdict {
    let group = &state.messages;
    agrees(state, &group.deadlines, &group.messages, |&key, it| listed((it.deadline, key)))?;
    agrees(state, &group.by_name, &group.messages, |&key, it| {
        listed((it.message.name.clone(), it.message.correlation_key.clone(), key))
    })?;
    agrees(state, &group.ids, &group.messages, |&key, it| {
        let Message { name, correlation_key, message_id, .. } = &it.message;
        let entry = || ((name.clone(), correlation_key.clone(), message_id.clone()), key);
        (!message_id.is_empty()).then(entry)
    })?;
    agrees(state, &group.lock_holders, &group.locks, |&key: &Key, lock| {
        Some(((lock.bpmn_process_id.clone(), lock.correlation_key.clone()), key))
    })
}

fn definitions(state: &State) -> Verdict {
    let group = &state.definitions;
    let available = |key: &Key| group.is_available(*key).then_some(*key);
    agrees(state, &group.by_version, &group.processes, |key, it| {
        Some(((it.metadata.bpmn_process_id.clone(), it.metadata.version), available(key)?))
    })?;
    agrees(state, &group.by_deployment, &group.processes, |key, it| {
        Some(((it.metadata.bpmn_process_id.clone(), it.metadata.deployment_key), available(key)?))
    })?;
    agrees(state, &group.by_tag, &group.processes, |key, it| {
        let names = &it.metadata;
        let tag = names.version_tag.clone()?;
        Some(((names.bpmn_process_id.clone(), tag, names.version), available(key)?))
    })
}
