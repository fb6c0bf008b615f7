//! The calls of a client that waits: each sends a command and runs the engine until it is idle.

use twinrun_bpmn::Variables;

use super::gateway::activated_jobs;
use super::{Engine, Observer};
use crate::records::{
    Command, Content, Creation, CreationCommand, Deployment, DeploymentCommand, DeploymentEvent,
    Event, JobActivation, JobBatchCommand, JobCommand, JobCompletion, JobFailure, JobRecord,
    Message, MessageCommand, ProcessInstanceCommand, ProcessMetadata, Resource, Response, Selector,
    SignalCommand, SignalRecord,
};
use crate::{Error, Key};

/// The commands that an engine may process before it must be idle.
const MAX_COMMANDS_UNTIL_IDLE: u64 = 5_000_000;

impl<O: Observer> Engine<O> {
    /// Runs every command, sweep, delivery and resend, until nothing is left to do.
    pub fn run_until_idle(&mut self) -> Result<(), Error> {
        self.run_within(MAX_COMMANDS_UNTIL_IDLE)
    }

    /// Moves the clock forward, and runs until idle.
    pub fn advance(&mut self, ms: i64) -> Result<(), Error> {
        self.set_clock(self.now_ms.saturating_add(ms));
        self.run_until_idle()
    }

    /// Sends any command, runs until idle, and gives its response. A rejection is an error.
    pub fn execute(&mut self, key: Key, command: impl Into<Command>) -> Result<Response, Error> {
        let request = self.submit(key, command)?;
        self.run_until_idle()?;
        let responses = self.responses();
        let index = responses.iter().position(|(answered, _)| *answered == request);
        match index.and_then(|index| responses.remove(index)) {
            Some((_, Response::Rejected(rejection))) => Err(rejection.into()),
            Some((_, response)) => Ok(response),
            None => Err(Error::Unanswered),
        }
    }

    /// Deploys one `.bpmn` or `.dmn` file, and gives its processes.
    pub fn deploy(
        &mut self,
        name: &str,
        xml: impl AsRef<[u8]>,
    ) -> Result<Vec<ProcessMetadata>, Error> {
        let file = Resource { resource_name: name.into(), resource: Content(xml.as_ref().into()) };
        let command = DeploymentCommand::Create(Deployment { resources: vec![file] });
        match self.execute(Key::NONE, command)? {
            Response::Event(_, ref event)
                if let Event::Deployment(DeploymentEvent::Created(it)) = &**event =>
            {
                Ok(it.processes_metadata.clone())
            }
            _ => Err(Error::Unanswered),
        }
    }

    /// Creates an instance of a process's newest version, and gives its key.
    pub fn create_instance(
        &mut self,
        process_id: &str,
        variables: Variables,
    ) -> Result<Key, Error> {
        let definition = Selector::Newest(process_id.into());
        let creation = Box::new(Creation { definition, variables, ..Default::default() });
        match self.execute(Key::NONE, CreationCommand::Create(creation))? {
            Response::Accepted(key) | Response::Event(key, _) | Response::Result(key, _) => Ok(key),
            Response::Rejected(rejection) => Err(rejection.into()),
        }
    }

    /// Publishes a message.
    pub fn publish_message(&mut self, message: Message) -> Result<(), Error> {
        self.execute(Key::NONE, MessageCommand::Publish(Box::new(message))).map(drop)
    }

    /// Broadcasts a signal.
    pub fn broadcast_signal(&mut self, name: &str, variables: Variables) -> Result<(), Error> {
        let signal = SignalRecord { signal_name: name.into(), variables };
        self.execute(Key::NONE, SignalCommand::Broadcast(signal)).map(drop)
    }

    /// Cancels a process instance.
    pub fn cancel_instance(&mut self, instance: Key) -> Result<(), Error> {
        self.execute(instance, ProcessInstanceCommand::Cancel).map(drop)
    }

    /// Takes jobs of one type for this long, each with its key and all the variables that it sees.
    pub fn activate_jobs(
        &mut self,
        job_type: &str,
        max_jobs: u32,
        timeout_ms: i64,
    ) -> Result<Vec<(Key, JobRecord)>, Error> {
        let job_type = job_type.into();
        let activation = JobActivation { job_type, max_jobs, timeout_ms, ..Default::default() };
        self.execute(Key::NONE, JobBatchCommand::Activate(activation)).map(activated_jobs)
    }

    /// Completes a job.
    pub fn complete_job(&mut self, job: Key, variables: Variables) -> Result<(), Error> {
        self.execute(job, JobCommand::Complete(JobCompletion { variables, result: None })).map(drop)
    }

    /// Fails a job. With no retries left, that raises an incident.
    pub fn fail_job(&mut self, job: Key, retries: i32, backoff_ms: i64) -> Result<(), Error> {
        let failure = JobFailure { retries, backoff_ms, ..Default::default() };
        self.execute(job, JobCommand::Fail(failure)).map(drop)
    }
}
