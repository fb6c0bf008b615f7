//! Each rule of the check `guarantees`, on an engine that is spoiled so as to break it.

use serde_json::json;
use twinrun::builtin::BuiltIn;
use twinrun::subject::{Declaration, Pace, Progress, Ticket};
use twinrun::{Halt, Harness, Subject};
use twinrun_core::Tally;
use twinrun_core::search::{Focus, Search};
use twinrun_generators::case::{Command, Model, START_MS, Settings};
use twinrun_generators::observation::{Handle, JobState, Observation};
use twinrun_generators::transcript::Reply;
use twinrun_generators::{Case, Features};

const MODEL: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
    xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">
  <process id="p" isExecutable="true">
    <startEvent id="start"/>
    <serviceTask id="task">
      <extensionElements><zeebe:taskDefinition type="work"/></extensionElements>
    </serviceTask>
    <boundaryEvent id="mail" attachedToRef="task" cancelActivity="false">
      <messageEventDefinition messageRef="m"/>
    </boundaryEvent>
    <boundaryEvent id="alarm" attachedToRef="task" cancelActivity="false">
      <timerEventDefinition><timeDuration>PT1M</timeDuration></timerEventDefinition>
    </boundaryEvent>
    <endEvent id="end"/>
    <sequenceFlow id="to_task" sourceRef="start" targetRef="task"/>
    <sequenceFlow id="to_end" sourceRef="task" targetRef="end"/>
  </process>
  <message id="m" name="m">
    <extensionElements><zeebe:subscription correlationKey="=1"/></extensionElements>
  </message>
</definitions>"#;

#[derive(Clone, Copy)]
enum Flaw {
    None,
    MisroutesMessages,
    StopsTheClock,
    /// It accepts the completion of a job, and does something harmless instead.
    IgnoresCompletions,
    /// It holds a job for an hour, and shows the deadline that the worker asked for.
    KeepsJobs,
    /// It hands out each job twice.
    DoublesJobs,
    /// It shows each completion of this element so many times.
    Completes(&'static str, usize),
}

struct Spoiled(BuiltIn, Flaw);

impl Subject for Spoiled {
    fn declaration(&self) -> Declaration {
        let standard = self.0.declaration().standard;
        Declaration { standard, ..Declaration::new("spoiled", Features::without_schedules()) }
    }

    fn reset(&mut self, settings: &Settings) -> Result<(), Halt> {
        self.0.reset(settings)
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        mut command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        match (self.1, &mut command) {
            (Flaw::MisroutesMessages, Command::PublishMessage { key, .. }) => *key = "2".into(),
            (Flaw::KeepsJobs, Command::ActivateJobs { timeout_ms, .. }) => *timeout_ms = 3_600_000,
            (Flaw::IgnoresCompletions, &mut Command::CompleteJob { at, .. }) => {
                command = Command::UpdateJob { at, retries: Some(3), timeout_ms: None };
            }
            _ => {}
        }
        self.0.submit(ticket, command, models)
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        if matches!(self.1, Flaw::StopsTheClock) { Ok(()) } else { self.0.set_clock(now_ms) }
    }

    fn run(&mut self, pace: Pace) -> Result<Progress, Halt> {
        let mut progress = self.0.run(pace)?;
        for (_, reply) in &mut progress.replies {
            if let (Flaw::DoublesJobs, Reply::Jobs(jobs)) = (self.1, reply) {
                jobs.extend_from_within(..);
            }
        }
        Ok(progress)
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        let mut observation = self.0.observe()?;
        if let Flaw::Completes(element, times) = self.1 {
            let entries = observation.completed.into_iter().flat_map(|entry| {
                let times = if entry.1.as_str() == element { times } else { 1 };
                std::iter::repeat_n(entry, times)
            });
            observation.completed = entries.collect();
        }
        for task in observation.instances.iter_mut().flat_map(|it| &mut it.root.children) {
            let state = task.job.as_mut().map(|job| &mut job.state);
            if let (Flaw::KeepsJobs, Some(JobState::Activated { deadline_ms })) = (self.1, state) {
                *deadline_ms = START_MS + 1_000;
            }
        }
        Ok(observation)
    }
}

fn broken_rule(flaw: Flaw) -> Option<String> {
    let steps = json!([
        {"do": "create", "instance": "a", "process": "p"},
        {"do": "publish_message", "name": "m", "key": "1"},
        {"do": "activate_jobs", "job_type": "work", "max": 2, "timeout_ms": 1_000},
        {"do": "advance", "ms": 60_000},
        {"do": "complete_job", "at": {"instance": "a", "element": "task"}},
    ]);
    let case = Case {
        models: vec![Model::read("p.bpmn".into(), MODEL.as_bytes()).unwrap()],
        steps: serde_json::from_value(steps).unwrap(),
        ..Case::default()
    };
    let harness = Harness::new(move || Spoiled(BuiltIn::new(), flaw)).only_checks(["guarantees"]);
    let mut worker = harness.worker(0).unwrap();
    let failure = harness.examine(&mut worker, &case, Focus::ALL, &mut Tally::default());
    failure.unwrap().map(|failure| failure.rule)
}

#[test]
fn each_rule_fails_for_its_flaw_and_none_without_one() {
    assert_eq!(broken_rule(Flaw::None), None);
    for (flaw, rule) in [
        (Flaw::MisroutesMessages, "message"),
        (Flaw::StopsTheClock, "timer-late"),
        (Flaw::Completes("alarm", 2), "timer-twice"),
        (Flaw::Completes("alarm", 0), "timer-lost"),
        (Flaw::KeepsJobs, "job-late"),
        (Flaw::DoublesJobs, "job-twice"),
        (Flaw::IgnoresCompletions, "command"),
        (Flaw::Completes("end", 2), "token-appears"),
        (Flaw::Completes("end", 0), "token-vanishes"),
        (Flaw::Completes("p", 0), "instance-vanishes"),
    ] {
        assert_eq!(broken_rule(flaw).as_deref(), Some(rule));
    }
}
