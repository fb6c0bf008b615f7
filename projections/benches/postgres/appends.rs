//! Appends, one batch a commit, against plain synced writes and against `pgbench`.
//!
//! The batches are real: a client's command, and then the records of the instance that it makes.

use std::io::Write;
use std::process::Command;
use std::time::Instant;

use twinrun_engine::log::{Batch, Database, FolderStore, Header, Store};
use twinrun_engine::{Engine, Log, PartitionId, Position, Variables};
use twinrun_postgres::Sql;

use super::{MODEL, Outcome, scratch, url};

const INSTANCES: usize = 300;
/// The rivals take turns, so that a change in the machine's load meets both.
const ROUNDS: usize = 7;

/// One `INSERT` for each of the first two batches, with their rows as literals, moved up by `:base`.
const PGBENCH_STATEMENTS: &str = "
    SELECT concat('WITH commands AS (INSERT INTO command_log VALUES ' || (
            SELECT string_agg(format('(:base + %s, ''epoch'', %L, %L, %L, 0, :base + %s, %s, %L, :base + %s, :base + %s, %L)',
                position, command_type, intent, payload, coalesce(source_position::text, 'NULL::int8'), key, detail,
                batch_first, batch_last, batch), ', ')
            FROM command_log WHERE partition_id = 1 AND batch_first = first) || ') ',
        coalesce('INSERT INTO event_log VALUES ' || (
            SELECT string_agg(format('(:base + %s, :base + %s, ''epoch'', %L, %L, %L, 0, %L, %s, %L, :base + %s, :base + %s, %L)',
                position, command_position, event_type, intent, payload, record_type, key, detail,
                batch_first, batch_last, batch), ', ')
            FROM event_log WHERE partition_id = 1 AND batch_first = first), 'SELECT'), ';')
    FROM generate_series(1, 2) AS first";

/// A log of nothing but instances: two batches for each.
fn workload() -> Outcome<Vec<Batch>> {
    let log = Log::in_memory();
    let mut engine = Engine::start(&log)?;
    engine.deploy("quick.bpmn", MODEL)?;
    let deployed = log.store().end()?;
    for _ in 0..INSTANCES * ROUNDS {
        engine.create_instance("quick", Variables::new())?;
    }
    let earlier = |position: Position| Position(position.0 - deployed.0);
    let moved = |batch: Batch| -> Outcome<Batch> {
        let records = batch.records().map(|it| Ok(it?.1)).collect::<Outcome<Vec<_>>>()?;
        let first_position = earlier(batch.header().first_position);
        let source_position = batch.header().source_position.map(earlier);
        Ok(Batch::new(Header { first_position, source_position, ..*batch.header() }, &records))
    };
    log.read(deployed).map(|batch| moved(batch?)).collect()
}

fn rate(batches: &[Batch], mut commit: impl FnMut(&Batch) -> Outcome) -> Outcome<f64> {
    let start = Instant::now();
    batches.iter().try_for_each(&mut commit)?;
    Ok(batches.len() as f64 / start.elapsed().as_secs_f64())
}

fn compare(
    title: &str,
    batches: &[Batch],
    store: &dyn Store,
    mut rival: impl FnMut(&[Batch]) -> Outcome<f64>,
) -> Outcome {
    let (epoch, mut rates) = (store.begin_epoch()?, Vec::new());
    for round in batches.chunks(2 * INSTANCES) {
        let ours = rate(round, |batch| Ok(store.append(epoch, std::slice::from_ref(batch))?))?;
        rates.push((ours, rival(round)?));
    }
    rates.sort_by(|one, other| (one.0 / one.1).total_cmp(&(other.0 / other.1)));
    let percent = |(ours, theirs): (f64, f64)| 100.0 * ours / theirs;
    let (median, low, high) = (rates[ROUNDS / 2], percent(rates[0]), percent(rates[ROUNDS - 1]));
    let (ours, theirs, median) = (median.0, median.1, percent(median));
    println!(
        "{title}: {ours:.0} against {theirs:.0} commits a second, {median:.0}% (rounds from {low:.0}% to {high:.0}%)"
    );
    Ok(())
}

pub fn run() -> Outcome {
    let batches = workload()?;
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut plain = std::fs::File::create(folder.path().join("plain"))?;
    compare(
        "folder against synced writes",
        &batches,
        &FolderStore::open(folder.path().join("log"))?,
        |round| {
            rate(round, |batch| {
                Ok(plain.write_all(batch.bytes()).and_then(|()| plain.sync_data())?)
            })
        },
    )?;

    let scratch = scratch()?;
    let store = Database::create(scratch.server())?.store(PartitionId::FIRST);
    let (mut sql, script) = (scratch.server().connect()?, folder.path().join("pgbench.sql"));
    let url = url()?.replace("/postgres?", &format!("/{}?", scratch.name()));
    compare("PostgreSQL against pgbench", &batches, &store, |round| {
        let inserts: Vec<String> =
            sql.query(PGBENCH_STATEMENTS, &[])?.iter().map(|row| row.get(0)).collect();
        let records = batches[1].last_position();
        std::fs::write(&script, format!("\\set base :base + {records}\n{}\n", inserts.join("\n")))?;
        let base = format!("base={}", round[0].header().first_position);
        let arguments =
            ["--no-vacuum", "-M", "prepared", "-t", &INSTANCES.to_string(), "-D", &base, "-f"];
        let output = Command::new("pgbench").args(arguments).arg(&script).arg(&url).output()?;
        let text = String::from_utf8(output.stdout)?;
        let scripts = text.split_once("tps = ").and_then(|(_, rest)| rest.split(' ').next());
        let scripts = scripts.filter(|_| output.status.success());
        Ok(2.0
            * scripts
                .ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())?
                .parse::<f64>()?)
    })
}
