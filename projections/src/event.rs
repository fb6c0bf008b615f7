//! Events, and what handles them.

use crate::{Error, Sql};

/// An event as a read model sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The event's place in the log, from 1. Positions rise, with gaps.
    pub position: i64,
    /// What the event is about, such as one job.
    pub stream: String,
    /// The event's type, such as `ItemCompleted`.
    pub event_type: String,
    /// When the event happened. A handler takes every time that it stores from here.
    pub timestamp_ms: i64,
    /// The event's fields.
    pub payload: serde_json::Value,
}

/// Turns events into rows. Its caller owns the transaction.
pub trait Handler: Send {
    /// Whether the event is for this handler. Other events are acknowledged without a call to
    /// `handle`.
    fn wants(&self, _event: &Event) -> bool {
        true
    }

    /// Applies one event.
    fn handle(&mut self, sql: &mut dyn Sql, event: &Event) -> Result<(), Error>;

    /// Writes what `handle` kept in memory. It is called last in each transaction.
    fn flush(&mut self, _sql: &mut dyn Sql) -> Result<(), Error> {
        Ok(())
    }

    /// Forgets what `handle` kept in memory, because the transaction was rolled back.
    fn discard(&mut self) {}

    /// Deletes the rows that a replay from the start would count twice.
    /// [`Reader::rewind`](crate::Reader::rewind) calls it.
    fn clear(&self, _sql: &mut dyn Sql) -> Result<(), Error> {
        Ok(())
    }
}

impl<H: Handler + ?Sized> Handler for Box<H> {
    fn wants(&self, event: &Event) -> bool {
        (**self).wants(event)
    }

    fn handle(&mut self, sql: &mut dyn Sql, event: &Event) -> Result<(), Error> {
        (**self).handle(sql, event)
    }

    fn flush(&mut self, sql: &mut dyn Sql) -> Result<(), Error> {
        (**self).flush(sql)
    }

    fn discard(&mut self) {
        (**self).discard();
    }

    fn clear(&self, sql: &mut dyn Sql) -> Result<(), Error> {
        (**self).clear(sql)
    }
}
