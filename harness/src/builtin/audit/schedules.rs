//! `schedule`: the engine does what a scheduling choice asks of it.
//!
//! No outcome shows these, since none of them may change what a client can expect.

use twinrun_engine::PartitionId;
use twinrun_engine::log::Batch;
use twinrun_engine::records::{Body, Origin, Record, RejectionType};

use super::{Verdict, ensure};

/// What the choices so far call for.
#[derive(Default)]
pub(in crate::builtin) struct Schedules {
    /// The partitions that must process nothing.
    pub paused: Vec<PartitionId>,
    /// Whether the next batch must fail.
    pub has_injected_error: bool,
    /// Whether the case is over, so that every exchange has ended.
    pub is_over: bool,
    /// Whether all that has come since then are sends that had come before.
    pub has_only_repeats: bool,
}

impl Schedules {
    pub(super) fn follow(
        &mut self,
        partition: PartitionId,
        batch: &Batch,
        records: &[Record],
    ) -> Verdict {
        let first = records.first().map(|record| &record.body);
        let has_processed = batch.header().source_position.is_some();
        let has_worked =
            has_processed || matches!(first, Some(Body::Command { origin: Origin::Sweep, .. }));
        let is_paused = self.paused.contains(&partition);
        ensure(!(is_paused && has_worked), "schedule-paused", "a paused partition works", &first)?;
        if !has_processed {
            self.has_only_repeats &=
                matches!(first, Some(Body::Command { origin: Origin::Partition(_), .. }));
            return Ok(());
        }
        let has_failed = matches!(first, Some(Body::Rejection { rejection, .. })
            if rejection.kind == RejectionType::ProcessingError);
        let must_fail = std::mem::take(&mut self.has_injected_error);
        let headline = "a batch has got past an injected error";
        ensure(has_failed || !must_fail, "schedule-injected-error", headline, &first)?;
        let event = records.iter().find(|it| self.has_only_repeats && it.event().is_some());
        let headline = "a send between partitions, delivered again, wrote an event";
        ensure(event.is_none(), "schedule-repeat", headline, &event)
    }
}
