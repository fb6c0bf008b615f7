//! Compares a case's rows with a rebuild's, and finds what a difference is due to.

use std::sync::Arc;

use twinrun_core::{Error, Failure, Halt};
use twinrun_projections::StreamTotals;

use crate::case::Action;
use crate::database::{Database, Difference, Rows, without_panic};
use crate::play::{Play, Played, apply, refuse_if_unusable};
use crate::{Event, Faults, Projection, ProjectionCase};

pub(crate) struct Judge<'a> {
    pub database: &'a mut Database,
    pub projection: &'a Arc<dyn Projection>,
    pub faults: Faults,
}

/// How a case's rows compare with those of a rebuild.
#[derive(Default)]
struct Comparison {
    /// In the columns on which two rebuilds agree.
    with_rebuild: Option<Difference>,
    between_rebuilds: Option<Difference>,
}

impl Judge<'_> {
    /// Plays a case. Its failures begin with those that the schedule causes, so that one which
    /// every case has, such as a stored `NOW()`, hides nothing.
    pub fn judge(&mut self, case: &ProjectionCase) -> Result<Played, Error> {
        let (mut played, comparison) = self.compare(case)?;
        if let Some(difference) = comparison.with_rebuild {
            let (check, headline) = self.blame(case)?;
            let failure = Failure::new(check, difference.table, headline);
            played.failures.insert(0, failure.with_details(difference.lines));
        }
        if let Some(Difference { table, mut lines }) = comparison.between_rebuilds {
            lines.push(
                "take times and ids from the event, or list the columns under `ignore`".into(),
            );
            let headline = "two rebuilds from the same events give different rows";
            let failure = Failure::new("rebuild", format!("{table}-unrepeatable"), headline);
            played.failures.push(failure.with_details(lines));
        }
        Ok(played)
    }

    /// Takes the repeats out of a case, and then the crashes, until its rows are right.
    fn blame(&mut self, case: &ProjectionCase) -> Result<(&'static str, &'static str), Error> {
        let unrepeated = case.retaining(|step| !matches!(step.action, Action::Redeliver(_)));
        let uncrashed = unrepeated.retaining(|step| step.action != Action::Crash);
        let mut is_right = |variant| {
            let (played, comparison) = self.compare(variant)?;
            Ok::<_, Error>(played.log.is_some() && comparison.with_rebuild.is_none())
        };
        Ok(if unrepeated != *case && is_right(&unrepeated)? {
            ("redelivery", "an event that is delivered again changes the rows")
        } else if uncrashed != unrepeated && is_right(&uncrashed)? {
            ("failover", "a worker's crash changes the rows")
        } else {
            ("rebuild", "the rows differ from those of a rebuild, one event at a time")
        })
    }

    fn compare(&mut self, case: &ProjectionCase) -> Result<(Played, Comparison), Error> {
        let mut played = Play::run(self.database, self.projection, self.faults, case)?;
        let Some(log) = &played.log else { return Ok((played, Comparison::default())) };
        let has_reader =
            case.settings.reader_batch.is_some() && self.projection.contract().also_through_reader;
        match self.compare_with_rebuild(log, has_reader) {
            Ok(comparison) => return Ok((played, comparison)),
            Err(Halt::Failed(failure)) => played.failures.push(*failure),
            Err(Halt::Error(error)) => return Err(error),
        }
        Ok((played, Comparison::default()))
    }

    fn compare_with_rebuild(
        &mut self,
        log: &[Event],
        has_reader: bool,
    ) -> Result<Comparison, Halt> {
        let (live, first) = (self.database.rows()?, self.rebuild(log, has_reader)?);
        if live == first {
            return Ok(Comparison::default());
        }
        let second = self.rebuild(log, has_reader)?;
        let [live, steady] = [&live, &first].map(|rows| rows.without_differences(&first, &second));
        Ok(Comparison {
            with_rebuild: live.difference(&steady, ["live", "rebuilt"]),
            between_rebuilds: first.difference(&second, ["first", "second"]),
        })
    }

    /// Handles each event once, in order, with a new handler and empty tables.
    fn rebuild(&mut self, log: &[Event], has_reader: bool) -> Result<Rows, Halt> {
        self.database.reset()?;
        let contract = self.projection.contract();
        let mut handler = self.projection.handler();
        if has_reader {
            handler = Box::new(StreamTotals::new(handler));
        }
        for event in log.iter().filter(|event| !contract.is_malformed(&event.event_type)) {
            let inspector = &mut self.database.inspector;
            let isolation = contract.delivery.isolation;
            if let Err(error) =
                without_panic(|| apply(handler.as_mut(), inspector, event, isolation))
            {
                inspector.script("ROLLBACK").map_err(Error::from)?;
                refuse_if_unusable(&error)?;
                let headline =
                    format!("{} of {} fails in a rebuild", event.event_type, event.stream);
                let failure = Failure::new("rebuild", "refused", headline);
                return Err(failure.with_details([error.to_string()]).into());
            }
        }
        Ok(self.database.rows()?)
    }
}
