//! A log as short lines: one for each run of events about the same thing.

use std::collections::BTreeMap;

use twinrun_engine::log::Batch;
use twinrun_engine::records::{
    Body, Event, IncidentEvent, JobEvent, JobKind, Origin, ProcessInstanceEvent, Record,
    TimerEvent, VariableEvent,
};
use twinrun_engine::state::State;
use twinrun_engine::{Key, Leader, Observer};

#[derive(Default)]
pub struct LogText {
    lines: Vec<String>,
    /// The instance that the last line is about, if the line can go on.
    open_line: Option<Key>,
    names: BTreeMap<Key, String>,
}

impl Observer for LogText {
    fn batch(&mut self, _: &Leader, _: &Batch, records: &[Record]) {
        records.iter().for_each(|record| self.add(record));
    }
}

impl LogText {
    fn add(&mut self, record: &Record) {
        let (value_type, intent) = record.name();
        let line = match &record.body {
            _ if matches!(value_type, "DEPLOYMENT" | "PROCESS") => return,
            Body::Command { origin: Origin::Client(_) | Origin::Sweep, .. } => {
                format!("{value_type} {intent}")
            }
            Body::Rejection { rejection, .. } => format!("  {intent} rejected: {rejection}"),
            Body::Event { event: Event::ProcessInstance(event), .. } => {
                return self.add_lifecycle(record.key, event, intent);
            }
            Body::Event { event, .. } => match self.details(event) {
                Some(details) => format!("    {value_type} {intent} {details}").trim_end().into(),
                None => return,
            },
            _ => return,
        };
        self.lines.push(line);
        self.open_line = None;
    }

    fn add_lifecycle(&mut self, key: Key, event: &ProcessInstanceEvent, intent: &str) {
        match event {
            ProcessInstanceEvent::SequenceFlowTaken(_)
            | ProcessInstanceEvent::ActivationQueued(_) => {
                return;
            }
            ProcessInstanceEvent::ElementActivating(value) => {
                let id = &value.element_id;
                let same_id = |name: &&String| name.split('#').next() == Some(id.as_str());
                let name = match self.names.values().filter(same_id).count() {
                    0 => id.to_string(),
                    earlier => format!("{id}#{}", earlier + 1),
                };
                self.names.insert(key, name);
            }
            _ => {}
        }
        let word = intent.rsplit('_').next().unwrap().to_lowercase();
        match self.lines.last_mut() {
            Some(line) if self.open_line == Some(key) => *line += &format!(" {word}"),
            _ => self.lines.push(format!("  {}: {word}", self.names[&key])),
        }
        self.open_line = Some(key);
    }

    /// What to say of an event, or nothing for one that other tests are about.
    fn details(&self, event: &Event) -> Option<String> {
        Some(match event {
            Event::Variable(VariableEvent::Created(it) | VariableEvent::Updated(it)) => {
                format!("{} = {} in {}", it.name, it.value, self.names[&it.scope_key])
            }
            Event::Variable(VariableEvent::ItemUpdated(it) | VariableEvent::ItemAppended(it)) => {
                format!("{}[{}] = {}", it.name, it.index, it.value)
            }
            Event::Job(JobEvent::Created(job)) => match job.job_kind {
                JobKind::Listener { event, .. } => format!("{} for {event:?}", job.job_type),
                _ => job.job_type.to_string(),
            },
            Event::Incident(IncidentEvent::Created(it)) => {
                format!("{:?}: {}", it.error_type, it.error_message)
            }
            Event::Timer(TimerEvent::Created(timer)) => format!("due at {}", timer.due_date),
            Event::Job(_)
            | Event::JobBatch(_)
            | Event::Incident(_)
            | Event::Timer(_)
            | Event::UserTask(_)
            | Event::Escalation(_)
            | Event::CompensationSubscription(_) => String::new(),
            _ => return None,
        })
    }

    /// The text, with the instances and user tasks that are still live.
    pub fn finish(&self, state: &State) -> String {
        let live = state.element_instances().map(|it| format!(" {}", self.names[&it.key]));
        let mut text = format!("{}\nlive:{}", self.lines.join("\n"), live.collect::<String>());
        for (_, task, _) in state.element_instances().filter_map(|it| it.user_task()) {
            text +=
                &format!("\nuser task: assignee {:?}, priority {}", task.assignee, task.priority);
        }
        text
    }
}
