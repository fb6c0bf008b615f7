//! Plays a case's steps on the workers, within what the contract allows.

mod delivery;
mod node;
mod watch;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use node::Node;
pub(super) use node::apply;

use twinrun_core::{Error, Failure, Halt};
use twinrun_projections::Progress;

use crate::case::{Action, Step, WORKERS};
use crate::database::{Database, Finished, Work};
use crate::{Contract, Emitted, Event, Faults, Projection, ProjectionCase, SqlError};

/// 1 January 2024. It lies in the past, so that a handler that reads the real clock shows.
const START_MS: i64 = 1_704_067_200_000;
const EVENT_INTERVAL_MS: i64 = 1_000;
const MAX_STATEMENTS: usize = 100_000;

/// An event in the log, and how far its delivery is.
struct Logged {
    emitted: Emitted,
    event: Event,
    ordering_key: Option<String>,
    /// Whether it was ever committed.
    is_handled: bool,
    /// Whether it is still to be delivered, for the first time or again.
    is_owed: bool,
    error: Option<SqlError>,
}

/// What a worker is doing.
enum Task {
    Deliver { index: usize },
    Sweep { started_ms: i64, sent: Arc<Mutex<Vec<Emitted>>> },
    Poll,
    Abandon,
}

/// What came of a case's steps.
#[derive(Default)]
pub(super) struct Played {
    /// The events in the order of their positions; none if the case could not be finished.
    pub log: Option<Vec<Event>>,
    pub failures: Vec<Failure>,
    pub coverage: BTreeSet<&'static str>,
    pub no_ops: usize,
}

pub(super) struct Play<'a> {
    database: &'a mut Database,
    projection: &'a Arc<dyn Projection>,
    contract: &'a Contract,
    faults: Faults,
    reader_batch: Option<usize>,
    nodes: Vec<Node>,
    tasks: [Option<Task>; WORKERS],
    log: Vec<Logged>,
    now_ms: i64,
    statements: usize,
    played: Played,
}

impl<'a> Play<'a> {
    /// Plays a case from empty tables, and leaves its rows in them.
    pub fn run(
        database: &'a mut Database,
        projection: &'a Arc<dyn Projection>,
        faults: Faults,
        case: &ProjectionCase,
    ) -> Result<Played, Error> {
        database.reset()?;
        let contract = projection.contract();
        let reader_batch = case.settings.reader_batch.filter(|_| contract.also_through_reader);
        let node = |worker| Node::start(projection, worker, reader_batch, faults);
        let mut play = Play {
            nodes: (0..WORKERS).map(node).collect(),
            tasks: Default::default(),
            log: Vec::new(),
            now_ms: START_MS,
            statements: 0,
            played: Played::default(),
            database,
            projection,
            contract,
            faults,
            reader_batch,
        };
        match case.steps.iter().try_for_each(|step| play.step(step)).and_then(|()| play.end()) {
            Ok(()) => {
                let mut log: Vec<_> = play.log.into_iter().map(|logged| logged.event).collect();
                log.sort_by_key(|event| event.position);
                play.played.log = Some(log);
            }
            Err(Halt::Failed(failure)) => play.played.failures.push(*failure),
            Err(Halt::Error(error)) => return Err(error),
        }
        let conductor = &mut play.database.conductor;
        conductor.abandon()?;
        play.played
            .coverage
            .extend(std::mem::take(&mut conductor.has_blocked).then_some("lock-wait"));
        Ok(play.played)
    }

    fn step(&mut self, Step { worker, action, pause_after }: &Step) -> Result<(), Halt> {
        let worker = worker - 1;
        let has_reader = self.reader_batch.is_some();
        let took_effect = match action {
            Action::AdvanceMs(ms) => {
                self.now_ms += i64::from(*ms);
                true
            }
            Action::Resume => self.database.conductor.is_held(worker),
            Action::Crash => self.crash(worker)?,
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
                let sent = Arc::<Mutex<Vec<Emitted>>>::default();
                let task = Task::Sweep { started_ms: self.now_ms, sent: Arc::clone(&sent) };
                self.begin(worker, task, |play| play.nodes[worker].sweep(play.now_ms, sent))?;
                true
            }
            Action::Poll | Action::Abandon | Action::Sweep => false,
        };
        if !took_effect {
            self.played.no_ops += 1;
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
        self.collect(None)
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
        self.database.conductor.proceed(worker)?;
        self.collect(None)
    }

    /// Runs a worker to the end of its task, and those that it waits for as far as that needs.
    fn finish(&mut self, worker: usize) -> Result<(), Halt> {
        while let Some(next) = self.database.conductor.next_to_move(worker) {
            self.proceed(next)?;
        }
        Ok(())
    }

    fn finish_all(&mut self) -> Result<(), Halt> {
        (0..WORKERS).try_for_each(|worker| self.finish(worker))
    }

    fn crash(&mut self, worker: usize) -> Result<bool, Halt> {
        if !self.database.conductor.is_held(worker) {
            return Ok(false);
        }
        self.database.conductor.crash(worker)?;
        self.collect(Some(worker))?;
        self.nodes[worker] = Node::start(self.projection, worker, self.reader_batch, self.faults);
        Ok(true)
    }

    /// Takes note of the tasks that have ended, and looks at what must hold at every moment.
    fn collect(&mut self, crashed: Option<usize>) -> Result<(), Halt> {
        let mut finished = std::mem::take(&mut self.database.conductor.finished);
        finished.sort_by_key(|Finished(worker, _)| *worker);
        for Finished(worker, result) in finished {
            if let Some(error) = result.as_ref().err().filter(|_| crashed != Some(worker)) {
                refuse_if_unusable(error)?;
                self.played.coverage.insert("retry");
            }
            match (self.tasks[worker].take(), result) {
                (Some(Task::Deliver { index }), result) => self.acknowledge(index, worker, result),
                (Some(Task::Sweep { sent, .. }), Ok(())) => {
                    std::mem::take(&mut *node::lock(&sent))
                        .into_iter()
                        .for_each(|it| self.append_sent(it));
                }
                (Some(Task::Sweep { .. }), Err(error))
                    if crashed != Some(worker) && !is_conflict(&error) =>
                {
                    self.note(
                        Failure::new("progress", "sweeper", "the sweeper fails")
                            .with_details([error.to_string()]),
                    );
                }
                _ => {}
            }
        }
        self.watch()
    }

    /// Lets everything finish, delivers what is owed, and has a reader catch up.
    fn end(&mut self) -> Result<(), Halt> {
        self.finish_all()?;
        (0..self.log.len()).try_for_each(|index| self.complete(index, 0))?;
        if self.reader_batch.is_some() {
            const PAST_ANY_CLAIM_MS: i64 = 3_600_000;
            self.now_ms += PAST_ANY_CLAIM_MS;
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
        self.assert_at_end()
    }
}

/// Tells a statement that cannot run at all, or a lost server, from a handler that fails.
pub(super) fn refuse_if_unusable(error: &SqlError) -> Result<(), Error> {
    const INVALID_TEXT: [&str; 2] = ["22P02", "22007"];
    let class = error.code().get(..2).unwrap_or_default();
    let is_bad_sql = ["42", "0A", "3F"].contains(&class) || INVALID_TEXT.contains(&error.code());
    if is_bad_sql || error.is_disconnected() { Err(error.clone().into()) } else { Ok(()) }
}

/// Whether another transaction was in the way: a serialization failure, a deadlock, the cancel that
/// breaks one, or a lock that was not to be waited for.
fn is_conflict(error: &SqlError) -> bool {
    error.code().starts_with("40") || ["57014", "55P03"].contains(&error.code())
}
