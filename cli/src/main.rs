//! The twinrun command line.

mod adapter;
mod any_case;
mod archive;
mod ci_files;
mod explore;
mod generate;
mod hunt;
mod log;
mod model_files;
mod output;
mod progress;
mod projection;
mod report;
mod repro;
mod run;
mod run_models;
mod search_options;
mod shrink;
mod stopwatch;
mod subject_options;
mod triage;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use twinrun::Error;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds bugs in event-sourced workflow engines, and in BPMN models.
#[derive(Parser)]
#[command(name = "twinrun", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  twinrun run                       test the built-in engine on generated cases
  twinrun run --fault R6            see what a failure looks like
  twinrun run --engine ./adapter    test your own engine, in any language
  twinrun explore processes/        find where your own models break
  twinrun triage                    review what a run has found

Exit status: 0 nothing found; 1 a failure, a finding or a refused model; 2 could not run.";

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Explore(explore::Args),
    Generate(generate::Args),
    Repro(repro::Args),
    Shrink(shrink::Args),
    Triage(triage::Args),
    Report(report::Args),
    Hunt(hunt::Args),
    #[command(subcommand)]
    Adapter(adapter::Args),
    Log(log::Args),
    Projection(projection::Args),
    Archive(archive::Args),
    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  twinrun completions bash > ~/.local/share/bash-completion/completions/twinrun
  twinrun completions fish > ~/.config/fish/completions/twinrun.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// How a command that could run came out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Clean,
    Found,
}

impl Outcome {
    fn found_if(has_found: bool) -> Self {
        if has_found { Outcome::Found } else { Outcome::Clean }
    }
}

fn main() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    match twinrun::stack::with_room(|| dispatch(command, json)) {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Found) => ExitCode::from(1),
        Err(error) => {
            output::warn(&format!("error: {error}"));
            ExitCode::from(2)
        }
    }
}

fn dispatch(command: Command, json: bool) -> Result<Outcome, Error> {
    match command {
        Command::Run(args) => run::main(&args, json),
        Command::Explore(args) => explore::main(&args, json),
        Command::Generate(args) => generate::main(&args, json),
        Command::Repro(args) => repro::main(&args, json),
        Command::Shrink(args) => shrink::main(&args, json),
        Command::Triage(args) => triage::main(&args, json),
        Command::Adapter(args) => adapter::main(&args, json),
        Command::Report(args) => report::main(&args, json),
        Command::Hunt(args) => hunt::main(&args, json),
        Command::Log(args) => log::main(&args, json),
        Command::Projection(args) => projection::main(&args, json),
        Command::Archive(args) => archive::main(&args, json),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "twinrun", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| Outcome::Clean)
        }
    }
}
