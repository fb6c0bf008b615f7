//! The built-in engine as a [`Subject`].

mod explain;
mod log;
mod lost_tail;
mod observe;
mod schedule;
mod server;
mod translate;
mod tree;

use std::collections::BTreeMap;

use twinrun_engine::log::StoreError;
use twinrun_engine::records::{self, Event};
use twinrun_engine::{
    Config, Engine, Error as EngineError, Fault, Faults, Log, ParsedFiles, PartitionId, Release,
    Replayer, RequestId,
};
use twinrun_generators::Features;
use twinrun_generators::case::{Command, Label, Model, START_MS, Schedule, Settings};
use twinrun_generators::observation::{Handle, Instance, Observation, Sight};
use twinrun_reference::ConformanceProfile;

use self::log::Recorder;
use self::schedule::Standby;
pub use self::server::Server;
use crate::subject::log::Place;
use crate::subject::{Declaration, Executed, Pace, Progress, Ticket, Violation};
use crate::{Halt, Subject};

/// The subject's name in stored cases.
pub const NAME: &str = "builtin";

type NewLog = dyn FnMut(PartitionId) -> Result<Log, StoreError> + Send;

/// The engine of [`twinrun_engine`], with every capability.
pub struct BuiltIn {
    faults: Faults,
    new_log: Box<NewLog>,
    /// What the cluster and the replicas have parsed, since they all read the same files.
    cluster_files: ParsedFiles,
    /// Reprocessing parses its own copy, so that a parser that is not deterministic is still caught.
    reprocessed_files: ParsedFiles,
    cluster: Option<Cluster>,
    replica: Option<(Config, Replayer)>,
    /// Where the next case keeps whole states.
    next_whole_states: Vec<Place>,
}

/// What one case runs on.
struct Cluster {
    engine: Engine<Recorder>,
    standbys: Vec<Standby>,
    files: ParsedFiles,
    tickets: BTreeMap<RequestId, Ticket>,
    has_upgraded: bool,
}

impl Default for BuiltIn {
    fn default() -> Self {
        BuiltIn::new()
    }
}

impl BuiltIn {
    /// The engine with no planted fault, and its logs in memory.
    pub fn new() -> Self {
        BuiltIn {
            faults: Faults::default(),
            new_log: Box::new(|_| Ok(Log::in_memory())),
            cluster_files: ParsedFiles::default(),
            reprocessed_files: ParsedFiles::default(),
            cluster: None,
            replica: None,
            next_whole_states: Vec::new(),
        }
    }

    /// The engine with these faults planted. They do nothing without the cargo feature `faults`.
    #[must_use]
    pub fn with_faults(self, faults: impl IntoIterator<Item = Fault>) -> Self {
        BuiltIn { faults: faults.into_iter().collect(), ..self }
    }

    /// The engine on other logs. At each reset it drops its old ones, and then asks for an empty
    /// one for each partition.
    #[must_use]
    pub fn with_logs(
        self,
        new_log: impl FnMut(PartitionId) -> Result<Log, StoreError> + Send + 'static,
    ) -> Self {
        BuiltIn { new_log: Box::new(new_log), ..self }
    }

    /// Starts a leader and a follower on each log, which recover what it holds.
    fn start(&mut self, settings: &Settings, logs: &[Log]) -> Result<(), Halt> {
        let config = Config {
            batch_limit: settings.batch_limit,
            batch_limit_bytes: settings.batch_limit_bytes as usize,
            release: release(settings.earlier_release),
            faults: self.faults,
            ..Config::default()
        };
        let recorder = Recorder::new(logs.len(), std::mem::take(&mut self.next_whole_states));
        let mut engine = Engine::cluster(logs, config, recorder)?;
        engine.set_clock(START_MS);
        let files = self.cluster_files.clone();
        PartitionId::all(settings.partitions)
            .for_each(|id| engine.leader_mut(id).share_files(&files));
        let standbys = engine.leaders().iter().map(|leader| Standby::start(leader, &files));
        let standbys = standbys.collect::<Result<_, _>>()?;
        self.cluster = Some(Cluster {
            engine,
            standbys,
            files,
            tickets: BTreeMap::new(),
            has_upgraded: false,
        });
        Ok(())
    }

    fn cluster(&mut self) -> &mut Cluster {
        self.cluster.as_mut().expect("a subject is reset before it is used")
    }
}

impl Subject for BuiltIn {
    fn declaration(&self) -> Declaration {
        let commands = records::Command::all_intents();
        let coverage = commands.chain(Event::all_intents()).map(observe::intent_name).collect();
        Declaration {
            standard: ConformanceProfile { sight: Sight::FULL, waived: Default::default() },
            has_log: true,
            audits: true,
            reports_leftovers: true,
            coverage,
            ..Declaration::new(NAME, Features::all())
        }
    }

    fn reset(&mut self, settings: &Settings) -> Result<(), Halt> {
        self.cluster = None;
        let logs = PartitionId::all(settings.partitions).map(&mut self.new_log);
        let logs = logs.collect::<Result<Vec<_>, _>>().map_err(EngineError::from)?;
        self.start(settings, &logs)
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        let Cluster { engine, tickets, .. } = self.cluster();
        if let Command::Create { instance, .. } = &command {
            // The label chooses the partition, so that leaving out one instance does not move the
            // others.
            engine.set_turn(instance.0.bytes().map(u32::from).fold(0, u32::wrapping_add));
        }
        let request = engine.next_request();
        engine.observer().0.tracker.submitted(request, &command);
        let (key, command) = translate::command(command, models);
        tickets.insert(engine.submit(key, command)?, ticket);
        Ok(())
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        self.cluster().engine.set_clock(now_ms);
        Ok(())
    }

    fn run(&mut self, pace: Pace) -> Result<Progress, Halt> {
        let Cluster { engine, tickets, .. } = self.cluster();
        let mut progress = Progress::default();
        match pace {
            Pace::Steps(max_steps) => {
                for _ in 0..max_steps {
                    if !engine.step()? {
                        break;
                    }
                }
            }
            Pace::UntilIdle { budget } => {
                for partition in PartitionId::all(engine.leaders().len() as u32) {
                    engine.leader_mut(partition).set_paused(false);
                    engine.observer().0.audit.note_paused(partition, false);
                }
                match engine.run_within(budget) {
                    Ok(()) => engine.observer().0.audit.note_idle(),
                    Err(EngineError::NeverIdle) => progress.gave_up = true,
                    Err(error) => return Err(error.into()),
                }
            }
        }
        while let Some((request, response)) = engine.responses().pop_front() {
            let reply = engine.observer().0.tracker.reply(response);
            if let (Some(&ticket), Some(reply)) = (tickets.get(&request), reply) {
                progress.replies.push((ticket, reply));
            }
        }
        Ok(progress)
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        let (recorder, leaders) = self.cluster().engine.observer();
        Ok(recorder.tracker.observe(leaders))
    }

    fn observe_labelled(&mut self, label: &Label) -> Result<Option<Vec<Instance>>, Halt> {
        let (recorder, leaders) = self.cluster().engine.observer();
        Ok(Some(recorder.tracker.labelled(label, leaders)))
    }

    fn schedule(&mut self, choice: Schedule) -> Result<bool, Halt> {
        self.cluster().carry_out(choice)
    }

    fn log(&mut self) -> Option<&mut dyn crate::subject::log::Log> {
        Some(self)
    }

    fn audit(&mut self) -> Result<Option<Violation>, Halt> {
        let engine = &mut self.cluster().engine;
        let has_sends_in_flight = engine.has_sends_under_way();
        let (recorder, leaders) = engine.observer();
        Ok(recorder.audit.violation(leaders, has_sends_in_flight).map(Violation::from))
    }

    fn leftover(&mut self) -> Result<Option<Violation>, Halt> {
        let (recorder, leaders) = self.cluster().engine.observer();
        Ok(recorder.audit.leftover(leaders).map(Violation::from))
    }

    fn executed(&mut self) -> Result<Option<Executed>, Halt> {
        Ok(Some(self.cluster().engine.observer().0.tracker.executed()))
    }
}

fn release(is_earlier: bool) -> Release {
    if is_earlier { Release::Earlier } else { Release::Current }
}
