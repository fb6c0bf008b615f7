//! Replay of a long log, and the memory that it takes.

use std::time::Instant;

use twinrun_engine::log::{Database, FolderStore};
use twinrun_engine::{Config, Engine, Follower, Log, PartitionId, Position, Variables};

use super::{MODEL, Outcome, scratch};

/// Has a real engine write the records, and commits them many batches at a time.
fn fill(log: &Log, records: u64) -> Outcome {
    let (buffer, epoch) = (Log::in_memory(), log.store().begin_epoch()?);
    let (mut engine, mut end) = (Engine::start(&buffer)?, Position::START);
    engine.deploy("quick.bpmn", MODEL)?;
    while end.0 < records {
        for _ in 0..32 {
            engine.create_instance("quick", Variables::new())?;
        }
        log.store().append(epoch, &buffer.store().read(end, usize::MAX)?)?;
        end = buffer.store().end()?;
        buffer.store().compact(end)?;
    }
    Ok(())
}

fn resident_memory() -> Outcome<String> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    Ok(status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap_or_default()
        .trim()
        .into())
}

fn replay(title: &str, log: &Log, records: u64) -> Outcome {
    fill(log, records)?;
    let (mut follower, start) = (Follower::start(log, Config::default())?, Instant::now());
    while follower.position().0 < records / 10 && follower.replay_next()? {}
    let early = resident_memory()?;
    follower.catch_up()?;
    let (records, seconds, late) =
        (follower.position(), start.elapsed().as_secs_f64(), resident_memory()?);
    println!(
        "replay from {title}: {records} records in {seconds:.1} s; {early} after a tenth, {late} at the end"
    );
    Ok(())
}

pub fn run() -> Outcome {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    replay("a folder", &Log::new(FolderStore::open(&folder)?), 10_000_000)?;
    // Ten million rows take several gigabytes and many minutes to insert.
    let rows = std::env::var("TWINRUN_BENCH_ROWS").map_or(Ok(500_000), |rows| rows.parse())?;
    let scratch = scratch()?;
    replay(
        "PostgreSQL",
        &Log::new(Database::create(scratch.server())?.store(PartitionId::FIRST)),
        rows,
    )
}
