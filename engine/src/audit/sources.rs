//! `source`: every processed command leaves a record, and is processed once.
//!
//! Recovery knows that a command was processed only from the batch that names it as its source.

use std::collections::VecDeque;

use super::{Verdict, broken, evidence};
use crate::Position;
use crate::log::Batch;
use crate::records::{Body, Origin, Record};
use crate::state::State;

/// The commands in one partition's log that no batch has answered, oldest first, with their names.
#[derive(Default)]
pub(super) struct Sources(VecDeque<(Position, (&'static str, &'static str))>);

impl Sources {
    pub fn follow(&mut self, batch: &Batch, records: &[Record]) -> Verdict {
        if let Some(source) = batch.header().source_position {
            self.check_answered(|position| position < source)?;
            if self.0.pop_front_if(|(position, _)| *position == source).is_none() {
                let subject = format!("the source of the batch, at position {source}");
                let details = evidence(subject, "a command that waits", "none waits there");
                return broken("source-twice", "a command is processed twice", details);
            }
        }
        for (index, record) in (0..).zip(records) {
            if matches!(record.body, Body::Command { origin, .. } if origin != Origin::Processed) {
                self.0.push_back((batch.header().first_position.plus(index), record.name()));
            }
        }
        Ok(())
    }

    /// The leader has processed no command that the log still shows as waiting.
    pub fn check(&self, state: &State) -> Verdict {
        self.check_answered(|position| position <= state.last_processed())
    }

    fn check_answered(&self, is_processed: impl Fn(Position) -> bool) -> Verdict {
        let oldest = self.0.front().filter(|(position, _)| is_processed(*position));
        let Some((position, (value_type, intent))) = oldest else { return Ok(()) };
        let subject = format!("{value_type} {intent}, at position {position}");
        let details = evidence(subject, "a batch with it as the source", "the log has none");
        broken("source-no-record", "a processed command has left no record", details)
    }
}
