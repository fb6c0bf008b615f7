use serde::{Deserialize, Serialize};
use twinrun::{EventSourced, Rejection, System};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Account {
    balance: u64,
    last_withdrawal_ms: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize, proptest_derive::Arbitrary)]
enum Command {
    Deposit(u8),
    Withdraw(u8),
}

#[derive(Serialize, Deserialize)]
enum Event {
    Deposited(u64),
    Withdrawn(u64),
}

impl EventSourced for Account {
    type Command = Command;
    type Event = Event;

    fn process(&mut self, command: Command) -> Result<Vec<Event>, Rejection> {
        match command {
            Command::Deposit(0) | Command::Withdraw(0) => Err("no amount".into()),
            Command::Deposit(amount) => Ok(vec![Event::Deposited(amount.into())]),
            Command::Withdraw(amount) if self.balance < amount.into() => Err("too little".into()),
            Command::Withdraw(amount) => Ok(vec![Event::Withdrawn(amount.into())]),
        }
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Deposited(amount) => self.balance += amount,
            Event::Withdrawn(amount) => {
                self.balance -= amount;
                self.last_withdrawal_ms = twinrun::now_ms(); // The bug: the event should say when.
            }
        }
    }
}

#[test]
#[should_panic(expected = "2. Withdraw 1")]
fn the_account_replays() {
    twinrun::test(&System::<Account>::new(), "corpus");
}
