//! Compares a case's rows with a rebuild's, and finds what a difference is due to.

mod rebuild;
mod sweeps;

use std::sync::Arc;

use rebuild::{Rebuild, Timing};
use twinrun_core::diff::Difference;
use twinrun_core::{Error, Failure, Halt};

use crate::case::Action;
use crate::clock::{LATE_MS, LESS_LATE_MS, earliest_ms, happened_ms};
use crate::database::{Database, Places, Rows};
use crate::play::{Play, Played};
use crate::{Event, Faults, Projection, ProjectionCase};

/// The checks that a comparison with a rebuild can fail.
pub(crate) const ROW_CHECKS: [&str; 3] = ["rebuild", "redelivery", "failover"];

const LIVE_AND_REBUILT: [&str; 2] = ["live", "rebuilt"];

pub(crate) struct Judge<'a> {
    pub database: &'a mut Database,
    pub projection: &'a Arc<dyn Projection>,
    pub faults: Faults,
    /// The places in which known bugs make the rows differ.
    pub left_out: Places,
}

/// How a case's rows compare with those of a rebuild.
#[derive(Clone, Debug, Default)]
pub(crate) enum Verdict {
    /// The case or its rebuild could not be finished.
    #[default]
    NotCompared,
    /// The handlers wrote nothing that is compared.
    NothingWritten,
    /// A sweeper wrote rows in a way that no rebuild could repeat.
    Undecided,
    Equal,
    Different(Difference),
}

impl Judge<'_> {
    pub fn play(&mut self, case: &ProjectionCase) -> Result<Played, Error> {
        Play::new(self.database, self.projection, self.faults, case).run(case)
    }

    /// Plays a case and compares its rows. Its failures begin with those that the schedule causes,
    /// so that one which every case has, such as a stored `NOW()`, hides nothing.
    pub fn judge(&mut self, case: &ProjectionCase) -> Result<(Played, Verdict), Error> {
        let (mut played, verdict) = self.compare(case)?;
        if let Verdict::Different(difference) = &verdict {
            let (check, headline) = self.blame(case)?;
            played.failures.insert(0, difference.clone().into_failure(check, headline));
        }
        Ok((played, verdict))
    }

    /// Takes the repeats out of a case, and then the crashes and disconnects, until its rows are right.
    fn blame(&mut self, case: &ProjectionCase) -> Result<(&'static str, &'static str), Error> {
        let unrepeated = case.retaining(|step| !matches!(step.action, Action::Redeliver(_)));
        let uncrashed = unrepeated.retaining(|step| !step.action.interrupts());
        let mut is_right = |variant| {
            let (_, verdict) = self.compare(variant)?;
            Ok::<_, Error>(matches!(verdict, Verdict::Equal | Verdict::NothingWritten))
        };
        Ok(if unrepeated != *case && is_right(&unrepeated)? {
            ("redelivery", "an event that is delivered again changes the rows")
        } else if uncrashed != unrepeated && is_right(&uncrashed)? {
            match case.steps.iter().any(|step| step.action == Action::Disconnect) {
                true => ("failover", "a lost connection changes the rows"),
                false => ("failover", "a worker's crash changes the rows"),
            }
        } else {
            ("rebuild", "the rows differ from those of a rebuild, one event at a time")
        })
    }

    fn compare(&mut self, case: &ProjectionCase) -> Result<(Played, Verdict), Error> {
        let mut played = self.play(case)?;
        let verdict = match self.compare_with_rebuild(case, &mut played) {
            Ok(verdict) => verdict,
            Err(Halt::Failed(failure)) => {
                played.failures.push(*failure);
                Verdict::NotCompared
            }
            Err(Halt::Error(error)) => return Err(error),
        };
        Ok((played, verdict))
    }

    fn compare_with_rebuild(
        &mut self,
        case: &ProjectionCase,
        played: &mut Played,
    ) -> Result<Verdict, Halt> {
        let Some(log) = &played.log else { return Ok(Verdict::NotCompared) };
        let has_totals = played.has_totals;
        let live = self.database.rows()?;
        self.database.forget_copied_ids();
        self.database.clock.take_was_read();
        let mut rebuild = Rebuild::start(self, has_totals, Timing::OnTime)?;
        // The rows at the end do not tell: a stream's last event may delete all that it wrote.
        let mut has_written = false;
        for event in log {
            rebuild.handle(event)?;
            has_written = has_written || rebuild.has_written()?;
        }
        let rebuilt = self.database.rows()?;

        let mut left_out = self.left_out.clone();
        let reads_clock = self.database.clock.take_was_read();
        let differs =
            self.database.difference([&live, &rebuilt], LIVE_AND_REBUILT, &left_out).is_some();
        if differs && rebuilt.has_serial_ids() {
            self.find_copied_ids((log, has_totals), &rebuilt)?;
        }
        if reads_clock || differs {
            let failures =
                self.rebuild_again((log, has_totals), &rebuilt, reads_clock, &mut left_out)?;
            played.failures.extend(failures);
        }
        match self.database.difference([&live, &rebuilt], LIVE_AND_REBUILT, &left_out) {
            None if has_written => Ok(Verdict::Equal),
            None => Ok(Verdict::NothingWritten),
            Some(difference) if played.coverage.contains("sweep") => {
                Ok(self.compare_with_sweeps(case, &live, difference, &left_out)?)
            }
            Some(difference) => Ok(Verdict::Different(difference)),
        }
    }

    /// Rebuilds with other serial ids, to see which columns hold them without a foreign key.
    fn find_copied_ids(
        &mut self,
        (log, has_totals): (&[Event], bool),
        first: &Rows,
    ) -> Result<(), Error> {
        let mut rebuild = Rebuild::start(self, has_totals, Timing::OnTime)?;
        rebuild.skip_ids(first)?;
        match log.iter().try_for_each(|event| rebuild.handle(event)) {
            Ok(()) => {
                let shifted = self.database.rows()?;
                self.database.learn_copied_ids(first, &shifted);
                Ok(())
            }
            // A schema need not allow ids that high.
            Err(Halt::Failed(_)) => Ok(()),
            Err(Halt::Error(error)) => Err(error),
        }
    }

    /// Rebuilds at other times, and gives the failures that this shows. The places in which
    /// rebuilds disagree are added to `left_out`, as they can say nothing about the schedule.
    fn rebuild_again(
        &mut self,
        (log, has_totals): (&[Event], bool),
        first: &Rows,
        reads_clock: bool,
        left_out: &mut Places,
    ) -> Result<Vec<Failure>, Error> {
        let mut rebuild_at = |timing| {
            let mut rebuild = Rebuild::start(self, has_totals, timing)?;
            match log.iter().try_for_each(|event| rebuild.handle(event)) {
                Ok(()) => self.database.rows().map(Ok),
                Err(Halt::Failed(refusal)) => Ok(Err(refusal)),
                Err(Halt::Error(error)) => Err(error),
            }
        };
        let (mut others, mut failures) = (Vec::new(), Vec::new());
        let mut late = rebuild_at(Timing::Late { start_ms: LATE_MS })?;
        if late.is_err() {
            late = rebuild_at(Timing::Late { start_ms: LESS_LATE_MS })?;
        }
        match late {
            Ok(rows) if reads_clock => others.push((rows, ["on time", "years later"])),
            Ok(rows) => others.push((rows, ["first", "second"])),
            Err(refusal) => failures.push(*refusal),
        }
        // A refusal is no failure here: to a constraint, the events may seem to come from the future.
        if reads_clock
            && log.iter().any(|event| earliest_ms(event) != happened_ms(event))
            && let Ok(rows) = rebuild_at(Timing::Early)?
        {
            others.push((rows, ["on time", "earlier"]));
        }
        for (second, labels) in others {
            if let Some(difference) = self.database.difference([first, &second], labels, left_out) {
                left_out.extend(difference.places.iter().cloned());
                let ignore_line = self.database.ignore_line(&difference);
                failures.push(unrepeatable(difference, ignore_line));
            }
        }
        Ok(failures)
    }
}

fn unrepeatable(mut difference: Difference, ignore_line: Option<String>) -> Failure {
    let or_ignore = ignore_line.map_or(String::new(), |line| format!(", or add: {line}"));
    difference.lines.push(format!("take times and ids from the event{or_ignore}"));
    difference.family += "-unrepeatable";
    difference.into_failure("rebuild", "two rebuilds from the same events give different rows")
}
