//! A rebuild: each event once, one at a time, with a new handler and the tables as the schema left them.

use twinrun_core::{Error, Halt};
use twinrun_projections::StreamTotals;

use super::{Judge, LIVE_AND_REBUILT};
use crate::clock::{START_MS, earliest_ms, happened_ms};
use crate::database::{Host, Rows, without_panic};
use crate::play::{Sweep, apply, handler_failure, refuse_if_unusable};
use crate::{Event, Handler, Sql, SqlError};

/// What the clock shows during a rebuild.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timing {
    /// The time at which each event happened, as in the case itself.
    OnTime,
    /// A time years later.
    Late { start_ms: i64 },
    /// The earliest time that each event has.
    Early,
}

pub(super) struct Rebuild<'a, 'b> {
    judge: &'a mut Judge<'b>,
    handler: Box<dyn Handler>,
    timing: Timing,
}

impl<'a, 'b> Rebuild<'a, 'b> {
    pub fn start(
        judge: &'a mut Judge<'b>,
        has_totals: bool,
        timing: Timing,
    ) -> Result<Self, Error> {
        judge.database.reset()?;
        judge.database.clock.set(match timing {
            Timing::Late { start_ms } => start_ms,
            Timing::OnTime | Timing::Early => START_MS,
        });
        let mut handler = judge.projection.handler();
        if has_totals {
            handler = Box::new(StreamTotals::new(handler));
        }
        if let Host::Program(program) = judge.database.rebuild_host() {
            program.become_node("rebuild");
        }
        Ok(Rebuild { judge, handler, timing })
    }

    /// Makes it draw other serial ids than these rows have.
    pub fn skip_ids(&mut self, rows: &Rows) -> Result<(), Error> {
        self.judge.database.skip_ids(rows)
    }

    pub fn handle(&mut self, event: &Event) -> Result<(), Halt> {
        let (contract, database) = (self.judge.projection.contract(), &mut *self.judge.database);
        if contract.is_malformed(&event.event_type) {
            return Ok(());
        }
        match self.timing {
            Timing::OnTime => database.clock.advance_to(happened_ms(event)),
            Timing::Early => database.clock.set(earliest_ms(event)),
            Timing::Late { .. } => {}
        }
        let (handler, isolation) = (self.handler.as_mut(), contract.delivery.isolation);
        let result = without_panic(|| apply(handler, database.rebuild_host(), event, isolation));
        let Some(error) = self.recover(result)? else { return Ok(()) };
        let when = if matches!(self.timing, Timing::Late { .. }) { " years later" } else { "" };
        let headline = format!("{} of {} fails in a rebuild{when}", event.event_type, event.stream);
        let failure = handler_failure("rebuild", "refused", &event.event_type, headline);
        Err(failure.with_details([error.to_string()]).into())
    }

    /// Repeats a sweep, and says whether it succeeded. What it sends is dropped, since the log has
    /// that already.
    pub fn sweep(&mut self, Sweep { node, now_ms, .. }: &Sweep) -> Result<bool, Error> {
        let (projection, database) = (self.judge.projection, &mut *self.judge.database);
        database.clock.advance_to(*now_ms);
        let result = without_panic(|| match database.rebuild_host() {
            Host::Sql(sql) => projection.sweep(sql, node, *now_ms, &mut drop),
            Host::Program(program) => program.sweep(*now_ms, &mut |_, _| ()),
        });
        Ok(self.recover(result)?.is_none())
    }

    /// Cleans up after an error of the user's code, and gives that error.
    fn recover(&mut self, result: Result<(), SqlError>) -> Result<Option<SqlError>, Error> {
        let Err(error) = result else { return Ok(None) };
        self.judge.database.inspector.query("ROLLBACK", &[])?;
        refuse_if_unusable(&error)?;
        Ok(Some(error))
    }

    /// Whether the rows now differ from the schema's own in a place that is compared.
    pub fn has_written(&mut self) -> Result<bool, Error> {
        let Judge { database, left_out, .. } = &mut *self.judge;
        let rows = database.rows()?;
        Ok(database.difference([&rows, &database.seed_rows], LIVE_AND_REBUILT, left_out).is_some())
    }
}
