//! The logs and snapshots of earlier builds still replay to the states that they gave.

use std::collections::BTreeSet;
use std::path::Path;

use twinrun::Halt;
use twinrun::archive::Archive;
use twinrun::builtin::BuiltIn;
use twinrun_engine::log::Batch;
use twinrun_engine::records::{Body, Event};
use twinrun_engine::state::State;
use twinrun_engine::{Fault, Release};

fn archives() -> Vec<Archive> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/archives");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.map(|file| Archive::read(&file).unwrap()).collect()
}

#[test]
fn old_logs_and_snapshots_replay_as_they_did() {
    for archive in archives() {
        if let Err(halt) = archive.verify(&mut BuiltIn::new()) {
            panic!("{halt:#?}\nA released event must keep its meaning: give the change a version.");
        }
    }
}

#[test]
fn they_hold_every_event_in_every_version() {
    let mut missing: BTreeSet<_> = Event::all_intents().map(|name| (name, 1)).collect();
    // Only a definition that borrows its file has this version, so no other event shows the need.
    missing.insert((("PROCESS", "CREATED"), 2));
    let mut held = BTreeSet::new();
    for entry in archives().iter().flat_map(|archive| archive.entries()) {
        for decoded in Batch::decode(entry.clone()).unwrap().events() {
            let (_, record) = decoded.unwrap();
            let Body::Event { event, version } = &record.body else { unreachable!() };
            held.insert((record.name(), *version));
            missing.extend((1..=event.version(Release::Current)).map(|it| (record.name(), it)));
        }
    }
    let missing = &missing - &held;
    assert!(missing.is_empty(), "add a file with `twinrun archive record`, for {missing:?}");
}

#[test]
fn they_hold_rows_of_every_family() {
    let archives = archives();
    let held: BTreeSet<_> = archives.iter().flat_map(|archive| archive.families()).collect();
    let state = State::default();
    let families = state.families().map(|family| family.name);
    let missing: Vec<_> = families.filter(|name| !held.contains(name)).collect();
    assert!(missing.is_empty(), "add a file with `twinrun archive record`, for {missing:?}");
}

#[test]
fn a_change_in_an_applier_in_shared_code_or_in_the_parser_fails_them() {
    use Fault::*;
    let archives = archives();
    for fault in [
        ReplayStoresEventPosition,
        ReplayForgetsKeyCounter,
        ReplayTrustsClientKeys,
        DeadlineFromApplierClock,
        ReleaseChangesOldApplier,
        ReleaseRereadsOldModels,
        JoinReusesOldTokens,
        InclusiveJoinLosesSurplus,
        InterruptionLeavesJoinTokens,
        StartMessageCorrelatesAgain,
        TerminationLeavesJobResult,
        BackoffJobStaysActivatable,
    ] {
        let mut engine = BuiltIn::new().with_faults([fault]);
        let outcome = archives.iter().try_for_each(|archive| archive.verify(&mut engine));
        assert!(matches!(outcome, Err(Halt::Failed(_))), "{fault}: {outcome:?}");
    }
}

#[test]
fn an_archive_is_written_once_and_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("first.json.gz");
    let recorded = Archive::record(&mut BuiltIn::new(), 3, 1).unwrap();
    recorded.write(&file).unwrap();
    assert!(recorded.write(&file).is_err());
    let read = Archive::read(&file).unwrap();
    assert!(read.counts().0 > 0 && read.entries().eq(recorded.entries()));
    read.verify(&mut BuiltIn::new()).unwrap();

    std::fs::write(&file, "{}").unwrap();
    assert!(Archive::read(&file).unwrap_err().to_string().contains("not an archive"));
}
