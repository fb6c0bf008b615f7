//! `orphan`: whatever a row belongs to exists, and is what the row says it is.

use std::fmt::Debug;

use twinrun_engine::Key;
use twinrun_engine::records::{ElementType, Owner, ProcessInstanceRecord};
use twinrun_engine::state::{Cell, State, Table};

use super::{Verdict, broken, name_of};

pub(super) fn check(state: &State) -> Verdict {
    instances(state)?;
    work(state)?;
    subscriptions(state)?;
    messages(state)?;
    definitions(state)
}

fn belong<K: Cell + Ord, V: Cell>(
    state: &State,
    rows: &Table<K, V>,
    has_owner: impl Fn(&K, &V) -> bool,
) -> Verdict {
    match rows.iter().find(|(key, row)| !has_owner(key, row)) {
        Some(row) => orphaned(name_of(state, rows), &row),
        None => Ok(()),
    }
}

fn orphaned(family: &str, row: &dyn Debug) -> Verdict {
    let headline = format!("a row of {family} belongs to something that is gone or has changed");
    Err(broken(format!("orphan-{family}"), headline, row))
}

fn element(state: &State, key: Key) -> Option<&ProcessInstanceRecord> {
    state.instances.elements.get(&key).map(|instance| &instance.value)
}

fn is_live(state: &State, key: Key) -> bool {
    state.instances.elements.contains(&key)
}

fn is_a(state: &State, key: Key, kind: ElementType) -> bool {
    element(state, key).is_some_and(|value| value.bpmn_element_type == kind)
}

fn lies_in(state: &State, key: Key, process_instance_key: Key) -> bool {
    element(state, key).is_some_and(|value| value.process_instance_key == process_instance_key)
}

/// Whether the owner is a live element instance, or for a start event a newest definition.
fn exists(state: &State, owner: &Owner) -> bool {
    match owner.element_instance_key.some() {
        Some(key) => element(state, key).is_some_and(|value| value.owner(key) == *owner),
        None => {
            state.definitions.newest(&owner.bpmn_process_id) == Some(owner.process_definition_key)
        }
    }
}

/// Whether an instance agrees with its scope, or a process instance with its definition and caller.
fn is_placed(state: &State, key: Key, value: &ProcessInstanceRecord) -> bool {
    fn shared(it: &ProcessInstanceRecord) -> impl PartialEq {
        let caller = (it.parent_process_instance_key, it.parent_element_instance_key);
        (
            it.process_instance_key,
            it.process_definition_key,
            &it.bpmn_process_id,
            it.version,
            caller,
        )
    }
    if value.bpmn_element_type != ElementType::Process {
        return element(state, value.flow_scope_key)
            .is_some_and(|scope| shared(scope) == shared(value));
    }
    let is_defined =
        state.definitions.processes.get(&value.process_definition_key).is_some_and(|it| {
            it.metadata.bpmn_process_id == value.bpmn_process_id
                && it.metadata.version == value.version
        });
    let is_called_rightly = value.parent_element_instance_key.some().is_none_or(|caller| {
        is_a(state, caller, ElementType::CallActivity)
            && lies_in(state, caller, value.parent_process_instance_key)
    });
    is_defined && is_called_rightly && value.process_instance_key == key
}

fn instances(state: &State) -> Verdict {
    let (group, variables) = (&state.instances, &state.variables);
    belong(state, &group.elements, |&key, it| is_placed(state, key, &it.value))?;
    belong(state, &group.tokens, |&(scope, key), _| is_live(state, scope) && !is_live(state, key))?;
    belong(state, &group.join_tokens, |(scope, ..), _| is_live(state, *scope))?;
    belong(state, &group.joins, |(scope, ..), _| is_live(state, *scope))?;
    // The events on a multi-instance activity are its body's.
    belong(state, &group.interrupting_events, |key, _| {
        group.elements.get(key).is_some_and(|it| !group.bodies.contains(&it.value.flow_scope_key))
    })?;
    belong(state, &group.triggers, |&(key, _), it| lies_in(state, key, it.process_instance_key))?;
    belong(state, &group.bodies, |&key, _| {
        is_a(state, key, ElementType::MultiInstanceBody) && group.input_collections.contains(&key)
    })?;
    belong(state, &group.input_collections, |key, _| group.bodies.contains(key))?;
    belong(state, &group.ad_hoc_workers, |&key, _| is_a(state, key, ElementType::AdHocSubProcess))?;
    belong(state, &variables.values, |(scope, _), _| is_live(state, *scope))?;
    belong(state, &variables.items, |(scope, name, _), _| {
        variables.values.contains(&(*scope, name.clone()))
    })
}

fn work(state: &State) -> Verdict {
    let State { jobs, incidents, user_tasks, .. } = state;
    belong(state, &jobs.jobs, |_, job| exists(state, &job.value.owner))?;
    belong(state, &incidents.incidents, |_, it| {
        let is_its_job = |key| jobs.jobs.get(&key).is_some_and(|job| job.value.owner == it.owner);
        exists(state, &it.owner) && it.job_key.some().is_none_or(is_its_job)
    })?;
    belong(state, &user_tasks.tasks, |_, task| exists(state, &task.owner))?;
    belong(state, &user_tasks.transitions, |key, it| {
        user_tasks.tasks.get(key).is_some_and(|task| task.owner == it.intended.owner)
    })?;
    belong(state, &state.compensations.subscriptions, |_, it| {
        let is_near = |key| lies_in(state, key, it.process_instance_key);
        is_near(it.scope_key) && it.throw_event_instance_key.some().is_none_or(is_near)
    })
}

fn subscriptions(state: &State) -> Verdict {
    let is_under = |key: Key, owner: &Owner| key == owner.key() && exists(state, owner);
    belong(state, &state.timers.timers, |_, it| exists(state, &it.owner))?;
    belong(state, &state.conditions.subscriptions, |&(key, _), it| is_under(key, &it.owner))?;
    for rows in [&state.signals.by_owner, &state.message_starts.by_owner] {
        belong(state, rows, |&(key, _), it| is_under(key, &it.owner))?;
    }
    let rows = &state.process_subscriptions.subscriptions;
    belong(state, rows, |_, it| it.is_closing || exists(state, &it.value.owner))
}

fn messages(state: &State) -> Verdict {
    let (messages, group) = (&state.messages, &state.message_subscriptions);
    belong(state, &messages.correlated, |(key, _), _| messages.messages.contains(key))?;
    belong(state, &messages.locks, |&key, lock| {
        let holder = element(state, key).filter(|_| lock.process_instance_key == key);
        holder.is_some_and(|holder| holder.element_id == lock.bpmn_process_id)
    })?;
    belong(state, &group.deliveries, |key, it| {
        let is_reserved = !messages.messages.contains(&it.message_key)
            || messages.has_reached(it.message_key, &it.bpmn_process_id);
        let subscription = group.subscriptions.get(key);
        is_reserved && subscription.is_some_and(|row| row.deliveries == it.number && !row.is_spent)
    })
}

fn definitions(state: &State) -> Verdict {
    let State { definitions, distributions, .. } = state;
    belong(state, &definitions.awaited, |&key, _| is_a(state, key, ElementType::Process))?;
    belong(state, &definitions.processes, |&key, it| {
        let highest = definitions.highest_versions.get(&it.metadata.bpmn_process_id);
        let has_instance = || state.instances.by_definition.prefix(key).next().is_some();
        highest >= Some(&it.metadata.version) && (definitions.is_available(key) || has_instance())
    })?;
    belong(state, &distributions.queued, |(channel, key), _| {
        distributions.records.get(key).is_some_and(|work| work.queue() == channel.queue)
    })?;
    belong(state, &distributions.records, |key, _| {
        distributions.queued.iter().any(|((_, queued), _)| queued == key)
    })
}
