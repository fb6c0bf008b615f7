//! Which partition a client's command goes to, and job activation across all of them.

use std::collections::{BTreeMap, VecDeque};

use crate::log::Epoch;
use crate::records::{
    Command, Event, JobActivation, JobBatchCommand, JobBatchEvent, JobBatchRecord, JobRecord,
    MessageCommand, Response,
};
use crate::{Key, PartitionId, RequestId};

/// The bits of a request's id that count requests. Those above hold the epoch, so that a response
/// to a client from before a restart is not mistaken for a current one.
const REQUEST_COUNTER_BITS: u32 = 40;

/// Routes clients' commands to the partitions, and their responses back.
pub(super) struct Gateway {
    partitions: u32,
    pub next_request: RequestId,
    /// Counts the creations of instances, which go to each partition in turn.
    pub turn: u32,
    pub responses: VecDeque<(RequestId, Response)>,
    open_activations: BTreeMap<RequestId, OpenActivation>,
}

/// A job activation that visits the partitions in turn.
struct OpenActivation {
    at: PartitionId,
    /// What is still to be asked for.
    activation: JobActivation,
    found: JobBatchRecord,
}

impl Gateway {
    pub fn new(partitions: u32, epoch: Epoch) -> Self {
        Gateway {
            partitions,
            next_request: RequestId(epoch.0.saturating_sub(1) << REQUEST_COUNTER_BITS),
            turn: 0,
            responses: VecDeque::new(),
            open_activations: BTreeMap::new(),
        }
    }

    /// Numbers a command, and picks its partition.
    pub fn route(&mut self, key: Key, command: &Command) -> (RequestId, PartitionId) {
        let request = self.next_request;
        self.next_request.0 += 1;
        let partition = match command {
            _ if self.partitions == 1 => PartitionId::FIRST,
            Command::JobBatch(JobBatchCommand::Activate(activation)) => {
                let found =
                    JobBatchRecord { job_type: activation.job_type.clone(), jobs: Vec::new() };
                let open = OpenActivation {
                    at: PartitionId::FIRST,
                    activation: activation.clone(),
                    found,
                };
                self.open_activations.insert(request, open);
                PartitionId::FIRST
            }
            Command::ProcessInstanceCreation(_) => {
                let partition = PartitionId(self.turn % self.partitions + 1);
                self.turn = self.turn.wrapping_add(1);
                partition
            }
            Command::Message(
                MessageCommand::Publish(message) | MessageCommand::Correlate(message),
            ) => PartitionId::of_correlation_key(&message.correlation_key, self.partitions),
            // The first partition takes what has no key, and rejects a key of no partition.
            _ => Some(key.partition())
                .filter(|partition| (1..=self.partitions).contains(&partition.0))
                .unwrap_or(PartitionId::FIRST),
        };
        (request, partition)
    }

    /// Takes a partition's response. If the request is not finished, gives its next command.
    pub fn receive(
        &mut self,
        request: RequestId,
        response: Response,
    ) -> Option<(PartitionId, Command)> {
        let Some(mut open) = self.open_activations.remove(&request) else {
            self.responses.push_back((request, response));
            return None;
        };
        // Jobs that are handed out must reach the worker, whatever a later partition says.
        if matches!(response, Response::Rejected(_)) && open.found.jobs.is_empty() {
            self.responses.push_back((request, response));
            return None;
        }
        let jobs = activated_jobs(response);
        open.activation.max_jobs = open.activation.max_jobs.saturating_sub(jobs.len() as u32);
        open.found.jobs.extend(jobs);
        if open.activation.max_jobs == 0 || open.at.0 == self.partitions {
            let event = Box::new(JobBatchEvent::Activated(open.found).into());
            self.responses.push_back((request, Response::Event(Key::NONE, event)));
            return None;
        }
        open.at.0 += 1;
        let next = (open.at, JobBatchCommand::Activate(open.activation.clone()).into());
        self.open_activations.insert(request, open);
        Some(next)
    }
}

/// The jobs in the response to an activation.
pub(super) fn activated_jobs(response: Response) -> Vec<(Key, JobRecord)> {
    let Response::Event(_, event) = response else { return Vec::new() };
    match *event {
        Event::JobBatch(JobBatchEvent::Activated(batch)) => batch.jobs,
        _ => Vec::new(),
    }
}
