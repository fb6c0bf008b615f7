//! The built-in engine in the shape of a server: it works in the background, on storage that
//! outlives its process, and what it shows lags behind.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use twinrun_engine::{Error as EngineError, Fault, PartitionId, Position, RequestId};
use twinrun_generators::case::{Command, Model, START_MS, Schedule, Settings};
use twinrun_generators::observation::{Handle, Observation};
use twinrun_generators::{Feature, Features};

use super::BuiltIn;
use crate::stores::{Location, ScratchLogs};
use crate::subject::{Declaration, Pace, Progress, Ticket};
use crate::{Error, Halt, Subject, panics};

/// The schedules that need no control over the engine's inner steps.
const SCHEDULES: [Feature; 4] =
    [Feature::BatchLimit, Feature::Partitions, Feature::Snapshot, Feature::Restart];

/// A server works at its own pace, whatever a case asks for.
const UNTIL_IDLE: Pace = Pace::UntilIdle { budget: 100_000 };

/// What the background thread is to do before it runs until idle. It says whether it did anything.
type Task = Box<dyn FnOnce(&mut Backend) -> Result<bool, Halt> + Send>;

/// What came of a [`Task`].
type Report = Result<(bool, Progress, Observation), Halt>;

/// The built-in engine behind a queue. Serve it with [`serve`](crate::protocol::serve), declared
/// to settle late and to survive a kill.
pub struct Server {
    declaration: Declaration,
    thread: Option<(Sender<Task>, JoinHandle<()>)>,
    reports: Receiver<Report>,
    unreported_tasks: usize,
    now_ms: i64,
    progress: Progress,
    observation: Observation,
}

/// What the background thread owns.
struct Backend {
    engine: BuiltIn,
    logs: ScratchLogs,
    /// A line for each creation, since a log does not hold the labels that a case gives instances.
    creations: PathBuf,
}

impl Server {
    /// Starts with its logs in a scratch place at the location. A later process that is given the
    /// same folder for its notes takes that place over.
    pub fn start(faults: &[Fault], location: &Location, notes: &Path) -> Result<Self, Error> {
        let place = notes.join("place");
        let logs = match fs::read_to_string(&place) {
            Ok(name) => ScratchLogs::adopt(location, &name)?,
            Err(_) => ScratchLogs::create(location)?,
        };
        fs::write(&place, logs.name()).map_err(|cause| Error::file(&place, cause))?;
        let (faults, creations) = (faults.to_vec(), notes.join("creations"));
        let ((tasks, queue), (reporter, reports)) = (channel::<Task>(), channel());
        let thread = std::thread::spawn(move || {
            let engine = BuiltIn::new().with_faults(faults);
            let mut backend = Backend { engine, logs, creations };
            for task in queue {
                let report = panics::catch(|| backend.work(task));
                // The send fails only while the server is being dropped, when no report is needed.
                let _ = reporter.send(report.unwrap_or_else(|panic| Err(Halt::Failed(panic))));
            }
            drop(backend.engine);
            let _ = fs::remove_file(place);
        });
        let features = SCHEDULES.into_iter().fold(Features::without_schedules(), Features::with);
        let standard = BuiltIn::new().declaration().standard;
        Ok(Server {
            declaration: Declaration { standard, ..Declaration::new(super::NAME, features) },
            thread: Some((tasks, thread)),
            reports,
            unreported_tasks: 0,
            now_ms: START_MS,
            progress: Progress::default(),
            observation: Observation::default(),
        })
    }

    fn queue(&mut self, task: impl FnOnce(&mut Backend) -> Result<bool, Halt> + Send + 'static) {
        let is_queued = self.thread.as_ref().is_some_and(|it| it.0.send(Box::new(task)).is_ok());
        self.unreported_tasks += usize::from(is_queued);
    }

    fn take_in(&mut self, report: Report) -> Result<bool, Halt> {
        self.unreported_tasks -= 1;
        let (has_acted, progress, mut observation) = report?;
        self.progress.replies.extend(progress.replies);
        self.progress.gave_up |= progress.gave_up;
        observation.completed.append(&mut self.observation.completed);
        observation.results.append(&mut self.observation.results);
        self.observation = observation;
        Ok(has_acted)
    }

    /// Waits for all tasks, and gives the last one's outcome.
    fn finish(&mut self) -> Result<bool, Halt> {
        let mut outcome = Ok(false);
        while self.unreported_tasks > 0 {
            let stopped = |_| Error::Unusable("the engine's thread has stopped".to_owned());
            outcome = self.take_in(self.reports.recv().map_err(stopped)?);
        }
        outcome
    }

    /// Forgets what it has not shown yet, and starts the engine.
    fn begin(
        &mut self,
        now_ms: i64,
        start: impl FnOnce(&mut Backend) -> Result<bool, Halt> + Send + 'static,
    ) -> Result<(), Halt> {
        // A failure that comes after its case has ended belongs to no case.
        let _ = self.finish();
        (self.now_ms, self.progress, self.observation) =
            (now_ms, Progress::default(), Observation::default());
        self.queue(start);
        self.finish().map(drop)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // The thread removes the scratch place, which must happen before the process ends.
        if let Some((tasks, thread)) = self.thread.take() {
            drop(tasks);
            let _ = thread.join();
        }
    }
}

impl Subject for Server {
    fn declaration(&self) -> Declaration {
        self.declaration.clone()
    }

    fn reset(&mut self, &settings: &Settings) -> Result<(), Halt> {
        self.begin(START_MS, move |backend| backend.reset(&settings).map(|()| true))
    }

    fn resume(&mut self, &settings: &Settings, now_ms: i64) -> Result<(), Halt> {
        self.begin(now_ms, move |backend| backend.resume(&settings, now_ms).map(|()| true))
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        let models = models.to_vec();
        self.queue(move |backend| backend.submit(ticket, command, &models).map(|()| true));
        Ok(())
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        if std::mem::replace(&mut self.now_ms, now_ms) != now_ms {
            self.queue(move |backend| backend.engine.set_clock(now_ms).map(|()| true));
        }
        Ok(())
    }

    fn run(&mut self, _: Pace) -> Result<Progress, Halt> {
        while let Ok(report) = self.reports.try_recv() {
            self.take_in(report)?;
        }
        Ok(std::mem::take(&mut self.progress))
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        let Observation { ref instances, has_ban, .. } = self.observation;
        let still = Observation { instances: instances.clone(), has_ban, ..Observation::default() };
        Ok(std::mem::replace(&mut self.observation, still))
    }

    fn schedule(&mut self, choice: Schedule) -> Result<bool, Halt> {
        self.finish()?;
        self.queue(move |backend| backend.engine.schedule(choice));
        self.finish()
    }
}

impl Backend {
    fn work(&mut self, task: Task) -> Report {
        let has_acted = task(self)?;
        Ok((has_acted, self.engine.run(UNTIL_IDLE)?, self.engine.observe()?))
    }

    fn reset(&mut self, settings: &Settings) -> Result<(), Halt> {
        self.engine.cluster = None;
        File::create(&self.creations).map_err(|cause| Error::file(&self.creations, cause))?;
        let logs = PartitionId::all(settings.partitions).map(|it| self.logs.empty_log(it));
        self.engine.start(settings, &logs.collect::<Result<Vec<_>, _>>().map_err(Error::from)?)
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        if let Command::Create { .. } = command {
            let request = self.engine.cluster().engine.next_request();
            let note = || -> std::io::Result<()> {
                let line = serde_json::to_string(&(request, &command))? + "\n";
                File::options().append(true).open(&self.creations)?.write_all(line.as_bytes())
            };
            note().map_err(|cause| Error::file(&self.creations, cause))?;
        }
        self.engine.submit(ticket, command, models)
    }

    /// Recovers the engine, and reads its logs again to learn which instance has which label.
    fn resume(&mut self, settings: &Settings, now_ms: i64) -> Result<(), Halt> {
        let logs = PartitionId::all(settings.partitions).map(|it| self.logs.log(it));
        self.engine.start(settings, &logs.collect::<Result<Vec<_>, _>>().map_err(Error::from)?)?;
        self.engine.set_clock(now_ms)?;
        let (recorder, leaders) = self.engine.cluster().engine.observer();
        let path = &self.creations;
        for line in fs::read_to_string(path).map_err(|cause| Error::file(path, cause))?.lines() {
            let (request, command): (RequestId, Command<Handle>) =
                serde_json::from_str(line).map_err(|cause| Error::file(path, cause))?;
            recorder.tracker.submitted(request, &command);
        }
        for leader in leaders {
            for batch in leader.log().read(Position::START) {
                let batch = batch.map_err(EngineError::from)?;
                let records: Vec<_> = batch.records().flatten().map(|(_, it)| it).collect();
                recorder.tracker.batch(leader, &records);
            }
        }
        // What had completed before the kill has been shown already.
        self.engine.observe().map(drop)
    }
}
