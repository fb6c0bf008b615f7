//! An aggregate for the crate `cqrs-es`, which knows nothing of twinrun. `tests/it/cqrs.rs` tests it.

use cqrs_es::event_sink::EventSink;
use cqrs_es::{Aggregate, DomainEvent};
use serde::{Deserialize, Serialize};

/// A wallet. With `HAS_BUG`, it takes the fee for a payment without writing an event.
#[derive(Default, Serialize, Deserialize)]
pub struct Wallet<const HAS_BUG: bool> {
    balance: u64,
}

/// What its owner asks for.
#[derive(Debug, Serialize, Deserialize)]
pub enum WalletCommand {
    /// Puts money in.
    TopUp(u64),
    /// Pays an amount, and a fee of 1.
    Pay(u64),
}

/// What has happened to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WalletEvent {
    /// Money came in.
    Credited(u64),
    /// Money went out.
    Debited(u64),
}

/// A payment was refused.
#[derive(Debug, thiserror::Error)]
#[error("the balance is too low")]
pub struct BalanceTooLow;

impl DomainEvent for WalletEvent {
    fn event_type(&self) -> String {
        match self {
            WalletEvent::Credited(_) => "Credited".to_owned(),
            WalletEvent::Debited(_) => "Debited".to_owned(),
        }
    }

    fn event_version(&self) -> String {
        "1".to_owned()
    }
}

impl<const HAS_BUG: bool> Aggregate for Wallet<HAS_BUG> {
    const TYPE: &'static str = "wallet";
    type Command = WalletCommand;
    type Event = WalletEvent;
    type Error = BalanceTooLow;
    type Services = ();

    async fn handle(
        &mut self,
        command: WalletCommand,
        (): &(),
        sink: &EventSink<Self>,
    ) -> Result<(), BalanceTooLow> {
        match command {
            WalletCommand::TopUp(amount) => sink.write(WalletEvent::Credited(amount), self).await,
            WalletCommand::Pay(amount) if amount >= self.balance => return Err(BalanceTooLow),
            WalletCommand::Pay(amount) => {
                sink.write(WalletEvent::Debited(amount), self).await;
                if HAS_BUG {
                    self.balance -= 1;
                } else {
                    sink.write(WalletEvent::Debited(1), self).await;
                }
            }
        }
        Ok(())
    }

    fn apply(&mut self, event: WalletEvent) {
        match event {
            WalletEvent::Credited(amount) => self.balance += amount,
            WalletEvent::Debited(amount) => self.balance -= amount,
        }
    }
}
