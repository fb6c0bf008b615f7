//! Subscriptions, and the events that trigger them.

mod condition;
mod message;
mod signal;
mod subscription;
mod timer;

pub(super) use message::{Address, Mailbox, Message};
pub(super) use signal::Signal;
pub(super) use subscription::is_interrupting;
pub(super) use timer::StartTimer;
