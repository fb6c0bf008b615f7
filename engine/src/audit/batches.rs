//! `batch`: each batch keeps to its limits, and answers the command that was next in its log.

use crate::Leader;
use crate::log::Batch;
use crate::records::ProcessInstanceCommand::{Cancel, TerminateElement};
use crate::records::{Body, Command, Origin, Record, RejectionType};
use crate::state::Wording;

use super::{Verdict, bans, ensure, evidence, jobs};

/// A batch's limit counts only its records, so its header may add this much.
const MAX_HEADER_BYTES: usize = 64;

/// What one partition's next batch must answer.
#[derive(Default)]
pub(super) struct Batches {
    next: Option<Source>,
}

/// The oldest waiting command, as seen in the state that it will meet.
struct Source {
    origin: Origin,
    is_banned: bool,
    /// The command, if it is a worker's.
    request: Option<Command>,
}

impl Batches {
    pub fn follow(
        &mut self,
        words: Wording,
        leader: &Leader,
        batch: &Batch,
        records: &[Record],
    ) -> Verdict {
        let (state, position, end) = (leader.state(), leader.position(), batch.last_position());
        let headline = "a leader is not where its last batch ends";
        ensure(position == end, "batch-position", headline, || {
            evidence("the leader's position", end, position)
        })?;
        if let Some(source) = self.next.take_if(|_| batch.header().source_position.is_some()) {
            source.check_answer(words, leader, records)?;
            check_limits(words, leader, batch, records)?;
        }
        if self.next.is_none() {
            self.next = leader.backlog().next().map(|(key, command, origin)| Source {
                origin,
                is_banned: bans::must_refuse(state, key, command),
                request: matches!(command, Command::Job(_) | Command::JobBatch(_))
                    .then(|| command.clone()),
            });
        }
        Ok(())
    }
}

impl Source {
    fn check_answer(&self, words: Wording, leader: &Leader, records: &[Record]) -> Verdict {
        let Some(first) = records.first() else { return Ok(()) };
        let is_rejected = matches!(first.body, Body::Rejection { .. });
        let headline = "a command for a banned instance is carried out";
        ensure(is_rejected || !self.is_banned, "ban-ignored", headline, || {
            evidence("a command for a banned process instance", "a rejection", words.record(first))
        })?;
        bans::check_rejection(words, self.origin, first)?;
        self.request
            .iter()
            .try_for_each(|request| jobs::check_answer(words, leader.config(), request, records))
    }
}

fn check_limits(words: Wording, leader: &Leader, batch: &Batch, records: &[Record]) -> Verdict {
    let config = leader.config();
    let is_processed =
        |it: &&Record| matches!(it.body, Body::Command { origin: Origin::Processed, .. });
    let commands = 1 + records.iter().filter(is_processed).count();
    let headline = "a batch holds more commands than its limit";
    ensure(commands <= config.batch_limit as usize, "batch-commands", headline, || {
        evidence("the commands in the batch", format!("at most {}", config.batch_limit), commands)
    })?;
    // A rejection only repeats its command, which the log has already taken.
    let is_rejection = matches!(records.first(), Some(Record { body: Body::Rejection { .. }, .. }));
    if let Some(Body::Rejection { command: Command::ProcessInstance(step), rejection }) =
        records.first().map(|record| &record.body)
    {
        let is_lost = rejection.kind == RejectionType::ExceededBatchRecordSize
            && !matches!(step, Cancel | TerminateElement(_));
        let headline = "a step that is too large for a batch is dropped, with no incident";
        ensure(!is_lost, "batch-lost-step", headline, || {
            evidence(words.record(&records[0]), "the incident MESSAGE_SIZE_EXCEEDED", "a rejection")
        })?;
    }
    let bytes = batch.bytes().len();
    let fits = is_rejection || bytes <= config.batch_limit_bytes.saturating_add(MAX_HEADER_BYTES);
    ensure(fits, "batch-bytes", "a batch holds more bytes than its limit", || {
        evidence("the bytes in the batch", format!("at most {}", config.batch_limit_bytes), bytes)
    })
}
