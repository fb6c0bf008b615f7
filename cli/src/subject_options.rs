//! The flags that say what is tested.

use twinrun::builtin::BuiltIn;
use twinrun::protocol::Remote;
use twinrun::{Error, Harness};
use twinrun_engine::Fault;

#[derive(clap::Args, Clone, Default)]
pub struct SubjectOptions {
    /// Test the engine that this shell command starts, in place of the built-in one
    #[arg(long, value_name = "COMMAND", conflicts_with = "faults")]
    pub engine: Option<String>,
    /// Plant a catalogued fault in the built-in engine, such as R6; `twinrun hunt` lists them
    #[arg(long = "fault", value_name = "ID", value_delimiter = ',', value_parser = parse_fault)]
    pub faults: Vec<Fault>,
    /// Run only these checks
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    pub checks: Vec<String>,
}

impl SubjectOptions {
    pub fn harness(&self) -> Result<Harness, Error> {
        let faults = self.faults.clone();
        let harness = match self.engine.clone() {
            Some(command) => {
                Harness::with_workers(move |worker| Ok(Box::new(Remote::start(&command, worker)?)))
            }
            None => Harness::new(move || BuiltIn::new().with_faults(faults.iter().copied()))
                .noting_faults(self.faults.iter().map(Fault::to_string).collect()),
        };
        Ok(if self.checks.is_empty() { harness } else { harness.only_checks(&self.checks) })
    }

    /// The flags that `repro` needs to test the same thing, each after a space.
    pub fn flags(&self) -> String {
        let engine = self.engine.iter().map(|it| format!(" --engine {}", crate::output::quote(it)));
        engine.chain(self.faults.iter().map(|fault| format!(" --fault {fault}"))).collect()
    }
}

pub fn parse_fault(id: &str) -> Result<Fault, String> {
    id.parse().map_err(|_| "the engine's faults are R1 to R15 and S1 to S23".to_owned())
}
