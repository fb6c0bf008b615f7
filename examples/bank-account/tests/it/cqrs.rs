use bank_account::{Wallet, WalletCommand, WalletCommand::*, WalletEvent};
use cqrs_es::{Aggregate, event_sink::EventSink};
use proptest::prelude::*;
use twinrun::{BySerde, EventSourced, Rejection, System};

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Tested<const HAS_BUG: bool>(BySerde<Wallet<HAS_BUG>>);

impl<const HAS_BUG: bool> EventSourced for Tested<HAS_BUG> {
    type Command = BySerde<WalletCommand>;
    type Event = WalletEvent;
    const APPLIES_ITS_EVENTS: bool = true;

    fn process(&mut self, command: Self::Command) -> Result<Vec<WalletEvent>, Rejection> {
        let sink = EventSink::default();
        pollster::block_on(self.0.0.handle(command.0, &(), &sink))?;
        Ok(pollster::block_on(sink.collect()))
    }

    fn apply(&mut self, event: WalletEvent) {
        self.0.0.apply(event);
    }
}

pub fn system<const HAS_BUG: bool>() -> System<Tested<HAS_BUG>> {
    System::with_strategy(|_| {
        prop_oneof![(1..99_u64).prop_map(TopUp), (1..99_u64).prop_map(Pay)].prop_map(BySerde)
    })
}
