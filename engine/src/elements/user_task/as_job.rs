//! User tasks that are jobs, whose details are the job's headers.

use twinrun_bpmn::model::UserTask;
use twinrun_bpmn::{Text, Value, Variables};

use super::details::{DEFAULT_PRIORITY, priority};
use crate::context::Context;
use crate::elements::Element;
use crate::elements::data::expressions::Evaluator;
use crate::elements::lifecycle::jobs;
use crate::records::{JobKind, JobRecord, UserTaskEvent, UserTaskRecord};

const ASSIGNEE: &str = "io.camunda.zeebe:assignee";
const CANDIDATE_USERS: &str = "io.camunda.zeebe:candidateUsers";
const CANDIDATE_GROUPS: &str = "io.camunda.zeebe:candidateGroups";
const DUE_DATE: &str = "io.camunda.zeebe:dueDate";
const FOLLOW_UP_DATE: &str = "io.camunda.zeebe:followUpDate";

/// The job for a task, with a header for each detail that is set.
pub(super) fn job(element: &Element, settings: &UserTask, task: &UserTaskRecord) -> Box<JobRecord> {
    let json = |names: &[Text]| match names {
        [] => Text::default(),
        names => {
            Value::from(Vec::from_iter(names.iter().cloned().map(Value::from))).to_string().into()
        }
    };
    let details = [
        (ASSIGNEE, task.assignee.clone()),
        (CANDIDATE_USERS, json(&task.candidate_users)),
        (CANDIDATE_GROUPS, json(&task.candidate_groups)),
        (DUE_DATE, task.due_date.clone()),
        (FOLLOW_UP_DATE, task.follow_up_date.clone()),
    ];
    let set = details.into_iter().filter(|(_, value)| !value.is_empty());
    let set = set.map(|(name, value)| (Text::new_static(name), value));
    let mut job = jobs::of_type(element, Text::new_static(UserTask::JOB_TYPE));
    job.retries = 1;
    job.custom_headers = settings.headers.iter().cloned().chain(set).collect();
    job
}

/// Replaces the job of a migrated instance with a native task, and says whether it could. It needs
/// an instance that waits for that job, with no incident.
pub(crate) fn make_native(context: &mut Context, element: &Element, settings: &UserTask) -> bool {
    let state = context.state();
    let job = state.jobs.of_element(element.key).map(|(_, job)| &job.value);
    let Some(job) = job.filter(|job| job.job_kind == JobKind::BpmnElement) else { return false };
    if state.incidents.of_element(element.key).next().is_some() {
        return false;
    }
    let header = |name: &str| {
        let found = job.custom_headers.iter().rfind(|(key, _)| key == name);
        found.map(|(_, value)| value.clone()).unwrap_or_default()
    };
    let names = |name| serde_json::from_str(&header(name)).unwrap_or_default();
    let scope = Evaluator::new(context, element.value.flow_scope_key);
    let assignee = settings.assignee.as_ref().and_then(|it| scope.text(it).ok());
    let priority = settings.priority.as_ref().and_then(|it| priority(scope, it).ok());
    let task = Box::new(UserTaskRecord {
        assignee: assignee.unwrap_or_else(|| header(ASSIGNEE)),
        candidate_users: names(CANDIDATE_USERS),
        candidate_groups: names(CANDIDATE_GROUPS),
        due_date: header(DUE_DATE),
        follow_up_date: header(FOLLOW_UP_DATE),
        priority: priority.unwrap_or(DEFAULT_PRIORITY),
        variables: Variables::new(),
        owner: element.owner(),
    });
    jobs::cancel(context, element.key);
    let key = context.next_key();
    context.event(key, UserTaskEvent::Creating(task.clone()));
    context.event(key, UserTaskEvent::Created(task));
    true
}
