//! Runs one part of the fixed case so many times, for `benchmarks/run.py` to time.
//!
//! The fixed case: parse ten service tasks in a row, make an engine, complete each task from
//! outside, rebuild a second engine from what the first stored, and compare. Nothing is cached.

use std::error::Error;
use std::hint::black_box;

use twinrun_engine::{Config, Engine, Follower, Log, Variables};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MODEL: &str = include_str!("../chain.bpmn");
const TASKS: usize = 10;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [part, cases] = &arguments[..] else {
        return Err("usage: fixed-case whole|process|replay|snurr CASES".into());
    };
    let (log, _) = process()?;
    (0..cases.parse()?).try_for_each(|_: u64| match part.as_str() {
        "whole" => whole(),
        "process" => process().map(black_box).map(drop),
        "replay" => replay(&log).map(black_box).map(drop),
        "snurr" => snurr(),
        _ => Err(format!("no part {part}").into()),
    })
}

fn whole() -> Outcome<()> {
    let (log, engine) = process()?;
    assert_eq!(engine.state().diff(replay(&log)?.state()), []);
    Ok(())
}

fn process() -> Outcome<(Log, Engine)> {
    let log = Log::in_memory();
    let mut engine = Engine::start(&log)?;
    engine.deploy("chain.bpmn", black_box(MODEL))?;
    engine.create_instance("chain", Variables::new())?;
    for _ in 0..TASKS {
        let (&job, _) = engine.state().jobs.jobs.iter().next().ok_or("no job waits")?;
        engine.complete_job(job, Variables::new())?;
    }
    Ok((log, engine))
}

fn replay(log: &Log) -> Outcome<Follower> {
    let mut follower = Follower::start(log, Config::default())?;
    follower.catch_up()?;
    Ok(follower)
}

/// snurr keeps no log and no state: it only parses and runs.
fn snurr() -> Outcome<()> {
    let mut builder: snurr::ProcessBuilder<()> = black_box(MODEL).parse()?;
    for task in 1..=TASKS {
        builder = builder.task(format!("task_{task}"), |()| snurr::Task::default());
    }
    Ok(builder.build()?.run(())?)
}
