//! What the built-in engine shows: its live instances, and what its new records say has happened.

use std::collections::{BTreeMap, VecDeque};

use twinrun_bpmn::{ElementId, Text, Variables};
use twinrun_engine::records::{
    Body, Command as EngineCommand, ElementType, Event, JobBatchEvent, JobRecord, Origin,
    ProcessInstanceEvent, ProcessInstanceRecord, Record, Response,
};
use twinrun_engine::{Key, Leader, PartitionId, RequestId};
use twinrun_generators::case::{Command, Label};
use twinrun_generators::observation::{Handle, Instance, Observation};
use twinrun_generators::transcript::{ActivatedJob, Reply};

use super::{translate, tree};
use crate::subject::Executed;

/// An intent's name in a run's coverage, from its value type and its verb.
pub(super) fn intent_name((value_type, intent): (&str, &str)) -> Text {
    [value_type, intent].join(" ").into()
}

/// Follows the engine's records during one case.
#[derive(Default)]
pub(super) struct Tracker {
    /// The labels of creations that are not yet in a log.
    submitted: BTreeMap<RequestId, Label>,
    /// The labels of each partition's waiting creations, which it takes first in, first out.
    waiting: BTreeMap<PartitionId, VecDeque<Label>>,
    /// The label of every process instance, root or called.
    labels: BTreeMap<Key, Label>,
    /// The root instances with each label. Those that have ended are removed when the label is next
    /// looked up.
    keys: BTreeMap<Label, Vec<Key>>,
    completed: Vec<(Label, ElementId)>,
    results: Vec<(Label, Variables)>,
    activated: Vec<(ElementId, ElementId)>,
    intents: Intents,
}

/// A value type and a verb.
type Intent = (&'static str, &'static str);

/// The intents that a case's records have had.
struct Intents {
    /// Every intent that was seen. Some are listed more than once.
    seen: Vec<Intent>,
    /// A small hash table of recent intents, by the addresses of their texts, which compare much
    /// faster than the texts.
    latest: Vec<(usize, usize)>,
}

impl Default for Intents {
    fn default() -> Self {
        Intents { seen: Vec::with_capacity(64), latest: vec![(0, 0); Intents::PLACES] }
    }
}

impl Intents {
    const PLACES: usize = 251;

    fn note(&mut self, intent: Intent) {
        let addresses = (intent.0.as_ptr().addr(), intent.1.as_ptr().addr());
        let latest = &mut self.latest[(addresses.0 ^ addresses.1) % Intents::PLACES];
        if std::mem::replace(latest, addresses) != addresses {
            self.seen.push(intent);
        }
    }
}

impl Tracker {
    pub fn submitted(&mut self, request: RequestId, command: &Command<Handle>) {
        if let Command::Create { instance, .. } = command {
            self.submitted.insert(request, instance.clone());
        }
    }

    /// Reads a batch that a leader commits.
    pub fn batch(&mut self, leader: &Leader, records: &[Record]) {
        let partition = leader.config().partition;
        for record in records {
            match &record.body {
                Body::Nothing => continue,
                Body::Command { origin: Origin::Client(request), .. } => {
                    if let Some(label) = self.submitted.remove(request) {
                        self.waiting.entry(partition).or_default().push_back(label);
                    }
                }
                Body::Rejection { command: EngineCommand::ProcessInstanceCreation(_), .. } => {
                    self.next_label(partition);
                }
                Body::Event { event: Event::ProcessInstanceCreation(_), .. } => {
                    let label = self.next_label(partition).unwrap_or_default();
                    self.labels.insert(record.key, label);
                }
                Body::Event { event: Event::ProcessInstance(event), .. } => self.element(event),
                _ => {}
            }
            self.intents.note(record.name());
        }
    }

    fn next_label(&mut self, partition: PartitionId) -> Option<Label> {
        self.waiting.get_mut(&partition)?.pop_front()
    }

    fn element(&mut self, event: &ProcessInstanceEvent) {
        match event {
            ProcessInstanceEvent::ElementActivating(value) => match value.bpmn_element_type {
                ElementType::Process => self.name(value),
                _ => self.activated.push((value.bpmn_process_id.clone(), value.element_id.clone())),
            },
            ProcessInstanceEvent::ElementCompleted(value)
                if value.bpmn_element_type != ElementType::AdHocSubProcessInnerInstance =>
            {
                let label = self.label(value.process_instance_key);
                self.completed.push((label, value.element_id.clone()));
            }
            _ => {}
        }
    }

    /// Labels a process instance that no client created.
    fn name(&mut self, value: &ProcessInstanceRecord) {
        let callers = self.labels.get(&value.parent_process_instance_key).cloned();
        let label = self.labels.entry(value.process_instance_key).or_insert_with(|| {
            callers.unwrap_or_else(|| Label::started_by_event(&value.bpmn_process_id))
        });
        if value.parent_key().is_none() {
            self.keys.entry(label.clone()).or_default().push(value.process_instance_key);
        }
    }

    fn label(&self, process_instance_key: Key) -> Label {
        self.labels.get(&process_instance_key).cloned().unwrap_or_default()
    }

    /// Turns a response into a reply. An awaited result gives no reply, because the next
    /// observation shows it.
    pub fn reply(&mut self, response: Response) -> Option<Reply> {
        let activated = |(_, job): (Key, JobRecord)| ActivatedJob {
            instance: self.label(job.owner.process_instance_key),
            element: job.owner.element_id,
            variables: job.variables,
        };
        Some(match response {
            Response::Accepted(_) => Reply::Accepted,
            Response::Event(_, event) => match *event {
                Event::JobBatch(JobBatchEvent::Activated(batch)) => {
                    Reply::Jobs(batch.jobs.into_iter().map(activated).collect())
                }
                _ => Reply::Accepted,
            },
            Response::Rejected(rejection) => {
                Reply::Rejected(translate::rejection_type(rejection.kind))
            }
            Response::Result(key, variables) => {
                self.results.push((self.label(key), variables));
                return None;
            }
        })
    }

    pub fn observe(&mut self, leaders: &[Leader]) -> Observation {
        let states = || leaders.iter().map(Leader::state);
        let instances = states().flat_map(|state| state.root_instances()).map(tree::active);
        Observation {
            instances: instances
                .map(|root| Instance { label: self.label(Key(root.handle.0)), root })
                .collect(),
            completed: std::mem::take(&mut self.completed),
            results: std::mem::take(&mut self.results),
            has_ban: states().any(|state| state.banned_instances().next().is_some()),
        }
    }

    pub fn labelled(&mut self, label: &Label, leaders: &[Leader]) -> Vec<Instance> {
        let Some(keys) = self.keys.get_mut(label) else { return Vec::new() };
        let root =
            |&key: &Key| leaders.iter().find_map(|leader| leader.state().element_instance(key));
        let roots: Vec<_> = keys.iter().filter_map(root).map(tree::active).collect();
        *keys = roots.iter().map(|root| Key(root.handle.0)).collect();
        roots.into_iter().map(|root| Instance { label: label.clone(), root }).collect()
    }

    pub fn executed(&self) -> Executed {
        let mut intents = self.intents.seen.clone();
        intents.sort_unstable();
        intents.dedup();
        let names = intents.into_iter().map(intent_name);
        Executed { elements: self.activated.clone(), features: names.collect() }
    }
}
