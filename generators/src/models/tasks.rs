//! Tasks of every kind.

use twinrun_bpmn::model::{self, Binding, JobDefinition, JobTag, LinkedForm, NodeKind, Task};
use twinrun_bpmn::{Expression, Text};

use super::FORM_ID;
use super::builder::{Builder, OpenEnds, Place};
use super::expressions::feel;
use super::triggers::Name;
use crate::Feature::{self, *};

/// The tasks that only a client can complete, with their usual weights.
const WAITING: [(Feature, usize); 6] = [
    (ServiceTask, 30),
    (UserTask, 12),
    (SendTask, 3),
    (ScriptJob, 2),
    (BusinessRuleJob, 2),
    (UserTaskJob, 3),
];

/// The other tasks.
const OTHERS: [(Feature, usize); 5] =
    [(DecisionTask, 7), (ReceiveTask, 8), (ScriptTask, 10), (ManualTask, 3), (UndefinedTask, 7)];

impl Builder<'_> {
    pub fn task(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let mut names = Vec::new();
        match self.any_task(&mut names) {
            Some(task) => self.activity(place, open_ends, room, NodeKind::Task(task), names),
            None => self.plain_task(place, open_ends),
        }
    }

    /// A task of any kind. A receive task adds its message to `names`.
    pub fn any_task(&mut self, names: &mut Vec<Name>) -> Option<Task> {
        let has_messages = self.choices.allows(MessageEvent);
        let can_decide = self.choices.allows(Decision) || self.choices.has(Incident);
        let kinds: [_; 11] = std::array::from_fn(|place| {
            let (kind, weight) =
                WAITING.get(place).copied().unwrap_or_else(|| OTHERS[place - WAITING.len()]);
            let is_ruled_out =
                kind == ReceiveTask && !has_messages || kind == DecisionTask && !can_decide;
            (kind, if is_ruled_out { 0 } else { weight }, kind)
        });
        match self.choices.featured(&kinds) {
            Some(ReceiveTask) => {
                let name = self.name(MessageEvent);
                names.push(name);
                Some(Task::Receive(self.message(name)))
            }
            Some(ScriptTask) => {
                let (target, expression) = self.assignment();
                let result_variable = if target.contains('.') { "result" } else { target }.into();
                Some(Task::Script { expression, result_variable })
            }
            Some(DecisionTask) => Some(self.decision_task()),
            Some(ManualTask) => Some(Task::Manual),
            Some(UndefinedTask) => Some(Task::Undefined),
            Some(kind) => Some(self.waiting_task_of(kind)),
            None => self.waiting_task(),
        }
    }

    /// A task that only a client can complete, if the subject has any.
    pub fn waiting_task(&mut self) -> Option<Task> {
        let allowed = WAITING.iter().map(|&(kind, _)| kind).find(|&kind| self.choices.allows(kind));
        let kinds = WAITING.map(|(kind, weight)| (kind, weight, kind));
        self.choices.featured(&kinds).or(allowed).map(|kind| self.waiting_task_of(kind))
    }

    pub fn can_wait(&self) -> bool {
        WAITING.iter().any(|&(kind, _)| self.choices.allows(kind))
    }

    fn waiting_task_of(&mut self, kind: Feature) -> Task {
        let tag = match kind {
            UserTask | UserTaskJob => return Task::User(self.user_task(kind == UserTask).into()),
            SendTask => JobTag::Send,
            ScriptJob => JobTag::Script,
            BusinessRuleJob => JobTag::BusinessRule,
            _ => JobTag::Service,
        };
        Task::Job(tag, self.job())
    }

    pub fn job(&mut self) -> JobDefinition {
        let job_type = self.choices.one_of(["work", "work", "mail"]);
        let mut job = self.job_of_type(job_type);
        job.headers = self.headers();
        job
    }

    pub fn job_of_type(&mut self, job_type: &str) -> JobDefinition {
        let retries = self.choices.one_of([1, 2, 5]);
        let retries = self.choices.chance(15).then(|| self.number(retries, true));
        JobDefinition { retries, ..JobDefinition::new(self.text(job_type)) }
    }

    fn headers(&mut self) -> Vec<(Text, Text)> {
        let has_header = self.choices.uses(AwkwardValue, 8);
        has_header.then(|| ("note".into(), "<a & \"b\"> é".into())).into_iter().collect()
    }

    fn user_task(&mut self, is_native: bool) -> model::UserTask {
        let mut task = model::UserTask { is_native, ..model::UserTask::default() };
        if self.choices.chance(40) {
            let assignee = self.choices.one_of(["ann", "bob"]);
            task.assignee = Some(self.text(assignee));
        }
        if self.choices.chance(25) {
            task.candidate_users = Some(self.candidates());
            task.candidate_groups = self.choices.chance(50).then(|| self.candidates());
        }
        if self.choices.chance(20) {
            task.due_date = Some(self.text("2025-02-01T00:00:00Z"));
            task.follow_up_date =
                self.choices.chance(50).then(|| self.text("2025-01-15T12:00:00Z"));
        }
        if is_native && self.choices.chance(20) {
            let priority = self.choices.one_of([0, 75, 100]);
            // A fraction is cut from retries, but is an incident in a priority.
            let has_fraction = self.choices.has(Incident);
            task.priority = Some(self.number(priority, has_fraction));
        }
        // A later version may come without the form that it is bound to, which is an incident.
        if self.choices.has(Incident) && self.choices.uses(Form, 15) {
            let id = self.choices.one_of([FORM_ID, FORM_ID, FORM_ID, "missing"]);
            let binding = if id == FORM_ID { self.binding() } else { Binding::Latest };
            task.form = Some(LinkedForm { id: self.text(id), binding });
        }
        task.headers = self.headers();
        task
    }

    fn candidates(&mut self) -> Expression {
        if self.choices.uses(ComputedAttribute, 30) {
            return self.attribute("=[\"ann\", \"bob\"]");
        }
        feel(self.choices.one_of(["ann", "ann,bob", "ann, bob"]))
    }
}
