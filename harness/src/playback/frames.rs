//! From a subject's observations to frames.

use std::collections::BTreeMap;

use twinrun_bpmn::{ElementId, Text};
use twinrun_generators::Case;
use twinrun_generators::case::{Action, Command, Label, Model, START_MS, Step};
use twinrun_generators::observation::{Active, AwaitedEvent, JobState, Observation};
use twinrun_generators::transcript::Reply;

use super::{Frame, MAX_FRAMES, Playback, Spot, Token, shortened};
use crate::driver::{Moment, Run};
use crate::{Halt, Subject};
use twinrun_core::clock::duration;

/// The most tokens, and the most completed elements, of one frame.
const MAX_TOKENS: usize = 500;

/// Watches a run, and takes a frame after each step.
pub(super) struct Camera<'a> {
    case: &'a Case,
    playback: Playback,
    /// The file of each version of each process. An observation names only the version.
    versions: BTreeMap<&'a ElementId, Vec<&'a Model>>,
    /// The deployed files, the newest last.
    deployed: Vec<&'a Model>,
    /// The files in which each instance has had tokens.
    visited: BTreeMap<Label, Vec<&'a Model>>,
    no_ops: usize,
}

impl<'a> Camera<'a> {
    pub fn new(case: &'a Case) -> Self {
        let (versions, deployed, visited) = Default::default();
        Camera { case, playback: Playback::default(), versions, deployed, visited, no_ops: 0 }
    }

    pub fn watch(
        &mut self,
        moment: Moment<'_>,
        subject: &mut dyn Subject,
        run: &Run,
    ) -> Result<(), Halt> {
        let Moment::After(step) = moment else { return Ok(()) };
        if self.playback.frames.len() == MAX_FRAMES {
            self.playback.is_abridged = true;
            return Ok(());
        }
        self.note_deployment(step);
        let observation = run.idle().cloned().map_or_else(|| subject.observe(), Ok)?;
        let tokens = self.tokens(&observation, run.now_ms);
        let completed = observation.completed.iter().take(MAX_TOKENS);
        let completed = completed.map(|(instance, element)| self.spot(instance, element)).collect();
        let was_no_op = std::mem::replace(&mut self.no_ops, run.no_ops) < run.no_ops;
        self.playback.frames.push(Frame {
            step: run.step,
            elapsed_ms: run.now_ms - START_MS,
            is_idle: run.idle().is_some(),
            tokens,
            completed,
            remark: was_no_op.then(|| "nothing to act on".to_owned()),
        });
        Ok(())
    }

    /// A reply may come steps after its command, so replies are added last.
    pub fn finish(mut self, run: Option<&Run>) -> Playback {
        let frames = &mut self.playback.frames;
        for (step, _, reply) in run.into_iter().flat_map(Run::commands) {
            let place = frames.binary_search_by_key(&step, |frame| frame.step);
            if let (Ok(place), Some(Reply::Rejected(rejection))) = (place, reply) {
                frames[place].remark = Some(format!("rejected with {rejection}"));
            }
        }
        self.playback
    }

    fn note_deployment(&mut self, step: &Step) {
        let Action::Client(Command::Deploy { files }) = &step.action else { return };
        let models: Vec<_> = files.iter().filter_map(|name| self.case.model(name)).collect();
        let ids =
            |model: &'a Model| model.definitions().processes.iter().map(move |it| (it.id(), model));
        let processes = || models.iter().copied().flat_map(ids);
        let is_newest = |(id, model): (&ElementId, &Model)| {
            self.versions
                .get(id)
                .and_then(|all| all.last())
                .is_some_and(|it| it.name() == model.name())
        };
        if models.iter().all(|model| model.refusal().is_none()) && !processes().all(is_newest) {
            processes().for_each(|(id, model)| self.versions.entry(id).or_default().push(model));
            self.deployed.extend(&models);
        }
    }

    fn tokens(&mut self, observation: &Observation, now_ms: i64) -> Vec<Token> {
        let mut tokens = Vec::new();
        for instance in &observation.instances {
            let mut open = vec![(&instance.root, 0, None)];
            while let Some((active, depth, outer)) = open.pop() {
                if tokens.len() == MAX_TOKENS {
                    self.playback.is_abridged = true;
                    return tokens;
                }
                let own = self.file_of_process(active);
                self.visited.entry(instance.label.clone()).or_default().extend(own);
                let model = own.or(outer);
                open.extend(active.children.iter().rev().map(|child| (child, depth + 1, model)));
                tokens.push(Token {
                    instance: instance.label.0.clone(),
                    spot: match model.filter(|model| has(model, &active.element)) {
                        Some(model) => {
                            Spot { file: model.name().clone(), element: active.element.0.clone() }
                        }
                        None => self.spot(&instance.label, &active.element),
                    },
                    depth,
                    is_innermost: active.children.is_empty(),
                    has_incident: !active.incidents.is_empty(),
                    waits: waits(active, now_ms),
                    variables: (active.variables.iter())
                        .map(|(name, value)| (name.clone(), shortened(value.to_string())))
                        .collect(),
                });
            }
        }
        tokens
    }

    /// The file of a process instance: its version's, or the newest if the subject shows none.
    fn file_of_process(&self, active: &Active) -> Option<&'a Model> {
        let versions = self.versions.get(&active.element)?;
        versions.get((active.version as usize).wrapping_sub(1)).or(versions.last()).copied()
    }

    /// The element in a file that the instance has been in, or else in the newest that has it.
    fn spot(&self, instance: &Label, element: &ElementId) -> Spot {
        let visited = self.visited.get(instance).into_iter().flatten();
        let model = self.deployed.iter().chain(visited).rfind(|model| has(model, element));
        Spot {
            file: model.map_or_else(Text::default, |model| model.name().clone()),
            element: element.0.clone(),
        }
    }
}

fn has(model: &Model, element: &ElementId) -> bool {
    model.definitions().processes.iter().any(|process| process.find(element).is_some())
}

fn waits(active: &Active, now_ms: i64) -> Vec<String> {
    let left = |until_ms: i64| duration(until_ms.saturating_sub(now_ms));
    let incidents =
        active.incidents.iter().map(|incident| format!("incident {}", incident.error_type));
    let job = active.job.iter().map(|job| {
        let state = match job.state {
            JobState::Activatable => String::new(),
            JobState::Activated { deadline_ms } => format!(", activated for {}", left(deadline_ms)),
            JobState::Backoff { until_ms } => format!(", backing off for {}", left(until_ms)),
            JobState::Failed => ", failed".to_owned(),
            JobState::ErrorThrown => ", error thrown".to_owned(),
        };
        format!("job {}{state}", job.job_type)
    });
    let user_task = active.user_task.iter().map(|task| match task.assignee.as_str() {
        "" => "user task".to_owned(),
        assignee => format!("user task of {assignee}"),
    });
    let events = active.awaits.iter().map(|awaited| match &awaited.event {
        AwaitedEvent::Timer { due_ms } => format!("timer {} in {}", awaited.element, left(*due_ms)),
        AwaitedEvent::Message { name, key } => format!("message {name}, key {key:?}"),
        AwaitedEvent::Signal { name } => format!("signal {name}"),
        AwaitedEvent::Condition => format!("condition of {}", awaited.element),
    });
    incidents.chain(job).chain(user_task).chain(events).collect()
}
