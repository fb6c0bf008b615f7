//! A small shop, into which each classic bug of event sourcing can be put.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, DefaultHasher, Hasher};

use proptest_derive::Arbitrary;
use serde::{Deserialize, Serialize};
use twinrun_core::system::{EventSourced, Rejection, System, now_ms};

/// A set of bugs, one a bit.
pub type Bugs = u16;
pub const SOUND: Bugs = 0;
pub const CLOCK_IN_APPLIER: Bugs = 1;
pub const WRITE_WITH_NO_EVENT: Bugs = 1 << 1;
pub const HASH_ORDER: Bugs = 1 << 2;
pub const SNAPSHOT_SKIPS_FIELD: Bugs = 1 << 3;
pub const EVENT_LOSES_FIELD: Bugs = 1 << 4;
pub const CHANGED_APPLIER: Bugs = 1 << 5;
pub const REJECTION_CHANGES_STATE: Bugs = 1 << 6;
pub const REPEAT_COUNTS_TWICE: Bugs = 1 << 7;

#[expect(
    clippy::disallowed_types,
    reason = "users' systems have hash sets, and must pass with them"
)]
type Set<T> = std::collections::HashSet<T, Keyed>;

/// Gives each set an order of its own, as the standard hasher does, but the same in every test run.
#[derive(Clone, Debug)]
pub struct Keyed(u64);

impl Default for Keyed {
    fn default() -> Self {
        thread_local!(static SETS: Cell<u64> = const { Cell::new(0) });
        Keyed(SETS.replace(SETS.get() + 1))
    }
}

impl BuildHasher for Keyed {
    type Hasher = DefaultHasher;

    fn build_hasher(&self) -> DefaultHasher {
        let mut hasher = DefaultHasher::new();
        hasher.write_u64(self.0);
        hasher
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shop<const BUGS: Bugs> {
    stock: BTreeMap<u8, u32>,
    paid_cents: u64,
    payments: Set<u64>,
    last_sale_ms: i64,
    #[serde(default, skip_serializing_if = "is_skipped::<BUGS, SNAPSHOT_SKIPS_FIELD, _>")]
    pub discount: u8,
    note: String,
    tags: Set<u8>,
    shelf: Vec<u8>,
    refusals: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, Arbitrary)]
pub enum Command {
    Restock {
        #[proptest(strategy = "0..3_u8")]
        item: u8,
        #[proptest(strategy = "1..50_u32")]
        count: u32,
    },
    Sell {
        #[proptest(strategy = "0..3_u8")]
        item: u8,
    },
    Pay {
        payment_id: u64,
        #[proptest(strategy = "1..10_000_u64")]
        cents: u64,
    },
    SetDiscount(#[proptest(strategy = "0..30_u8")] u8),
    Annotate(#[proptest(regex = "[a-z]{0,8}")] String),
    Tag(#[proptest(strategy = "proptest::collection::vec(0..9_u8, 1..4)")] Vec<u8>),
    Arrange,
}

#[derive(Serialize, Deserialize)]
pub enum Event<const BUGS: Bugs> {
    Restocked {
        item: u8,
        count: u32,
    },
    Sold {
        item: u8,
        at_ms: i64,
    },
    Paid {
        payment_id: u64,
        cents: u64,
    },
    DiscountSet(u8),
    Annotated {
        #[serde(default, skip_serializing_if = "is_skipped::<BUGS, EVENT_LOSES_FIELD, _>")]
        note: String,
    },
    Tagged(Set<u8>),
    Arranged,
}

fn is_skipped<const BUGS: Bugs, const BUG: Bugs, T>(_: &T) -> bool {
    BUGS & BUG != 0
}

impl<const BUGS: Bugs> EventSourced for Shop<BUGS> {
    type Command = Command;
    type Event = Event<BUGS>;

    fn process(&mut self, command: Command) -> Result<Vec<Event<BUGS>>, Rejection> {
        Ok(vec![match command {
            Command::Restock { item, count } => Event::Restocked { item, count },
            Command::Sell { item } if self.stock.get(&item).is_none_or(|&count| count == 0) => {
                self.refusals += u32::from(BUGS & REJECTION_CHANGES_STATE != 0);
                return Err("sold out".into());
            }
            Command::Sell { item } => Event::Sold { item, at_ms: now_ms() },
            Command::Pay { payment_id, .. }
                if self.payments.contains(&payment_id) && BUGS & REPEAT_COUNTS_TWICE == 0 =>
            {
                return Ok(Vec::new());
            }
            Command::Pay { payment_id, cents } => Event::Paid { payment_id, cents },
            Command::SetDiscount(percent) if BUGS & WRITE_WITH_NO_EVENT != 0 && percent >= 20 => {
                self.discount = percent;
                return Ok(Vec::new());
            }
            Command::SetDiscount(percent) => Event::DiscountSet(percent),
            Command::Annotate(note) => Event::Annotated { note },
            Command::Tag(tags) => Event::Tagged(tags.into_iter().collect()),
            Command::Arrange => Event::Arranged,
        }])
    }

    fn apply(&mut self, event: Event<BUGS>) {
        match event {
            Event::Restocked { item, count } => *self.stock.entry(item).or_default() += count,
            Event::Sold { item, at_ms } => {
                self.stock.entry(item).and_modify(|count| *count -= 1);
                self.last_sale_ms = if BUGS & CLOCK_IN_APPLIER != 0 { now_ms() } else { at_ms };
            }
            Event::Paid { payment_id, cents } => {
                self.payments.insert(payment_id);
                let fee = if BUGS & CHANGED_APPLIER != 0 { cents / 100 } else { 0 };
                self.paid_cents += cents - fee;
            }
            Event::DiscountSet(percent) => self.discount = percent,
            Event::Annotated { note } => self.note = note,
            Event::Tagged(tags) => self.tags.extend(tags),
            Event::Arranged => {
                self.shelf = self.tags.iter().copied().collect();
                if BUGS & HASH_ORDER == 0 {
                    self.shelf.sort_unstable();
                }
            }
        }
    }
}

/// The shop with every check on. Its earlier release is the sound one.
pub fn system<const BUGS: Bugs>() -> System<Shop<BUGS>> {
    System::<Shop<BUGS>>::new()
        .invariant("the discount is under 30", |shop| shop.discount < 30)
        .repeating(|command| matches!(command, Command::Pay { .. }))
        .upgrading_from::<Shop<SOUND>>()
}
