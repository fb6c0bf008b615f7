//! Moves a process instance to another definition.

mod plan;
mod subscriptions;

use twinrun_bpmn::model::{FlowIndex, NodeKind, Task, Trigger};

use self::plan::{MigrationPlan, cannot_migrate, native_task};
use super::modification::process_instance;
use super::{deployment, message};
use crate::context::Context;
use crate::elements::{self, Element, ad_hoc, user_task};
use crate::records::{
    Effect, ElementType, IncidentEvent, IncidentRecord, JobEvent, JobRecord, MessageStartEvent,
    Migration, MigrationEvent, Owner, ProcessInstanceEvent, ProcessInstanceRecord, Rejection,
    Response, Selector, StartLock, UserTaskEvent, UserTaskRecord,
};
use crate::state::{Instances, Phase};
use crate::{Fault, Key};

pub(super) fn migrate(
    context: &mut Context,
    key: Key,
    migration: &Migration,
) -> Result<(), Rejection> {
    let source = process_instance(context, key)?.definition;
    let plan = MigrationPlan::new(context, source, migration)?;

    let mut migrated = Vec::new();
    let mut pending = vec![key];
    while let Some(before) = pending.pop().and_then(|key| Element::load(context, key)) {
        // A called process instance is migrated on its own.
        if before.value.process_instance_key != key {
            continue;
        }
        pending.extend(context.state().instances.children_of(before.key));
        let flows = flows_with_tokens(&context.state().instances, &plan, &before)?;
        let index = plan.active(&before)?;
        let value = ProcessInstanceRecord {
            bpmn_process_id: plan.target.id().clone(),
            version: plan.target.version,
            process_definition_key: plan.target.key,
            element_id: plan.target[index].id.clone(),
            ..before.value.clone()
        };
        let after = Element { key: before.key, value, definition: plan.target.clone(), index };
        let message_names = subscriptions::message_names(context, before.key);
        subscriptions::migrate(context, &plan, &before, &after)?;
        require_at_rest(&context.state().instances, &before)?;
        after.write(context, ProcessInstanceEvent::ElementMigrated);
        migrate_work(context, &after.owner());
        let was_job = before.is(ElementType::UserTask) && native_task(before.node()).is_none();
        if let Some(settings) = native_task(after.node()).filter(|_| was_job)
            && !user_task::make_native(context, &after, settings)
        {
            return Err(cannot_migrate(before.node(), "does not just wait for its job"));
        }
        migrated.push((after, message_names, flows));
    }
    for (element, message_names, _) in &migrated {
        subscriptions::add_new(context, &plan, element, message_names)?;
        if element.is(ElementType::AdHocSubProcess) {
            ad_hoc::renew_element_list(context, element);
        }
    }
    for (scope, _, flows) in migrated.iter().filter(|(.., flows)| !flows.is_empty()) {
        elements::retake_flows(context, scope, flows);
    }
    migrate_start_lock(context, key, &plan)?;
    deployment::forget_if_drained(context, plan.source.key);
    let target = Selector::Key(plan.target.key);
    context
        .event(key, MigrationEvent::Migrated(Box::new(Migration { target, ..migration.clone() })));
    context.respond(Response::Accepted(key));
    Ok(())
}

/// The flows of the target that the tokens at a scope's joins move to.
fn flows_with_tokens(
    instances: &Instances,
    plan: &MigrationPlan,
    scope: &Element,
) -> Result<Vec<FlowIndex>, Rejection> {
    let mut flows = Vec::new();
    for ((_, join, flow), &count) in instances.join_tokens.prefix(scope.key).filter(|it| *it.1 > 0)
    {
        let target = plan.flow_to_join(join, flow)?;
        if flows.contains(&target) {
            return Err(Rejection::invalid_argument(format!(
                "{flow} shares its target with another flow"
            )));
        }
        if count > 1 {
            return Err(cannot_migrate(scope.node(), "holds two tokens on one flow"));
        }
        flows.push(target);
    }
    Ok(flows)
}

/// Queued work names elements of the source definition, so an instance with queued work cannot
/// migrate. Nor can an element that waits only because of a listener, an incident or a job.
fn require_at_rest(instances: &Instances, element: &Element) -> Result<(), Rejection> {
    use NodeKind::{Boundary, Catch, End, Start, Throw};
    let (key, node) = (element.key, element.node());
    let Some(instance) = instances.elements.get(&key) else { return Ok(()) };
    let is_triggered = instance.phase != Phase::Completing
        && instances.triggers.prefix(key).any(|(_, it)| it.effect != Effect::Result);
    let has_queued_token = instances.tokens.prefix(key).next().is_some()
        || instances.bodies.get(&key).is_some_and(|body| body.activated < body.created);
    let passes = matches!(
        node.kind,
        Start { .. }
            | Boundary { .. }
            | Throw(_)
            | End(_)
            | Catch(Trigger::Link(_))
            | NodeKind::Task(Task::Undefined | Task::Manual)
    ) || element.follows_event_gateway();
    if has_queued_token {
        Err(cannot_migrate(node, "holds a token in flight"))
    } else if instance.is_being_cleared() || is_triggered {
        Err(cannot_migrate(node, "is being triggered or terminated"))
    } else if passes && !element.is(ElementType::MultiInstanceBody) {
        Err(cannot_migrate(node, "is of a kind that cannot be migrated"))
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
