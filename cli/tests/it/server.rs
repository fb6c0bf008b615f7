//! Running the binary against the test server.

use std::path::Path;
use std::process::Command;

use twinrun_postgres::Scratch;

pub fn url() -> String {
    std::env::var("TWINRUN_POSTGRES").expect("run this test under scripts/with-postgres")
}

/// An empty database, and its URL.
pub fn scratch() -> (Scratch, String) {
    let scratch = Scratch::create(&url().parse().unwrap()).unwrap();
    let url = url().replace("/postgres?", &format!("/{}?", scratch.name()));
    (scratch, url)
}

pub struct Ran {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
}

impl Ran {
    /// The object on standard output. Only errors may follow it.
    pub fn json(&self) -> serde_json::Value {
        let json = self.text.split("\nerror: ").next().unwrap();
        serde_json::from_str(json).unwrap_or_else(|_| panic!("not JSON: {}", self.text))
    }
}

pub fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_twinrun"));
    command.current_dir(folder).args(line.split(' '));
    command
}

pub fn run(folder: &Path, line: &str) -> Ran {
    finish(&mut command(folder, line))
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Ran { status: output.status.code().unwrap(), text }
}
