//! `schedule`: the engine does what a scheduling choice asks of it.
//!
//! No other check can see these choices, since they must not change what a client observes.

use crate::PartitionId;
use crate::log::Batch;
use crate::records::{Body, Origin, Record, RejectionType};
use crate::state::Wording;

use super::{Verdict, broken, ensure, evidence};

/// What the scheduling choices so far demand of the next batches.
#[derive(Default)]
pub(super) struct Schedules {
    /// The partitions that must process nothing.
    pub paused: Vec<PartitionId>,
    /// Whether the next batch must fail.
    pub has_injected_error: bool,
    /// Whether the case is over, so that every exchange has ended.
    pub is_over: bool,
    /// Whether only repeated sends have arrived since the case ended.
    pub has_only_repeats: bool,
}

impl Schedules {
    pub(super) fn follow(
        &mut self,
        words: Wording,
        partition: PartitionId,
        batch: &Batch,
        records: &[Record],
    ) -> Verdict {
        let first = records.first().map(|record| &record.body);
        let actual = || records.first().map(|record| words.record(record)).unwrap_or_default();
        let has_processed = batch.header().source_position.is_some();
        let has_worked =
            has_processed || matches!(first, Some(Body::Command { origin: Origin::Sweep, .. }));
        let is_paused = self.paused.contains(&partition);
        ensure(!(is_paused && has_worked), "schedule-paused", "a paused partition works", || {
            evidence(words.of(partition), "no work while it is paused", actual())
        })?;
        if !has_processed {
            self.has_only_repeats &=
                matches!(first, Some(Body::Command { origin: Origin::Partition(_), .. }));
            return Ok(());
        }
        let has_failed = matches!(first, Some(Body::Rejection { rejection, .. })
            if rejection.kind == RejectionType::ProcessingError);
        let must_fail = std::mem::take(&mut self.has_injected_error);
        let headline = "a batch has got past an injected error";
        ensure(has_failed || !must_fail, "schedule-injected-error", headline, || {
            evidence("the next batch", "a rejection with PROCESSING_ERROR", actual())
        })?;
        let event = records.iter().find(|it| self.has_only_repeats && it.event().is_some());
        let Some(event) = event else { return Ok(()) };
        let headline = "a send between partitions, delivered again, wrote an event";
        broken(
            "schedule-repeat",
            headline,
            evidence("a repeated send", "no event", words.record(event)),
        )
    }
}
