//! The work that an engine has yet to do. Any order of it is right.

use std::collections::VecDeque;
use std::rc::Rc;

use twinrun_bpmn::model::{ListenerEvent, NodeIndex};
use twinrun_bpmn::{ElementId, Variables};

use super::{Id, World};
use crate::Defect;
use crate::case::{AdHocResult, JobResult, Sweep};
use crate::commands::Request;
use crate::events::{Address, Message, Signal};

/// One atomic step. A step whose subject is gone does nothing.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Work {
    Client(Rc<Request>),
    /// Queues these, as an engine does for the many children of one instance.
    Batch(Vec<Work>),
    Activate(Id),
    Complete(Id),
    Terminate(Id),
    /// Completes a scope that was found empty in this round.
    End {
        scope: Id,
        round: u32,
    },
    /// Carries on with a terminating or interrupted scope whose last child has gone.
    LastChildGone(Id),
    /// Interrupts a scope that is to end early, unless something else has.
    EndEarly(Id),
    /// Does what the worker of an ad-hoc subprocess has decided.
    WorkerResult(Id, Rc<AdHocResult>),
    Join {
        scope: Id,
        gateway: NodeIndex,
    },
    ListenerDone {
        owner: Id,
        event: ListenerEvent,
        outcome: Rc<(Variables, Option<JobResult>)>,
    },
    Condition {
        owner: Id,
        wait: Id,
    },
    Timer {
        owner: Id,
        wait: Id,
    },
    StartTimer(Id),
    /// A job's time-out, or the end of its backoff.
    JobDeadline {
        owner: Id,
        job: Id,
        sweep_is_backoff: bool,
    },
    Broadcast(Rc<Signal>),
    /// A broadcast reaches the partition of this root instance.
    ReceiveSignal {
        root: Id,
        signal: Rc<Signal>,
    },
    /// A message subscription becomes free: at first, and after each confirmed correlation.
    Open(Address),
    Close(Address),
    Deliver {
        to: Address,
        owner: Id,
        process: ElementId,
        message: Rc<Message>,
    },
    Refuse {
        to: Address,
        process: ElementId,
        message: Id,
    },
    Rename {
        address: Address,
        process: ElementId,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Queued {
    pub id: Id,
    pub work: Work,
}

/// The work, in the order in which an engine that batches first in, first out would do it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Queue {
    /// The rest of the current batch, then the log.
    ready: VecDeque<Queued>,
    /// What time has made due, and no sweep has found yet.
    due: Vec<(i64, Queued)>,
    rest_of_batch: usize,
    batch_size: u32,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.ready.len() + self.due.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Queued> {
        self.ready.iter().chain(self.due.iter().map(|(_, queued)| queued))
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// The place of the log's newest step.
    pub fn last_ready(&self) -> usize {
        self.ready.len().saturating_sub(1)
    }

    pub fn is_in_batch(&self) -> bool {
        self.rest_of_batch > 0
    }

    /// Moves what one sweep finds, or what all do, to the log.
    pub fn sweep(&mut self, sweep: Option<Sweep>) {
        let sweep_of = |queued: &Queued| match queued.work {
            Work::JobDeadline { sweep_is_backoff: true, .. } => Sweep::JobBackoffs,
            Work::JobDeadline { .. } => Sweep::JobTimeouts,
            _ => Sweep::Timers,
        };
        self.due.sort_by_key(|(due_ms, _)| *due_ms);
        let found =
            self.due.extract_if(.., |(_, queued)| sweep.is_none_or(|of| of == sweep_of(queued)));
        self.ready.extend(found.map(|(_, queued)| queued));
    }

    fn take(&mut self, place: usize) -> Option<Queued> {
        if place < self.rest_of_batch {
            self.rest_of_batch -= 1;
        } else if self.rest_of_batch == 0 {
            self.batch_size = 1;
        }
        match place.checked_sub(self.ready.len()) {
            None => self.ready.remove(place),
            Some(place) => (place < self.due.len()).then(|| self.due.remove(place).1),
        }
    }
}

impl World {
    /// Queues a follow-up.
    pub(crate) fn push(&mut self, work: Work) {
        let id = self.fresh_id();
        self.push_as(id, work);
    }

    fn push_all(&mut self, mut all: Vec<Work>) {
        // The search has no use for the extra steps, as it tries every order of the children.
        if self.has_zeebes_order && all.len() > 1 && !self.is_traced() {
            let rest = all.split_off(1);
            all.push(Work::Batch(rest));
        }
        all.into_iter().for_each(|work| self.push(work));
    }

    /// Queues a follow-up that has the same name whichever step queues it.
    pub(crate) fn push_as(&mut self, id: Id, work: Work) {
        if self.queue.batch_size >= self.settings.batch_limit {
            return self.push_last(id, work);
        }
        self.causes(id);
        self.queue.ready.insert(self.queue.rest_of_batch, Queued { id, work });
        self.queue.rest_of_batch += 1;
        self.queue.batch_size += 1;
    }

    /// Queues what an engine usually does within the current step.
    pub(crate) fn push_first(&mut self, id: Id, work: Work) {
        self.causes(id);
        self.queue.ready.push_front(Queued { id, work });
        self.queue.rest_of_batch += 1;
    }

    /// Queues what comes from outside the current batch.
    pub(crate) fn push_last(&mut self, id: Id, work: Work) {
        self.causes(id);
        self.queue.ready.push_back(Queued { id, work });
    }

    /// Queues what a sweep will find.
    pub(crate) fn push_due(&mut self, due_ms: i64, work: Work) {
        let id = Id::of((due_ms, &work));
        self.causes(id);
        self.queue.due.push((due_ms, Queued { id, work }));
    }

    /// The place and name of each step that may come next.
    pub(crate) fn enabled(&self) -> impl Iterator<Item = (usize, Id)> {
        let mut follows_a_client = false;
        let is_ordered = self.settings.partitions == 1;
        self.queue.iter().enumerate().filter_map(move |(place, queued)| {
            let is_client = matches!(queued.work, Work::Client(_));
            let must_wait = is_ordered && is_client && follows_a_client;
            follows_a_client |= is_client;
            (!must_wait).then_some((place, queued.id))
        })
    }

    /// Takes the step at this place in the queue, if there is one.
    pub(crate) fn perform(&mut self, place: usize) -> bool {
        let Some(Queued { id, work }) = self.queue.take(place) else { return false };
        self.name_after(id);
        if self.notes_situations() {
            self.meet_step(&work);
        }
        if let Work::Activate(subject)
        | Work::Complete(subject)
        | Work::Terminate(subject)
        | Work::End { scope: subject, .. }
        | Work::Deliver { owner: subject, .. }
        | Work::Timer { owner: subject, .. }
        | Work::Condition { owner: subject, .. }
        | Work::ListenerDone { owner: subject, .. } = work
            && self.has_defect(Defect::DeletionOvertakesCommand)
            && !self.is_live(subject)
        {
            self.suspect_stale_step();
        }
        match work {
            Work::Client(request) => self.serve(&request),
            Work::Batch(all) => self.push_all(all),
            Work::Activate(id) => self.activate(id),
            Work::Complete(id) => self.complete(id),
            Work::Terminate(id) => self.terminate(id),
            Work::End { scope, round } => self.end_scope(scope, round),
            Work::LastChildGone(scope) => self.continue_after_last_child(scope),
            Work::EndEarly(scope) => self.end_now(scope),
            Work::WorkerResult(id, result) => self.apply_worker_result(id, &result),
            Work::Join { scope, gateway } => self.join(scope, gateway),
            Work::ListenerDone { owner, event, outcome } => {
                self.finish_listener(owner, event, &outcome.0, outcome.1.as_ref());
            }
            Work::Condition { owner, wait } => self.fire_condition(owner, wait),
            Work::Timer { owner, wait } => self.fire_timer(owner, wait),
            Work::StartTimer(timer) => self.fire_start_timer(timer),
            Work::JobDeadline { owner, job, .. } => self.pass_job_deadline(owner, job),
            // An injected error can swallow a broadcast: it belongs to no instance, so nothing is
            // banned, and nothing sends it again.
            Work::Broadcast(_) if self.has_injected_error && self.choose(2) == 1 => {}
            Work::Broadcast(signal) => self.broadcast(&signal),
            Work::ReceiveSignal { root, signal } => self.receive_signal(Some(root), &signal),
            Work::Open(address) => self.open_subscription(&address),
            Work::Close(address) => self.close_subscription(&address),
            Work::Deliver { to, owner, process, message } => {
                self.deliver(to, owner, process, &message);
            }
            Work::Refuse { to, process, message } => self.refuse(&to, &process, message),
            Work::Rename { address, process } => self.rename_subscription(&address, process),
        }
        true
    }
}
