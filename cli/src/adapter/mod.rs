//! `twinrun adapter`.

mod check;

use twinrun::Error;
use twinrun::builtin::BuiltIn;
use twinrun::protocol::serve;
use twinrun_engine::Fault;

use crate::Outcome;
use crate::subject_options::parse_engine_fault;

/// Tools for the authors of adapters, which put an engine behind `--engine`
#[derive(clap::Subcommand)]
pub enum Args {
    /// Test an adapter on small fixed cases, and say which reply is wrong
    #[command(after_help = "Example:\n  twinrun adapter check --engine 'python my_adapter.py'")]
    Check {
        /// The shell command that starts the adapter
        #[arg(long, value_name = "COMMAND")]
        engine: String,
    },
    /// Serve the built-in engine over the protocol, on standard input and output
    #[command(after_help = "Example:\n  twinrun run --engine 'twinrun adapter serve --fault R6'")]
    Serve {
        /// Plant a catalogued fault
        #[arg(long = "fault", value_name = "ID", value_delimiter = ',', value_parser = parse_engine_fault)]
        faults: Vec<Fault>,
    },
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let faults = match args {
        Args::Check { engine } => return check::main(engine, json),
        Args::Serve { faults } => faults,
    };
    serve(
        |_| Ok(Box::new(BuiltIn::new().with_faults(faults.iter().copied()))),
        |hello| hello.name.push_str("-served"),
        std::io::stdin().lock(),
        std::io::stdout().lock(),
    )?;
    Ok(Outcome::Clean)
}
