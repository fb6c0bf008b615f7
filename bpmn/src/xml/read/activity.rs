//! The configuration of tasks, call activities, ad-hoc subprocesses and multi-instance.

use super::extension::{
    Reading, Source, expression, extension_of, optional_expression, output, read_headers, required,
};
use crate::Expression;
use crate::model::{AdHoc, Binding, Call, JobTag, LinkedForm, MultiInstance, Task, UserTask};
use crate::xml::tree::{Element, Namespace};

impl Source<'_, '_> {
    pub(super) fn task(&self) -> Reading<Task> {
        let has_job = self.extension("taskDefinition").is_some();
        let instead_of_job = |name: &str| match (self.extension(name), has_job) {
            (Some(_), true) => {
                Err(format!("it has both a zeebe:{name} and a zeebe:taskDefinition"))
            }
            (None, false) => Err(format!("it has no zeebe:{name} and no zeebe:taskDefinition")),
            (extension, _) => Ok(extension),
        };
        Ok(match self.element.name() {
            "task" => Task::Undefined,
            "manualTask" => Task::Manual,
            "serviceTask" => Task::Job(JobTag::Service, self.job()?),
            "sendTask" => Task::Job(JobTag::Send, self.job()?),
            "scriptTask" => match instead_of_job("script")? {
                Some(script) => Task::Script {
                    expression: expression(script, "expression")?,
                    result_variable: required(script, "resultVariable")?.into(),
                },
                None => Task::Job(JobTag::Script, self.job()?),
            },
            "businessRuleTask" => match instead_of_job("calledDecision")? {
                Some(decision) => Task::Decision {
                    decision_id: expression(decision, "decisionId")?,
                    // Stored logs may hold files with a wrong binding, and must still open.
                    binding: binding(decision).unwrap_or_default(),
                    result_variable: required(decision, "resultVariable")?.into(),
                },
                None => Task::Job(JobTag::BusinessRule, self.job()?),
            },
            "userTask" => Task::User(Box::new(self.user_task()?)),
            "receiveTask" => Task::Receive(self.message(self.element)?),
            other => return Err(format!("Camunda 8 does not support <{other}>")),
        })
    }

    fn user_task(&self) -> Reading<UserTask> {
        let assignment = self.extension("assignmentDefinition");
        let schedule = self.extension("taskSchedule");
        let date =
            |name| optional_expression(schedule, name).map(|it| it.map(Expression::into_instant));
        Ok(UserTask {
            is_native: self.extension("userTask").is_some(),
            assignee: optional_expression(assignment, "assignee")?,
            candidate_users: optional_expression(assignment, "candidateUsers")?,
            candidate_groups: optional_expression(assignment, "candidateGroups")?,
            due_date: date("dueDate")?,
            follow_up_date: date("followUpDate")?,
            priority: optional_expression(self.extension("priorityDefinition"), "priority")?,
            form: self.extension("formDefinition").and_then(linked_form),
            headers: read_headers(self.extension("taskHeaders")),
        })
    }

    pub(super) fn call(&self) -> Reading<Call> {
        let called = self.required_extension("calledElement")?;
        Ok(Call {
            process_id: expression(called, "processId")?,
            binding: binding(called)?,
            propagate_parent_variables: called.flag("propagateAllParentVariables", true),
            propagate_child_variables: called.flag("propagateAllChildVariables", true),
        })
    }

    pub(super) fn ad_hoc(&self) -> Reading<AdHoc> {
        let settings = self.extension("adHoc");
        Ok(AdHoc {
            active_elements: optional_expression(settings, "activeElementsCollection")?,
            completion_condition: self.text_expression(self.element, "completionCondition")?,
            cancel_remaining: self.element.flag("cancelRemainingInstances", true),
            output: output(settings)?,
            job: self.extension("taskDefinition").map(|_| self.job()).transpose()?,
        })
    }

    pub(super) fn multi_instance(&self) -> Reading<Option<Box<MultiInstance>>> {
        let marker = self.element.child(Namespace::Bpmn, "multiInstanceLoopCharacteristics");
        let Some(marker) = marker else { return Ok(None) };
        let settings = extension_of(marker, "loopCharacteristics")
            .ok_or("it is multi-instance but has no zeebe:loopCharacteristics")?;
        Ok(Some(Box::new(MultiInstance {
            is_sequential: marker.flag("isSequential", false),
            input_collection: expression(settings, "inputCollection")?,
            input_element: settings.attribute("inputElement").map(Into::into),
            output: output(Some(settings))?,
            completion_condition: self.text_expression(marker, "completionCondition")?,
        })))
    }
}

/// Stored logs may hold files with a wrong link, and must still open.
fn linked_form(definition: Element<'_>) -> Option<LinkedForm> {
    let id = expression(definition, "formId").ok().filter(|id| !id.source().trim().is_empty())?;
    Some(LinkedForm { id, binding: binding(definition).unwrap_or_default() })
}

fn binding(called: Element<'_>) -> Reading<Binding> {
    match called.attribute("bindingType") {
        None | Some("latest") => Ok(Binding::Latest),
        Some("deployment") => Ok(Binding::Deployment),
        Some("versionTag") => Ok(Binding::VersionTag(required(called, "versionTag")?.into())),
        Some(other) => Err(format!("\"{other}\" is not a bindingType")),
    }
}
