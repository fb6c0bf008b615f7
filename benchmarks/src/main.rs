//! Runs one part of the fixed case so many times, for `benchmarks/run.py` to time.
//!
//! The fixed case: parse ten service tasks in a row, make an engine, complete each task from
//! outside, rebuild a second engine from what the first stored, and compare. Nothing is cached.
//! The parts `tokenize`, `parse`, `encode` and `decode` show what bounds it.

use std::error::Error;
use std::hint::black_box;

use quick_xml::events::Event;
use twinrun_engine::log::Batch;
use twinrun_engine::{Config, Engine, Follower, Log, Position, Variables};

const MODEL: &str = include_str!("../chain.bpmn");
const TASKS: usize = 10;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [part, cases] = &arguments[..] else {
        return Err(
            "usage: fixed-case whole|process|replay|snurr|tokenize|parse|encode|decode CASES"
                .into(),
        );
    };
    let (log, _) = process()?;
    let batches: Vec<_> = log.read(Position::START).collect::<Result<_, _>>()?;
    let records = |batch: &Batch| batch.records().map(|it| Ok(it?.1)).collect::<Outcome<Vec<_>>>();
    let records: Vec<_> = batches.iter().map(records).collect::<Result<_, _>>()?;
    (0..cases.parse()?).try_for_each(|_: u64| match part.as_str() {
        "whole" => whole(),
        "process" => process().map(black_box).map(drop),
        "replay" => replay(&log).map(black_box).map(drop),
        "snurr" => snurr(),
        "tokenize" => tokenize(),
        "parse" => {
            Ok(twinrun_bpmn::xml::read(black_box(MODEL).as_bytes()).map(black_box).map(drop)?)
        }
        "encode" => {
            black_box(Batch::new(*batches[0].header(), records.iter().flatten()));
            Ok(())
        }
        "decode" => decode(&batches),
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
        let waiting = engine.state().element_instances().find_map(|instance| instance.job());
        let (job, ..) = waiting.ok_or("no job waits")?;
        engine.complete_job(job, Variables::new())?;
    }
    Ok((log, engine))
}

fn replay(log: &Log) -> Outcome<Follower> {
    let mut follower = Follower::start(log, Config::default())?;
    follower.catch_up()?;
    Ok(follower)
}

/// The XML library alone: each event and attribute of the model, with nothing built from them.
fn tokenize() -> Outcome<()> {
    let mut reader = quick_xml::Reader::from_str(black_box(MODEL));
    reader.config_mut().trim_text_start = true;
    loop {
        match black_box(reader.read_event()?) {
            Event::Start(tag) | Event::Empty(tag) => {
                for attribute in tag.attributes().with_checks(false) {
                    black_box(attribute?);
                }
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The encoding alone: each event of the log, with nothing applied.
fn decode(batches: &[Batch]) -> Outcome<()> {
    for event in batches.iter().flat_map(Batch::events) {
        black_box(event?);
    }
    Ok(())
}

/// snurr keeps no log and no state: it only parses and runs.
fn snurr() -> Outcome<()> {
    let mut builder: snurr::ProcessBuilder<()> = black_box(MODEL).parse()?;
    for task in 1..=TASKS {
        builder = builder.task(format!("task_{task}"), |()| snurr::Task::default());
    }
    Ok(builder.build()?.run(())?)
}
