//! What every store must do. Each test gets a way to open one log again and again.

use fastrand::Rng;
use twinrun_bpmn::Value;
use twinrun_engine::log::{Batch, Epoch, FolderStore, StoreError};
use twinrun_engine::{Config, Engine, Error, Follower, Log, Position, Variables};

use super::{MODEL, log_in, read, real_batches, scratch, work};

type Open<'a> = &'a dyn Fn() -> Log;

macro_rules! on_every_store {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use super::*;

            #[test]
            fn memory() {
                let log = Log::in_memory();
                $test(&|| log.clone());
            }

            #[test]
            fn folder() {
                let folder = tempfile::tempdir().unwrap();
                $test(&|| Log::new(FolderStore::open(&folder).unwrap().with_segment_bytes(1_000)));
            }

            #[test]
            #[ignore = "needs PostgreSQL"]
            fn postgres() {
                let scratch = scratch();
                $test(&|| log_in(&scratch));
            }
        }
    )*};
}

on_every_store! {
    gives_back_whole_batches_from_any_position,
    refuses_a_gap_and_an_overlap_and_keeps_nothing_of_them,
    refuses_a_deposed_leader,
    keeps_the_newest_snapshot,
    compacts_no_further_than_the_slowest_reader,
    keeps_every_value_exactly,
}

fn gives_back_whole_batches_from_any_position(open: Open) {
    let (log, batches) = (open(), real_batches(2));
    assert_eq!(
        (log.store().end(), read(&log, Position::START)),
        (Ok(Position::START), (vec![], None))
    );
    let epoch = log.store().begin_epoch().unwrap();
    batches.chunks(3).for_each(|some| log.store().append(epoch, some).unwrap());

    let (log, end) = (open(), batches.last().unwrap().last_position());
    assert_eq!(log.store().end(), Ok(end));
    for after in (0..=end.0 + 1).map(Position) {
        let rest: Vec<Batch> =
            batches.iter().filter(|it| it.last_position() > after).cloned().collect();
        assert_eq!(log.store().read(after, 1).unwrap(), rest[..rest.len().min(1)], "after {after}");
        assert_eq!(read(&log, after), (rest, None), "after {after}");
    }
}

fn refuses_a_gap_and_an_overlap_and_keeps_nothing_of_them(open: Open) {
    let (log, batches) = (open(), real_batches(1));
    let epoch = log.store().begin_epoch().unwrap();
    log.store().append(epoch, &batches[..2]).unwrap();
    for wrong in [&batches[1..3], &batches[3..4], &[batches[2].clone(), batches[4].clone()]] {
        assert!(matches!(log.store().append(epoch, wrong), Err(StoreError::OutOfOrder { .. })));
    }
    assert_eq!(read(&open(), Position::START), (batches[..2].to_vec(), None));
}

fn refuses_a_deposed_leader(open: Open) {
    let mut old = work(&open(), 1);
    let new = work(&open(), 3);
    let deposed = StoreError::Deposed { epoch: Epoch(1), current: Epoch(2) };
    assert_eq!(old.create_instance("order", Variables::new()), Err(Error::Store(deposed)));
    assert_eq!(open().store().end(), Ok(new.leaders()[0].position()));
}

fn keeps_the_newest_snapshot(open: Open) {
    work(&open(), 1);
    assert_eq!(open().store().snapshot(), Ok(None));
    let [mut behind, mut ahead] =
        [(); 2].map(|()| Follower::start(&open(), Config::default()).unwrap());
    behind.replay_next().unwrap();
    ahead.catch_up().unwrap();
    let older = behind.snapshot().unwrap();
    assert_eq!(open().store().snapshot(), Ok(Some(older)));
    let newer = ahead.snapshot().unwrap();
    behind.snapshot().unwrap();
    assert_eq!(open().store().snapshot(), Ok(Some(newer)));
}

fn compacts_no_further_than_the_slowest_reader(open: Open) {
    let log = open();
    let engine = work(&log, 6);
    let mut late = Follower::start(&open(), Config::default()).unwrap();
    let mut follower = Follower::start(&open(), Config::default()).unwrap();
    follower.catch_up().unwrap();
    let end = follower.snapshot().unwrap().position();

    log.store().save_checkpoint("fast", end).unwrap();
    for slow in (0..=end.0).step_by(7).map(Position) {
        let needed = read(&log, slow);
        open().store().save_checkpoint("slow", slow).unwrap();
        log.compact().unwrap();
        assert_eq!((needed.1.as_ref(), &read(&open(), slow)), (None, &needed), "after {slow}");
    }
    let cut = read(&log, Position::START).1;
    assert!(
        matches!(cut, Some(StoreError::Compacted { through }) if through.0 > end.0 / 2),
        "{cut:?}"
    );

    late.catch_up().unwrap();
    assert_eq!(late.state().diff(engine.state()), []);
    assert!(work(&open(), 1).leaders()[0].position() > end);
}

/// Mostly what `JSONB` reorders, rewrites or refuses.
fn awkward_value(random: &mut Rng, depth: u32) -> Value {
    let text = |random: &mut Rng| -> String {
        let pieces = ["\0", "\\", "u0000", "␀", "0", "1", "\"", "'", "b", "aa", "é", "\u{10ffff}"];
        (0..random.usize(..5)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    };
    match random.u8(..if depth == 0 { 5 } else { 7 }) {
        0 => random.choice([Value::Null, true.into(), i64::MAX.into(), i64::MIN.into()]).unwrap(),
        1 => random
            .choice([0.1, 1e300, 5e-324, 1e19, -1e19, 9_007_199_254_740_993.5])
            .unwrap()
            .into(),
        2 => f64::from_bits(random.u64(..)).into(),
        3 | 4 => text(random).as_str().into(),
        5 => (0..3).map(|_| awkward_value(random, depth - 1)).collect::<Vec<_>>().into(),
        _ => (0..3)
            .map(|_| (text(random).into(), awkward_value(random, depth - 1)))
            .collect::<Variables>()
            .into(),
    }
}

fn keeps_every_value_exactly(open: Open) {
    let [stored, expected] = [open(), Log::in_memory()].map(|log| {
        let (mut engine, mut random) = (Engine::start(&log).unwrap(), Rng::with_seed(1));
        engine.deploy("model.bpmn", MODEL).unwrap();
        let deep = (0..127).fold(Value::Null, |inner, _| vec![inner].into());
        for value in (0..100).map(|_| awkward_value(&mut random, 3)).chain([deep]) {
            engine.create_instance("order", Variables::from([("x".into(), value)])).unwrap();
        }
        read(&log, Position::START)
    });
    assert_eq!(stored.1, None);
    assert!(stored == expected);
}
