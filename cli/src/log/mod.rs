//! `twinrun log`.

mod rebuild;
mod record;
mod replay;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use replay::{Partition, Verified};
use serde_json::json;
use twinrun::Error;
use twinrun::stores::Location;
use twinrun_engine::log::StoreError;
use twinrun_engine::records::Body;
use twinrun_engine::{Config, Error as EngineError, Follower, PartitionId, Position};

use crate::search_options::interrupt;
use crate::{Outcome, output};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(20);

/// Verify and inspect a stored log of the built-in engine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun log record corpus/r6 --store logs
  twinrun log verify --store logs
  twinrun log diff 10 25 --store postgres://localhost/engine

Exits with 1 if the log is damaged or does not replay. Only `record` writes to the store.")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Where the log is kept (required)
    #[arg(long, global = true, value_name = "DIR|postgres://...")]
    store: Option<String>,
    /// The partition [default: each for verify, rebuild and export, else 1]
    #[arg(long, global = true, value_name = "N")]
    partition: Option<u32>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Read and replay every batch, and compare the state with the snapshot
    Verify,
    /// Show the state after a position
    State {
        /// The position [default: the last]
        position: Option<u64>,
    },
    /// Show the rows that differ between two positions
    Diff {
        /// The earlier position
        from: u64,
        /// The later position
        to: u64,
    },
    /// Process the logged commands again, and compare the events with the logged ones
    Rebuild {
        /// Also write the rebuilt log to this empty store
        #[arg(long, value_name = "DIR|postgres://...")]
        out: Option<String>,
    },
    /// Print each record as a line of JSON, shaped as Zeebe exports it
    Export,
    /// Replay a log as it grows, and print the state's digest on catching up
    Follow {
        /// Stop once this position is replayed [default: at Ctrl-C]
        #[arg(long, value_name = "POSITION")]
        until: Option<u64>,
    },
    /// Run a case on the built-in engine, and keep its log in an empty store
    Record {
        /// A case's folder, or its case.json
        case: PathBuf,
    },
}

/// Why a command ended early.
enum Stop {
    /// Something is wrong with the log.
    Found(String),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Error(error)
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        EngineError::from(error).into()
    }
}

impl From<EngineError> for Stop {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Store(
                error @ (StoreError::Unavailable(_) | StoreError::Compacted { .. }),
            ) => Stop::Error(error.into()),
            error => Stop::Found(error.to_string()),
        }
    }
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    match run(args, json) {
        Ok(()) => Ok(Outcome::Clean),
        Err(Stop::Error(error)) => Err(error),
        Err(Stop::Found(cause)) => {
            show(json, &json!({ "failure": cause }), &cause).map(|()| Outcome::Found)
        }
    }
}

fn show(is_json: bool, object: &impl serde::Serialize, text: &str) -> Result<(), Error> {
    if is_json {
        output::print_json(object)
    } else {
        output::print(&format!("{}\n", text.trim_end()))
    }
}

fn run(args: &Args, json: bool) -> Result<(), Stop> {
    let missing = || {
        Error::Unusable("say where the log is, with --store DIR or --store postgres://...".into())
    };
    let location: Location = args.store.as_ref().ok_or_else(missing)?.parse()?;
    let open = || partitions(&location, args.partition);
    let (object, text) = match &args.command {
        Command::Verify => {
            let verified = open()?.iter().map(Partition::verify).collect::<Result<Vec<_>, _>>()?;
            (json!({ "partitions": verified }), verified.iter().map(Verified::line).collect())
        }
        Command::State { position } => state(&open()?[0], position.map(Position))?,
        Command::Diff { from, to } => diff(&open()?[0], Position(*from), Position(*to))?,
        Command::Rebuild { out } => {
            let records = rebuild::rebuild(&open()?, out.as_deref().map(str::parse).transpose()?)?;
            let text = format!(
                "{} rebuilt from the commands, each as logged",
                output::count(records, "record")
            );
            (json!({ "records": records }), text)
        }
        Command::Export => return open()?.iter().try_for_each(export),
        Command::Follow { until } => return follow(&open()?[0], until.map(Position), json),
        Command::Record { case } => {
            let records = record::record(case, &location)?;
            (
                json!({ "records": records }),
                format!("{} written to {location}", output::count(records, "record")),
            )
        }
    };
    Ok(show(json, &object, &text)?)
}

/// Opens the wanted partition, or all of them. The list is never empty.
fn partitions(location: &Location, wanted: Option<u32>) -> Result<Vec<Partition>, Stop> {
    let logs = location.open()?;
    let partitions = logs.len() as u32;
    if wanted.is_some_and(|number| !(1..=partitions).contains(&number)) {
        return Err(
            Error::Unusable(format!("{location} has the partitions 1 to {partitions}")).into()
        );
    }
    let all =
        PartitionId::all(partitions).zip(logs).filter(|(id, _)| wanted.is_none_or(|it| it == id.0));
    Ok(all
        .map(|(partition, log)| Partition {
            log,
            config: Config { partition, partitions, ..Config::default() },
        })
        .collect())
}

fn state(
    partition: &Partition,
    position: Option<Position>,
) -> Result<(serde_json::Value, String), Stop> {
    let position = position.map_or_else(|| partition.log.store().end(), Ok)?;
    let state = partition.state_at(position)?;
    let used = state.families().filter(|family| family.row_count() > 0);
    let families: BTreeMap<_, _> = used.map(|family| (family.name, family.rows())).collect();
    let mut text = format!("the state after position {position}\n");
    for (name, rows) in &families {
        let _ = writeln!(text, "{name}");
        rows.iter().for_each(|row| text += &format!("  {}  {}\n", row.key, row.value));
    }
    Ok((json!({ "position": position, "families": families }), text))
}

fn diff(
    partition: &Partition,
    from: Position,
    to: Position,
) -> Result<(serde_json::Value, String), Stop> {
    let differences = partition.state_at(from)?.diff(&partition.state_at(to)?);
    let count = output::count(differences.len() as u64, "row");
    let mut text = format!("{count} changed between the positions {from} and {to}\n");
    for difference in &differences {
        let _ = writeln!(text, "{}  {}", difference.family, difference.key);
        for (sign, value) in [('-', &difference.left), ('+', &difference.right)] {
            if let Some(value) = value {
                let _ = writeln!(text, "  {sign} {value}");
            }
        }
    }
    Ok((json!({ "from": from, "to": to, "differences": differences }), text))
}

fn export(partition: &Partition) -> Result<(), Stop> {
    for batch in partition.log.read(partition.compacted()?).take_while(|_| !output::is_closed()) {
        let (batch, mut lines) = (batch?, String::new());
        for (position, record) in replay::records(&batch)? {
            // Zeebe writes no record for a command that has no effect.
            if record.body != Body::Nothing {
                let exported = record.export(partition.config.partition, position, batch.header());
                let _ = writeln!(
                    lines,
                    "{}",
                    exported.map_err(|error| Error::Unusable(error.to_string()))?
                );
            }
        }
        output::print(&lines)?;
    }
    Ok(())
}

fn follow(partition: &Partition, until: Option<Position>, json: bool) -> Result<(), Stop> {
    let (mut follower, mut shown) = (Follower::start(&partition.log, partition.config)?, None);
    let interrupt = interrupt();
    loop {
        let is_done = until.is_some_and(|until| follower.position() >= until)
            || interrupt.load(Ordering::Relaxed)
            || output::is_closed();
        if !is_done && follower.replay_next()? {
            continue;
        }
        let (position, digest) = (follower.position(), replay::digest(follower.state()));
        if is_done || !json && shown.replace(position) != Some(position) {
            let text = format!("position {position}, state {digest}");
            show(json, &json!({ "position": position, "digest": digest }), &text)?;
        }
        if is_done {
            return Ok(());
        }
        std::thread::sleep(FOLLOW_INTERVAL);
    }
}
