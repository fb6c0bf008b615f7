//! The steps of one run as instructions of Camunda Process Test.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use twinrun_bpmn::model::{NodeKind, Task, TimerKind, Trigger};
use twinrun_bpmn::{ElementId, Text, Value};
use twinrun_reference::case::{Action, Command, JobResult, START_MS, Target};
use twinrun_reference::observation::{Active, Observation};

use crate::moves::{place_of, view};
use crate::run::Run;
use crate::user_models::assumed::result_name;
use crate::user_models::decision::CalledDecision;
use crate::user_models::graph::{Graph, Place};
use crate::user_models::uses::names_read;
use crate::user_models::{Group, Resource};

pub(super) struct Script<'a> {
    group: &'a Group,
    graph: &'a Graph,
    /// The tasks that call an assumed decision.
    assumed_decisions: Vec<(Place, &'a CalledDecision)>,
    /// What stands in for each assumed process or decision. A test can give each only one result.
    mocks: BTreeMap<Text, Json>,
    steps: Vec<Json>,
    /// What must hold after the last step.
    assertions: Vec<Json>,
    /// The process that was started.
    process: Option<ElementId>,
    before: Observation,
}

fn selector(process: &ElementId) -> Json {
    json!({"processDefinitionId": process})
}

fn elements_are(state: &str, process: &ElementId, elements: BTreeSet<&ElementId>) -> Option<Json> {
    let selectors: Vec<_> = elements.into_iter().map(|id| json!({"elementId": id})).collect();
    (!selectors.is_empty()).then(|| {
        json!({"type": "ASSERT_ELEMENT_INSTANCES", "processInstanceSelector": selector(process),
            "elementSelectors": selectors, "state": state})
    })
}

/// Whether what happens depends on the date, and not only on how much time passes.
fn reads_the_date(graph: &Graph, place: Place) -> bool {
    let mut syntaxes = graph.expressions(place).filter_map(|expression| expression.syntax());
    let trigger = graph.node(place).trigger();
    matches!(trigger, Some(Trigger::Timer(timer)) if timer.kind != TimerKind::Duration)
        || syntaxes.any(|it| it.mentions("now") || it.mentions("today"))
}

impl<'a> Script<'a> {
    pub fn new(group: &'a Group, graph: &'a Graph) -> Self {
        let (mocks, steps, assertions, process, before) = Default::default();
        let called = graph.places().filter_map(|task| Some((task, graph.decision(task)?)));
        let assumed_decisions = called.filter(|(_, decision)| decision.is_assumed()).collect();
        Script { group, graph, assumed_decisions, mocks, steps, assertions, process, before }
    }

    pub fn instructions(&self) -> Vec<Json> {
        let start =
            jiff::Timestamp::from_millisecond(START_MS).expect("the clock starts at a date");
        let needs_clock = self.graph.places().any(|place| reads_the_date(self.graph, place));
        let clock = needs_clock.then(|| json!({"type": "SET_TIME", "time": start.to_string()}));
        // A call that the test leaves waiting still needs its process to be deployed.
        let unmocked = self.assumed(Resource::Process).filter(|id| !self.mocks.contains_key(*id));
        let unmocked =
            unmocked.map(|id| json!({"type": "MOCK_CHILD_PROCESS", "processDefinitionId": id}));
        let rest = self.mocks.values().chain(&self.steps).chain(&self.assertions).cloned();
        clock.into_iter().chain(unmocked).chain(rest).collect()
    }

    fn assumed(&self, wanted: Resource) -> impl Iterator<Item = &'a Text> + use<'a> {
        self.group.assumed.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, id)| id)
    }

    /// Adds the run's last action. Says no, and adds nothing, if a test cannot take that step.
    pub fn add_step(&mut self, run: &Run) -> bool {
        let started = run.observation.instances.first().map(|it| &it.root.element);
        let process =
            self.process.as_ref().or(started).or(run.history.last().map(|(_, id)| id)).cloned();
        let is_sound = !run.has_incident() && run.observation.instances.len() <= 1;
        let Some((process, action)) = process.zip(run.actions.last()).filter(|_| is_sound) else {
            return false;
        };
        let Some(steps) = self.steps_of(action) else { return false };
        if !self.mock_decisions(run) {
            return false;
        }
        self.steps.extend(steps);
        (self.before, self.process) = (run.observation.clone(), Some(process));
        true
    }

    /// Ends the test with what must hold after this run, which has just the steps that were added.
    pub fn assert_outcome(&mut self, run: &Run) {
        let Some(process) = self.process.clone() else { return };
        let nodes =
            &self.graph.processes().find(|it| *it.id() == process).expect("it was deployed").nodes
                [1..];
        let completed = nodes.iter().filter(|it| !it.is_implied && run.laps.contains_key(&it.id));
        let mut assertions = Vec::from_iter(elements_are(
            "IS_COMPLETED",
            &process,
            completed.map(|it| &it.id).collect(),
        ));
        // A mock completes at once, so the instance gets further than the run has.
        if !self.awaits_a_mock() {
            assertions.extend(self.waits());
            let state =
                if run.observation.instances.is_empty() { "IS_COMPLETED" } else { "IS_ACTIVE" };
            assertions.push(json!({"type": "ASSERT_PROCESS_INSTANCE", "processInstanceSelector": selector(&process),
                "state": state, "hasActiveIncidents": false}));
        }
        self.assertions = assertions;
    }

    fn is_assumed(&self, process: &ElementId) -> bool {
        self.assumed(Resource::Process).any(|id| *id == process.0)
    }

    fn awaits_a_mock(&self) -> bool {
        view(self.graph, &self.before).all.iter().any(|live| self.is_assumed(live.process.id()))
    }

    /// Assertions of where each process waits. A test needs them before it sends an event.
    fn waits(&self) -> Vec<Json> {
        let view = view(self.graph, &self.before);
        let mut by_process = BTreeMap::<_, BTreeSet<_>>::new();
        for live in
            view.all.iter().filter(|live| live.active.children.is_empty() && !live.is_process())
        {
            by_process.entry(live.process.id()).or_default().insert(&live.active.element);
        }
        by_process
            .into_iter()
            .filter_map(|(process, all)| elements_are("IS_ACTIVE", process, all))
            .collect()
    }

    /// Mocks each assumed decision that has been called. A result that is read must be an object.
    fn mock_decisions(&mut self, run: &Run) -> bool {
        for &(task, decision) in &self.assumed_decisions {
            if !run.has_reached(self.graph, task) {
                continue;
            }
            let name = result_name(&decision.id);
            let sent =
                run.actions.iter().filter_map(|it| it.clone().variables_mut()?.remove(&name));
            let is_read = matches!(&self.graph.node(task).kind, NodeKind::Task(Task::Decision { result_variable, .. })
                if self.group.models.iter().flat_map(names_read).any(|name| name == *result_variable));
            let mut sent = sent.filter(|_| is_read);
            let result = sent.next().unwrap_or_default();
            if !matches!(result, Value::Object(_) | Value::Null)
                || sent.any(|other| other != result)
            {
                return false;
            }
            let variables = if result == Value::Null { json!({}) } else { json!(result) };
            let mock = json!({"type": "MOCK_DMN_DECISION", "decisionDefinitionId": decision.id, "variables": variables});
            self.mocks.insert(decision.id.clone(), mock);
        }
        true
    }

    /// The node and the instance that a step acts on.
    fn target(&self, target: &Target) -> Option<(Place, Active)> {
        let view = view(self.graph, &self.before);
        let mut named =
            view.all.iter().filter(|live| Some(&live.active.element) == target.element.as_ref());
        let live =
            named.find(|live| live.active.job.is_some() || live.active.user_task.is_some())?;
        Some((place_of(self.graph, live), live.active.clone()))
    }

    fn steps_of(&mut self, action: &Action) -> Option<Vec<Json>> {
        if let Action::Client(Command::CompleteJob { at, variables, .. }) = action
            && let Some(process) =
                self.target(at).map(|(place, _)| self.graph.process(place.process).id())
            && self.is_assumed(process)
        {
            let mock = json!({"type": "MOCK_CHILD_PROCESS", "processDefinitionId": process, "variables": variables});
            return (*self.mocks.entry(process.0.clone()).or_insert(mock.clone()) == mock)
                .then(Vec::new);
        } else if self.awaits_a_mock() {
            return None;
        }
        let event =
            |instruction: Json| Some(self.waits().into_iter().chain([instruction]).collect());
        let command = match action {
            Action::Advance { ms } => {
                let duration = jiff::SignedDuration::from_millis(*ms).to_string();
                return event(json!({"type": "INCREASE_TIME", "duration": duration}));
            }
            Action::Client(command) => command,
            Action::Schedule(_) => return None,
        };
        Some(vec![match command {
            Command::Create { process, variables, .. } => {
                json!({"type": "CREATE_PROCESS_INSTANCE", "processDefinitionSelector": selector(process), "variables": variables})
            }
            Command::PublishMessage { name, key, variables, .. } => {
                return event(
                    json!({"type": "PUBLISH_MESSAGE", "name": name, "correlationKey": key, "variables": variables}),
                );
            }
            Command::BroadcastSignal { name, variables } => {
                return event(
                    json!({"type": "BROADCAST_SIGNAL", "signalName": name, "variables": variables}),
                );
            }
            Command::EvaluateConditions { variables } => {
                json!({"type": "EVALUATE_CONDITIONAL_START_EVENT", "variables": variables})
            }
            Command::SetVariables { variables, local: false, .. } => {
                let process = selector(self.process.as_ref()?);
                return event(
                    json!({"type": "UPDATE_VARIABLES", "processInstanceSelector": process, "variables": variables}),
                );
            }
            Command::CompleteUserTask { at, variables } => {
                json!({"type": "COMPLETE_USER_TASK", "userTaskSelector": {"elementId": at.element}, "variables": variables})
            }
            Command::ThrowError { at, code, variables } => {
                json!({"type": "THROW_BPMN_ERROR_FROM_JOB", "jobSelector": self.job(at)?, "errorCode": code, "variables": variables})
            }
            Command::CompleteJob { at, variables, result } => {
                let ((place, active), job) = (self.target(at)?, self.job(at)?);
                let is_task_listener = active.job?.listener.is_some_and(|it| it.is_for_user_task())
                    && matches!(self.graph.node(place).kind, NodeKind::Task(Task::User(_)));
                match result.as_deref() {
                    Some(JobResult::AdHoc(result)) => {
                        let elements = Vec::from_iter(
                            result.activate.iter().map(|id| json!({"elementId": id})),
                        );
                        json!({"type": "COMPLETE_JOB_AD_HOC_SUB_PROCESS", "jobSelector": job, "variables": variables,
                            "activateElements": elements, "completionConditionFulfilled": result.complete,
                            "cancelRemainingInstances": result.cancel_remaining})
                    }
                    Some(_) => return None,
                    None if is_task_listener => {
                        json!({"type": "COMPLETE_JOB_USER_TASK_LISTENER", "jobSelector": job})
                    }
                    None => {
                        json!({"type": "COMPLETE_JOB", "jobSelector": job, "variables": variables})
                    }
                }
            }
            _ => return None,
        }])
    }

    fn job(&self, at: &Target) -> Option<Json> {
        let (_, active) = self.target(at)?;
        Some(json!({"elementId": active.element, "jobType": active.job?.job_type}))
    }
}
