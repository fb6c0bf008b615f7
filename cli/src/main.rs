//! The twinrun command line.

mod adapter;
mod any_case;
mod archive;
mod explore;
mod features;
mod generate;
mod hunt;
mod log;
mod output;
mod progress;
mod projection;
mod report;
mod repro;
mod result_files;
mod run;
mod search_options;
mod settings_file;
mod shrink;
mod stopwatch;
mod subject_options;
mod triage;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use twinrun::Error;

/// Finds bugs in event-sourced systems, workflow engines first, and in BPMN models.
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

twinrun.toml in the working folder may give defaults for --engine and --corpus.

Exit status: 0 all was checked and nothing found; 1 a failure, a finding or a refused model;
2 could not run, or did not check what was asked for.";

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Explore(explore::Args),
    Generate(generate::Args),
    Features(features::Args),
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

/// How a command came out, as its exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Clean = 0,
    Found = 1,
    /// It met an error, or found nothing without having checked what was asked for.
    Inconclusive = 2,
}

impl Outcome {
    fn found_if(has_found: bool) -> Self {
        if has_found { Outcome::Found } else { Outcome::Clean }
    }
}

fn main() -> ExitCode {
    let outcome = match parse() {
        Ok(Cli { command, json }) => twinrun::stack::with_room(|| dispatch(command, json)),
        Err(error) => Err(error),
    };
    let outcome = outcome.unwrap_or_else(|error| {
        output::warn(&format!("error: {error}"));
        Outcome::Inconclusive
    });
    ExitCode::from(outcome as u8)
}

/// Reads the command line, with the defaults of `twinrun.toml`.
fn parse() -> Result<Cli, Error> {
    use clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;

    let loaded = settings_file::load();
    let matches = settings_file::settings().apply_to(Cli::command()).try_get_matches();
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => loaded.map(|()| cli),
        Err(help)
            if !help.use_stderr() || help.kind() == DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            help.exit()
        }
        // The message quotes an argument, which may be a file's name, so we print it ourselves.
        Err(error) => loaded.and_then(|()| {
            Err(Error::Unusable(error.to_string().trim_start_matches("error: ").trim_end().into()))
        }),
    }
}

fn dispatch(command: Command, json: bool) -> Result<Outcome, Error> {
    // These end with what they have at a signal, even one that comes while an adapter starts.
    if matches!(
        command,
        Command::Run(_) | Command::Repro(_) | Command::Shrink(_) | Command::Hunt(_)
    ) {
        search_options::interrupt();
    }
    match command {
        Command::Run(args) => run::main(&args, json),
        Command::Explore(args) => explore::main(&args, json),
        Command::Generate(args) => generate::main(&args, json),
        Command::Features(args) => features::main(&args, json),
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
            output::print_verbatim(&String::from_utf8_lossy(&script)).map(|()| Outcome::Clean)
        }
    }
}
