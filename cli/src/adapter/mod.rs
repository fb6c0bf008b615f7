//! `twinrun adapter`.

mod carried_files;
mod check;
mod new;
mod run;

use std::time::Duration;

use twinrun::builtin::{BuiltIn, Server};
use twinrun::protocol::{FeaturesToTry, Hello, STORAGE_VARIABLE, serve};
use twinrun::stores::Location;
use twinrun::{Error, Subject};
use twinrun_engine::Fault;

use crate::Outcome;
use crate::search_options::parse_time;
use crate::subject_options::parse_engine_fault;

/// Start, write and check adapters, which put an engine behind `--engine`
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  twinrun adapter check --engine 'python my_adapter.py'")]
pub enum Args {
    New(new::Args),
    Run(run::Args),
    /// Test an adapter on small cases: say which reply is wrong, and which features work
    #[command(after_help = "Example:\n  twinrun adapter check --engine 'python my_adapter.py'")]
    Check {
        /// The shell command that starts the adapter
        #[arg(long, value_name = "COMMAND")]
        engine: String,
        /// Which features to try, each alone. `all` shows what more the adapter could declare
        #[arg(long, value_name = "none|declared|all", default_value = "declared")]
        features: FeaturesToTry,
    },
    /// Serve the built-in engine over the protocol, on standard input and output
    #[command(after_help = "Example:\n  twinrun run --engine 'twinrun adapter serve --fault R6'")]
    Serve {
        /// Plant a catalogued fault
        #[arg(long = "fault", value_name = "ID", value_delimiter = ',', value_parser = parse_engine_fault)]
        faults: Vec<Fault>,
        /// Work as a server does: in the background, on logs there that survive a kill
        #[arg(long, value_name = "DIR|postgres://...")]
        store: Option<String>,
        /// How long a step may take on that store; every wrong outcome costs this long
        #[arg(long, value_name = "TIME", default_value = "2s", requires = "store", value_parser = parse_time)]
        settles_within: Duration,
    },
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let (faults, store, settles_within) = match args {
        Args::New(args) => return new::main(args, json),
        Args::Run(args) => return Err(run::main(args)),
        Args::Check { engine, features } => return check::main(engine, *features, json),
        Args::Serve { faults, store, settles_within } => (faults, store, settles_within),
    };
    let location: Location = store.as_deref().map(str::parse).transpose()?.unwrap_or_default();
    let is_server = !matches!(location, Location::Memory);
    let make = |_| -> Result<Box<dyn Subject>, Error> {
        if !is_server {
            return Ok(Box::new(BuiltIn::new().with_faults(faults.iter().copied())));
        }
        let unset = format!("--store needs the folder that `--engine` names in {STORAGE_VARIABLE}");
        let notes = std::env::var_os(STORAGE_VARIABLE).ok_or(Error::Unusable(unset))?;
        Ok(Box::new(Server::start(faults, &location, notes.as_ref())?))
    };
    let declare = |hello: &mut Hello| {
        hello.name.push_str("-served");
        hello.survives_kill = is_server;
        hello.domain.settles_within_ms =
            if is_server { settles_within.as_millis() as u64 } else { 0 };
    };
    serve(make, declare, std::io::stdin().lock(), std::io::stdout().lock())?;
    Ok(Outcome::Clean)
}
