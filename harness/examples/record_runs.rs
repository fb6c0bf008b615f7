//! Runs cases on an engine behind the protocol, and prints each with its transcript as one line.
//!
//! Usage: `record_runs COMMAND SEED COUNT [FOLDER]...` runs the cases in the folders, and then
//! `COUNT` generated ones. `scripts/record-zeebe` uses it for the reference model's tests.

use std::error::Error;
use std::path::Path;

use twinrun::driver::Run;
use twinrun::generators::{Case, Feature, Features, Options, generate};
use twinrun::protocol::Remote;
use twinrun_core::corpus::Stored;
use twinrun_reference::recording::Recording;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [command, seed, count, folders @ ..] = &arguments[..] else {
        return Err("usage: record_runs COMMAND SEED COUNT [FOLDER]...".into());
    };
    let (seed, count): (u64, u64) = (seed.parse()?, count.parse()?);
    let mut engine = Remote::start(command, 0)?;
    let mut record = |name: String, case: &Case| -> Result<(), Box<dyn Error>> {
        match Run::drive(&mut engine, case, &mut |_, _, _| Ok(())) {
            Ok(run) => {
                let recording = Recording::new(name, case.into(), run.transcript);
                println!("{}", serde_json::to_string(&recording)?);
            }
            Err(halt) => eprintln!("{name} is left out, as it has no transcript: {halt:?}"),
        }
        Ok(())
    };
    for folder in folders.iter().map(Path::new) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        record(name, &Stored::<Case>::read(folder)?.case)?;
    }
    // A case that starts on the earlier release would show what that one does.
    let options = Options { features: Features::all().without(Feature::Upgrade) };
    for number in 1..=count {
        record(format!("{seed}/{number}"), &generate(seed, number, &options))?;
    }
    Ok(())
}
