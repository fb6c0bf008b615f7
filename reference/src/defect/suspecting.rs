//! Notes the circumstances of the defects that are not played.

use twinrun_bpmn::Value;

use super::{Defect, Defects};
use crate::World;
use crate::observation::JobState;

/// What happens at some point of a case, without which some defects cannot show.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mishaps {
    pub leader_crashes: bool,
    /// A command that changes definitions fails half-way.
    pub definitions_roll_back: bool,
    /// A signal has been broadcast, and so can be delivered again.
    pub has_broadcast: bool,
    /// A send may have been repeated while a buffered message was taken, which frees that message.
    pub has_freed_message: bool,
    pub has_closed_subscription: bool,
    /// A send may have been repeated since then, which opens that subscription again.
    pub has_reopened_subscription: bool,
    /// A hash of the last name and key whose subscription was closed before it had opened.
    pub leaky_mailbox: Option<u64>,
    /// The defects that may have spoilt something which shows only later.
    pub lasting: Defects,
    /// The defects that may have left a wrong row, which shows only when some step reads it.
    pub dormant: Defects,
}

impl World {
    /// Notes that Zeebe may go wrong here, in a way that is not played.
    pub(crate) fn suspect(&self, defect: Defect) {
        self.suspects.set(self.suspects.get() | (self.defects & defect));
    }

    /// Notes that Zeebe may go wrong here, and that the harm may show at any later step.
    pub(crate) fn suspect_from_now_on(&mut self, defect: Defect) {
        self.mishaps.lasting |= self.defects & defect;
    }

    /// Notes that Zeebe may have left a wrong row here, for [`World::suspect_if_dormant`].
    pub(crate) fn note_dormant(&mut self, defect: Defect) {
        self.mishaps.dormant |= self.defects & defect;
    }

    /// Notes that this step reads the kind of row that a defect may have left wrong.
    pub(crate) fn suspect_if_dormant(&self, defect: Defect) {
        if self.mishaps.dormant.contains(defect) {
            self.suspect(defect);
        }
    }

    /// Notes a late effect of a defect that has been played or noted.
    pub(crate) fn suspect_if_played(&self, defect: Defect) {
        self.suspects.set(self.suspects.get() | (self.defects_played.get() & defect));
    }

    /// Notes a step for an instance that is gone.
    pub(crate) fn suspect_stale_step(&self) {
        self.suspect_if_played(Defect::NestedHandlerLeaks);
        if self.catalogue.values().any(|versions| versions.has_deleted()) {
            self.suspect(Defect::DeletionOvertakesCommand);
        }
    }

    /// Notes what may have gone wrong because something was sent twice, now or earlier.
    pub(crate) fn suspect_repeats(&mut self, may_repeat_now: bool) {
        if may_repeat_now && self.mishaps.has_broadcast {
            self.suspect(Defect::SignalRepeats);
        }
        if may_repeat_now && self.settings.partitions > 1 && self.mishaps.has_closed_subscription {
            self.mishaps.has_reopened_subscription = true;
            self.suspect(Defect::RepeatedOpenLeaks);
        }
        if self.has_defect(Defect::MessageCorrelatesTwice) {
            self.mishaps.has_freed_message = (may_repeat_now || self.mishaps.has_freed_message)
                && self.mailboxes.values().any(|mailbox| mailbox.has_taken_message());
        }
        if self.mishaps.has_freed_message {
            self.suspect(Defect::MessageCorrelatesTwice);
        }
    }

    /// Notes a backoff that was missed, since a restart or another backoff may end it at any time.
    pub(crate) fn suspect_missed_backoff(&self) {
        let mut jobs = self.all_elements().filter_map(|element| element.job.as_ref());
        if self.has_played(Defect::BackoffNeverEnds)
            && jobs.any(|(_, job)| matches!(job.state, JobState::Backoff { until_ms } if until_ms <= self.now_ms))
        {
            self.suspect(Defect::BackoffNeverEnds);
        }
    }

    /// Notes an expression's result that Zeebe may have cut.
    pub(crate) fn suspect_big_number(&self, value: &Value) {
        fn is_big(value: &Value) -> bool {
            match value {
                Value::Float(number) => number.0.abs() >= i64::MAX as f64,
                Value::List(items) => items.iter().any(is_big),
                Value::Object(entries) => entries.values().any(is_big),
                _ => false,
            }
        }
        if self.has_defect(Defect::BigNumberWraps) && is_big(value) {
            self.suspect(Defect::BigNumberWraps);
        }
    }
}
