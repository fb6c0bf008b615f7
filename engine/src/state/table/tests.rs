use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use proptest_derive::Arbitrary;

use super::{Family, Table};

#[derive(Clone, Debug, Arbitrary)]
enum Write {
    Insert(#[proptest(strategy = "(0..3_u32, -2..2_i64)")] (u32, i64), u8),
    Update(#[proptest(strategy = "(0..3_u32, -2..2_i64)")] (u32, i64), u8),
    Remove(#[proptest(strategy = "(0..3_u32, -2..2_i64)")] (u32, i64)),
    RemovePrefix(#[proptest(strategy = "0..3_u32")] u32),
    Commit,
    RollBack,
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_table_is_a_map_whose_digest_depends_only_on_its_rows(writes: Vec<Write>) {
        let mut table = Table::default();
        table.start_journal();
        let (mut map, mut committed) = (BTreeMap::new(), BTreeMap::new());
        for write in writes {
            match write {
                Write::Insert(key, value) => {
                    table.insert(key, value);
                    map.insert(key, value);
                }
                Write::Update(key, value) => {
                    table.update(&key, |old| *old = value);
                    map.entry(key).and_modify(|old| *old = value);
                }
                Write::Remove(key) => prop_assert_eq!(table.take(&key), map.remove(&key)),
                Write::RemovePrefix(first) => {
                    table.remove_prefix(first);
                    map.retain(|key, _| key.0 != first);
                }
                Write::Commit => {
                    table.commit();
                    committed = map.clone();
                }
                Write::RollBack => {
                    table.roll_back();
                    map = committed.clone();
                }
            }
            prop_assert!(table.iter().eq(&map));
            prop_assert!(table.prefix(1).eq(map.iter().filter(|(key, _)| key.0 == 1)));
            let range = (0, 0)..=(2, -1);
            prop_assert!(table.range(range.clone()).rev().eq(map.range(range).rev()));
            prop_assert!(table.range((1, 0)..(2, 0)).eq(map.range((1, 0)..(2, 0))));
            prop_assert_eq!(table.len(), map.len());

            let mut bytes = Vec::new();
            table.encode(&mut bytes);
            let mut copy = Table::<(u32, i64), u8>::default();
            copy.decode(&bytes).unwrap();
            prop_assert!(copy.iter().eq(&map));
            prop_assert_eq!(copy.digest(), table.digest());
            prop_assert_eq!(table.digest() == 0, map.is_empty());
        }
    }
}
