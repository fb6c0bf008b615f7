//! A cluster whose log is kept as short lines.

use twinrun_engine::log::Batch;
use twinrun_engine::records::{
    Body, Command, Content, Creation, CreationCommand, Deployment, DeploymentCommand, ElementType,
    Event, IncidentEvent, JobCommand, JobCompletion, Message, MessageCommand, Origin, ProcessEvent,
    ProcessInstanceEvent, Record, Resource, ResourceDeletionCommand, ResultEvent, Selector,
    VariableEvent,
};
use twinrun_engine::{Config, Engine, Follower, InterPartitionCommand, Key, Leader, Observer};

use crate::elements::script::{file, variables};
use crate::row_count;

pub struct Scene {
    pub engine: Engine<Lines>,
}

#[derive(Default)]
pub struct Lines {
    lines: Vec<String>,
    pub delivered: Vec<InterPartitionCommand>,
}

impl Observer for Lines {
    fn batch(&mut self, leader: &Leader, _: &Batch, records: &[Record]) {
        let config = leader.config();
        let place =
            if config.partitions > 1 { format!("[{}] ", config.partition) } else { "".into() };
        self.lines.extend(records.iter().filter_map(line).map(|line| format!("{place}{line}")));
    }

    fn delivery(&mut self, send: &InterPartitionCommand) {
        self.delivered.push(send.clone());
    }
}

fn line(record: &Record) -> Option<String> {
    use ProcessInstanceEvent::{
        ElementActivated, ElementCompleted, ElementMigrated, ElementTerminated,
    };
    let (value_type, intent) = record.name();
    let details = match &record.body {
        Body::Command { origin: Origin::Client(_) | Origin::Sweep, .. } => {
            return Some(format!("{value_type} {intent}"));
        }
        Body::Command { .. } | Body::Nothing => return None,
        Body::Rejection { rejection, .. } => format!("rejected: {rejection}"),
        Body::Event { event, .. } => match event {
            Event::ProcessInstance(
                ElementActivated(it)
                | ElementCompleted(it)
                | ElementTerminated(it)
                | ElementMigrated(it),
            ) if it.bpmn_element_type != ElementType::StartEvent => {
                return Some(format!(
                    "  {} v{} {}",
                    it.element_id,
                    it.version,
                    &intent[8..].to_lowercase()
                ));
            }
            Event::ProcessInstance(_) | Event::ProcessEvent(_) | Event::Job(_) => return None,
            Event::Process(ProcessEvent::Created(it)) => {
                format!("{} v{}", it.metadata.bpmn_process_id, it.metadata.version)
            }
            Event::Process(ProcessEvent::Deleting(it) | ProcessEvent::Deleted(it)) => {
                format!("{} v{}", it.bpmn_process_id, it.version)
            }
            Event::Variable(VariableEvent::Created(it) | VariableEvent::Updated(it)) => {
                format!("{} = {}", it.name, it.value)
            }
            Event::Incident(IncidentEvent::Created(it)) => format!("{:?}", it.error_type),
            Event::ProcessInstanceResult(ResultEvent::Completed(it)) => {
                serde_json::json!(it).to_string()
            }
            _ => String::new(),
        },
    };
    Some(format!("  {value_type} {intent} {details}").trim_end().into())
}

/// The message `m` with the key `k`, which belongs to the second of two partitions.
pub fn message(time_to_live_ms: i64, entries: &str) -> Message {
    let (name, correlation_key, variables) = ("m".into(), "k".into(), variables(entries));
    Message { name, correlation_key, time_to_live_ms, variables, ..Message::default() }
}

pub fn newest(process_id: &str) -> Selector {
    Selector::Newest(process_id.into())
}

impl Scene {
    pub fn new(partitions: usize) -> Self {
        let logs: Vec<_> = (0..partitions).map(|_| twinrun_engine::Log::in_memory()).collect();
        Scene { engine: Engine::cluster(&logs, Config::default(), Lines::default()).unwrap() }
    }

    pub fn lines(&mut self) -> &mut Lines {
        self.engine.observer().0
    }

    /// Leaves what has happened so far out of the snapshot.
    pub fn forget_log(&mut self) {
        self.lines().lines.clear();
    }

    /// Queues a command, and runs nothing.
    pub fn queue(&mut self, key: Key, command: impl Into<Command>) {
        self.engine.set_turn(0);
        self.engine.submit(key, command).unwrap();
    }

    pub fn run(&mut self, key: Key, command: impl Into<Command>) {
        self.queue(key, command);
        self.settle();
    }

    pub fn settle(&mut self) {
        self.engine.run_until_idle().unwrap();
    }

    /// Processes every waiting command, and delivers nothing.
    pub fn process(&mut self) {
        let partitions: Vec<_> =
            self.engine.leaders().iter().map(|it| it.config().partition).collect();
        for partition in partitions {
            while self.engine.process(partition).unwrap() {}
        }
    }

    /// Takes the sends in flight out of the network.
    pub fn hold(&mut self) -> Vec<InterPartitionCommand> {
        self.process();
        self.engine.in_flight().drain(..).collect()
    }

    pub fn deliver(&mut self, sends: Vec<InterPartitionCommand>) {
        sends.into_iter().for_each(|send| self.engine.deliver(send).unwrap());
        self.process();
    }

    pub fn queue_deployment(&mut self, models: &[&str]) {
        let resources = models.iter().zip(1..).map(|(model, number)| Resource {
            resource_name: format!("{number}.bpmn").into(),
            resource: Content(file(model).into_bytes().into()),
        });
        self.queue(
            Key::NONE,
            DeploymentCommand::Create(Deployment { resources: resources.collect() }),
        );
    }

    pub fn deploy(&mut self, model: &str) {
        self.queue_deployment(&[model]);
        self.settle();
    }

    pub fn delete(&mut self, definition: Selector) {
        self.run(Key::NONE, ResourceDeletionCommand::Delete(definition));
    }

    pub fn queue_creation(&mut self, creation: Creation) {
        self.queue(Key::NONE, CreationCommand::Create(Box::new(creation)));
    }

    pub fn create(&mut self, definition: Selector) {
        self.queue_creation(Creation { definition, ..Creation::default() });
        self.settle();
    }

    pub fn publish(&mut self, message: Message) {
        self.run(Key::NONE, MessageCommand::Publish(Box::new(message)));
    }

    /// The oldest instance of an element on the first partition.
    pub fn key(&self, element_id: &str) -> Key {
        let mut instances = self.engine.state().element_instances();
        instances.find(|it| it.record.element_id.as_str() == element_id).expect(element_id).key
    }

    pub fn complete(&mut self, element_id: &str) {
        let instance = self.engine.state().element_instance(self.key(element_id)).unwrap();
        let (job, ..) = instance.job().unwrap();
        self.run(job, JobCommand::Complete(JobCompletion::default()));
    }

    /// The log, and the families that hold a row. Replay must agree on every partition.
    pub fn finish(mut self) -> String {
        self.settle();
        let mut text = self.lines().lines.join("\n");
        for leader in self.engine.leaders() {
            let mut follower = Follower::start(leader.log(), *leader.config()).unwrap();
            follower.catch_up().unwrap();
            let state = leader.state();
            assert_eq!(state.diff(follower.state()), []);
            text += &format!(
                "\nleft: {} definitions, {} element instances, {} messages, {} + {} subscriptions",
                row_count(state, "PROCESS_CACHE"),
                row_count(state, "ELEMENT_INSTANCE_KEY"),
                row_count(state, "MESSAGE_KEY"),
                row_count(state, "PROCESS_SUBSCRIPTION_BY_KEY"),
                row_count(state, "MESSAGE_SUBSCRIPTION_BY_KEY"),
            );
        }
        text
    }
}
