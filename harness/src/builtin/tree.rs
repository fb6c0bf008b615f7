//! A partition's live instances, as the trees that an observation holds.

use twinrun_bpmn::ElementId;
use twinrun_engine::Key;
use twinrun_engine::records::{self, ElementType, JobKind};
use twinrun_engine::state::{self, ElementInstance, NameSubscriptions, State};
use twinrun_generators::observation::{
    Active, Awaited, AwaitedEvent, ErrorType, Handle, Incident, Job, JobState, UserTask,
};

/// The root process instances.
pub(super) fn roots(state: &State) -> impl Iterator<Item = Active> {
    state.instances.by_definition.iter().filter_map(|(&(_, key), _)| root(state, key))
}

/// The root process instance with this key.
pub(super) fn root(state: &State, key: Key) -> Option<Active> {
    let instance = state.instances.elements.get(&key)?;
    instance.value.parent_key().is_none().then(|| active(state, key, instance))
}

fn active(state: &State, key: Key, instance: &ElementInstance) -> Active {
    let value = &instance.value;
    let is_process = value.bpmn_element_type == ElementType::Process;
    let child = |key| Some(active(state, key, state.instances.elements.get(&key)?));
    let incidents = state.incidents.of_element(key).map(|(key, incident)| Incident {
        error_type: error_type(incident.error_type),
        handle: Handle(key.0),
    });
    // A transcript keeps every observation, so spare room in this list would add up.
    let mut children = Vec::with_capacity(state.instances.children_of(key).count());
    children.extend(state.instances.children_of(key).filter_map(child));
    Active {
        element: value.element_id.clone(),
        version: if is_process { value.version } else { 0 },
        variables: state.variables.locals(key),
        job: state.jobs.of_element(key).map(|(key, row)| job(key, row)),
        user_task: user_task(state, key),
        incidents: incidents.collect(),
        awaits: awaits(state, key),
        children,
        handle: Handle(key.0),
    }
}

fn job(key: Key, job: &state::Job) -> Job {
    let listener = match job.value.job_kind {
        JobKind::Listener { event, .. } => Some(event),
        JobKind::BpmnElement | JobKind::AdHocSubProcess => None,
    };
    let state = match job.state {
        state::JobState::Activatable => JobState::Activatable,
        state::JobState::Activated { deadline_ms } => JobState::Activated { deadline_ms },
        state::JobState::Backoff { until_ms } => JobState::Backoff { until_ms },
        state::JobState::Failed => JobState::Failed,
        state::JobState::ErrorThrown => JobState::ErrorThrown,
    };
    let (job_type, retries) = (job.value.job_type.clone(), job.value.retries);
    Job { job_type, listener, state, retries, handle: Handle(key.0) }
}

fn user_task(state: &State, element_key: Key) -> Option<Box<UserTask>> {
    let (key, task) = state.user_tasks.of_element(element_key)?;
    Some(Box::new(UserTask {
        transition: state.user_tasks.transitions.get(&key).map(|transition| transition.event),
        assignee: task.assignee.clone(),
        candidate_users: task.candidate_users.clone(),
        candidate_groups: task.candidate_groups.clone(),
        due_date: task.due_date.clone(),
        follow_up_date: task.follow_up_date.clone(),
        priority: task.priority,
        handle: Handle(key.0),
    }))
}

fn awaits(state: &State, key: Key) -> Vec<Awaited> {
    let mut awaits = Vec::new();
    let mut add = |id: &ElementId, event| awaits.push(Awaited { element: id.clone(), event });
    for (_, timer) in state.timers.of_owner(key) {
        add(&timer.target_element_id, AwaitedEvent::Timer { due_ms: timer.due_date });
    }
    for (_, message) in state.process_subscriptions.of_owner(key) {
        let (name, key) = (message.message_name.clone(), message.correlation_key.clone());
        add(&message.catch_event_id, AwaitedEvent::Message { name, key });
    }
    for (_, signal) in state.signals.of_owner(key) {
        add(&signal.catch_event_id, AwaitedEvent::Signal { name: signal.name.clone() });
    }
    for (_, condition) in state.conditions.of_owner(key) {
        add(&condition.catch_event_id, AwaitedEvent::Condition);
    }
    awaits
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
        Engine::UnhandledErrorEvent => ErrorType::UnhandledErrorEvent,
        Engine::MessageSizeExceeded => ErrorType::MessageSizeExceeded,
    }
}
