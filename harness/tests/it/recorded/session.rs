//! A case that grows by a step at a time, each chosen from what the engine shows.

use std::collections::BTreeMap;

use twinrun::Subject;
use twinrun::builtin::BuiltIn;
use twinrun::driver::Run;
use twinrun_bpmn::{ElementId, Variables};
use twinrun_generators::Case;
use twinrun_generators::case::{Command, Label, Model, Step, Target};
use twinrun_generators::observation::{Active, Instance};
use twinrun_generators::transcript::Reply;
use twinrun_reference::{self as reference, Verdict};

pub struct Session {
    name: String,
    case: Case,
    pub run: Run,
}

impl Session {
    pub fn new(name: &str, models: Vec<Model>) -> Self {
        let case = Case { models, ..Case::default() };
        let mut session = Session { name: name.to_owned(), case, run: Run::default() };
        session.rerun();
        assert!(session.was_accepted(), "{name} is not deployed");
        session
    }

    pub fn take(&mut self, step: impl Into<Step>) {
        self.case.steps.push(step.into());
        self.rerun();
    }

    /// Runs the whole case on the engine, and has the reference model judge it.
    fn rerun(&mut self) {
        let (mut engine, name) = (BuiltIn::new(), &self.name);
        self.run = Run::drive(&mut engine, &self.case, &mut |_, _, _| Ok(())).expect(name);
        assert_eq!((self.run.no_ops, self.run.gave_up()), (0, false), "{name}");
        let verdict =
            reference::judge(&self.case, &self.run.transcript, &engine.declaration().standard);
        assert_eq!(verdict, Verdict::Allowed, "{name}");
    }

    pub fn create(&mut self, label: &str, process: &str, variables: Variables) {
        self.take(Command::Create {
            instance: Label(label.into()),
            process: process.into(),
            version: None,
            variables,
            start_at: Vec::new(),
            await_result: true,
        });
    }

    pub fn complete(&mut self, at: Target, variables: Variables) {
        self.take(Command::CompleteJob { at, variables, result: None });
    }

    pub fn publish(&mut self, name: &str, key: &str, variables: Variables) {
        let (name, key, id) = (name.into(), key.into(), "".into());
        self.take(Command::PublishMessage { name, key, time_to_live_ms: 0, id, variables });
    }

    /// Whether the last command was.
    pub fn was_accepted(&self) -> bool {
        self.run.commands().last().is_some_and(|(_, _, reply)| reply == Some(&Reply::Accepted))
    }

    pub fn instances(&self) -> &[Instance] {
        &self.run.idle().unwrap().instances
    }

    /// The live element instances at every depth.
    pub fn actives(&self) -> Vec<(&Label, &Active)> {
        flatten(self.instances())
    }

    /// A waiting job of this type.
    pub fn job(&self, job_type: &str) -> Option<Target> {
        let has_type =
            |active: &Active| active.job.as_ref().is_some_and(|job| job.job_type == job_type);
        let (label, active) = self.actives().into_iter().find(|(_, active)| has_type(active))?;
        Some(Target {
            instance: label.clone(),
            element: Some(active.element.clone()),
            ..Target::default()
        })
    }

    /// How often each element has completed, in one instance or in all.
    pub fn completions(&self, only: Option<&str>) -> BTreeMap<&ElementId, usize> {
        let mut counts = BTreeMap::new();
        for (label, element) in self.run.observations().flat_map(|(_, seen)| &seen.completed) {
            if only.is_none_or(|only| label.0 == only) {
                *counts.entry(element).or_default() += 1;
            }
        }
        counts
    }

    /// The root variables of an instance that is live or has completed.
    pub fn variables(&self, label: &str) -> Option<&Variables> {
        let live =
            self.instances().iter().map(|instance| (&instance.label, &instance.root.variables));
        let results = self.run.observations().flat_map(|(_, seen)| &seen.results);
        let mut all = live.chain(results.map(|(label, variables)| (label, variables)));
        all.find(|(other, _)| other.0 == label).map(|(_, variables)| variables)
    }
}

pub fn flatten(instances: &[Instance]) -> Vec<(&Label, &Active)> {
    let mut found: Vec<_> =
        instances.iter().map(|instance| (&instance.label, &instance.root)).collect();
    let mut next = 0;
    while let Some(&(label, active)) = found.get(next) {
        found.extend(active.children.iter().map(|child| (label, child)));
        next += 1;
    }
    found
}
