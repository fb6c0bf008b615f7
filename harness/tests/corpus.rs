//! Each case in `corpus/` that is for the built-in engine, as a test of its own.

use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use twinrun::builtin::{self, BuiltIn};
use twinrun::{Failure, Harness};
use twinrun_core::corpus::{Corpus, Status, Stored, read_header};
use twinrun_core::runner::reproduce;
use twinrun_core::search::{CaseKind, Search};
use twinrun_core::{Tally, screen};
use twinrun_engine::Fault;
use twinrun_generators::Case;

fn main() {
    let corpus = Corpus::new(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("corpus"));
    let mut folders = corpus.accepted().unwrap();
    // The adapters' and the read models' tests run the other cases.
    folders.retain(|folder| {
        let (kind, header) = read_header(folder).unwrap();
        kind == Case::KIND && header.subject.is_none_or(|subject| subject == builtin::NAME)
    });
    let planted = folders.iter().flat_map(|folder| read_header(folder).unwrap().1.faults);
    let planted: Vec<_> = planted.collect();
    let mut trials = vec![Trial::test("every_fault_has_a_case", move || {
        let lacking = Fault::ALL.iter().filter(|fault| !planted.contains(&fault.to_string()));
        let lacking: Vec<_> = lacking.collect();
        if lacking.is_empty() { Ok(()) } else { Err(format!("no case for {lacking:?}").into()) }
    })];
    for folder in folders {
        let name = folder.file_name().unwrap().to_string_lossy().into_owned();
        trials.push(Trial::test(name, move || check(&folder)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// The case passes on the right engine, and fails as recorded under the faults that it names.
fn check(folder: &Path) -> Result<(), Failed> {
    let stored = Stored::<Case>::read(folder)?;
    let faults = stored.header.faults.iter().map(|id| id.parse());
    let faults = faults.collect::<Result<Vec<Fault>, _>>()?;
    let is_known_bug = stored.header.status == Status::Known && faults.is_empty();
    if !is_known_bug && let Some(failure) = run(&stored, Vec::new())? {
        let screen = screen::failure(&stored, &failure);
        return Err(format!("{screen}\n  twinrun repro {}", folder.display()).into());
    }
    if faults.is_empty() && !is_known_bug {
        return Ok(());
    }
    let recorded = stored.header.failure.as_ref().ok_or("it records no failure")?;
    match run(&stored, faults.clone())? {
        Some(failure) if failure.is_like(recorded) => Ok(()),
        other => Err(format!("with {faults:?} it gives {other:#?}\nand not {recorded:#?}").into()),
    }
}

fn run(stored: &Stored<Case>, faults: Vec<Fault>) -> Result<Option<Failure>, twinrun::Error> {
    let harness = Harness::new(move || BuiltIn::new().with_faults(faults.iter().copied()));
    reproduce(&harness, &mut harness.worker(0)?, stored, &mut Tally::default())
}
