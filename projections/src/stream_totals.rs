//! A read model that counts each stream's events.

use std::collections::BTreeMap;

use crate::{Error, Event, Fault, Faults, Handler, Sql};

/// Wraps a handler and counts, in `stream_total`, the events of each stream that it has handled.
///
/// It writes once for each stream in a batch and keeps no ledger, so it needs a
/// [`Reader`](crate::Reader): an event that is lost or handled twice shows in the total. The table
/// does not tell readers apart, so only one may count into it.
pub struct StreamTotals {
    inner: Box<dyn Handler>,
    unwritten: BTreeMap<String, i64>,
    faults: Faults,
}

impl StreamTotals {
    /// Counts what `inner` handles.
    pub fn new(inner: Box<dyn Handler>) -> Self {
        StreamTotals { inner, unwritten: BTreeMap::new(), faults: Faults::default() }
    }

    /// Switches planted faults on.
    #[must_use]
    pub fn with_faults(self, faults: Faults) -> Self {
        StreamTotals { faults, ..self }
    }
}

impl Handler for StreamTotals {
    fn wants(&self, event: &Event) -> bool {
        self.inner.wants(event)
    }

    fn handle(&mut self, sql: &mut dyn Sql, event: &Event) -> Result<(), Error> {
        self.inner.handle(sql, event)?;
        *self.unwritten.entry(event.stream.clone()).or_default() += 1;
        Ok(())
    }

    fn flush(&mut self, sql: &mut dyn Sql) -> Result<(), Error> {
        self.inner.flush(sql)?;
        for (stream, events) in std::mem::take(&mut self.unwritten) {
            sql.query(
                "INSERT INTO stream_total VALUES ($1, $2)
                 ON CONFLICT (stream) DO UPDATE SET events = stream_total.events + $2",
                &[&stream, &events],
            )?;
        }
        Ok(())
    }

    fn discard(&mut self) {
        self.inner.discard();
        if !self.faults.has(Fault::DroppedBatchStaysCached) {
            self.unwritten.clear();
        }
    }

    fn clear(&self, sql: &mut dyn Sql) -> Result<(), Error> {
        self.inner.clear(sql)?;
        sql.query("DELETE FROM stream_total", &[]).map(drop)
    }
}
