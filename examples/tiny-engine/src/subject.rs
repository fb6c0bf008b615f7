//! The tiny engine as a subject: its behaviour, and then its log.

use std::collections::BTreeMap;

use twinrun::bpmn::model::NodeKind;
use twinrun::bpmn::{ElementId, Process};
use twinrun::generators::Feature;
use twinrun::generators::case::{Command, Label, Model, Settings};
use twinrun::generators::observation::{Active, Handle, Instance, Job, Observation};
use twinrun::generators::transcript::{RejectionType, Reply};
use twinrun::subject::log::{Bytes, Entry, Fingerprint, History, Log, ReplicaStart, State};
use twinrun::subject::{Declaration, Pace, Progress, Ticket};
use twinrun::{Halt, Subject};

use crate::{Engine, Event, Node, Spot};

/// Translates between twinrun and the engine.
#[derive(Default)]
pub struct Tiny {
    /// What the engine and its replica start as.
    blank: Engine,
    engine: Engine,
    replica: Engine,
    process_id: ElementId,
    /// Each node's id, and whether it counts among the completed elements.
    names: Vec<(ElementId, bool)>,
    labels: BTreeMap<u64, Label>,
    replies: Vec<(Ticket, Reply)>,
    completed: Vec<(Label, ElementId)>,
    /// One entry for each command.
    entries: Vec<Entry>,
}

impl Tiny {
    /// Tests engines that start as this one.
    pub fn new(blank: Engine) -> Self {
        Tiny { blank, ..Tiny::default() }
    }

    fn deploy(&mut self, process: &Process) {
        let mut order: Vec<_> = process.indexed_nodes().skip(1).collect();
        order.sort_by_key(|(_, node)| !matches!(node.kind, NodeKind::Start { .. }));
        let place = |index| order.iter().position(|&(it, _)| it == index).unwrap();
        self.process_id = process.id().clone();
        (self.engine.nodes, self.names) = (order.iter())
            .map(|(_, node)| {
                let next = node.outgoing.iter().map(|&flow| place(process[flow].target)).collect();
                let waits = matches!(node.kind, NodeKind::Task(_));
                let counts = waits || matches!(node.kind, NodeKind::End(_));
                (Node { waits, inputs: node.incoming.len(), next }, (node.id.clone(), counts))
            })
            .unzip();
    }

    /// Notes what a command's events have completed, and keeps them as an entry of the log.
    fn commit(&mut self, mut spots: BTreeMap<u64, Spot>, is_cancel: bool) {
        let events = std::mem::take(&mut self.engine.log);
        for event in &events {
            match *event {
                Event::Entered(spot, task) => drop(spots.insert(task, spot)),
                Event::Left(task) => {
                    let (instance, node) = spots[&task];
                    let (id, counts) = self.names[node].clone();
                    if counts {
                        self.completed.push((self.labels[&instance].clone(), id));
                    }
                }
                Event::Ended(instance) if !is_cancel => {
                    self.completed.push((self.labels[&instance].clone(), self.process_id.clone()));
                }
                _ => {}
            }
        }
        self.entries.push(Entry {
            position: self.entries.len() as u64 + 1,
            bytes: serde_json::to_vec(&events).unwrap().into(),
            state: Some(Fingerprint::Whole(rows(&self.engine))),
            is_from_earlier_release: false,
        });
    }
}

impl Subject for Tiny {
    fn declaration(&self) -> Declaration {
        use Feature::{Cancel, ParallelGateway, ServiceTask, SeveralInstances};
        let features = [ServiceTask, ParallelGateway, SeveralInstances, Cancel];
        Declaration { has_log: true, ..Declaration::new("tiny", features.into_iter().collect()) }
    }

    fn reset(&mut self, _: &Settings) -> Result<(), Halt> {
        *self = Tiny { engine: self.blank.clone(), ..Tiny::new(self.blank.clone()) };
        Ok(())
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        let (tasks, is_cancel) =
            (self.engine.state.tasks.clone(), matches!(command, Command::Cancel { .. }));
        let is_accepted = match command {
            Command::Deploy { .. } => {
                self.deploy(&models[0].definitions().processes[0]);
                true
            }
            Command::Create { instance, process, .. } if process == self.process_id => {
                self.labels.insert(self.engine.start(), instance);
                true
            }
            Command::CompleteJob { at, .. } => self.engine.complete(at.0 as u64),
            Command::Cancel { at } => self.engine.cancel(at.0 as u64),
            _ => false,
        };
        self.commit(tasks, is_cancel);
        let refusal = Reply::Rejected(RejectionType::NotFound);
        self.replies.push((ticket, if is_accepted { Reply::Accepted } else { refusal }));
        Ok(())
    }

    fn set_clock(&mut self, _now_ms: i64) -> Result<(), Halt> {
        Ok(())
    }

    fn run(&mut self, _: Pace) -> Result<Progress, Halt> {
        Ok(Progress { replies: std::mem::take(&mut self.replies), gave_up: false })
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        let state = &self.engine.state;
        let instance = |&id: &u64| {
            let tasks = state.tasks.iter().filter(|(_, spot)| spot.0 == id);
            let children = tasks.map(|(&task, &(_, node))| Active {
                element: self.names[node].0.clone(),
                job: Some(Job { handle: Handle(task as i64), ..Job::default() }),
                ..Active::default()
            });
            let root = Active {
                element: self.process_id.clone(),
                children: children.collect(),
                handle: Handle(id as i64),
                ..Active::default()
            };
            Instance { label: self.labels[&id].clone(), root }
        };
        let instances = state.instances.keys().map(instance).collect();
        let completed = std::mem::take(&mut self.completed);
        Ok(Observation { instances, completed, ..Observation::default() })
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        Some(self)
    }
}

impl Log for Tiny {
    fn history(&mut self) -> Result<History, Halt> {
        Ok(History { logs: vec![self.entries.clone()], ..History::default() })
    }

    fn start_replica(&mut self, _: ReplicaStart<'_>) -> Result<(), Halt> {
        self.replica = self.blank.clone();
        Ok(())
    }

    fn replay(&mut self, entry: &Bytes) -> Result<Result<(), String>, Halt> {
        let events = serde_json::from_slice::<Vec<Event>>(entry).map_err(|why| why.to_string());
        Ok(events.map(|events| events.iter().for_each(|event| self.replica.apply(event))))
    }

    fn replica_state(&mut self) -> Result<State, Halt> {
        Ok(rows(&self.replica))
    }
}

fn rows(Engine { state, .. }: &Engine) -> State {
    let mut rows = State::default();
    rows.insert("IDS", "last", state.last_id);
    state.instances.iter().for_each(|(id, tasks)| rows.insert("INSTANCES", id, tasks));
    state.tasks.iter().for_each(|(id, spot)| rows.insert("TASKS", id, spot));
    state.tokens.iter().for_each(|(spot, count)| rows.insert("TOKENS", format!("{spot:?}"), count));
    rows
}
