//! What a crash or a bad disk does to a folder.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use twinrun_engine::log::{Batch, FolderStore, Location, StoreError};
use twinrun_engine::{Engine, Log, Position, Variables};

use super::{assert_has_fixed_partitions, read, real_batches, work};

struct Written {
    folder: TempDir,
    file: PathBuf,
    batches: Vec<Batch>,
    /// The file's length before each batch.
    offsets: Vec<usize>,
    bytes: Vec<u8>,
    /// The file `acknowledged` as it was before the last batch.
    acknowledged_before_last: Vec<u8>,
}

impl Written {
    fn new() -> Written {
        Written::of(real_batches(1))
    }

    fn of(batches: Vec<Batch>) -> Written {
        let (folder, mut acknowledged_before_last) = (tempfile::tempdir().unwrap(), Vec::new());
        let file = folder.path().join("00000000000000000001.log");
        let log = Log::new(FolderStore::open(&folder).unwrap());
        let epoch = log.store().begin_epoch().unwrap();
        let append = |batch: &Batch| {
            acknowledged_before_last = fs::read(folder.path().join("acknowledged")).unwrap();
            let offset = fs::metadata(&file).unwrap().len() as usize;
            log.store().append(epoch, std::slice::from_ref(batch)).map(|()| offset).unwrap()
        };
        let offsets = batches.iter().map(append).collect();
        Written {
            bytes: fs::read(&file).unwrap(),
            folder,
            file,
            batches,
            offsets,
            acknowledged_before_last,
        }
    }

    fn reopened_as(&self, bytes: &[u8]) -> Log {
        fs::write(&self.file, bytes).unwrap();
        Log::new(FolderStore::open(&self.folder).unwrap())
    }
}

#[test]
fn a_torn_tail_is_passed_over_and_then_cut() {
    let written = Written::new();
    let (last, whole) = written.batches.split_last().unwrap();
    let start = written.offsets[whole.len()];
    let before = &written.bytes[..start];
    let mut tails: Vec<_> = (start..written.bytes.len())
        .step_by(5)
        .map(|end| written.bytes[start..end].to_vec())
        .collect();
    tails.push(vec![0; 600]);
    for tail in tails {
        // A write that a crash tore was never acknowledged.
        fs::write(written.folder.path().join("acknowledged"), &written.acknowledged_before_last)
            .unwrap();
        let log = written.reopened_as(&[before, &tail].concat());
        assert_eq!(read(&log, Position::START), (whole.to_vec(), None));
        assert_eq!(
            fs::read(&written.file).unwrap().len(),
            start + tail.len(),
            "a reader cuts nothing"
        );
        let epoch = log.store().begin_epoch().unwrap();
        log.store().append(epoch, std::slice::from_ref(last)).unwrap();
        let reopened = Log::new(FolderStore::open(&written.folder).unwrap());
        assert_eq!(read(&reopened, Position::START), (written.batches.clone(), None));
    }
}

#[test]
fn any_flipped_bit_is_an_error_that_names_its_position() {
    let written = Written::new();
    for offset in 0..written.bytes.len() {
        let mut bytes = written.bytes.clone();
        bytes[offset] ^= 1 << (offset % 8);
        let batch = written.offsets.iter().rposition(|&start| start <= offset).unwrap_or(0);
        let expected = written.batches[batch].header().first_position;
        let log = written.reopened_as(&bytes);
        for error in [read(&log, Position::START).1, log.store().begin_epoch().err()] {
            let is_named =
                matches!(error, Some(StoreError::Damaged { position, .. }) if position == expected);
            assert!(is_named, "byte {offset} gave {error:?}");
        }
    }
}

#[test]
fn overwritten_last_frames_are_damage_and_what_is_before_them_is_read() {
    let written = Written::new();
    for kept in [written.batches.len() - 1, written.batches.len() - 3] {
        let mut bytes = written.bytes.clone();
        bytes[written.offsets[kept]..].fill(0x55);
        let log = written.reopened_as(&bytes);
        let (batches, error) = read(&log, Position::START);
        assert_eq!(batches, written.batches[..kept]);
        assert!(matches!(error, Some(StoreError::Damaged { .. })), "{error:?}");
        assert!(log.store().begin_epoch().is_err());
        assert_eq!(fs::read(&written.file).unwrap(), bytes);
    }
}

#[test]
fn an_acknowledged_end_is_never_taken_for_a_torn_write() {
    let log = Log::in_memory();
    let zeros = Variables::from([("zeros".into(), "\0".repeat(2_000).as_str().into())]);
    Engine::start(&log).unwrap().broadcast_signal("s", zeros).unwrap();
    let written = Written::of(read(&log, Position::START).0);
    let (last, whole) = written.batches.split_last().unwrap();
    let start = written.offsets[whole.len()];

    let mut flipped = written.bytes.clone();
    *flipped.last_mut().unwrap() ^= 1;
    let mut zeroed = written.bytes.clone();
    zeroed[start..].fill(0);
    for bytes in [&flipped, &zeroed, &written.bytes[..start + 100], &written.bytes[..start]] {
        let log = written.reopened_as(bytes);
        let (batches, error) = read(&log, Position::START);
        assert_eq!(batches, whole);
        let first = last.header().first_position;
        let is_named =
            matches!(error, Some(StoreError::Damaged { position, .. }) if position == first);
        assert!(is_named, "{error:?}");
        assert!(log.store().begin_epoch().is_err());
        assert_eq!(fs::read(&written.file).unwrap(), bytes, "nothing is cut");
    }
    fs::remove_file(&written.file).unwrap();
    let emptied = Log::new(FolderStore::open(&written.folder).unwrap());
    assert!(matches!(emptied.store().end(), Err(StoreError::Damaged { .. })));
}

#[test]
fn a_log_opens_without_a_readable_note_of_its_end() {
    let written = Written::new();
    let note = written.folder.path().join("acknowledged");
    for spoil in [|note| fs::write(note, [0; 28]), |note| fs::remove_file(note)] {
        spoil(&note).unwrap();
        let log = written.reopened_as(&written.bytes);
        assert_eq!(read(&log, Position::START), (written.batches.clone(), None));
    }
}

#[test]
fn a_broken_snapshot_is_damage() {
    let written = Written::new();
    fs::write(written.folder.path().join("snapshot"), &written.bytes[..20]).unwrap();
    let error = written.reopened_as(&written.bytes).store().snapshot().unwrap_err();
    assert!(matches!(error, StoreError::Damaged { .. }), "{error:?}");
}

#[test]
fn the_number_of_partitions_is_fixed_and_a_lost_one_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::Folder(folder.path().to_owned());
    assert_has_fixed_partitions(&location);
    fs::remove_dir_all(folder.path().join("partition-2")).unwrap();
    assert!(matches!(location.open(), Err(StoreError::Damaged { .. })));
}

#[test]
fn a_url_without_its_scheme_is_no_folder() {
    let error = "ann:hunter2@localhost/shop".parse::<Location>().unwrap_err();
    assert!(!error.to_string().contains("hunter2"), "{error}");
}

#[test]
fn a_missing_file_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    let log = Log::new(FolderStore::open(&folder).unwrap().with_segment_bytes(1_000));
    work(&log, 3);
    let mut files: Vec<_> =
        fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    fs::remove_file(&files[1]).unwrap();
    let first = Position(files[1].file_stem().unwrap().to_str().unwrap().parse().unwrap());
    let error = read(&log, Position::START).1;
    assert!(
        matches!(error, Some(StoreError::Damaged { position, .. }) if position == first),
        "{error:?}"
    );
}
