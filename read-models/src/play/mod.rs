//! Plays a case's steps on the workers, within what the contract allows.

mod delivery;
mod errors;
mod node;
mod sweeps;
mod watch;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use delivery::Logged;
pub(crate) use errors::{handler_failure, refuse_if_unusable};
use node::Node;
pub(crate) use node::apply;
use sweeps::RunningSweep;
pub(crate) use sweeps::Sweep;
use twinrun_core::{Error, Failure, Halt};
use twinrun_projections::Progress;

use crate::case::{Action, Settings, Step, WORKERS};
use crate::clock::START_MS;
use crate::database::{Database, Finished, Order, Work};
use crate::program::UNUSABLE_PROGRAM;
use crate::{Contract, Event, Faults, Projection, ProjectionCase, Promise, When};

const EVENT_INTERVAL_MS: i64 = 1_000;
const MAX_STATEMENTS: usize = 100_000;

/// What a worker is doing.
enum Task {
    Deliver { index: usize },
    Sweep(RunningSweep),
    Poll,
    Abandon,
}

/// What came of a case's steps.
#[derive(Default)]
pub(crate) struct Played {
    /// The events in the order of their positions; none if the case could not be finished.
    pub log: Option<Vec<Event>>,
    /// For each event of the log, the moments at which it was first delivered and first committed.
    pub handling_spans: Vec<RangeInclusive<u64>>,
    /// The sweeps that changed rows, in the order in which they ended, if they were noted.
    pub writing_sweeps: Vec<Sweep>,
    pub has_reader: bool,
    /// Whether the handler was wrapped in one that counts each stream's events.
    pub has_totals: bool,
    pub failures: Vec<Failure>,
    pub coverage: BTreeSet<&'static str>,
    /// The checks that the case gave something to check.
    pub exercised: BTreeSet<&'static str>,
    /// The names of the assertions that were tried on it.
    pub assertions_tried: BTreeSet<String>,
    /// The kind of each error after which an event was tried again.
    pub retried_errors: Vec<String>,
    /// The steps that had nothing to act on, each by its number from 1.
    pub no_ops: Vec<usize>,
}

pub(crate) struct Play<'a> {
    database: &'a mut Database,
    projection: &'a Arc<dyn Projection>,
    contract: &'a Contract,
    faults: Faults,
    settings: Settings,
    notes_writing_sweeps: bool,
    nodes: Vec<Node>,
    tasks: [Option<Task>; WORKERS],
    /// For each worker, whether its task has met a crash or a disconnect, which explains its error.
    is_interrupted: [bool; WORKERS],
    log: Vec<Logged>,
    now_ms: i64,
    /// A count that puts the beginnings and ends of tasks in order.
    moment: u64,
    statements: usize,
    played: Played,
}

impl<'a> Play<'a> {
    pub fn new(
        database: &'a mut Database,
        projection: &'a Arc<dyn Projection>,
        faults: Faults,
        case: &ProjectionCase,
    ) -> Self {
        let contract = projection.contract();
        let settings =
            if contract.also_through_reader { case.settings } else { Settings::default() };
        let has_reader = settings.reader_batch.is_some();
        let has_totals = has_reader && !settings.subscribes;
        let node = |worker| Node::start(projection, worker, settings, faults);
        Play {
            nodes: (0..WORKERS).map(node).collect(),
            tasks: Default::default(),
            is_interrupted: [false; WORKERS],
            log: Vec::new(),
            now_ms: START_MS,
            moment: 0,
            statements: 0,
            played: Played { has_reader, has_totals, ..Played::default() },
            notes_writing_sweeps: false,
            database,
            projection,
            contract,
            faults,
            settings,
        }
    }

    pub fn noting_writing_sweeps(self) -> Self {
        Play { notes_writing_sweeps: true, ..self }
    }

    /// Plays the case from the tables as the schema left them, and leaves its rows in them.
    pub fn run(mut self, case: &ProjectionCase) -> Result<Played, Error> {
        self.database.reset()?;
        self.database.clock.set(START_MS);
        match (1..)
            .zip(&case.steps)
            .try_for_each(|(number, step)| self.step(number, step))
            .and_then(|()| self.end())
        {
            Ok(()) => {
                self.log.sort_by_key(|logged| logged.event.position);
                let span =
                    |it: &Logged| it.first_given_at.unwrap_or(0)..=it.first_handled_at.unwrap_or(0);
                self.played.handling_spans = self.log.iter().map(span).collect();
                self.played.log = Some(self.log.into_iter().map(|logged| logged.event).collect());
            }
            Err(Halt::Failed(failure)) => {
                self.played.failures.push(*failure);
                self.played.exercised.remove("progress");
            }
            Err(Halt::Error(error)) => return Err(error),
        }
        self.database.conductor.abandon()?;
        if std::mem::take(&mut self.database.conductor.has_blocked) {
            self.played.coverage.insert("lock-wait");
        }
        Ok(self.played)
    }

    fn next_moment(&mut self) -> u64 {
        self.moment += 1;
        self.moment
    }

    fn step(
        &mut self,
        number: usize,
        Step { worker, action, pause_after }: &Step,
    ) -> Result<(), Halt> {
        let worker = worker - 1;
        let has_reader = self.played.has_reader;
        let took_effect = match action {
            Action::AdvanceMs(ms) => {
                self.now_ms += i64::from(*ms);
                self.database.clock.advance_to(self.now_ms);
                true
            }
            Action::Resume => self.database.conductor.is_held(worker),
            Action::Crash => self.interrupt(worker, Order::Crash)?,
            Action::Disconnect => self.interrupt(worker, Order::Disconnect)?,
            Action::Deliver(emitted)
                if !has_reader && self.contract.is_malformed(&emitted.event_type) =>
            {
                false
            }
            Action::Deliver(emitted) => {
                self.finish(worker)?;
                self.append(emitted.clone());
                self.deliver(self.log.len() - 1, worker)?;
                true
            }
            Action::Redeliver(name) => self.redeliver(name, worker)?,
            Action::Poll if has_reader => self.poll(worker).map(|()| true)?,
            Action::Abandon if has_reader => {
                self.begin(worker, Task::Abandon, |play| play.nodes[worker].abandon(play.now_ms))?;
                true
            }
            Action::Sweep if self.contract.sweeping.is_some() => {
                self.begin_sweep(worker)?;
                true
            }
            Action::Poll | Action::Abandon | Action::Sweep => false,
        };
        if !took_effect {
            self.played.no_ops.push(number);
            return Ok(());
        }
        self.played.coverage.insert(action.into());
        // A worker that meets a lock stays where it is, until a later step moves the lock's holder.
        let mut allowed = 0..pause_after.unwrap_or(u32::MAX);
        let moves = !matches!(action, Action::AdvanceMs(_));
        while moves && self.database.conductor.is_held(worker) && allowed.next().is_some() {
            self.proceed(worker)?;
        }
        Ok(())
    }

    fn begin(
        &mut self,
        worker: usize,
        task: Task,
        work: impl FnOnce(&Self) -> Work,
    ) -> Result<(), Halt> {
        self.finish(worker)?;
        if self.tasks.iter().any(Option::is_some) {
            self.played.coverage.insert("overlap");
        }
        self.tasks[worker] = Some(task);
        let work = work(self);
        self.database.conductor.assign(worker, work)?;
        self.collect()
    }

    fn poll(&mut self, worker: usize) -> Result<(), Halt> {
        self.begin(worker, Task::Poll, |play| play.nodes[worker].poll(play.now_ms))
    }

    fn proceed(&mut self, worker: usize) -> Result<(), Halt> {
        self.statements += 1;
        if self.statements > MAX_STATEMENTS {
            let headline = format!("the workers are not done after {MAX_STATEMENTS} statements");
            return Err(Failure::new("progress", "endless", headline).into());
        }
        self.watching_sweeps(worker, |play| play.database.conductor.order(worker, Order::Proceed))?;
        self.collect()
    }

    /// Runs a worker to the end of its task. Workers that it waits for run until they free it.
    fn finish(&mut self, worker: usize) -> Result<(), Halt> {
        while let Some(next) = self.database.conductor.next_to_move(worker) {
            self.proceed(next)?;
        }
        Ok(())
    }

    fn finish_all(&mut self) -> Result<(), Halt> {
        (0..WORKERS).try_for_each(|worker| self.finish(worker))
    }

    /// Crashes a held worker, or breaks its connection. Returns whether that was possible.
    fn interrupt(&mut self, worker: usize, order: Order) -> Result<bool, Halt> {
        // Once the checkpoint is committed the event does not come again, whatever else is to do.
        let is_acknowledged = self.contract.delivery.promise == Promise::Checkpoint
            && matches!(self.tasks[worker], Some(Task::Deliver { .. }))
            && self.database.conductor.has_work_committed(worker);
        if !self.database.conductor.is_held(worker) || is_acknowledged {
            return Ok(false);
        }
        self.is_interrupted[worker] = true;
        self.watching_sweeps(worker, |play| play.database.conductor.order(worker, order))?;
        self.played.exercised.insert("failover");
        self.collect()?;
        if order == Order::Crash {
            self.nodes[worker] = Node::start(self.projection, worker, self.settings, self.faults);
        }
        Ok(true)
    }

    /// Takes note of the tasks that have ended, and looks at what must hold at every moment.
    fn collect(&mut self) -> Result<(), Halt> {
        let mut finished = std::mem::take(&mut self.database.conductor.finished);
        finished.sort_by_key(|Finished(worker, _)| *worker);
        for Finished(worker, result) in finished {
            let is_interrupted = std::mem::take(&mut self.is_interrupted[worker]);
            let result = result.map_err(|error| {
                (!is_interrupted || error.code() == UNUSABLE_PROGRAM).then_some(error)
            });
            if let Err(Some(error)) = &result {
                refuse_if_unusable(error)?;
                self.played.coverage.insert("retry");
            }
            match self.tasks[worker].take() {
                Some(Task::Deliver { index }) => self.end_delivery(index, worker, result)?,
                Some(Task::Sweep(sweep)) => self.end_sweep(worker, sweep, result, is_interrupted),
                Some(Task::Poll | Task::Abandon) | None => {}
            }
        }
        self.watch()
    }

    /// Lets everything finish, delivers what is owed, and has a reader catch up.
    fn end(&mut self) -> Result<(), Halt> {
        self.finish_all()?;
        (0..self.log.len()).try_for_each(|index| self.complete(index, 0))?;
        if self.played.has_reader {
            const PAST_ANY_CLAIM_MS: i64 = 3_600_000;
            self.now_ms += PAST_ANY_CLAIM_MS;
            // What a subscription has yet to retry must outlast its memory.
            if self.settings.subscribes {
                self.nodes[0] = Node::start(self.projection, 0, self.settings, self.faults);
            }
            let mut polls = 0..self.log.len() + 3;
            loop {
                self.poll(0)?;
                self.finish(0)?;
                match self.nodes[0].last_poll() {
                    Ok(Progress::CaughtUp) => break,
                    _ if polls.next().is_some() => {}
                    last => {
                        let last =
                            last.map_or_else(|error| error.to_string(), |it| format!("{it:?}"));
                        let headline = "the reader never catches up, though nobody is writing";
                        let failure = Failure::new("progress", "reader", headline);
                        return Err(failure
                            .with_details([format!("its last poll gave: {last}")])
                            .into());
                    }
                }
            }
        }
        self.assert(When::End)
    }
}
