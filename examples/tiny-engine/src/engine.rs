//! A tiny event-sourced workflow engine that knows nothing of twinrun: tasks, forks and joins.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

/// A node of a process. The first node is the start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Whether it is a task, which waits until it is completed.
    pub waits: bool,
    /// How many flows lead to it. It needs a token from each.
    pub inputs: usize,
    /// The nodes that its flows lead to.
    pub next: Vec<usize>,
}

/// A change of the state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    /// An instance has begun.
    Started(u64),
    /// A token has reached a node.
    Arrived(Spot),
    /// A node has taken its tokens, and holds them as the task with this id.
    Entered(Spot, u64),
    /// The task with this id, or a node that did not wait, is done.
    Left(u64),
    /// An instance has ended, by itself or not.
    Ended(u64),
}

/// An instance, and a node of its process.
pub type Spot = (u64, usize);

/// Everything that the engine knows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// The last id that was handed out.
    pub last_id: u64,
    /// The live instances, each with its number of tasks.
    pub instances: BTreeMap<u64, usize>,
    /// The waiting tasks, by id.
    pub tasks: BTreeMap<u64, Spot>,
    /// How many tokens wait at each join.
    pub tokens: BTreeMap<Spot, usize>,
}

/// Runs instances of one process.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    /// The process.
    pub nodes: Vec<Node>,
    /// Its state.
    pub state: State,
    /// The events that it has written, oldest first.
    pub log: Vec<Event>,
    has_bug: bool,
}

impl Engine {
    /// An engine whose cancellation drops waiting tokens itself, where the event should do it.
    /// It behaves rightly, until its state is rebuilt from the log.
    pub fn with_bug() -> Self {
        Engine { has_bug: true, ..Engine::default() }
    }

    /// Starts an instance, and gives its id.
    pub fn start(&mut self) -> u64 {
        let instance = self.state.last_id + 1;
        self.write(Event::Started(instance));
        self.advance(instance, vec![0]);
        instance
    }

    /// Completes a task, and says whether it was waiting.
    pub fn complete(&mut self, task: u64) -> bool {
        let Some(&(instance, node)) = self.state.tasks.get(&task) else { return false };
        self.write(Event::Left(task));
        self.advance(instance, self.nodes[node].next.clone());
        true
    }

    /// Cancels an instance, and says whether it was live.
    pub fn cancel(&mut self, instance: u64) -> bool {
        if !self.state.instances.contains_key(&instance) {
            return false;
        }
        if self.has_bug {
            self.state.tokens.retain(|spot, _| spot.0 != instance);
        }
        self.write(Event::Ended(instance));
        true
    }

    /// Applies an event, as it is written or on replay.
    pub fn apply(&mut self, event: &Event) {
        let State { last_id, instances, tasks, tokens } = &mut self.state;
        match *event {
            Event::Started(instance) => {
                *last_id = instance;
                instances.insert(instance, 0);
            }
            Event::Arrived(spot) => *tokens.entry(spot).or_default() += 1,
            Event::Entered(spot, task) => {
                *last_id = task;
                tokens.remove(&spot);
                tasks.insert(task, spot);
                *instances.entry(spot.0).or_default() += 1;
            }
            Event::Left(task) => {
                if let Some((instance, _)) = tasks.remove(&task) {
                    instances.entry(instance).and_modify(|count| *count -= 1);
                }
            }
            Event::Ended(instance) => {
                instances.remove(&instance);
                tasks.retain(|_, spot| spot.0 != instance);
                if !self.has_bug {
                    tokens.retain(|spot, _| spot.0 != instance);
                }
            }
        }
    }

    fn write(&mut self, event: Event) {
        self.apply(&event);
        self.log.push(event);
    }

    /// Sends a token to each of these nodes, and on until all wait.
    fn advance(&mut self, instance: u64, targets: Vec<usize>) {
        let mut targets = VecDeque::from(targets);
        while let Some(node) = targets.pop_front() {
            let (spot, task) = ((instance, node), self.state.last_id + 1);
            self.write(Event::Arrived(spot));
            if self.state.tokens[&spot] < self.nodes[node].inputs {
                continue;
            }
            self.write(Event::Entered(spot, task));
            if !self.nodes[node].waits {
                self.write(Event::Left(task));
                targets.extend(&self.nodes[node].next);
            }
        }
        if self.state.instances[&instance] == 0 {
            self.write(Event::Ended(instance));
        }
    }
}
