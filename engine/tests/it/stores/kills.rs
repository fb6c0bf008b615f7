//! An engine in another process is killed, or loses its server, and nothing acknowledged is lost.
//!
//! The other process is the same test, run again with [`STORE`] set.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use twinrun_engine::log::{FolderStore, Location};
use twinrun_engine::{Config, Engine, Error, Follower, Log, PartitionId, Position, Variables};

use super::{MODEL, scratch};

const STORE: &str = "TWINRUN_TEST_STORE";
const ROUND: &str = "TWINRUN_TEST_ROUND";
const HAS_OWN_SERVER: &str = "TWINRUN_TEST_HAS_OWN_SERVER";
const HOUR_MS: i64 = 3_600_000;

fn open(store: &str) -> Result<Log, Error> {
    Ok(match store.parse()? {
        Location::Folder(path) => Log::new(FolderStore::open(path)?.with_segment_bytes(20_000)),
        location => location.create(1)?.remove(0),
    })
}

/// The arguments that run the current test again.
fn this_test() -> [String; 5] {
    let program = std::env::current_exe().unwrap().display().to_string();
    let name = std::thread::current().name().unwrap().to_owned();
    [program, name, "--exact".into(), "--include-ignored".into(), "--nocapture".into()]
}

/// Fails each job once and completes it on its second try. Tells of each acknowledged command.
fn serve_jobs(engine: &mut Engine, mut tell: impl FnMut(String)) -> Result<(), Error> {
    for (key, job) in engine.activate_jobs("charge", 1_000, 30_000)? {
        if job.retries == 2 {
            engine.fail_job(key, 1, 10_000)?;
            tell(format!("JOB FAILED {key}"));
        } else {
            engine.complete_job(key, Variables::new())?;
            tell(format!("JOB COMPLETED {key}"));
        }
    }
    engine.advance(40_000)
}

/// In the other process, works until it is killed or its store fails.
fn be_the_engine_if_asked() {
    let Ok(store) = std::env::var(STORE) else { return };
    let round: i64 = std::env::var(ROUND).unwrap().parse().unwrap();
    let work = || -> Result<(), Error> {
        let tell = |event: String| println!("\nacknowledged {event}");
        let log = open(&store)?;
        let mut engine = Engine::start(&log)?;
        engine.set_clock(round * 1_000 * HOUR_MS);
        engine.deploy("model.bpmn", MODEL)?;
        for turn in round..round + 50_000 {
            let instance = engine.create_instance("order", Variables::new())?;
            tell(format!("PROCESS_INSTANCE ELEMENT_ACTIVATED {instance}"));
            if turn % 3 == 0 {
                engine.leader_mut(PartitionId::FIRST).snapshot()?;
                log.compact()?;
            }
            serve_jobs(&mut engine, tell)?;
        }
        Ok(())
    };
    eprintln!("the engine stopped: {:?}", work());
    std::process::exit(1);
}

/// Every event of a log, read before compaction can take it.
struct Witness {
    log: Log,
    position: Position,
    events: BTreeSet<String>,
    instances: usize,
}

impl Witness {
    fn catch_up(&mut self) {
        for batch in self.log.read(self.position).map(Result::unwrap) {
            for (_, record) in batch.events().map(Result::unwrap) {
                let (value_type, intent) = record.name();
                let is_new = self.events.insert(format!("{value_type} {intent} {}", record.key));
                assert!(
                    is_new || intent == "TIMED_OUT" || value_type == "JOB_BATCH",
                    "twice: {record:?}"
                );
                self.instances += usize::from(value_type == "PROCESS_INSTANCE_CREATION");
            }
            self.position = batch.last_position();
        }
        self.log.store().save_checkpoint("witness", self.position).unwrap();
    }

    fn count(&self, start: &str) -> usize {
        self.events.iter().filter(|event| event.starts_with(start)).count()
    }
}

/// Starts the engine again and again, and lets `strike` loose on it somewhere in its work.
fn survive(store: &str, rounds: i64, strike: impl Fn(&mut std::process::Child)) {
    let log = open(store).unwrap();
    let mut witness = Witness {
        log: log.clone(),
        position: Position::START,
        events: BTreeSet::new(),
        instances: 0,
    };
    witness.catch_up();
    let mut follower = Follower::start(&log, Config::default()).unwrap();
    let (mut random, [program, arguments @ ..]) = (fastrand::Rng::with_seed(1), this_test());
    for round in 0..rounds {
        let mut command = Command::new(&program);
        command.args(&arguments).env(STORE, store).env(ROUND, round.to_string());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut told =
            lines.filter_map(|line| line.strip_prefix("acknowledged ").map(str::to_owned));
        let wanted = random.usize(1..5);
        let mut acknowledged: Vec<_> = told.by_ref().take(wanted).collect();
        assert_eq!(acknowledged.len(), wanted, "the engine did not come back in round {round}");
        // Only so that the blow does not always fall just after an acknowledgement.
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..2_000)));
        strike(&mut child);
        acknowledged.extend(told);
        child.wait().unwrap();

        // If the server was struck, this is the call that finds the connection broken.
        let _ = log.store().end();
        witness.catch_up();
        acknowledged.retain(|event| !witness.events.contains(event));
        assert_eq!(acknowledged, [""; 0], "lost in round {round}");
        follower.catch_up().unwrap();
    }

    let mut engine = Engine::start(&log).unwrap();
    engine.set_clock(rounds * 1_000 * HOUR_MS);
    (0..4).for_each(|_| serve_jobs(&mut engine, drop).unwrap());
    witness.catch_up();
    assert_eq!(engine.state().element_instances().count(), 0);
    assert!(witness.instances >= rounds as usize);
    for event in ["JOB FAILED", "JOB COMPLETED", "TIMER TRIGGERED"] {
        assert_eq!(witness.count(event), witness.instances, "{event}");
    }
    follower.catch_up().unwrap();
    assert_eq!(follower.state().diff(engine.state()), []);
}

fn url_of(database: &str) -> String {
    std::env::var("TWINRUN_POSTGRES").unwrap().replace("/postgres?", &format!("/{database}?"))
}

#[test]
fn two_hundred_kills_on_a_folder() {
    be_the_engine_if_asked();
    let folder = tempfile::tempdir().unwrap();
    survive(folder.path().to_str().unwrap(), 200, |child| child.kill().unwrap());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_hundred_kills_on_postgres() {
    be_the_engine_if_asked();
    let scratch = scratch();
    survive(&url_of(scratch.name()), 200, |child| child.kill().unwrap());
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn crashes_of_the_server() {
    be_the_engine_if_asked();
    // The other tests' server must stay up.
    if std::env::var(HAS_OWN_SERVER).is_err() {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/with-postgres");
        let output =
            Command::new(script).args(this_test()).env(HAS_OWN_SERVER, "yes").output().unwrap();
        let text =
            String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        return assert!(text.contains("1 passed"), "{text}");
    }
    let restart = std::env::var("TWINRUN_POSTGRES_RESTART").unwrap();
    survive(&url_of("postgres"), 2, |_| {
        assert!(Command::new(&restart).status().unwrap().success())
    });
}
