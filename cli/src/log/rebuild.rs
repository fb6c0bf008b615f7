//! Rebuilding a stored log's events from its commands alone.

use twinrun::stores::Location;
use twinrun_core::diff::side_by_side;
use twinrun_engine::log::Batch;
use twinrun_engine::records::{Body, Origin};
use twinrun_engine::{Config, Position, Reprocessor};

use super::Stop;
use super::record::empty_logs;
use super::replay::{Partition, records};

const BATCHES_PER_APPEND: usize = 512;

/// Processes the logged commands again, and returns the number of records. It stops at the first
/// record that differs from the logged one.
pub fn rebuild(partitions: &[Partition], out: Option<Location>) -> Result<u64, Stop> {
    let copies =
        out.map(|location| empty_logs(&location, partitions[0].config.partitions)).transpose()?;
    let mut count = 0;
    for partition in partitions {
        let config = Config { batch_limit: batch_limit(partition)?, ..partition.config };
        let copy = copies.as_ref().map(|logs| logs[config.partition.0 as usize - 1].store());
        let copy = copy.map(|store| store.begin_epoch().map(|epoch| (store, epoch))).transpose()?;
        let (mut reprocessor, mut unwritten) = (Reprocessor::start(config)?, Vec::new());
        let mut batches = partition.log.read(Position::START).peekable();
        while let Some(logged) = batches.next().transpose()? {
            match reprocessor.redo(&logged)? {
                Some(rebuilt) if rebuilt == logged => unwritten.push(rebuilt),
                rebuilt => return Err(Stop::Found(difference(config, &logged, rebuilt.as_ref())?)),
            }
            count += logged.last_position().0 + 1 - logged.header().first_position.0;
            if unwritten.len() == BATCHES_PER_APPEND || batches.peek().is_none() {
                if let Some((store, epoch)) = copy {
                    store.append(epoch, &unwritten)?;
                }
                unwritten.clear();
            }
        }
    }
    Ok(count)
}

/// Works out the batch limit, which is not stored. A batch that left a follow-up command for later
/// had reached the limit.
fn batch_limit(partition: &Partition) -> Result<u32, Stop> {
    let (mut max_commands, mut was_reached) = (1, false);
    for batch in partition.log.read(Position::START) {
        let mut commands = 1;
        for (_, record) in records(&batch?)? {
            commands +=
                u32::from(matches!(record.body, Body::Command { origin: Origin::Processed, .. }));
            was_reached |= matches!(record.body, Body::Command { origin: Origin::FollowUp, .. });
        }
        max_commands = max_commands.max(commands);
    }
    Ok(if was_reached { max_commands } else { u32::MAX })
}

fn difference(config: Config, logged: &Batch, rebuilt: Option<&Batch>) -> Result<String, Stop> {
    let sides = [records(logged)?, rebuilt.map(records).transpose()?.unwrap_or_default()];
    let same = sides[0].iter().zip(&sides[1]).take_while(|(one, other)| one == other).count();
    let [logged_text, rebuilt_text] = sides.map(|side| match side.get(same) {
        Some((_, record)) => serde_json::to_string(record).unwrap_or_default(),
        None => "no record".to_owned(),
    });
    let lines = side_by_side(["logged", "rebuilt"], [&logged_text, &rebuilt_text]).join("\n");
    Ok(format!(
        "partition {}: the commands give another record at position {}\n{lines}",
        config.partition,
        logged.header().first_position.plus(same as u64)
    ))
}
