//! A partition's live instances, as the trees that an observation holds.

use twinrun_engine::records::{self, ElementType, JobKind};
use twinrun_engine::state::{self, InstanceView, Subscription};
use twinrun_generators::observation::{
    Active, Awaited, AwaitedEvent, ErrorType, Handle, Incident, Job, JobState, UserTask,
};

/// An element instance with everything below it.
pub(super) fn active(instance: InstanceView) -> Active {
    let is_process = instance.record.bpmn_element_type == ElementType::Process;
    let incidents = instance.incidents().map(|(key, incident)| Incident {
        error_type: error_type(incident.error_type),
        handle: Handle(key.0),
    });
    let awaits = instance
        .subscriptions()
        .map(|(id, subscription)| Awaited { element: id.clone(), event: event(subscription) });
    // A transcript keeps every observation, so spare room in this list would add up.
    let mut children = Vec::with_capacity(instance.children().count());
    children.extend(instance.children().map(active));
    Active {
        element: instance.record.element_id.clone(),
        version: if is_process { instance.record.version } else { 0 },
        variables: instance.local_variables(),
        job: job(instance),
        user_task: user_task(instance),
        incidents: incidents.collect(),
        awaits: awaits.collect(),
        children,
        handle: Handle(instance.key.0),
    }
}

fn job(instance: InstanceView) -> Option<Job> {
    let (key, job, state) = instance.job()?;
    let listener = match job.job_kind {
        JobKind::Listener { event, .. } => Some(event),
        JobKind::BpmnElement | JobKind::AdHocSubProcess => None,
    };
    let state = match state {
        state::JobState::Activatable => JobState::Activatable,
        state::JobState::Activated { deadline_ms } => JobState::Activated { deadline_ms },
        state::JobState::Backoff { until_ms } => JobState::Backoff { until_ms },
        state::JobState::Failed => JobState::Failed,
        state::JobState::ErrorThrown => JobState::ErrorThrown,
    };
    let (job_type, retries) = (job.job_type.clone(), job.retries);
    Some(Job { job_type, listener, state, retries, handle: Handle(key.0) })
}

fn user_task(instance: InstanceView) -> Option<Box<UserTask>> {
    let (key, task, transition) = instance.user_task()?;
    Some(Box::new(UserTask {
        transition,
        assignee: task.assignee.clone(),
        candidate_users: task.candidate_users.clone(),
        candidate_groups: task.candidate_groups.clone(),
        due_date: task.due_date.clone(),
        follow_up_date: task.follow_up_date.clone(),
        priority: task.priority,
        handle: Handle(key.0),
    }))
}

fn event(subscription: Subscription) -> AwaitedEvent {
    match subscription {
        Subscription::Timer(due_ms) => AwaitedEvent::Timer { due_ms },
        Subscription::Message(name, key) => {
            AwaitedEvent::Message { name: name.clone(), key: key.clone() }
        }
        Subscription::Signal(name) => AwaitedEvent::Signal { name: name.clone() },
        Subscription::Condition => AwaitedEvent::Condition,
    }
}

fn error_type(error_type: records::ErrorType) -> ErrorType {
    use records::ErrorType as Engine;
    match error_type {
        Engine::JobNoRetries => ErrorType::JobNoRetries,
        Engine::ExecutionListenerNoRetries => ErrorType::ExecutionListenerNoRetries,
        Engine::TaskListenerNoRetries => ErrorType::TaskListenerNoRetries,
        Engine::AdHocSubProcessNoRetries => ErrorType::AdHocSubProcessNoRetries,
        Engine::IoMappingError => ErrorType::IoMappingError,
        Engine::ConditionError => ErrorType::ConditionError,
        Engine::ExtractValueError => ErrorType::ExtractValueError,
        Engine::CalledElementError => ErrorType::CalledElementError,
        Engine::CalledDecisionError => ErrorType::CalledDecisionError,
        Engine::DecisionEvaluationError => ErrorType::DecisionEvaluationError,
        Engine::FormNotFound => ErrorType::FormNotFound,
        Engine::UnhandledErrorEvent => ErrorType::UnhandledErrorEvent,
        Engine::MessageSizeExceeded => ErrorType::MessageSizeExceeded,
    }
}
