//! Rebuilds that repeat the sweeps which wrote rows, since those writes are in no log.

use std::ops::RangeInclusive;

use twinrun_core::diff::Difference;
use twinrun_core::{Error, Halt};

use super::rebuild::{Rebuild, Timing};
use super::{Judge, LIVE_AND_REBUILT, Verdict};
use crate::clock::LESS_LATE_MS;
use crate::database::{Places, Rows};
use crate::play::{Play, Played, Sweep};
use crate::{Event, ProjectionCase};

/// The most orders of events and sweeps that are tried for one case.
const MAX_ORDERS: usize = 16;

/// For each event of a log, how many of the sweeps come before it.
type Order = Vec<usize>;

impl Judge<'_> {
    /// Judges a case that has sweeps, and whose rows differ from those of a plain rebuild.
    ///
    /// An event that overlapped a sweep may count as before it or as after it. The rows are right
    /// if any such order gives them, and wrong only if every order was tried.
    pub(super) fn compare_with_sweeps(
        &mut self,
        case: &ProjectionCase,
        live: &Rows,
        plain_difference: Difference,
        left_out: &Places,
    ) -> Result<Verdict, Error> {
        // Telling which sweeps write is slow, so it is left to this second play.
        let play = Play::new(self.database, self.projection, self.faults, case);
        let played = play.noting_writing_sweeps().run(case)?;
        let Played { log: Some(log), writing_sweeps: sweeps, .. } = &played else {
            return Ok(Verdict::Different(plain_difference));
        };
        if sweeps.is_empty() {
            return Ok(Verdict::Different(plain_difference));
        }

        let (orders, are_all) = orders(&played);
        let mut first_mismatch = None;
        for order in orders {
            let Some(rows) = self.rebuild_in(&order, (log, &played), Timing::OnTime)? else {
                continue;
            };
            match self.database.difference([live, &rows], LIVE_AND_REBUILT, left_out) {
                None => return Ok(Verdict::Equal),
                Some(difference) => first_mismatch.get_or_insert((order, rows, difference)),
            };
        }
        let Some((order, rows, difference)) = first_mismatch.filter(|_| are_all) else {
            return Ok(Verdict::Undecided);
        };
        // A sweeper may use the clock or a random id, and then no rebuild can be held against it.
        let again =
            self.rebuild_in(&order, (log, &played), Timing::Late { start_ms: LESS_LATE_MS })?;
        let is_repeatable = again.is_some_and(|again| {
            self.database.difference([&rows, &again], LIVE_AND_REBUILT, left_out).is_none()
        });
        Ok(if is_repeatable { Verdict::Different(difference) } else { Verdict::Undecided })
    }

    /// The rows of a rebuild in this order, or `None` if an event or a sweep fails in it.
    fn rebuild_in(
        &mut self,
        order: &Order,
        (log, played): (&[Event], &Played),
        timing: Timing,
    ) -> Result<Option<Rows>, Error> {
        let mut rebuild = Rebuild::start(self, played.has_totals, timing)?;
        for sweeps_done in 0..=played.writing_sweeps.len() {
            let mut due = log.iter().zip(order).filter(|(_, place)| **place == sweeps_done);
            match due.try_for_each(|(event, _)| rebuild.handle(event)) {
                Ok(()) => {}
                Err(Halt::Failed(_)) => return Ok(None),
                Err(Halt::Error(error)) => return Err(error),
            }
            if let Some(sweep) = played.writing_sweeps.get(sweeps_done)
                && !rebuild.sweep(sweep)?
            {
                return Ok(None);
            }
        }
        self.database.rows().map(Some)
    }
}

/// The orders to try, the likeliest first, and whether those are all that the case could amount to.
fn orders(played: &Played) -> (Vec<Order>, bool) {
    let sweeps = &played.writing_sweeps;
    let count =
        |is_before: &dyn Fn(&Sweep) -> bool| sweeps.iter().filter(|it| is_before(it)).count();
    let by_commit = |span: &RangeInclusive<u64>| count(&|it| it.span.end() < span.end());
    let mut orders = vec![Order::from_iter(played.handling_spans.iter().map(by_commit))];
    // A reader handles an event at some poll after its append, so its span tells too little.
    let mut are_all = !played.has_reader
        && sweeps.iter().all(|sweep| sweep.is_complete)
        && sweeps.windows(2).all(|pair| pair[0].span.end() < pair[1].span.start());
    for (index, span) in played.handling_spans.iter().enumerate() {
        let fewest = count(&|sweep| sweep.span.end() < span.start());
        let most = count(&|sweep| sweep.span.start() < span.end());
        let earlier_orders = orders.clone();
        for place in (fewest..=most).filter(|place| *place != by_commit(span)) {
            for mut order in earlier_orders.clone() {
                order[index] = place;
                orders.push(order);
            }
        }
        are_all &= orders.len() <= MAX_ORDERS;
        orders.truncate(MAX_ORDERS);
    }
    (orders, are_all)
}
