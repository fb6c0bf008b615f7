//! `index`: each index holds exactly the entries that its rows call for.

use super::{Verdict, broken, evidence};
use crate::Key;
use crate::records::{ElementType, Message, NameSubscriptionRecord};
use crate::state::{Cell, InWords, JobState, NameSubscriptions, State, Table, Wording};

pub(super) fn check(words: Wording) -> Verdict {
    instances(words)?;
    jobs(words)?;
    subscriptions(words)?;
    messages(words)?;
    definitions(words)
}

/// Compares an index with the entries that `entry` derives from the rows. No two rows share one.
fn agrees<'a, R: Cell + Ord, S: Cell, K: Cell + Ord + InWords, V: Cell + InWords>(
    words: Wording,
    index: &Table<K, V>,
    rows: &'a Table<R, S>,
    entry: impl Fn(&'a R, &'a S) -> Option<(K, V)>,
) -> Verdict {
    if index.is_empty() && rows.is_empty() {
        return Ok(());
    }
    let disagrees = |how: &str, key: &K, expected: &str, actual: &str| {
        let family = words.state.name_of(index);
        let details = evidence(format!("{family}  {}", words.of(key)), expected, actual);
        broken(format!("index-{family}"), format!("{family} {how}"), details)
    };
    let describe = |value: Option<&V>| match value.map(|value| words.of(value)) {
        None => "no entry".to_owned(),
        Some(target) if target.is_empty() => "an entry".to_owned(),
        Some(target) => format!("an entry that names {target}"),
    };
    let entries = || rows.iter().filter_map(|(key, row)| entry(key, row));
    let mut count = 0;
    for (key, value) in entries() {
        if index.get(&key) != Some(&value) {
            let (expected, actual) = (describe(Some(&value)), describe(index.get(&key)));
            return disagrees("lacks an entry for a row", &key, &expected, &actual);
        }
        count += 1;
    }
    if count == index.len() {
        return Ok(());
    }
    let rows_for = |key: &K| entries().filter(|(derived, _)| derived == key).count();
    if let Some((key, value)) = index.iter().find(|(key, _)| rows_for(key) == 0) {
        let how = "has an entry that no row calls for";
        return disagrees(how, key, "no entry", &describe(Some(value)));
    }
    let (shared, _) = entries().find(|(key, _)| rows_for(key) > 1).expect("rows outnumber entries");
    let actual = format!("{} rows", rows_for(&shared));
    disagrees("has one entry for two rows", &shared, "one row", &actual)
}

fn listed<K>(entry: K) -> Option<(K, ())> {
    Some((entry, ()))
}

fn instances(words: Wording) -> Verdict {
    let State { instances, incidents, user_tasks, compensations, .. } = words.state;
    let elements = &instances.elements;
    agrees(words, &instances.children, elements, |&key, it| listed((it.value.parent_key()?, key)))?;
    agrees(words, &instances.by_definition, elements, |&key, it| {
        let is_process = it.value.bpmn_element_type == ElementType::Process;
        is_process.then_some(((it.value.process_definition_key, key), ()))
    })?;
    agrees(words, &incidents.by_element, &incidents.incidents, |&key, it| {
        listed((it.owner.key(), key))
    })?;
    agrees(words, &user_tasks.by_element, &user_tasks.tasks, |&key, it| {
        Some((it.owner.key(), key))
    })?;
    let rows = &compensations.subscriptions;
    agrees(words, &compensations.by_scope, rows, |&key, it| listed((it.scope_key, key)))?;
    agrees(words, &compensations.by_throw_event, rows, |&key, it| {
        listed((it.throw_event_instance_key.some()?, key))
    })?;
    agrees(words, &compensations.by_handler, rows, |&key, it| {
        Some((it.handler_instance_key.some()?, key))
    })
}

fn jobs(words: Wording) -> Verdict {
    let jobs = &words.state.jobs;
    agrees(words, &jobs.by_element, &jobs.jobs, |&key, job| Some((job.value.owner.key(), key)))?;
    agrees(words, &jobs.activatable, &jobs.jobs, |&key, job| {
        let entry = (job.value.job_type.clone(), key);
        // Whether an entry names the instance depends on the version of the event that made it.
        let instance = jobs.activatable.get(&entry).copied().flatten();
        let instance = instance.map(|_| job.value.owner.process_instance_key);
        (job.state == JobState::Activatable).then_some((entry, instance))
    })?;
    agrees(words, &jobs.deadlines, &jobs.jobs, |&key, job| match job.state {
        JobState::Activated { deadline_ms } => listed((deadline_ms, key)),
        _ => None,
    })?;
    agrees(words, &jobs.backoffs, &jobs.jobs, |&key, job| match job.state {
        JobState::Backoff { until_ms } => listed((until_ms, key)),
        _ => None,
    })
}

fn subscriptions(words: Wording) -> Verdict {
    let State { timers, conditions, signals, message_starts, .. } = words.state;
    agrees(words, &timers.by_owner, &timers.timers, |&key, it| listed((it.owner.key(), key)))?;
    agrees(words, &timers.due_dates, &timers.timers, |&key, it| listed((it.due_date, key)))?;
    agrees(words, &conditions.by_process_instance, &conditions.subscriptions, |&(_, key), it| {
        listed((it.owner.process_instance_key, it.owner.key(), key))
    })?;
    for (index, rows) in
        [(signals.index(), signals.rows()), (message_starts.index(), message_starts.rows())]
    {
        agrees(words, index, rows, |&(_, key), it| {
            let NameSubscriptionRecord { name, owner, .. } = &**it;
            Some(((name.clone(), key), owner.key()))
        })?;
    }
    let group = &words.state.process_subscriptions;
    agrees(words, &group.by_owner, &group.subscriptions, |&key, it| {
        (!it.is_closing).then(|| ((it.value.owner.key(), key), ()))
    })?;
    agrees(words, &group.pending, &group.subscriptions, |&key, it| {
        (it.is_closing || group.pending.contains(&key)).then_some((key, ()))
    })?;
    let group = &words.state.message_subscriptions;
    agrees(words, &group.free, &group.subscriptions, |&key, it| {
        (!it.is_spent && !group.deliveries.contains(&key)).then(|| (it.free_entry(key), ()))
    })?;
    // Whether a delivery has an entry depends on the version of the event that sent it.
    agrees(words, &group.busy, &group.deliveries, |&key, _| {
        let entry = (group.subscriptions.get(&key)?.value.recipient(), key);
        group.busy.contains(&entry).then_some((entry, ()))
    })
}

fn messages(words: Wording) -> Verdict {
    let group = &words.state.messages;
    agrees(words, &group.deadlines, &group.messages, |&key, it| listed((it.deadline, key)))?;
    agrees(words, &group.by_name, &group.messages, |&key, it| {
        listed((it.message.name.clone(), it.message.correlation_key.clone(), key))
    })?;
    agrees(words, &group.ids, &group.messages, |&key, it| {
        let Message { name, correlation_key, message_id, .. } = &it.message;
        let entry = || ((name.clone(), correlation_key.clone(), message_id.clone()), key);
        (!message_id.is_empty()).then(entry)
    })?;
    agrees(words, &group.lock_holders, &group.locks, |&key: &Key, lock| {
        Some(((lock.bpmn_process_id.clone(), lock.correlation_key.clone()), key))
    })
}

fn definitions(words: Wording) -> Verdict {
    let group = &words.state.definitions;
    let available = |key: &Key| group.is_available(*key).then_some(*key);
    agrees(words, &group.by_version, &group.processes, |key, it| {
        Some(((it.metadata.bpmn_process_id.clone(), it.metadata.version), available(key)?))
    })?;
    agrees(words, &group.by_deployment, &group.processes, |key, it| {
        Some(((it.metadata.bpmn_process_id.clone(), it.metadata.deployment_key), available(key)?))
    })?;
    agrees(words, &group.by_tag, &group.processes, |key, it| {
        let metadata = &it.metadata;
        let tag = metadata.version_tag.clone()?;
        Some(((metadata.bpmn_process_id.clone(), tag, metadata.version), available(key)?))
    })
}
