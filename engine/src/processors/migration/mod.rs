//! Moves a process instance to another definition.

mod plan;
mod subscriptions;

use twinrun_bpmn::model::{NodeKind, Thrown};

use self::plan::{MigrationPlan, cannot_migrate};
use super::modification::process_instance;
use super::{deployment, message};
use crate::context::Context;
use crate::elements::{self, Element};
use crate::records::{
    Effect, IncidentEvent, IncidentRecord, JobEvent, JobRecord, MessageStartEvent, Migration,
    MigrationEvent, Owner, ProcessInstanceEvent, ProcessInstanceRecord, Rejection, Response,
    Selector, StartLock, UserTaskEvent, UserTaskRecord,
};
use crate::state::{Instances, Interruption, Phase};
use crate::{Fault, Key};

pub(super) fn migrate(
    context: &mut Context,
    key: Key,
    migration: &Migration,
) -> Result<(), Rejection> {
    let source = process_instance(context, key)?.definition;
    let target = context.select_definition(&migration.target)?;
    let plan = MigrationPlan::new(source, target, &migration.mappings)?;

    let mut migrated = Vec::new();
    let mut pending = vec![key];
    while let Some(element) = pending.pop().and_then(|key| Element::load(context, key)) {
        // A called process instance is migrated on its own.
        if element.value.process_instance_key != key {
            continue;
        }
        pending.extend(context.state().instances.children_of(element.key));
        let target = plan.active(element.index)?;
        let value = ProcessInstanceRecord {
            bpmn_process_id: plan.target.id().clone(),
            version: plan.target.version,
            process_definition_key: plan.target.key,
            element_id: plan.target[target].id.clone(),
            ..element.value.clone()
        };
        let owner = value.owner(element.key);
        let kept = subscriptions::migrate(context, &plan, target, &owner)?;
        require_at_rest(&context.state().instances, &element)?;
        context.event(element.key, ProcessInstanceEvent::ElementMigrated(value));
        migrate_work(context, &owner);
        migrated.push((element.key, kept));
    }
    for (key, kept) in migrated {
        let instance = context.state().instances.elements.get(&key);
        if instance.is_some_and(|instance| instance.phase == Phase::Activated)
            && let Some(element) = Element::load(context, key)
        {
            elements::subscribe_missing(context, &element, &|id| kept.contains(id))
                .map_err(|failure| Rejection::invalid_state(failure.message.to_string()))?;
        }
    }
    migrate_start_lock(context, key, &plan)?;
    deployment::forget_if_drained(context, plan.source.key);
    let target = Selector::Key(plan.target.key);
    context
        .event(key, MigrationEvent::Migrated(Box::new(Migration { target, ..migration.clone() })));
    context.respond(Response::Accepted(key));
    Ok(())
}

/// Queued work names elements of the source definition, so an instance with queued work cannot
/// migrate.
fn require_at_rest(instances: &Instances, element: &Element) -> Result<(), Rejection> {
    let (key, node) = (element.key, element.node());
    let is_stopping = instances.elements.get(&key).is_some_and(|instance| {
        instance.phase == Phase::Terminating
            || instance.interruption == Some(Interruption::Clearing)
    });
    let is_triggered = instances.triggers.prefix(key).any(|(_, it)| it.effect != Effect::Result);
    let compensates = matches!(
        node.kind,
        NodeKind::Throw(Thrown::Compensation(_)) | NodeKind::End(Thrown::Compensation(_))
    );
    if instances.has_tokens(key) {
        Err(cannot_migrate(node, "holds a token, in flight or at a join"))
    } else if is_stopping || is_triggered {
        Err(cannot_migrate(node, "is being triggered or terminated"))
    } else if compensates || node.is_for_compensation {
        Err(cannot_migrate(node, "is compensating"))
    } else {
        Ok(())
    }
}

/// Moves an element instance's job, user task and incidents to the target definition.
fn migrate_work(context: &mut Context, owner: &Owner) {
    if let Some((key, job)) = context.state().jobs.of_element(owner.key()) {
        let job = JobRecord { owner: owner.clone(), ..(*job.value).clone() };
        context.event(key, JobEvent::Migrated(Box::new(job)));
    }
    if let Some((key, task)) = context.state().user_tasks.of_element(owner.key()) {
        let task = UserTaskRecord { owner: owner.clone(), ..task.clone() };
        context.event(key, UserTaskEvent::Migrated(Box::new(task)));
    }
    let incidents = context.state().incidents.of_element(owner.key());
    let incidents =
        incidents.map(|(key, it)| (key, IncidentRecord { owner: owner.clone(), ..it.clone() }));
    for (key, incident) in incidents.collect::<Vec<_>>() {
        context.event(key, IncidentEvent::Migrated(Box::new(incident)));
    }
}

fn migrate_start_lock(
    context: &mut Context,
    key: Key,
    plan: &MigrationPlan,
) -> Result<(), Rejection> {
    let (messages, id) = (&context.state().messages, plan.target.id());
    let moves = |lock: &&StartLock| {
        lock.bpmn_process_id != *id && !context.fault(Fault::MigrationKeepsOldStartLock)
    };
    let Some(old) = messages.locks.get(&key).filter(moves).cloned() else { return Ok(()) };
    if messages.lock_holder(id, &old.correlation_key).is_some() {
        let reason = format!("a message with the same key has started another instance of {id}");
        return Err(Rejection::invalid_state(reason));
    }
    let new = StartLock { bpmn_process_id: id.clone(), ..old.clone() };
    context.event(key, MessageStartEvent::LockMigrated(new));
    message::start_next(context, &old);
    Ok(())
}
